"""Six sessions of five real servers from npm: by npx, through `exec`, and lazy."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench import Bench, row
from bridges import Bridge, report_many_calls
from bridging import HELLO, Client
from world import PROGRAM, REPOSITORY

CACHE = REPOSITORY / "build/npm-cache"
VERSIONS = {
    "everything": "2026.8.31",
    "filesystem": "2026.8.31",
    "github": "2025.4.8",
    "memory": "2026.8.31",
    "sequential-thinking": "2026.8.31",
}
PACKAGES = {name: f"@modelcontextprotocol/server-{name}@{at}" for name, at in VERSIONS.items()}
SESSIONS, ROUNDS = 6, 3
# It answers each line at once, so that the calls measure the relay.
QUICK_SERVER = """\
import json, sys
result = json.dumps({"capabilities": {"tools": {}}, "tools": [{"name": "tool19"}]})
for request in map(json.loads, sys.stdin):
    if "id" in request:
        number = json.dumps(request["id"])
        print('{"jsonrpc":"2.0","id":%s,"result":%s}' % (number, result), flush=True)
"""


def arguments(name: str) -> list[str]:
    return ["-y", PACKAGES[name], *(["."] if name == "filesystem" else [])]


def by_exec(profile: str, name: str) -> list:
    return [PROGRAM, "exec", "--for", "claude", f"--profile={profile}", "--cwd=.", name]


def tree_of(pid: int) -> list[int]:
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}").glob("task/*/children"))
    return [pid, *(below for child in children.split() for below in tree_of(int(child)))]


def pss_kibibytes(pid: int) -> int:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.search(r"^Pss:\s*(\d+)", rollup, re.M)[1])


def connect(bench: Bench, command: list) -> Client:
    options = {"cwd": bench.world.home / "0", "stderr": subprocess.DEVNULL}
    client = Client(bench.world.start_piped(*command, **options))
    client.begin("initialize", **HELLO)
    return client


def list_all(clients: list[Client]) -> None:
    for client in clients:
        assert "result" in client.answer(1)
        client.send(method="notifications/initialized")
        client.begin("tools/list")
    for client in clients:
        assert client.answer(2)["result"]["tools"]


def end(clients: list[Client]) -> None:
    for client in clients:
        client.process.stdin.close()
    for client in clients:
        client.process.wait()
        client.process.stdout.close()


def open_sessions(bench: Bench, commands: list[list], count: int) -> tuple[float, float, int]:
    """Gives the seconds until all tools are listed, and then the MiB and the processes."""
    began = time.perf_counter()
    clients = [connect(bench, command) for command in commands * count]
    list_all(clients)
    seconds = time.perf_counter() - began
    pids = [pid for client in clients for pid in tree_of(client.process.pid)]
    memory = sum(map(pss_kibibytes, pids)) / 1024
    end(clients)
    return seconds, memory, len(pids)


def prepare(bench: Bench) -> bool:
    if not CACHE.exists() or os.geteuid() != 0:
        row("Sessions", "not measured: it needs npm, and root to read the memory of `exec`")
        return False
    shutil.copytree(CACHE, bench.world.home / ".npm", symlinks=True)
    bench.world.env["npm_config_offline"] = "true"
    servers = {name: {"command": "npx", "args": arguments(name)} for name in PACKAGES}
    bench.profile("eager", {"mcp_servers": servers})
    bench.profile("lazy", {"mcp_servers": servers, "lazy": True})
    return True


def sessions(bench: Bench) -> None:
    if not prepare(bench):
        return
    ways = [[["npx", *arguments(name)] for name in PACKAGES]]
    ways += [[by_exec(profile, name) for name in PACKAGES] for profile in ["eager", "lazy"]]
    open_sessions(bench, ways[2], 1)
    rounds = [[open_sessions(bench, way, SESSIONS) for way in ways] for _ in range(ROUNDS)]
    npx, eager, lazy = ([*map(statistics.median, zip(*figures))] for figures in zip(*rounds))
    row(
        "Six sessions of five servers by `npx -y`",
        "{:.1f} s, {:.0f} MiB, {} processes".format(*npx),
    )
    for at, (name, unit, most, fewer) in enumerate(
        [("time", "s", 0.5, 50), ("memory", "MiB", 0.6, 40)]
    ):
        share, factor = eager[at] / npx[at], npx[at] / lazy[at]
        result = f"{eager[at]:.3g} {unit}, {share:.2f} of npx"
        row(f"The same through `exec`: {name}", result, f"at most {most}", share <= most)
        result = f"{lazy[at]:.3g} {unit}, {factor:.0f}x less than npx"
        row(f"The same, lazy and unused: {name}", result, f"{fewer}x less", factor >= fewer)


def first_call(bench: Bench) -> None:
    def seconds_to_call(command: list, is_lazy: bool) -> float:
        began = time.perf_counter()
        client = connect(bench, command)
        if is_lazy:
            list_all([client])
            assert len(tree_of(client.process.pid)) == 1
            began = time.perf_counter()
        else:
            client.answer(1)
            client.send(method="notifications/initialized")
        assert "result" in client.call(arguments={"message": "hello"})
        seconds = time.perf_counter() - began
        end([client])
        return seconds

    if not prepare(bench):
        return
    lazy = by_exec("lazy", "everything")
    open_sessions(bench, [lazy], 1)
    (direct,) = bench.world.home.glob(".npm/_npx/*/node_modules/.bin/mcp-server-everything")
    rounds = [(seconds_to_call(lazy, True), seconds_to_call([direct], False)) for _ in range(15)]
    ours, theirs = map(statistics.median, zip(*rounds))
    result = f"{ours * 1000:.0f} ms, {ours / theirs:.2f}x a direct start and call"
    row("A lazy server's first call", result, "at most 1.2x", ours <= 1.2 * theirs)


def later_calls(bench: Bench) -> None:
    server = {"command": sys.executable, "args": ["-c", QUICK_SERVER], "idle_timeout": 0.5}
    bench.profile("quick", {"mcp_servers": {"quick": server}})
    bridge = Bridge(bench, by_exec("quick", "quick"))
    bridge.seconds_for_each(1000)
    before = bridge.processor_seconds()
    bridge.seconds_for_each(10_000)
    added = (bridge.processor_seconds() - before) / 10_000 * 1e6
    row(
        "What it adds to a later call: processor time",
        f"{added:.0f} µs",
        "under 100 µs",
        added < 100,
    )
    report_many_calls("A lazy server's `exec`", bridge)
    assert len(tree_of(bridge.process.pid)) == 1


if __name__ == "__main__":
    # The benchmark has no network, so tests/bench/run first lets npx install the servers.
    for package in PACKAGES.values():
        words = ["npm", "exec", "--yes", "--cache", CACHE, "--package", package, "--", "true"]
        subprocess.run(words, check=True, cwd="/")
