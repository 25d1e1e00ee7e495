"""Measures what docs/performance.md reports, or the parts that are named. All share one core."""

import os
import sys

import bridges
import imports
import reads
import starts
from bench import Bench
from world import World

PARTS = [
    reads.reads,
    reads.cached_secrets,
    starts.starts,
    starts.access_log,
    starts.slow_secrets,
    starts.slow_servers,
    bridges.bridges,
    bridges.bridges_over_tls,
    bridges.many_calls,
    reads.idling,
    reads.million_reads,
    reads.many_sessions,
    reads.growth,
    imports.imports,
]


def main(names: list[str]) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Measure | Result | Target |\n|---|---|---|")
    for part in PARTS:
        if names and part.__name__ not in names:
            continue
        world = World()
        try:
            part(Bench(world))
        finally:
            world.close()


if __name__ == "__main__":
    main(sys.argv[1:])
