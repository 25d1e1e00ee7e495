"""Which launch entries call `exec`, and what they then hold."""

import json

import pytest
from bridging import Client, configure_server, serving
from test_audience import entries
from test_exec_for import recorder
from world import command_of

CLIENTS = "claude codex gemini opencode kilo copilot qwen cline amp mcporter vscode cursor".split()
URL = "https://far.example/mcp"
SECRET_HEADER = {"url": URL, "headers": {"X-Key": "${TOKEN}"}}


def all_but(*names):
    return set(CLIENTS) - set(names)


def launch_file(world, client):
    return world.mcpconf("render", "--client", client, "--launch").stdout


@pytest.mark.parametrize(
    "entry, bridged",
    [
        ({"url": URL}, set()),
        ({"url": URL, "headers": {"X-Team": "blue"}}, set()),
        ({"url": URL, "bridge": True}, all_but()),
        ({"url": URL, "type": "sse"}, {"codex"}),
        ({"url": URL, "type": "sse", "bridge": False}, set()),
        ({"url": "wss://far.example", "type": "ws", "bridge": True}, set()),
        ({"url": URL + "?key=${TOKEN}"}, all_but()),
        (SECRET_HEADER, all_but()),
        ({**SECRET_HEADER, "bridge": False}, set()),
        (
            {"url": URL, "oauth": {"client_id": "a", "client_secret": "${TOKEN}"}},
            {"codex", "gemini", "qwen", "opencode", "kilo", "cursor"},
        ),
        (
            {"url": URL, "tools": {"exclude": ["cut"]}},
            all_but("codex", "gemini", "qwen", "mcporter"),
        ),
        ({"url": URL, "tools": {"exclude": ["cut_*"]}}, all_but()),
    ],
)
def test_the_bridge_is_used_just_where_it_is_needed(world, entry, bridged):
    configure_server(world, entry)
    files = {client: launch_file(world, client) for client in CLIENTS}
    assert {client for client, text in files.items() if '"exec"' in text} == bridged
    assert {item["client"] for item in world.explain()["servers"][0]["bridged"]} == bridged
    assert not [client for client in bridged if "far.example" in files[client]]
    if entry.get("bridge") is not False:
        assert "hush" not in json.dumps(files)


def test_the_files_that_are_read_by_path_keep_the_url(world):
    configure_server(world, {**SECRET_HEADER, "bridge": True})
    assert world.render()["s"]["url"] == URL
    assert entries(world, "gemini")["s"]["url"] == URL


def test_a_bridged_entry_keeps_the_clients_own_keys_except_those_of_its_login(world):
    own = {"required": True, "oauth_resource": URL, "oauth": {"client_secret": "${TOKEN}"}}
    configure_server(world, {"url": URL, "timeout": 9, "clients": {"codex": own}})
    entry = entries(world, "codex", "--launch")["s"]
    assert set(entry) == {"command", "args", "env", "required", "tool_timeout_sec"}


def started(world, entry):
    client = Client(world.start_piped(*command_of(entry)))
    client.greet()
    return client


def test_a_bridged_entry_sends_the_secret_and_hides_the_tools(world):
    with serving() as peer:
        own = {"claude": {"tools": {"exclude": ["delete"]}}}
        configure_server(world, {**SECRET_HEADER, "url": peer.url, "clients": own})
        client = started(world, entries(world, "claude", "--launch")["s"])
        assert client.tools() == ["echo"]
        assert "error" in client.call("delete")
        assert peer.headers_of("tools/list")[0]["X-Key"] == "hush-hush-token"


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_exec_applies_the_filter_as_it_is_at_the_start(world, name):
    configure_server(world, recorder(world, tools={"exclude": ["other"]}))
    entry = entries(world, name, "--launch")["s"]
    assert "excludeTools" not in entry
    configure_server(world, recorder(world, tools={"exclude": ["cut"]}))
    assert started(world, entry).tools() == ["kept"]


