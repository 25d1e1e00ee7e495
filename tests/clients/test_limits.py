"""What a client can express arrives; what it cannot is a finding."""

import json

import pytest

from driving import HERE, STARTS_SERVERS, prepare, recorder, run, starts
from world import paths_below

pytestmark = pytest.mark.all_clients


@pytest.mark.parametrize("client", STARTS_SERVERS)
def test_a_relative_command_a_cwd_and_a_loader_variable_arrive(mounted, client):
    entry = recorder(mounted, "s")
    mounted.write("app/bin/serve", f'#!/bin/sh\nexec {entry["command"]} "$@"\n')
    (mounted.root / "app/script.py").symlink_to(HERE / "recorder.py")
    relative = {"command": "./bin/serve", "args": ["script.py", entry["args"][1]]}
    moved = recorder(mounted, "moved", cwd="sub", env={"PYTHONPATH": "/x"})
    prepare(mounted, client, s=relative, moved=moved)
    sub = mounted.folder("app/sub")
    assert "cannot be expressed" not in run(mounted, client, cwd=mounted.root / "app")
    seen = starts(mounted, "moved")[0]
    assert (seen["cwd"], seen["env"]["PYTHONPATH"]) == (str(sub), "/x")
    assert starts(mounted, "s")[0]["cwd"] == str(mounted.root / "app")


def test_mcporter_leaves_no_daemon(mounted):
    prepare(mounted, "mcporter", playwright=recorder(mounted, "s"))
    assert "starts anew" in run(mounted, "mcporter")
    assert starts(mounted, "s")
    assert not [path for path in paths_below(mounted.home) if path.suffix == ".sock"]


def test_mcporter_applies_a_tool_filter(mounted):
    prepare(mounted, "mcporter", s=recorder(mounted, "s", tools={"exclude": ["cut"]}))
    listed = mounted.mcpconf("run", "mcporter", "list", "s", "--json").stdout
    assert [tool["name"] for tool in json.loads(listed)["tools"]] == ["kept"]


def test_codex_reads_the_time_outs(mounted):
    entry = recorder(mounted, "s", timeout=120, connect_timeout=7)
    prepare(mounted, "codex", s=entry)
    read = json.loads(mounted.mcpconf("run", "codex", "mcp", "get", "s", "--json").stdout)
    assert (read["tool_timeout_sec"], read["startup_timeout_sec"]) == (120, 7)


@pytest.mark.parametrize("client", ["gemini", "opencode"])
def test_a_time_out_in_seconds_outlasts_a_slow_start(mounted, client):
    entry = recorder(mounted, "s")
    slow = ["-c", 'sleep 0.5; exec "$@"', "-", entry["command"], *entry["args"]]
    prepare(mounted, client, s={"command": "sh", "args": slow, "timeout": 120})
    assert "✓" in run(mounted, client)


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"])
@pytest.mark.mounts
def test_check_passes_on_the_variables_that_the_client_does(world, client):
    names = "TZ LC_ALL USER JAVA_HOME DISPLAY SSH_AUTH_SOCK DATABASE_URL my_key XDG_DATA_DIRS"
    variables = dict.fromkeys(names.split(), "C")
    prepare(world, client, s=recorder(world, "s"))
    run(world, client, env=variables)
    world.mcpconf("check", "--client", client, env=variables)
    real, *_, checked = [set(variables) & set(seen["env"]) for seen in starts(world, "s")]
    assert checked == real
