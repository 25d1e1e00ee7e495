"""What a client can express arrives; what it cannot is a finding."""

import json

import pytest

from driving import HERE, STARTS_SERVERS, prepare, recorder, run, starts

pytestmark = pytest.mark.all_clients


@pytest.mark.parametrize("client", STARTS_SERVERS)
def test_a_relative_command_starts_in_the_workspace(mounted, client):
    entry = recorder(mounted, "s")
    mounted.write("app/bin/serve", f'#!/bin/sh\nexec {entry["command"]} "$@"\n')
    (mounted.root / "app/script.py").symlink_to(HERE / "recorder.py")
    relative = {"command": "./bin/serve", "args": ["script.py", entry["args"][1]]}
    prepare(mounted, client, s=relative)
    run(mounted, client, cwd=mounted.root / "app")
    assert starts(mounted, "s")[0]["cwd"] == str(mounted.root / "app")


@pytest.mark.parametrize("client", STARTS_SERVERS)
def test_a_cwd_is_kept_or_is_a_finding(mounted, client):
    prepare(mounted, client, s=recorder(mounted, "s", cwd="sub"))
    sub = mounted.folder("sub")
    is_reported = "its cwd cannot be expressed" in run(mounted, client)
    is_lost = starts(mounted, "s")[0]["cwd"] != str(sub)
    assert is_reported == is_lost == (client == "claude")


def test_mcporter_alters_a_braced_name_and_that_is_a_finding(mounted):
    prepare(mounted, "mcporter", s=recorder(mounted, "s", "$${HOME}"))
    assert "a value in args looks like a variable" in run(mounted, "mcporter")
    assert starts(mounted, "s")[0]["args"] == [str(mounted.home)]


def test_gemini_withholds_loader_variables_and_that_is_a_finding(mounted):
    prepare(mounted, "gemini", s=recorder(mounted, "s", env={"PYTHONPATH": "/x"}))
    assert "env.PYTHONPATH is not passed on" in run(mounted, "gemini")
    assert "PYTHONPATH" not in starts(mounted, "s")[0]["env"]


def test_mcporter_applies_a_tool_filter(mounted):
    prepare(mounted, "mcporter", s=recorder(mounted, "s", tools={"exclude": ["cut"]}))
    listed = mounted.mcpconf("run", "mcporter", "list", "s", "--json").stdout
    assert [tool["name"] for tool in json.loads(listed)["tools"]] == ["kept"]


def test_codex_reads_the_filter_and_the_time_outs(mounted):
    entry = recorder(mounted, "s", tools={"include": ["kept"]}, timeout=120, connect_timeout=7)
    prepare(mounted, "codex", s=entry)
    read = json.loads(mounted.mcpconf("run", "codex", "mcp", "get", "s", "--json").stdout)
    assert read["enabled_tools"] == ["kept"]
    assert (read["tool_timeout_sec"], read["startup_timeout_sec"]) == (120, 7)


@pytest.mark.parametrize("client", ["gemini", "opencode"])
def test_a_time_out_in_seconds_outlasts_a_slow_start(mounted, client):
    entry = recorder(mounted, "s")
    slow = ["-c", 'sleep 0.5; exec "$@"', "-", entry["command"], *entry["args"]]
    prepare(mounted, client, s={"command": "sh", "args": slow, "timeout": 120})
    assert "✓" in run(mounted, client)
