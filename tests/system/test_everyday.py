"""show, edit, rename, rm, tools, and what ls says of clients."""

import json
import sys
from pathlib import Path

import pytest

from logins import logins, wiki_service
from screen import Screen
from world import codes, servers

HOME = "home/.config/mcpconf"
OWN, WORK = f"{HOME}/mcpconf.yaml", f"{HOME}/profiles/work/mcpconf.yaml"
ROGUE = {"command": sys.executable, "args": [str(Path(__file__).with_name("rogue.py")), "paged"]}


def declare(world, **entries):
    lines = "".join(f"  {name}: {json.dumps(entry)}\n" for name, entry in entries.items())
    return world.write(OWN, f"mcp_servers:\n{lines}")


def test_show_has_the_entry_as_written_and_as_resolved(world):
    env = {"A_KEY": "${A_KEY}", "B_KEY": "literal-hush"}
    entry = {"command": "run", "args": ["${userHome}"], "env": env, "only": ["codex"]}
    own = declare(world, s=entry)
    world.write(f"{HOME}/.env", "A_KEY=stored-hush\n")
    world.write(WORK, "extends: default\nmcp_servers: {s: {timeout: 5}}\n")
    shown = json.loads(world.mcpconf("show", "s", "--json").stdout)
    assert shown["written"] == {**entry, "env": {**env, "B_KEY": "<redacted>"}}
    assert shown["resolved"]["args"] == [str(world.home)]
    assert (shown["source"], shown["line"], shown["clients"]) == (str(own), 2, {"codex": "s"})
    assert "hush" not in json.dumps(shown) + world.mcpconf("show", "s").stdout
    ran = world.mcpconf("show", "s", "--profile", "work")
    assert "Changed by ~/.config/mcpconf/profiles/work/mcpconf.yaml:2\n  timeout: 5" in ran.stdout
    assert "A_KEY" in ran.stderr


@pytest.mark.parametrize(
    "keys, label",
    [
        ({"only": ["claude", "codex"]}, "claude, codex"),
        ({"clients": {"codex": {"enabled": False}}}, "all but codex"),
        ({"clients": {"codex": {"name": "gh"}}}, "all; codex (as gh)"),
    ],
)
def test_ls_shows_who_gets_a_server_only_where_that_differs(world, keys, label):
    declare(world, a={"command": "run", "clients": {"codex": {"timeout": 5}}})
    assert "CLIENTS" not in world.mcpconf("ls").stdout
    declare(world, a={"command": "run"}, b={"command": "run", **keys})
    _, first, second = world.mcpconf("ls").stdout.splitlines()
    assert first.endswith("  all")
    assert second.endswith(f"  {label}")


@pytest.mark.parametrize(
    "keys, meant",
    [
        ({"arg": ["a"]}, "args"),
        ({"idletimeout": 5}, "idle_timeout"),
        ({"env_file": "a"}, "envFile"),
        ({"oauth": {"scops": ["a"]}}, "scopes"),
        ({"autoApprove": ["a"], "x-note": 1, "tools": {"prompts": False}}, None),
    ],
)
def test_a_nearly_known_key_is_a_finding(world, keys, meant):
    declare(world, s={"command": "run", **keys})
    found = [f["message"] for f in world.explain()["findings"] if f["code"] == "unknown-key"]
    assert [message.split('"')[-2] for message in found] == ([meant] if meant else [])


def edit(world, script, *words, **options):
    editor = world.write("an editor", f"#!/bin/sh\n{script}\n")
    return world.mcpconf("edit", *words, env={"EDITOR": f"'{editor}' --wait"}, **options)


def test_edit_shows_the_findings_afterwards(world):
    ran = edit(world, """echo '  s: {command: run, arg: [a]}' >>"$2" """)
    assert 'did you mean "args"' in ran.stderr
    assert list(world.render()) == ["s"]


def test_edit_opens_a_file_that_cannot_be_read(world):
    world.write(OWN, "mcp_servers: {s: {command: run}\n")
    assert "mcpconf.yaml:" in edit(world, "true", status=1).stderr
    edit(world, """echo '}' >>"$2" """)
    assert list(world.render()) == ["s"]


def test_edit_of_a_profile_keeps_the_default_servers(world):
    own = declare(world, s={"command": "run"})
    world.folder(f"{HOME}/profiles/work")
    assert edit(world, 'echo "$2"', "s", "--profile", "work").stdout == f"{own}\n"
    edit(world, "true", "--profile", "work")
    assert not (world.root / WORK).exists()
    edit(world, """echo '  t: {command: run}' >>"$2" """, "--profile", "work")
    assert list(world.render("--profile", "work")) == ["s", "t"]


