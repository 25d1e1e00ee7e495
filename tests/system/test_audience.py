"""`only` and `clients.X`: what each client gets."""

import json
import tomllib

import pytest
from world import codes, servers

CONFIG = """\
mcp_servers:
  github:
    command: github-mcp
    timeout: 30
    tools: {include: [get_issue, delete_repo, list_*]}
    only: [claude, codex, gemini]
    clients:
      codex:
        name: gh
        timeout: 900
        required: true
        tools: {exclude: [delete_repo], get_issue: {approval_mode: approve}}
      gemini: {enabled: false}
  notes: {command: notes-mcp}
"""


@pytest.fixture
def own(world):
    return world.write("home/.config/mcpconf/mcpconf.yaml", CONFIG)


def entries(world, client, *words, **options):
    text = world.mcpconf("render", "--client", client, *words, **options).stdout
    file = tomllib.loads(text) if client == "codex" else json.loads(text)
    return next(file[key] for key in ["mcp_servers", "mcpServers", "mcp", "servers"] if key in file)


def project_with(world, change):
    folder = world.write("app/.mcp.json", {"mcpServers": {"github": change}}).parent
    world.mcpconf("trust", folder)
    return folder


@pytest.mark.parametrize("route", [[], ["--launch"]])
@pytest.mark.parametrize(
    "client, names",
    [
        ("claude", ["github", "notes"]),
        ("codex", ["gh", "notes"]),
        ("gemini", ["notes"]),
        ("opencode", ["notes"]),
    ],
)
def test_each_client_gets_its_servers_under_its_names(world, own, route, client, names):
    assert list(entries(world, client, *route)) == names


@pytest.mark.mounts
def test_the_mount_shapes_clients_files_and_keeps_every_server_in_mcp_json(world, own):
    world.mount()
    folder = world.session("a")
    assert list(servers(folder / "clients/gemini.json")) == ["notes"]
    assert list(servers(folder / "launch/gemini.json")) == ["notes"]
    assert list(servers(folder / "mcp.json")) == ["github", "notes"]
    assert "only" not in servers(folder / "mcp.json")["github"]


def test_a_clients_settings_stand_beside_its_own_keys(world, own):
    entry = entries(world, "codex")["gh"]
    assert entry["tool_timeout_sec"] == 900
    assert entry["enabled_tools"] == ["get_issue", "delete_repo", "list_*"]
    assert entry["disabled_tools"] == ["delete_repo"]
    assert entry["tools"] == {"get_issue": {"approval_mode": "approve"}}
    assert entry["required"] is True
    assert entries(world, "claude")["github"]["timeout"] == 30000
    assert not [f for f in world.explain()["findings"] if "dropped" in f["message"]]


def test_a_chosen_name_comes_before_another_servers_own(world, own):
    own.write_text(CONFIG + "  gh: {command: other}\n")
    commands = {name: entry["command"] for name, entry in entries(world, "codex").items()}
    assert commands == {"gh": "github-mcp", "notes": "notes-mcp", "gh_2": "other"}


def test_a_folder_rule_may_widen(world, own):
    change = "{github: {only: [gemini], clients: {gemini: {enabled: true}}}}"
    own.write_text(f"{CONFIG}folders:\n  {world.root}: {{mcp_servers: {change}}}\n")
    assert "github" in entries(world, "gemini")
    assert "github" not in entries(world, "claude")


def test_a_project_narrows_who_gets_a_server_and_cannot_widen_it(world, own):
    clients = {"gemini": {"enabled": True}, "codex": {"name": "free", "required": False}}
    app = project_with(world, {"only": ["codex", "gemini", "opencode"], "clients": clients})
    for client in ["claude", "gemini", "opencode"]:
        assert list(entries(world, client, cwd=app)) == ["notes"]
    assert entries(world, "codex", cwd=app)["gh"]["required"] is True


