"""The source's folders are layers, and its files include each other in no circle."""

import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORE = """base system parse state files model config secrets adapter clients servers input resolve
    output render edit import link""".split()
# From the bottom up. A file includes only from its own layer and those before it.
LAYERS = [*(f"core/{name}" for name in CORE), "fs", "http", "oauth", "relay", "cli"]
# The daemon never loads libcurl, and the network code works with no mount.
NETWORK = {"http", "oauth", "relay"}


def layer_of(module):
    parts = module.split("/")
    return "/".join(parts[:2]) if parts[0] == "core" else parts[0]


def includes():
    """Pairs of modules, the first of which includes the second. A module is NAME.c with NAME.h."""
    tops = {layer.split("/")[0] for layer in LAYERS}
    pairs = {
        (str(path.relative_to(ROOT).with_suffix("")), included)
        for top in tops
        for path in (ROOT / top).rglob("*.[ch]")
        for included in re.findall(r'^#include "(.+/.+)\.h"', path.read_text(), re.MULTILINE)
    }
    assert ("cli/main", "cli/commands/table") in pairs
    return sorted((module, included) for module, included in pairs if module != included)


def test_no_file_includes_from_a_higher_layer():
    def height(module):
        return LAYERS.index(layer_of(module))

    assert [pair for pair in includes() if height(pair[0]) < height(pair[1])] == []


def test_the_filesystem_and_the_network_code_are_apart():
    crossing = [pair for pair in includes() if layer_of(pair[0]) in NETWORK]
    assert [pair for pair in crossing if layer_of(pair[1]) == "fs"] == []


def test_no_files_include_each_other():
    graph = graphlib.TopologicalSorter()
    for module, included in includes():
        graph.add(module, included)
    try:
        graph.prepare()
        cycle = []
    except graphlib.CycleError as error:
        cycle = error.args[1]
    assert cycle == []
