"""Real clients on the bridge, behind a filter, and with a linked entry under `run`."""

import re

import pytest

from driving import (
    STARTS_SERVERS,
    ask_claude,
    configure,
    finish,
    in_shape_of,
    launch,
    prepare,
    recorder,
    run,
    starts,
    wait_for_claude,
    write_users_file,
)
from world import PROGRAM

pytestmark = pytest.mark.all_clients


@pytest.mark.parametrize("client", STARTS_SERVERS)
def test_a_linked_entry_starts_its_server_once_and_in_the_runs_profile(mounted, client):
    configure(mounted, client)
    entry = {"command": str(PROGRAM), "args": ["exec", "--for", client, "ours"]}
    write_users_file(mounted, client, in_shape_of(client, "ours", entry))
    run(mounted, client, wrapper=[])
    alone = len(starts(mounted, "ours"))
    said = run(mounted, client, wrapper=[PROGRAM, "run", "--profile", "work"])
    given = [seen["env"]["GIVEN"] for seen in starts(mounted, "ours")]
    assert given == ["default-secret"] * alone + ["work-secret"] * alone
    assert alone > 0
    assert "mcpconf: " not in said


def test_claude_sees_no_filtered_tool_of_a_local_or_a_remote_server(mounted, http):
    tools = {"exclude": ["cut"]}
    remote = {"url": f"{http.url}/mcp", "tools": tools}
    prepare(mounted, "claude", local=recorder(mounted, "local", tools=tools), remote=remote)
    process = launch(mounted, "claude")
    wait_for_claude(process)
    servers = ask_claude(process, subtype="mcp_status")["response"]["mcpServers"]
    seen = {server["name"]: [tool["name"] for tool in server["tools"]] for server in servers}
    assert seen == {"local": ["kept"], "remote": ["kept"]}
    finish(process)


def test_codex_lists_a_short_command_and_takes_a_bridged_entry(mounted):
    own = {"codex": {"oauth_resource": "https://far.example", "required": False}}
    configure(mounted, "codex", far={"url": "https://far.example/${TOKEN}", "clients": own})
    ran = mounted.mcpconf("run", "codex", "mcp", "list")
    assert re.search(r" exec --for codex --session=\S+ -- far ", ran.stdout)
    assert "mcpconf: " not in ran.stderr


@pytest.mark.parametrize("client", ["claude", "opencode"])
def test_a_client_with_roots_is_served_in_the_home_folder(mounted, client):
    configure(mounted, client)
    entry = {"command": str(PROGRAM), "args": ["exec", "--for", client, "ours"]}
    write_users_file(mounted, client, in_shape_of(client, "ours", entry))
    assert "failed" not in run(mounted, client, wrapper=[], cwd=mounted.home)
    assert [seen["args"][0] for seen in starts(mounted, "ours")] == [str(mounted.home)]