def test_edit_offers_another_try_in_a_terminal(world):
    editor = world.write("editor", '#!/bin/sh\nread -r line; echo "$line" >"$1"\n')
    screen = Screen(world, "env", f"EDITOR={editor}", "mcpconf", "edit")
    screen.press("{", "Enter")
    screen.expect("Edit it again?")
    screen.press("y", "Enter", "mcp_servers: {s: {command: run}}", "Enter")
    screen.expect("ended with 0")
    assert list(world.render()) == ["s"]


RENAMED = """\
mcp_servers:
  # the wiki
  NAME:  # it is slow
    command: wiki
    env: {wiki: "${T}"}
  wiki2: {command: wiki}
secrets:
  T: {servers: [wiki2, NAME], hosts: [wiki]}
folders:
  ~/a: {disable: NAME}
  ~/b:
    enable:
      - NAME
    mcp_servers: {NAME: {timeout: 5}}
"""
LAYER = "extends: default\nmcp_servers: {NAME: {enabled: false}}\nsecrets: {U: {servers: NAME}}\n"


@pytest.mark.parametrize("old", ["wiki", '"wiki"', "'wiki'"])
@pytest.mark.parametrize("new, spelt", [("docs", "docs"), ("no", '"no"'), ("a: b", '"a: b"')])
def test_rename_changes_the_name_everywhere_and_nothing_else(world, old, new, spelt):
    files = {OWN: RENAMED, WORK: LAYER.replace("\n", "\r\n")}
    for name, text in files.items():
        world.write(name, text.replace("NAME", old))
    world.mcpconf("rename", "wiki", new)
    for name, text in files.items():
        assert (world.root / name).read_bytes() == text.replace("NAME", spelt).encode()


@pytest.mark.parametrize(
    "words, says",
    [
        ("wikki docs", 'did you mean "wiki"'),
        ("wiki job", "profiles/work/mcpconf.yaml has a server"),
        ("wiki theirs", "mcp.json has a server"),
        ("theirs docs", "rename it there"),
        ("shared docs", "anchor"),
    ],
)
def test_a_rename_that_cannot_be_whole_changes_nothing(world, words, says):
    rules = "x-names: &n [shared]\nfolders: {~/a: {disable: *n}}\n"
    world.write(OWN, rules + "mcp_servers: {wiki: {command: a}, shared: {command: b}}\n")
    world.write(WORK, "mcp_servers: {job: {command: c}, shared: {command: d}}\n")
    world.write(f"{HOME}/mcp.json", {"theirs": {"command": "e"}})
    before = world.snapshot()
    assert says in world.mcpconf("rename", *words.split(), status=1).stderr
    assert world.snapshot() == before


def test_rename_takes_each_profiles_login_along(world):
    with wiki_service(world):
        tokens = {}
        for profile in ["default", "work"]:
            world.mcpconf("login", "wiki", "--profile", profile)
            tokens[profile] = world.mcpconf("token", "wiki", "--profile", profile).stdout
        world.mcpconf("disable", "wiki", "--profile", "work")
        world.mcpconf("rename", "wiki", "docs")
        world.mcpconf("enable", "docs", "--profile", "work")
        assert [login["server"] for login in logins(world)] == ["docs", "docs"]
        for profile, token in tokens.items():
            assert world.mcpconf("token", "docs", "--profile", profile).stdout == token


COMMENTED = """\
mcp_servers:
  # old:
  #   command: old
  # About a,
  # on two lines.
  a:  # beside a
    command: a  # in a
    # args: [under a]

  # About b.
  b: {command: b}  # beside b
  # About c.
  c:
    command: sh
    args:
      - |
        # a script's comment
  d: {command: d}
"""


def test_rm_takes_several_servers_with_their_comments(world):
    own = world.write(OWN, COMMENTED)
    world.mcpconf("rm", "a", "d", "nothing", status=1)
    assert own.read_text() == COMMENTED
    world.mcpconf("rm", "d", "b", "a", "b")
    kept = "mcp_servers:\n  # old:\n  #   command: old\n\n  # About c."
    assert own.read_text() == kept + COMMENTED.split("# About c.")[1].split("  d:")[0]


def test_rm_names_the_secrets_that_stay(world):
    world.mcpconf("add", "s", "-e", "S_KEY=hush", "run")
    cure = world.mcpconf("rm", "s").stdout.split("needs it: ")[1]
    world.execute("sh", "-c", cure)
    assert world.files_holding("hush") == []


