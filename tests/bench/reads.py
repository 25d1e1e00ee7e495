"""What a read of the mount costs."""

import os
import tempfile
import time
from pathlib import Path

from bench import FOLDER_RULES, Bench, row, secrets, source
from world import BUILD, PROGRAM, proc_status, wake_ups

MANY_SESSIONS = 99_999  # with the busy one, as many as a store takes


def serve_bare_copy(bench: Bench) -> Path:
    copy = bench.world.write("copy", bench.config.read_bytes())
    point = bench.world.folder("bare")
    bench.world.serve(point, BUILD / "tests/bare_fuse", copy, point)
    return point / "file"


def reads(bench: Bench) -> None:
    with tempfile.NamedTemporaryFile(dir="/dev/shm", buffering=0) as in_memory:
        size = in_memory.write(bench.config.read_bytes())
        ours, bare, tmpfs, envsubst, changed, by_self, in_session = bench.compare(
            bench.read,
            ["read", 20_000, serve_bare_copy(bench)],
            ["read", 20_000, in_memory.name],
            ["spawn", 200, bench.source, "envsubst"],
            ["change", 200, bench.config, bench.session / "cwd"],
            ["read", 5000, bench.world.point / "self/mcp.json"],
            ["MCPCONF_SESSION=one", "read", 5000, bench.world.point / "self/mcp.json"],
        )
    row(f"Read {size} bytes from tmpfs", f"{tmpfs:.1f} µs")
    row("Read them from a bare FUSE file", f"{bare:.1f} µs")
    row("Run `envsubst` on the source", f"{envsubst:.0f} µs")
    for measure, took, most in [
        ("an unchanged `mcp.json`", ours, 1.5),
        ("`self` again, in a session", in_session, 4),
        ("`self` again, outside any", by_self, 4),
    ]:
        result = f"{took:.1f} µs, {took / bare:.2f}x bare FUSE"
        row(f"Read {measure}", result, f"at most {most}x", took <= most * bare)
    result = f"{changed:.0f} µs, {envsubst / changed:.1f}x faster than `envsubst`"
    row("First read after a `cwd` change", result, "faster", changed < envsubst)


def cached_secrets(bench: Bench) -> None:
    names = {f"TOKEN_{number}": {"command": ["echo", f"{0:040}"]} for number in range(10)}
    bench.profile("managed", {"extends": "default", "secrets": names})
    bench.world.write(bench.profile("plain", {"extends": "default"}) / ".env", secrets(10))
    configs = [
        bench.world.session(name, cwd=bench.world.home / "0", profile=name) / "mcp.json"
        for name in ["managed", "plain"]
    ]
    assert configs[0].read_bytes() == configs[1].read_bytes()
    managed, plain = bench.compare(*(["read", 20_000, config] for config in configs))
    result = f"{managed / plain:.2f}x with a `.env`"
    row("Read with ten cached secrets of a manager", result, "at most 1.1x", managed <= 1.1 * plain)


def idling(bench: Bench) -> None:
    time.sleep(1)
    before = wake_ups(bench.daemon)
    time.sleep(10)
    woken = wake_ups(bench.daemon) - before
    row("Wake-ups in 10 idle seconds", str(woken), "none", woken == 0)


def million_reads(bench: Bench) -> None:
    # libfuse adds threads as it needs them. That is no leak, so it is done first.
    crowd = [BUILD / "tests/stopwatch", "read", 5000, bench.config]
    for reader in [bench.world.start_piped(*crowd) for _ in range(32)]:
        reader.communicate()
    sizes = []
    for change in range(2000):
        bench.world.write(bench.secrets, secrets(10, change))
        bench.microseconds("read", 500, bench.config)
        sizes.append(proc_status(bench.daemon, "VmRSS"))
    warm, last = sizes[len(sizes) // 10], sizes[-1]
    result = f"{warm} KiB after a tenth, {last} KiB at the end"
    row("A million reads, a secret changing every 500", result, "flat", last <= 1.05 * warm)


def many_sessions(bench: Bench) -> None:
    world = bench.world
    for number in range(MANY_SESSIONS):
        world.session(str(number), cwd=world.home / "0")
    each = world.point / "sessions/#/mcp.json"
    first = bench.microseconds("read", MANY_SESSIONS, each, MANY_SESSIONS)
    lone = world.root / "lone"
    world.mount(point=lone, env={"XDG_STATE_HOME": world.home / "state"})
    (lone / "sessions/one").mkdir()
    (lone / "sessions/one/cwd").write_text(str(world.home / "0"))
    alone, among = bench.compare(["read", 20_000, lone / "sessions/one/mcp.json"], bench.read)
    result = f"{among:.1f} µs, {among / alone:.2f}x one session"
    row("100,000 sessions: read a busy one", result, "at most 1.3x", among <= 1.3 * alone)
    row("100,000 sessions: the first read of each", f"{first:.0f} µs")
    peak = bench.mebibytes("VmHWM")
    row("100,000 sessions: peak memory", f"{peak:.0f} MiB", "under 128 MiB", peak < 128)

    world.write(bench.source, source(200))
    world.write(bench.secrets, secrets(200))
    bench.microseconds("read", 1000, each, 1000)
    peak = bench.mebibytes("VmHWM")
    row("Then 1,000 of them with 200 servers", f"{peak:.0f} MiB", "under 128 MiB", peak < 128)


def first_read_job(bench: Bench, servers: int, variables: int) -> list:
    name = f"{servers}-{variables}"
    session = bench.world.session(
        name,
        sources=bench.world.write(f"{name}.yaml", source(servers)),
        env_files=bench.world.write(f"{name}.env", secrets(variables)),
    )
    return ["change", 10, session / "mcp.json", session / "cwd"]


def growth(bench: Bench) -> None:
    counts = [100, 1000, 10_000]
    for kind, jobs in [
        ("servers", [first_read_job(bench, count, count) for count in counts]),
        ("secrets", [first_read_job(bench, 10, count) for count in counts]),
    ]:
        times = bench.compare(*jobs)
        ratios = [later / earlier for earlier, later in zip(times, times[1:])]
        result = ", then ".join(f"{ratio:.1f}x" for ratio in ratios)
        row(f"Render 100, 1,000, 10,000 {kind}", result, "at most 12x", max(ratios) <= 12)


def status(bench: Bench) -> None:
    world = bench.world
    world.write(bench.source, source(20) + FOLDER_RULES)
    world.write(bench.secrets, secrets(20))
    world.mcpconf("link", "--user", "claude", "codex", "gemini", "opencode", "cursor", "vscode")
    [took] = bench.compare(["spawn", 50, os.devnull, PROGRAM, "status"])
    result = f"{took / 1000:.1f} ms"
    row("`status` of 20 servers and 6 linked clients", result, "under 20 ms", took < 20_000)
