"""Measures what docs/performance.md reports. All processes share one core."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from world import BUILD, PROGRAM, World, proc_status, wake_ups

REPEATS = 9
MANY_SESSIONS = 10_000
SETTLED_SECONDS = 0.1  # a file that is newer than a clock tick is read again each time


def source(servers: int) -> str:
    entry = """\
  server{0}:
    command: npx
    args: [-y, "@example/server-{0}", "${{workspaceFolder}}"]
    env:
      API_TOKEN: ${{TOKEN_{0}}}
      CACHE: ${{userHome}}/.cache/server{0}
"""
    return "mcp_servers:\n" + "".join(entry.format(number) for number in range(servers))


def secrets(count: int, value: int = 0) -> str:
    return "".join(f"TOKEN_{number}={value:040}\n" for number in range(count))


def row(measure: str, result: str, target: str = "", is_met: bool = True) -> None:
    print(f"| {measure} | {result} | {target}{'' if is_met else ', **missed**'} |", flush=True)


class Benchmark:
    def __init__(self, world: World) -> None:
        self.world = world
        self.source = world.write(world.hermes / "config.yaml", source(10))
        self.secrets = world.write(world.hermes / ".env", secrets(10))
        for name in "01":
            world.folder(f"home/{name}/.git")
        self.daemon = world.mount()
        self.session = world.session("one", cwd=world.home / "0")
        self.config = self.session / "mcp.json"
        self.read = ["read", 20_000, self.config]

    def microseconds(self, *words: object) -> float:
        return float(self.world.execute(BUILD / "tests/stopwatch", *words).stdout)

    def compare(self, *jobs: list) -> list[float]:
        """Each job's median time. They take turns, so that a busy moment hits them all."""
        time.sleep(SETTLED_SECONDS)
        rounds = [[self.microseconds(*job) for job in jobs] for _ in range(REPEATS)]
        return [statistics.median(times) for times in zip(*rounds)]

    def serve_bare_copy(self) -> Path:
        copy = self.world.write("copy", self.config.read_bytes())
        point = self.world.folder("bare")
        self.world.serve(point, BUILD / "tests/bare_fuse", copy, point)
        return point / "file"

    def reads(self) -> None:
        with tempfile.NamedTemporaryFile(dir="/dev/shm", buffering=0) as in_memory:
            size = in_memory.write(self.config.read_bytes())
            ours, bare, tmpfs, envsubst, changed, by_self = self.compare(
                self.read,
                ["read", 20_000, self.serve_bare_copy()],
                ["read", 20_000, in_memory.name],
                ["spawn", 200, self.source, "envsubst"],
                ["change", 200, self.config, self.session / "cwd"],
                ["read", 500, self.world.point / "self/mcp.json"],
            )
        row(f"Read {size} bytes from tmpfs", f"{tmpfs:.1f} µs")
        row("Read them from a bare FUSE file", f"{bare:.1f} µs")
        row("Run `envsubst` on the source", f"{envsubst:.0f} µs")
        result = f"{ours:.1f} µs, {ours / bare:.1f}x bare FUSE"
        row("Read an unchanged `mcp.json`", result, "at most 3x", ours <= 3 * bare)
        row("The same, against the aim", f"{ours / bare:.1f}x", "1.5x", ours <= 1.5 * bare)
        result = f"{envsubst / ours:.0f}x faster"
        row("The same, against `envsubst`", result, "at least 10x", envsubst >= 10 * ours)
        result = f"{changed:.0f} µs, {envsubst / changed:.1f}x faster"
        row("First read after a `cwd` change", result, "beat `envsubst`", changed < envsubst)
        row("Read `self/mcp.json`, which is never cached", f"{by_self:.0f} µs")

    def run_command(self) -> None:
        ours, plain = self.compare(
            ["spawn", 100, os.devnull, PROGRAM, "run", "--", "true"],
            ["spawn", 100, os.devnull, "env", "true"],
        )
        result = f"{ours:.0f} µs, {ours / plain:.1f}x `env true`"
        row("`mcpconf run -- true`", result, "at most 5x", ours <= 5 * plain)

    def idling(self) -> None:
        time.sleep(1)
        before = wake_ups(self.daemon)
        time.sleep(10)
        woken = wake_ups(self.daemon) - before
        row("Wake-ups in 10 idle seconds", str(woken), "none", woken == 0)

    def million_reads(self) -> None:
        sizes = []
        for change in range(2000):
            self.world.write(self.secrets, secrets(10, change))
            self.microseconds("read", 500, self.config)
            sizes.append(proc_status(self.daemon, "VmRSS"))
        warm, last = sizes[len(sizes) // 10], sizes[-1]
        result = f"{warm} KiB after a tenth, {last} KiB at the end"
        row("A million reads, a secret changing every 500", result, "flat", last <= 1.05 * warm)

    def many_sessions(self) -> None:
        for number in range(MANY_SESSIONS):
            self.world.session(str(number), cwd=self.world.home / "0")
        each = self.world.point / "sessions/#/mcp.json"
        first = self.microseconds("read", MANY_SESSIONS, each, MANY_SESSIONS)
        lone = self.world.root / "lone"
        self.world.mount(point=lone, env={"XDG_STATE_HOME": self.world.home / "state"})
        (lone / "sessions/one").mkdir()
        (lone / "sessions/one/cwd").write_text(str(self.world.home / "0"))
        alone, among, in_turn = self.compare(
            ["read", 20_000, lone / "sessions/one/mcp.json"],
            self.read,
            ["read", 20_000, each, MANY_SESSIONS],
        )
        for measure, took in [("one of them again and again", among), ("each in turn", in_turn)]:
            result = f"{took:.1f} µs, {took / alone:.2f}x one session"
            row(f"10,000 sessions: read {measure}", result, "at most 1.3x", took <= 1.3 * alone)
        row("10,000 sessions: the first read of each", f"{first:.0f} µs")
        mebibytes = proc_status(self.daemon, "VmRSS") / 1024
        row("10,000 sessions: memory", f"{mebibytes:.0f} MiB", "at most 64 MiB", mebibytes <= 64)

    def first_read_job(self, servers: int, variables: int) -> list:
        name = f"{servers}-{variables}"
        session = self.world.session(
            name,
            sources=self.world.write(f"{name}.yaml", source(servers)),
            env_files=self.world.write(f"{name}.env", secrets(variables)),
        )
        return ["change", 10, session / "mcp.json", session / "cwd"]

    def growth(self) -> None:
        counts = [100, 1000, 10_000]
        for kind, jobs in [
            ("servers", [self.first_read_job(count, count) for count in counts]),
            ("secrets", [self.first_read_job(10, count) for count in counts]),
        ]:
            times = self.compare(*jobs)
            ratios = [later / earlier for earlier, later in zip(times, times[1:])]
            result = ", then ".join(f"{ratio:.1f}x" for ratio in ratios)
            row(f"Render 100, 1,000, 10,000 {kind}", result, "at most 12x", max(ratios) <= 12)


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    world = World()
    try:
        benchmark = Benchmark(world)
        print("| Measure | Result | Target |\n|---|---|---|")
        benchmark.reads()
        benchmark.run_command()
        benchmark.idling()
        benchmark.million_reads()
        benchmark.many_sessions()
        benchmark.growth()
    finally:
        world.close()


if __name__ == "__main__":
    main()