@pytest.mark.parametrize(
    "change, included",
    [
        ({"tools": {"include": ["get_issue", "list_pulls", "merge"]}}, ["get_issue", "list_pulls"]),
        ({"includeTools": ["merge"]}, []),
        ({"tools": ["*"]}, ["get_issue", "delete_repo", "list_*"]),
        ({"tools": {"include": None}}, ["get_issue", "delete_repo", "list_*"]),
    ],
)
def test_a_project_cannot_widen_an_include_list(world, own, change, included):
    app = project_with(world, change)
    assert entries(world, "codex", cwd=app)["gh"]["enabled_tools"] == included
    assert world.render(cwd=app)["github"]["tools"]["include"] == included


def test_a_project_cannot_shorten_an_exclude_list(world, own):
    own.write_text("mcp_servers: {github: {command: x, tools: {exclude: [delete_repo]}}}\n")
    app = project_with(world, {"tools": {"include": ["delete_repo", "get"], "exclude": ["merge"]}})
    both = ["delete_repo", "merge"]
    assert entries(world, "codex", cwd=app)["github"]["disabled_tools"] == both
    assert world.render(cwd=app)["github"]["tools"] == {"exclude": both, "include": ["get"]}


@pytest.mark.parametrize(
    "keys, code, words",
    [
        ("only: [cluade]", "unknown-client", 'did you mean "claude"'),
        ("clients: {codx: {timeout: 5}}", "unknown-client", '"codex"'),
        ("only: {claude: true}", "wrong-kind", "no client gets it"),
        ("clients: {codex: {timeout: 5m}}", "wrong-kind", "clients.codex.timeout"),
        ("clients: {codex: {tools: {a: false}}}", "wrong-kind", "clients.codex.tools"),
        ("idle_timeout: 5m", "wrong-kind", "idle_timeout is not understood"),
        ("tool_timeout_sec: 5m", "wrong-kind", "tool_timeout_sec is not understood"),
        ("lazy: maybe", "wrong-kind", "lazy is not understood"),
    ],
)
def test_a_slip_is_a_finding(world, own, keys, code, words):
    own.write_text(f"mcp_servers: {{s: {{command: x, {keys}}}}}\n")
    explained = world.explain()
    assert codes(explained)[0] == code
    assert words in explained["findings"][0]["message"]
    assert not explained["passes_strict"]
    assert list(world.render()) == ["s"]


@pytest.mark.parametrize(
    "file, place", [("mcpconf.yaml", "mcp_servers"), ("mcp.json", "mcpServers")]
)
@pytest.mark.parametrize(
    "keys, words",
    [
        ({"disable": True}, 'did you mean "disabled"'),
        ({"onyl": ["claude"]}, 'did you mean "only"'),
        ({"client": {"codex": {"enabled": False}}}, 'did you mean "clients"'),
        ({"clients": ["claude"]}, "not a map"),
        ({"clients": {"codex": False}}, "clients.codex is not a map"),
        ({"clients": {"codx": {"enabled": False}}}, 'did you mean "codex"'),
        ({"clients": {"codex": {"enable": False}}}, 'did you mean "enabled"'),
        ({"clients": {"codex": {"enabled": "never"}}}, "clients.codex.enabled is not understood"),
        ({"clients": {"codex": {"tools": {"exlude": ["a"]}}}}, "clients.codex.tools is not"),
        ({"include_tool": ["a"]}, 'did you mean "includeTools"'),
        ({"exclude_tools": ["a"]}, 'did you mean "excludeTools"'),
        ({"excludeTools": {"a": True}}, "excludeTools is not understood"),
        ({"enabled_tools": [{"a": "b"}]}, "enabled_tools is not understood"),
        ({"tool": {"exclude": ["a"]}}, 'did you mean "tools"'),
        ({"tools": {"exlude": ["a"]}}, 'did you mean "exclude"'),
        *[
            ({"tools": slip}, "tools is not understood")
            for slip in [
                {"deny": ["a"]},
                {"a": False},
                [{"exclude": "a"}],
                {"exclude": ["a", None]},
            ]
        ],
    ],
)
def test_a_slip_in_a_limit_keeps_the_server_off(world, file, place, keys, words):
    listed = {"s": {"command": "echo", **keys}, "other": {"command": "x"}}
    world.write(f"home/.config/mcpconf/{file}", {place: listed})
    assert list(world.render()) == ["other"]
    assert words in world.mcpconf("exec", "s", status=1).stderr
    assert not world.explain()["passes_strict"]


