"""Measures what docs/performance.md reports, or the parts that are named. All share one core."""

import os
import sys

import bridges
import imports
import reads
import sessions
import starts
from bench import Bench
from world import World

# What a user feels most comes first.
TABLES = {
    "Many sessions": [sessions.sessions, sessions.first_call, sessions.later_calls],
    "Starts and commands": [
        starts.starts,
        reads.status,
        starts.slow_secrets,
        starts.slow_servers,
        starts.access_log,
    ],
    "The bridge": [bridges.bridges, bridges.bridges_over_tls, bridges.many_calls],
    "Linking": [imports.imports],
    "The mount": [
        reads.reads,
        reads.cached_secrets,
        reads.idling,
        reads.million_reads,
        reads.many_sessions,
        reads.growth,
    ],
}


def main(names: list[str]) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for heading, parts in TABLES.items():
        chosen = [part for part in parts if not names or part.__name__ in names]
        if chosen:
            print(f"\n## {heading}\n\n| Measure | Result | Target |\n|---|---|---|")
        for part in chosen:
            world = World()
            try:
                part(Bench(world))
            finally:
                world.close()


if __name__ == "__main__":
    main(sys.argv[1:])
