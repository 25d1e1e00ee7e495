"""The source's folders are layers, and its files include each other in no circle."""

import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORE = """base system parse state config secrets clients resolve views start http oauth relay edit
    link""".split()
CLI = "add check link edit run commands".split()
# From the bottom up. A file includes only from its own layer and those before it. `cli` itself
# has what the commands share, and main.c stands above them all.
LAYERS = [*(f"core/{name}" for name in CORE), "fs", "cli", *(f"cli/{name}" for name in CLI), "main"]
# The daemon never loads libcurl.
NETWORK = {"core/http", "core/oauth", "core/relay"}


def layer_of(module):
    return "main" if module == "cli/main" else module.rpartition("/")[0]


def includes():
    """Pairs of modules, the first of which includes the second. A module is NAME.c with NAME.h."""
    tops = {layer.split("/")[0] for layer in LAYERS}
    pairs = {
        (str(path.relative_to(ROOT).with_suffix("")), included)
        for top in tops
        for path in (ROOT / top).rglob("*.[ch]")
        for included in re.findall(r'^#include "(.+/.+)\.h"', path.read_text(), re.MULTILINE)
    }
    assert ("cli/main", "cli/commands/command_table") in pairs
    return sorted((module, included) for module, included in pairs if module != included)


def test_every_folder_is_a_layer():
    assert {layer_of(module) for pair in includes() for module in pair} == set(LAYERS)


def test_no_file_includes_from_a_higher_layer():
    def height(module):
        return LAYERS.index(layer_of(module))

    assert [pair for pair in includes() if height(pair[0]) < height(pair[1])] == []


def test_the_filesystem_and_the_network_code_are_apart():
    crossing = [pair for pair in includes() if layer_of(pair[0]) == "fs"]
    assert [pair for pair in crossing if layer_of(pair[1]) in NETWORK] == []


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
