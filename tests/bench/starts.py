"""What the commands add to the start of a client or a server."""

import json
import os
import shutil
import statistics

from bench import Bench, row
from world import BUILD, PROGRAM

SLOW_SERVER = """\
read -r _; sleep 1
echo '{"jsonrpc": "2.0", "id": 1, "result": {"protocolVersion": "2025-11-25", "capabilities": {}}}'
cat >/dev/null
"""


def spawn(rounds: int, *command: object) -> list:
    return ["spawn", rounds, os.devnull, *command]


def starts(bench: Bench) -> None:
    world = bench.world
    idle = {"command": shutil.which("true"), "env": {"TOKEN": "${TOKEN_0}"}}
    home = bench.profile("idle", {"extends": "default", "mcp_servers": {"idle": idle}})
    world.write(home / ".env", bench.secrets.read_text())
    session = world.session("idle", cwd=world.home / "0", profile="idle")
    entry = json.loads((session / "launch/claude.json").read_bytes())["mcpServers"]["idle"]
    (world.folder("bin") / "claude").symlink_to(idle["command"])
    world.env["PATH"] = f"{world.root / 'bin'}:{world.env['PATH']}"
    world.mcpconf("shims")
    bare, env, run, executed, shim = bench.compare(
        spawn(100, idle["command"]),
        spawn(100, "env", "true"),
        spawn(100, PROGRAM, "run", "--", "true"),
        spawn(100, entry["command"], *entry["args"]),
        spawn(100, world.home / ".local/share/mcpconf/shims/claude"),
    )
    result = f"{run / 1000:.1f} ms, {run / env:.1f}x `env true`"
    row("`mcpconf run -- true`", result, "at most 5x", run <= 5 * env)
    for measure, took, most in [
        ("`exec` adds to a server", executed, 3),
        ("a shim adds", shim, 10),
    ]:
        added = (took - bare) / 1000
        row(f"What {measure}", f"{added:.1f} ms", f"at most {most} ms", added <= most)


def access_log(bench: Bench) -> None:
    def record(rounds: int) -> float:
        writer = BUILD / "tests/log_writer"
        return float(bench.world.execute(writer, bench.world.state, str(rounds)).stdout)

    record(60_000)
    added = statistics.median(record(1) for _ in range(201)) / 1000
    row("What a full log adds to `exec`", f"{added:.2f} ms", "under 0.5 ms", added < 0.5)
    count = len(bench.world.mcpconf("log", "--json").stdout.splitlines())
    whole, searched = bench.compare(
        spawn(1, PROGRAM, "log"), spawn(1, PROGRAM, "log", "--server", "none")
    )
    row(
        f"`log` of {count:,} records; a search of them",
        f"{whole / 1000:.0f} ms; {searched / 1000:.0f} ms",
    )


def slow_secrets(bench: Bench) -> None:
    names = {
        f"S{number}": {"command": ["sh", "-c", f"sleep 1; echo {number}"]} for number in range(20)
    }
    server = {"command": "true", "env": {name: f"${{{name}}}" for name in names}}
    bench.profile("slow", {"secrets": names, "mcp_servers": {"slow": server}})
    seconds = bench.microseconds(*spawn(1, PROGRAM, "exec", "--profile", "slow", "slow")) / 1e6
    row("Twenty secrets that take a second each", f"{seconds:.2f} s", "under 2 s", seconds < 2)


def slow_servers(bench: Bench) -> None:
    server = {"command": "sh", "args": [str(bench.world.write("server.sh", SLOW_SERVER))]}
    bench.profile("twenty", {"mcp_servers": {f"s{number}": server for number in range(20)}})
    seconds = bench.microseconds(*spawn(1, PROGRAM, "check", "--profile", "twenty")) / 1e6
    measure = "`check` of twenty servers that take a second each"
    row(measure, f"{seconds:.2f} s", "under 1.5 s", seconds < 1.5)