@pytest.mark.parametrize("change", ["tools s --exclude a", "disable s"])
def test_rm_does_not_take_a_change_for_the_server(world, change):
    declare(world, s={"command": "run"})
    world.folder(f"{HOME}/profiles/work")
    world.mcpconf(*change.split(), "--profile", "work")
    assert "comes from" in world.mcpconf("rm", "s", "--profile", "work", status=1).stderr
    world.execute("sh", "-c", world.mcpconf("rm", "s").stdout.split("too: ")[1])
    assert world.explain("--profile", "work")["servers"] == []


@pytest.mark.parametrize("scope", ["--profile=work", "--here"])
def test_rm_lets_no_inherited_server_take_the_place(world, scope):
    declare(world, aws={"command": "personal"})
    app = world.folder("home/app")
    where = [scope] if scope != "--here" else []
    world.mcpconf("add", scope, "--force", "aws", "at-work", cwd=app)
    cure = world.mcpconf("rm", "aws", scope, cwd=app).stdout.split("To use it: ")[1]
    assert world.render(*where, cwd=app) == {}
    assert world.render() == {"aws": {"command": "personal"}}
    world.execute("sh", "-c", cure, cwd=app)
    assert world.render(*where, cwd=app)["aws"]["command"] == "personal"


def shown_tools(world, *words, **options):
    lines = world.mcpconf("tools", "s", *words, **options).stdout.splitlines()
    return [line for line in lines if not line.endswith("hidden")]


def test_tools_lists_and_filters(world):
    declare(world, s={**ROGUE, "disabledTools": ["tool0"]})
    assert shown_tools(world) == ["tool1", "tool2"]
    for words, shown in [
        ("--exclude tool1", ["tool0", "tool2"]),
        ("--include tool0,tool1", ["tool0"]),
        ("--exclude tool0 tool2", ["tool1"]),
        ("--all", ["tool0", "tool1", "tool2"]),
    ]:
        world.mcpconf("tools", "s", *words.split())
        assert shown_tools(world) == shown
    assert world.render() == {"s": ROGUE}


def test_a_filter_is_for_the_profile_or_the_rule_in_force(world):
    app = world.folder("app")
    declare(world, s={**ROGUE, "tools": {"include": ["tool0"]}})
    world.folder(f"{HOME}/profiles/work")
    world.mcpconf("tools", "s", "--all", "--profile", "work")
    assert shown_tools(world, "--profile", "work") == ["tool0", "tool1", "tool2"]
    world.mcpconf("add", "--here", "s", json.dumps(ROGUE), cwd=app)
    world.mcpconf("tools", "s", "--include", "tool2", cwd=app)
    assert shown_tools(world, cwd=app) == ["tool2"]
    assert shown_tools(world) == ["tool0"]
    assert codes(world.explain("--profile", "work")) == []


@pytest.mark.parametrize("line", ["frobnicate", "mout /nowhere -o ro", "sohw x -o y"])
def test_an_unknown_command_gets_one_line(world, line):
    [complaint] = world.mcpconf(*line.split(), status=2).stderr.splitlines()
    assert "there is no command" in complaint


def test_trust_shows_the_old_line_of_a_changed_command(world):
    world.write(".mcp.json", {"s": {"command": "run", "args": ["--token=hush", "old"]}})
    world.mcpconf("trust")
    world.write(".mcp.json", {"s": {"command": "run", "args": ["new"]}})
    lines = world.mcpconf("trust", "--show").stdout.splitlines()
    marked = [" ".join(line.split()) for line in lines if line[0] in "+-"]
    assert marked == ["- runs run '--token=<redacted>' old", "+ runs run new"]
    assert world.files_holding("hush") == []


def test_each_command_keeps_a_linked_file_current(world):
    linked = world.write("home/.cursor/mcp.json", {"mcpServers": {}})
    world.mcpconf("add", "a", "run")
    world.mcpconf("link", "--user", "cursor")
    world.mcpconf("add", "b", "run")
    assert list(servers(linked)) == ["a", "b"]
    linked.write_text(linked.read_text().replace('"a": {', '"a": {"autoApprove": ["read"],'))
    world.mcpconf("add", "--force", "a", "other")
    world.mcpconf("rename", "a", "c")
    assert servers(linked)["c"]["args"][-1] == "c"
    assert servers(linked)["c"]["autoApprove"] == ["read"]
    edit(world, """echo '  d: {command: run}' >>"$2" """)
    assert sorted(servers(linked)) == ["b", "c", "d"]
    world.mcpconf("rm", "b", "c")
    assert list(servers(linked)) == ["d"]