def test_include_patterns_at_two_levels_let_through_what_fits_both(world):
    narrower = {"codex": {"tools": {"include": ["*pt", "cut"]}}}
    configure_server(world, recorder(world, tools={"include": ["ke*"]}, clients=narrower))
    assert started(world, entries(world, "codex", "--launch")["s"]).tools() == ["kept"]
    configure_server(world, {"url": URL, "tools": {"include": ["ke*", "cut"]}, "clients": narrower})
    assert "exec" in entries(world, "codex", "--launch")["s"]["args"]


def test_a_launch_entry_starts_no_server_that_lacks_its_secret(world):
    configure_server(world, {"command": "echo", "args": ["${API_TOKEN}"]})
    refused = world.execute(*command_of(entries(world, "claude", "--launch")["s"]), status=1)
    assert refused.stdout == "" and "mcpconf secret set API_TOKEN" in refused.stderr


@pytest.mark.mounts
def test_a_start_is_quiet_unless_the_user_must_act(world):
    entry = {"command": "c", "connect_timeout": 5, "tools": {"include": ["a"]}, "trust": True}
    configure_server(world, {**entry, "clients": {"claude": {"name": "workspace"}}})
    world.program("claude", "true")
    assert world.mcpconf("run", "claude").stderr == ""
    configure_server(world, {"url": URL, "bridge": False, "tools": {"include": ["a"]}})
    assert "tool filter" in world.mcpconf("run", "claude").stderr


@pytest.mark.mounts
def test_a_runs_entries_are_short_and_work_in_an_empty_environment(world):
    configure_server(world, {"command": "echo", "args": ["${TOKEN} ${OWN}"]})
    world.program("claude", 'tr -d "\\n" <"${1#*=}"; echo; exec cat')
    run = world.start_piped("mcpconf", "run", "claude", env={"OWN": "the-runs"})
    entry = json.loads(run.stdout.readline())["mcpServers"]["s"]
    assert len(entry["args"]) == 6
    said = world.execute(*command_of(entry)).stdout
    assert said == "hush-hush-token the-runs\n"


@pytest.mark.parametrize(
    "entry, is_bridged",
    [
        ({"url": URL}, True),
        ({"url": URL, "oauth": {"client_id": "a"}}, True),
        ({"url": URL, "headersHelper": "helper"}, True),
        ({"url": "wss://far.example", "type": "ws"}, True),
        ({"url": URL, "bridge": False}, False),
    ],
)
def test_with_a_folder_rule_no_client_keeps_its_own_login(world, entry, is_bridged):
    world.write("home/.claude.json", {"mcpServers": {"s": {"type": "http", **entry}}})
    world.mcpconf("import", "--link", "--yes")
    assert "far.example" in (world.home / ".claude.json").read_text()
    said = world.mcpconf("use", "work", world.folder("home/work")).stdout
    assert ("claude: s, from ~/.claude.json" in said) != is_bridged
    for text in [launch_file(world, "claude"), (world.home / ".claude.json").read_text()]:
        assert ('"exec"' in text, "far.example" in text) == (is_bridged, not is_bridged)


def test_the_first_rule_says_which_personal_logins_it_has_ended(world):
    entries = {"open": {"url": URL}, "own": {"url": f"{URL}/own", "bridge": False}}
    world.write("home/.config/mcpconf/mcpconf.yaml", {"mcp_servers": entries})
    said = world.mcpconf("use", "work", world.folder("home/work")).stdout
    assert "no longer counts for open. To log in there: mcpconf setup --profile default" in said
    assert "no longer" not in world.mcpconf("use", "acme", world.folder("home/acme")).stdout


def test_the_bridge_runs_a_servers_own_header_helper(world):
    world.program("helper", """echo "{\\"X-Key\\": \\"for-$CLAUDE_CODE_MCP_SERVER_NAME\\"}\"""")
    with serving() as peer:
        configure_server(world, {"url": peer.url, "headersHelper": "helper"})
        client = Client(world.start_piped("mcpconf", "exec", "s"))
        client.greet()
        assert peer.headers_of("initialize")[0]["X-Key"] == "for-s"
        configure_server(world, {"url": peer.url, "headersHelper": "helper; false"})
        assert "header helper" in world.mcpconf("exec", "s", status=1).stderr
