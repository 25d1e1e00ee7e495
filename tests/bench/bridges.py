"""The bridge, beside mcp-remote and a bare libcurl loop."""

import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from bench import REPEATS, Bench, row
from bridging import HELLO, make_authority, rpc
from network import free_port, wait_for_port
from world import BUILD, PROGRAM, proc_status, wake_ups

HERE = Path(__file__).resolve().parent
MCP_REMOTE = HERE / "node_modules/mcp-remote/dist/proxy.js"
CALL = {"name": "tool0", "arguments": {"text": "x" * 200}}
CALLS = 1000


class Figures(NamedTuple):
    start: float  # ms
    memory: float  # MiB
    processor: float  # µs
    call: float  # µs


MEASURES = [
    ("from its start to the first tool list", "{:.1f} ms", 30),
    ("resident memory", "{:.1f} MiB", 7),
    ("processor time for a call", "{:.0f} µs", 12),
    ("a call", "{:.0f} µs", 3),
]


class Bridge:
    """A bridge that has listed its tools."""

    def __init__(self, bench: Bench, command: list) -> None:
        began = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = bench.world.start(*command, cwd=bench.world.home / "0", **pipes)
        self.ask("initialize", HELLO)
        self.write(self.line(method="notifications/initialized"))
        assert b"tool19" in self.ask("tools/list", {})
        self.start_seconds = time.perf_counter() - began

    def line(self, **members: object) -> bytes:
        return json.dumps(rpc(**members)).encode() + b"\n"

    def write(self, line: bytes) -> None:
        os.write(self.process.stdin.fileno(), line)

    def ask(self, method: str, params: dict) -> bytes:
        self.write(self.line(id=method, method=method, params=params))
        return self.process.stdout.readline()

    def seconds_for_each(self, calls: int) -> float:
        lines = [self.line(id=number, method="tools/call", params=CALL) for number in range(calls)]
        began = time.perf_counter()
        for line in lines:
            self.write(line)
            assert b'"result"' in self.process.stdout.readline()
        return (time.perf_counter() - began) / calls

    def processor_seconds(self) -> float:
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def kibibytes(self) -> int:
        return proc_status(self.process, "VmRSS")

    def end(self) -> None:
        self.process.kill()
        self.process.wait()


def serve(bench: Bench, *tls: Path) -> tuple[str, list]:
    """Gives the server's URL, and the command of our bridge to it."""
    port = free_port()
    bench.world.start("node", HERE / "echo_server.mjs", port, *tls)
    wait_for_port(port)
    url = f"{'https' if tls else 'http'}://127.0.0.1:{port}/mcp"
    entry = {"url": url, "headers": {"Authorization": "Bearer ${TOKEN_0}"}}
    home = bench.profile("far", {"extends": "default", "mcp_servers": {"far": entry}})
    bench.world.write(home / ".env", bench.secrets.read_text())
    return url, [PROGRAM, "exec", "--profile", "far", "far"]


def mcp_remote(url: str) -> list:
    return ["node", MCP_REMOTE, url, "--header", f"Authorization: Bearer {0:040}", "--silent"]


def measure(bench: Bench, command: list) -> Figures:
    bridge = Bridge(bench, command)
    memory = bridge.kibibytes() / 1024
    bridge.seconds_for_each(CALLS)
    before = bridge.processor_seconds()
    call = bridge.seconds_for_each(CALLS)
    processor = (bridge.processor_seconds() - before) / CALLS
    bridge.end()
    return Figures(bridge.start_seconds * 1e3, memory, processor * 1e6, call * 1e6)


def compare(bench: Bench, *commands: list) -> list[Figures]:
    """Each one's medians. They take turns, so that a busy moment hits them all."""
    rounds = [[measure(bench, command) for command in commands] for _ in range(REPEATS)]
    return [Figures(*map(statistics.median, zip(*figures))) for figures in zip(*rounds)]


def bridges(bench: Bench) -> None:
    if not MCP_REMOTE.exists():
        return row("The bridge", "not measured, as mcp-remote is not installed")
    url, command = serve(bench)
    results = compare(bench, command, mcp_remote(url), [BUILD / "tests/bare_curl", url])
    for (name, unit, factor), ours, theirs, bare in zip(MEASURES, *results):
        others = f"mcp-remote {unit.format(theirs)}, bare libcurl {unit.format(bare)}"
        result = f"{unit.format(ours)}, {theirs / ours:.1f}x less ({others})"
        row(f"The bridge: {name}", result, f"{factor}x less", theirs >= factor * ours)


def bridges_over_tls(bench: Bench) -> None:
    if not MCP_REMOTE.exists():
        return
    authority, *own = make_authority(bench.world)
    bench.world.env["NODE_EXTRA_CA_CERTS"] = str(authority)
    url, command = serve(bench, *own)
    results = compare(bench, command, mcp_remote(url))
    for (name, unit, _), ours, theirs in zip(MEASURES, *results):
        result = f"{unit.format(ours)}, {theirs / ours:.1f}x less than mcp-remote"
        row(f"The same over TLS: {name}", result)


def many_calls(bench: Bench) -> None:
    report_many_calls("The bridge", Bridge(bench, serve(bench)[1]))


def report_many_calls(name: str, bridge: Bridge) -> None:
    bridge.seconds_for_each(10_000)
    early = bridge.kibibytes()
    bridge.seconds_for_each(90_000)
    late = bridge.kibibytes()
    result = f"{early} KiB after a tenth, {late} KiB at the end"
    row(f"{name}: 100,000 calls", result, "flat", late <= 1.02 * early)
    time.sleep(2)
    before = wake_ups(bridge.process)
    time.sleep(70)
    count = wake_ups(bridge.process) - before
    row(f"{name}: wake-ups in 70 idle seconds", str(count), "none", count == 0)