def test_a_slip_in_a_limit_counts_after_many_warnings(world, own):
    noisy = "".join(f"  n{i}: {{command: x, arg: [a]}}\n" for i in range(2000))
    own.write_text(f"mcp_servers:\n{noisy}  s: {{command: x, tool: [a]}}\n")
    assert "s" not in world.render()


def test_a_list_that_describes_tools_is_no_slip(world, own):
    own.write_text("mcp_servers: {s: {command: x, tools: [{name: a, description: b}]}}\n")
    assert list(world.render()) == ["s"]
    assert "wrong-kind" not in codes(world.explain())


@pytest.mark.parametrize(
    "switch",
    [
        "enabled: flase",
        "disabled: ture",
        "enabled: [false]",
        "enabled: '${WITH_S}'",
        "enabled: '${WITH_S:-}'",
        "enabled: '${WITH_S:-nope}'",
    ],
)
def test_a_switch_that_cannot_be_read_keeps_the_server_off(world, own, switch):
    own.write_text(f"mcp_servers: {{s: {{command: echo, {switch}}}, other: {{command: x}}}}\n")
    assert list(world.render()) == ["other"]
    refusal = world.mcpconf("exec", "s", status=1).stderr
    assert f"{switch.split(':')[0]} is not understood" in refusal
    assert not world.explain()["passes_strict"]
    world.mcpconf("enable", "s")
    assert list(world.render()) == ["s", "other"]


@pytest.mark.parametrize("says, served", [("yes", ["s"]), ("no", []), ("nope", [])])
def test_a_switch_from_a_manager_is_read_after_the_fetch(world, own, says, served):
    own.write_text(
        "mcp_servers: {s: {command: x, enabled: '${WITH_S}'}}\n"
        f"secrets: {{WITH_S: {{command: [echo, '{says}']}}}}\n"
    )
    assert list(world.render()) == served


def test_disable_and_enable_for_one_client_leave_the_file_as_it_was(world, own):
    said = world.mcpconf("disable", "github", "notes", "--client", "claude").stdout
    assert said == "Disabled github, notes for claude in the profile default.\n"
    assert entries(world, "claude") == {}
    assert list(entries(world, "codex")) == ["gh", "notes"]
    world.mcpconf("enable", "github", "notes", "--client", "claude")
    assert own.read_text() == CONFIG


@pytest.mark.parametrize("flags", [[], ["--here"], ["--profile", "work"]])
def test_enable_for_a_client_undoes_only_and_its_switch(world, own, flags):
    world.folder("home/.config/mcpconf/profiles/work")
    world.write("home/.config/mcpconf/profiles/work/mcpconf.yaml", "extends: default\n")
    app = world.folder("app")
    clients = ["--client", "gemini", "--client", "opencode", "--client", "vscode"]
    world.mcpconf("enable", "github", *clients, *flags, cwd=app)
    profile = flags if "work" in flags else []
    for client in ["claude", "gemini", "opencode", "vscode"]:
        assert "github" in entries(world, client, *profile, cwd=app)
    assert "github" not in entries(world, "cursor", *profile, cwd=app)
    assert ("github" in entries(world, "gemini")) == (not flags)


def test_a_server_of_another_source_is_switched_for_one_client(world, own):
    world.write("home/.config/mcpconf/mcp.json", {"mcpServers": {"plain": {"command": "c"}}})
    world.mcpconf("disable", "plain", "--client", "codex")
    assert "plain" not in entries(world, "codex")
    assert "plain" in entries(world, "claude")


def test_enable_for_a_client_says_what_still_keeps_the_server_off(world, own):
    app = project_with(world, {"only": ["codex"]})
    said = world.mcpconf("enable", "github", "--client", "claude", cwd=app).stdout
    assert 'still keeps "github" from claude' in said
    world.mcpconf("disable", "notes")
    assert "stays off" in world.mcpconf("enable", "notes", "--client", "claude").stdout
