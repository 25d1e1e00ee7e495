"""What `import` and `disable` cost in a large home."""

import json
import os
import shutil
import statistics
import time
from collections.abc import Sequence

from bench import Bench, row
from world import PROGRAM

ROUNDS = 5


def server(number: int) -> dict:
    arguments = ["-y", f"@example/server-{number}"]
    return {"command": "npx", "args": arguments, "env": {"API_TOKEN": f"token_{number:034}"}}


def many_servers(count: int) -> dict[str, dict]:
    servers = {f"server{number}": server(number) for number in range(count)}
    return {".claude.json": {"mcpServers": servers}}


def many_projects(bench: Bench, count: int, kilobytes: int = 20) -> dict[str, dict]:
    """Each project has a server, switches another off, and has so much history."""
    history = [{"display": "a prompt " * 7, "pastedContents": {}}] * int(7.1 * kilobytes)
    projects = {
        str(bench.world.folder(f"home/src/{number}")): {
            "history": history,
            "mcpServers": {"db": server(10 + number)},
            "disabledMcpServers": ["server0"],
        }
        for number in range(count)
    }
    claude = {**many_servers(10)[".claude.json"], "projects": projects}
    backups = [f".claude/backups/.claude.json.backup.{number}" for number in range(2)]
    return dict.fromkeys([".claude.json", *backups], claude)


def cost(
    bench: Bench, files: dict[str, dict], *words: str, after: Sequence[str] = ()
) -> tuple[float, float]:
    """The median seconds and the peak MiB of a command, in a home that has only these files."""
    world = bench.world
    peak = world.root / "peak"
    times = []
    for _ in range(ROUNDS):
        for earlier in [bench.home, world.home / ".local/share/mcpconf"]:
            shutil.rmtree(earlier, ignore_errors=True)
        for name, content in files.items():
            world.write(world.home / name, json.dumps(content, indent=2))
        if after:
            world.mcpconf(*after)
        os.sync()
        start = time.monotonic()
        world.execute("/usr/bin/time", "-f", "%M", "-o", peak, PROGRAM, *words)
        times.append(time.monotonic() - start)
    return statistics.median(times), int(peak.read_text()) / 1024


def report(
    measure: str, seconds: float, mebibytes: float, most: tuple[int, int] = (2, 150)
) -> None:
    is_met = seconds < most[0] and mebibytes < most[1]
    target = f"under {most[0]} s and {most[1]} MiB"
    row(measure, f"{seconds:.2f} s, {mebibytes:.0f} MiB", target, is_met)


def moving_in(bench: Bench, flag: str) -> None:
    words = ["import", "--yes", flag]
    small, large = [cost(bench, many_servers(count), *words) for count in [1000, 3000]]
    report(f"`import {flag}` of 1,000 servers", *small)
    report("`eject` after that", *cost(bench, many_servers(1000), "eject", "--yes", after=words))
    growth = [after / before for before, after in zip(small, large)]
    result = f"{growth[0]:.1f}x the time, {growth[1]:.1f}x the memory"
    row("That import with 3,000", result, "at most 3.6x", max(growth) <= 3.6)

    files = many_projects(bench, 500)
    size = len(json.dumps(files[".claude.json"], indent=2)) / 1e6
    measure = f"`import {flag}` of 500 projects in {size:.0f} MB, with two backups"
    report(measure, *cost(bench, files, *words))
    report("`eject` after that", *cost(bench, files, "eject", "--yes", after=words))


def at_the_limits(bench: Bench) -> None:
    words = ["import", "--yes", "--link"]
    report("`import --link` of 5,000 servers", *cost(bench, many_servers(5000), *words), (5, 300))

    shutil.rmtree(bench.world.home / ".claude", ignore_errors=True)
    files = {".claude.json": many_projects(bench, 500, 200)[".claude.json"]}
    size = len(json.dumps(files[".claude.json"], indent=2))
    most = (5, 3 * size >> 20)
    report(
        f"`import --link` of a `~/.claude.json` of {size / 1e6:.0f} MB",
        *cost(bench, files, *words),
        most,
    )
    report("`eject` after that", *cost(bench, files, "eject", "--yes", after=words), most)

    files = many_servers(200)
    for number in range(200):
        own = {"extends": "default", "mcp_servers": {f"server{number}": server(200 + number)}}
        files[f".config/mcpconf/profiles/p{number}/mcpconf.yaml"] = own
    seconds, mebibytes = cost(bench, files, "ls", after=words)
    measure = "`ls` with 200 linked servers and 200 profiles"
    row(measure, f"{seconds:.2f} s, {mebibytes:.0f} MiB", "under 100 MiB", mebibytes < 100)


def imports(bench: Bench) -> None:
    moving_in(bench, "--link")
    moving_in(bench, "--clean")
    at_the_limits(bench)
    servers = many_servers(2000)[".claude.json"]["mcpServers"]
    files = {".config/mcpconf/mcpconf.yaml": {"mcp_servers": servers}}
    report(
        "`disable` of 1,000 servers among 2,000", *cost(bench, files, "disable", *[*servers][::2])
    )
