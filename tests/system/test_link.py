"""Linked entries in the clients' user-level files, and how they are kept current."""

import json
import shutil

import pytest

from homes import DIALECTS, OWN, Home, entries_of, launch_of, parse
from logins import wiki_service
from world import PROGRAM

SERVERS = {
    "local": {"command": "show", "env": {"SEEN": "${SHELL_TOKEN}"}, "timeout": 90},
    "open": {"url": "http://127.0.0.1:9/mcp"},
    "closed": {"url": "http://127.0.0.1:9/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}},
    "off": {"command": "off", "enabled": False},
}


@pytest.fixture
def home(world):
    made = Home(world)
    made("import --link --yes")
    return made


@pytest.fixture
def fresh(world):
    world.write(world.home / OWN / "mcpconf.yaml", {"mcp_servers": SERVERS})
    world.write(world.home / OWN / ".env", "TOKEN=hush-hush\n")
    return world


def call_of(client, server):
    return ["exec", "--for", client, server]


def test_only_the_keys_that_start_a_server_give_way(home):
    github = home.entries("codex")["github"]
    assert (github.pop("command"), github.pop("args")) == (str(PROGRAM), call_of("codex", "github"))
    assert {key: github[key] for key in github if key not in ["env", "env_vars"]} == {
        "tool_timeout_sec": 90,
        "tools": {"delete_repo": {"approval_mode": "prompt"}},
    }
    assert home.entries("codex")["linear"] == {"url": "http://127.0.0.1:9/mcp"}
    project = parse(home.path("claude"))["projects"][str(home.app)]
    assert project["mcpServers"]["db"]["args"] == call_of("claude", "db")
    assert home.world.files_holding("ghp_first") == [home.world.home / OWN / ".env"]
    assert home.world.files_holding("ghp_commentedOut") == [home.path("codex")]


@pytest.mark.parametrize("client", DIALECTS)
def test_each_client_gets_a_file_that_starts_the_servers_from_a_desktop(fresh, client):
    fresh.program("show", 'echo "$SEEN"')
    fresh.mcpconf("link", "--user", client)
    entries = entries_of(fresh.home, client)
    assert [*entries] == ["local", "open", "closed"]
    assert ("exec" in str(entries["open"])) == (client == "claude-desktop")
    assert fresh.files_holding("hush-hush") == [fresh.home / OWN / ".env"]
    desktop = {"HOME": str(fresh.home), "PATH": "/usr/bin:/bin", "SHELL_TOKEN": "mine"}
    if client not in ["continue", "claude-desktop"]:
        argv, env = launch_of(client, entries["local"], desktop)
        started = fresh.execute("env", "-i", *map("=".join, env.items()), *argv)
        assert started.stdout == "mine\n"
    path = fresh.home / DIALECTS[client].path
    listed = json.loads(fresh.mcpconf("link", "--list", "--json").stdout)
    assert listed == [{"client": client, "path": str(path)}]
    fresh.mcpconf("link", "--user", "--remove", client)
    assert not path.exists()


def test_with_no_name_every_installed_client_is_linked(fresh):
    fresh.env["PATH"] = "/nowhere"
    assert "no known client" in fresh.mcpconf("link", "--user", status=1).stderr
    fresh.program("codex", "")
    fresh.folder("home/.cursor")
    fresh.write("home/.local/share/code-server/User/settings.json", "{}")
    fresh.mcpconf("link", "--user")
    assert fresh.mcpconf("link", "--list").stdout.split() == [
        *["codex", "~/.codex/config.toml"],
        *["vscode", "~/.local/share/code-server/User/mcp.json"],
        *["cursor", "~/.cursor/mcp.json"],
    ]


def test_an_entry_gets_what_its_client_strips_and_holds_no_value_of_this_machine(fresh):
    moved = shutil.move(fresh.home / OWN, fresh.root / "elsewhere")
    project = fresh.folder("project/bin").parent
    fresh.env |= {
        "MCPCONF_HOME": str(moved),
        "MCPCONF_PROFILE": "default",
        "PATH": f"{project}/bin:{fresh.folder('nvm')}:/usr/bin",
        "XDG_RUNTIME_DIR": str(fresh.folder("run")),
        "HTTPS_PROXY": "http://me:hush@127.0.0.1:9",
        "NODE_EXTRA_CA_CERTS": "/etc/company.pem",
    }
    clients = ["claude", "codex", "gemini", "claude-desktop"]
    fresh.mcpconf("link", "--user", *clients, cwd=project)
    claude, codex, gemini, desktop = [entries_of(fresh.home, name)["local"] for name in clients]
    home = {"MCPCONF_HOME": str(moved)}
    assert claude["args"] == call_of("claude", "local")
    assert claude["env"] == codex["env"] == desktop["env"] == home
    stripped = ["HTTPS_PROXY", "NODE_EXTRA_CA_CERTS", "SHELL_TOKEN"]
    assert {*stripped, "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"} <= {*codex["env_vars"]}
    assert gemini["env"] == home | {name: f"${name}" for name in stripped}
    assert fresh.files_holding("me:hush") == []

    fresh.write("nvm/show", "#!/bin/sh\nenv")
    bare = [f"HOME={fresh.home}", "PATH=/usr/bin", f"MCPCONF_HOME={moved}", "SHELL_TOKEN=mine"]
    seen = fresh.execute("env", "-i", *bare, PROGRAM, *desktop["args"]).stdout.splitlines()
    assert f"PATH=/usr/bin:{fresh.root}/nvm" in seen
    for name in ["XDG_RUNTIME_DIR", "NODE_EXTRA_CA_CERTS", "MCPCONF_MOUNT"]:
        assert f"{name}={fresh.env[name]}" in seen


def test_a_reference_that_its_client_left_as_text_is_no_value(fresh):
    """Kiro does that until the user has approved the name."""
    bus = "DBUS_SESSION_BUS_ADDRESS"
    fresh.program("show", f'echo "${bus}"')
    fresh.mcpconf("link", "--user", "kiro", env={bus: "unix:path=/nowhere"})
    entry = entries_of(fresh.home, "kiro")["local"]
    assert entry["env"][bus] == f"${{{bus}}}"
    given = entry["env"] | {"SHELL_TOKEN": "mine"}
    assert fresh.mcpconf(*entry["args"], env=given).stdout == "unix:path=/nowhere\n"


def test_a_profile_is_named_only_when_asked_for_and_then_stays(fresh):
    fresh.folder(f"home/{OWN}/profiles/work")
    assert "no folder" in fresh.mcpconf("link", "--user", "--profile=wrok", "zed", status=1).stderr
    assert "profile work" in fresh.mcpconf("link", "--user", "--profile=work", "zed").stdout
    fresh.mcpconf("add", "later", "program")
    later = entries_of(fresh.home, "zed")["later"]
    assert later["args"] == ["exec", "--for", "zed", "--profile", "work", "later"]
    fresh.mcpconf("link", "--user", "--profile=", "zed")
    assert entries_of(fresh.home, "zed")["later"]["args"] == call_of("zed", "later")


def test_a_server_of_one_profile_or_folder_is_never_a_bare_url(home):
    home("add --profile work jira http://127.0.0.1:9/jira")
    home("add --scope local wiki http://127.0.0.1:9/wiki", cwd=home.app)
    for name in ["jira", "wiki"]:
        assert home.entries("codex")[name]["args"] == call_of("codex", name)


def test_add_and_rm_keep_the_files_current(home):
    linked = home.contents()
    assert "Updated ~/.codex/config.toml" in home("add extra program").stderr
    assert home.entries("claude")["extra"]["args"] == call_of("claude", "extra")
    home("rm extra")
    assert home.contents() == linked
    home("rm linear")
    assert [*home.entries("codex")] == ["github"]


def test_a_switch_keeps_what_the_user_has_set_in_the_client(home):
    linked = home.entries("codex")["github"]
    home("disable github")
    assert home.entries("codex")["github"] == linked | {"enabled": False}
    assert home.entries("claude") == {}
    home("enable github")
    assert home.entries("codex")["github"] == linked | {"enabled": True}
    home("disable github --client codex")
    assert home.entries("codex")["github"]["enabled"] is False
    home("eject --yes claude")
    assert home.entries("claude")["github"]["env"] == {"GITHUB_TOKEN": "ghp_first"}


def test_a_renamed_server_keeps_its_approvals_and_its_way_back(home):
    home("rename github hub")
    hub = home.entries("codex")["hub"]
    assert (hub["args"], hub["tool_timeout_sec"]) == (call_of("codex", "hub"), 90)
    assert "github" not in home.entries("codex")
    home("eject --yes")
    assert home.entries("codex")["hub"]["env"] == {"GITHUB_TOKEN": "ghp_first"}


def test_a_remote_entry_is_wrapped_once_it_needs_the_bridge(home):
    home.edit(home.yaml, "  linear:\n", "  linear:\n    bridge: true\n")
    home("link --user codex")
    assert home.entries("codex")["linear"]["args"] == call_of("codex", "linear")
    home("eject --yes")
    assert home.contents() == home.before


def test_a_login_takes_a_linked_client_along(world):
    with wiki_service(world):
        world.mcpconf("link", "--user", "claude")
        assert "url" in entries_of(world.home, "claude")["wiki"]
        world.mcpconf("login", "wiki")
    assert entries_of(world.home, "claude")["wiki"]["args"] == call_of("claude", "wiki")


def test_linking_again_from_another_shell_or_program_changes_no_entry(home):
    linked = home.contents()
    program = home.world.write("nvm/gh-mcp", "#!/bin/sh\necho started")
    other = shutil.copy(PROGRAM, home.world.folder("other"))
    words = [other, "link", "--user", "claude", "codex"]
    home.world.execute(*words, env={"PATH": program.parent}, cwd=home.app)
    assert home.contents() == linked
    assert home("exec --for codex github").stdout == "started\n"


def test_only_a_new_name_makes_a_file_out_of_date(home):
    home.edit(home.yaml, "gh-mcp", "other-mcp")
    assert home("ls", env={"PATH": "/usr/bin"}).stderr == ""
    home.edit(home.yaml, "  github:", "  new: {command: new}\n  github:")
    cure = "run: mcpconf link --user codex"
    assert f"~/.codex/config.toml is out of date; {cure}" in home("ls").stderr
    assert cure in home("doctor", status=1).stdout
    home("link --user claude codex")
    assert home("ls").stderr == ""


def test_edit_keeps_the_files_current(home):
    editor = home.world.program(
        "editor", """sed -i 's/^  github:/  new: {command: x}\\n&/' "$1" """
    )
    home("edit", env={"EDITOR": editor})
    assert home.entries("codex")["new"]["args"] == call_of("codex", "new")


def test_what_the_user_did_in_the_client_stays(home):
    home.edit(home.path("codex"), "tool_timeout_sec = 90", "enabled = false")
    home.edit(home.path("claude"), '"github": {', '"mine": {"command": "x"}, "hub": {')
    home("add mine program")
    assert home.entries("codex")["github"]["enabled"] is False
    assert [*home.entries("claude")] == ["mine", "hub"]
    assert home.entries("claude")["mine"] == {"command": "x"}


def test_a_server_that_the_user_removed_in_the_client_comes_back_only_when_asked_for(home):
    claude = parse(home.path("claude")) | {"mcpServers": {}}
    home.world.write(home.path("claude"), claude)
    home("add extra program")
    assert [*home.entries("claude")] == ["extra"]
    home("link --user claude")
    assert [*home.entries("claude")] == ["extra", "github"]


def test_a_typo_in_mcpconf_yaml_takes_no_entry_out(home):
    linked = home.entries("claude")["github"]
    home.edit(home.yaml, "command: gh-mcp", "comand: gh-mcp")
    home("add extra program")
    assert home.entries("claude")["github"] == linked


def test_another_home_folder_leaves_these_entries_alone(home):
    linked = home.contents()
    other = {"MCPCONF_HOME": home.world.root / "other"}
    home("add extra program", env=other)
    assert "nothing to undo" in home("eject --yes", env=other).stdout
    assert home.contents() == linked


def test_remove_takes_our_entries_out_and_eject_still_gives_them_back(home):
    home("link --user --remove")
    assert ([*home.entries("claude")], [*home.entries("codex")]) == ([], ["linear"])
    assert home("link --list").stdout == ""
    home("eject --yes")
    assert home.entries("codex")["github"]["env"] == {"GITHUB_TOKEN": "ghp_first"}
    assert home.entries("codex")["github"]["tools"] == {"delete_repo": {"approval_mode": "prompt"}}


@pytest.mark.parametrize(
    "words", ["", "--json", "--list codex", "--user codx", "--profile=a vscode"]
)
def test_wrong_usage(world, words):
    world.mcpconf("link", *words.split(), status=2)


@pytest.mark.mounts
def test_two_project_links_at_once_are_both_excluded(unmounted):
    unmounted.mount()
    for number in range(10):
        app = unmounted.folder(f"app{number}")
        unmounted.git(app, "init", "-q")
        both = [unmounted.start_piped(PROGRAM, "link", name, app) for name in ["vscode", "cursor"]]
        assert [(link.communicate()[1], link.returncode) for link in both] == [("", 0)] * 2
        assert unmounted.git(app, "status", "--short") == ""


@pytest.mark.parametrize("flags", [[], ["--remove"]])
@pytest.mark.parametrize(
    "target", ["notes/sessions/monday/mcp.json", "mount/sessions/mine/launch/vscode.json"]
)
def test_a_link_of_the_users_own_is_left_alone(world, target, flags):
    link = world.folder("app/.vscode") / "mcp.json"
    link.symlink_to(world.root / target)
    assert "left as it is" in world.mcpconf("link", *flags, "vscode", "app", status=1).stderr
    assert link.readlink() == world.root / target
