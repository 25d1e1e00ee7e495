"""`status`: who am I here?"""

import json

import pytest

from screen import Screen

OWN = "home/.config/mcpconf/mcpconf.yaml"
SERVERS = {
    "forge": {"command": "c", "env": {"FORGE_TOKEN": "${FORGE_TOKEN}"}},
    "aws": {"command": "c", "env": {"AWS_PROFILE": "personal"}},
    "db": {"command": "c", "args": ["--host", "personal-db", "${DB_PASSWORD}"]},
    "wiki": {"url": "https://wiki.example/mcp"},
    "socket": {"type": "ws", "url": "wss://socket.example"},
    "plain": {"command": "c"},
    "old": {"command": "c", "enabled": False},
}


@pytest.fixture
def home(world):
    world.write(OWN, {"mcp_servers": SERVERS, "folders": {"~/acme": {"profile": "acme"}}})
    world.write("home/.config/mcpconf/.env", "FORGE_TOKEN=personal-hush\nDB_PASSWORD=db-hush\n")
    world.acme = world.folder("home/acme")
    return world


def status(world, folder):
    return json.loads(world.mcpconf("status", "--json", cwd=folder).stdout)


def states(world, folder):
    return {server["name"]: server["state"] for server in status(world, folder)["servers"]}


def test_each_server_has_its_state_in_status_and_in_the_explanation(home):
    expected = {
        "forge": "needs-secret",
        "aws": "needs-review",
        "db": "needs-review",
        "wiki": "needs-login",
        "socket": "off",
        "plain": "ready",
        "old": "off",
    }
    assert states(home, home.acme) == expected
    explained = home.explain(cwd=home.acme)["servers"]
    assert {server["name"]: server["state"] for server in explained} == expected
    assert status(home, home.acme)["profile"] == "acme"
    for command in ["status", "explain"]:
        said = home.mcpconf(command, cwd=home.acme).stdout
        assert "--host=personal-db (shared), DB_PASSWORD (not set)" in said
        said = home.mcpconf(command, cwd=home.home).stdout
        assert "--host=personal-db, DB_PASSWORD (own)" in said and "hush" not in said


def test_an_env_file_that_has_come_along_is_still_shown(home):
    personal = home.write("home/personal.env", "TOKEN=personal-hush\n")
    entry = {"command": "c", "envFile": str(personal)}
    home.write(OWN, {"mcp_servers": {"s": entry}, "folders": {"~/acme": {"profile": "acme"}}})
    home.mcpconf("enable", "s", cwd=home.acme)
    [server] = status(home, home.acme)["servers"]
    assert server["state"] == "ready"
    assert server["settings"] == [{"name": "envFile", "value": str(personal), "shared": True}]


def test_a_part_of_the_config_that_is_ignored_is_named(home):
    rules = "extends: default\nfolders: {~/other: {profile: acme}}\n"
    own = home.write("home/.config/mcpconf/profiles/acme/mcpconf.yaml", rules)
    said = home.mcpconf("status", cwd=home.acme).stdout
    assert f"Next: mend {own}:2 (folder rules count only in the home folder's file)" in said


def test_it_fits_a_screen_and_says_what_to_type(home):
    screen = Screen(
        home, "mcpconf", "status", "--cwd", home.acme, columns=80, env={"TERM": "xterm"}
    )
    screen.expect("ended with 0")
    lines = screen.text().strip().splitlines()
    assert lines[0] == "In ~/acme you are acme (by the rule for ~/acme; isolated)."
    assert lines[-2] == f"Next: cd {home.acme}; mcpconf setup" and len(lines) < 14
    assert "\x1b[32m  plain" in screen.tmux("capture-pane", "-p", "-e")


def test_what_a_client_would_start_by_itself_is_listed(home):
    entry = {"command": "c"}
    projects = {
        str(home.acme): {"mcpServers": {"local": entry}, "disabledMcpServers": ["unwanted"]},
        "/elsewhere": {"mcpServers": {"other": entry}},
    }
    own = {"mine": entry, "unwanted": entry}
    home.write("home/.claude.json", {"mcpServers": own, "projects": projects})
    home.write("home/.codex/config.toml", "")
    home.mcpconf("link", "--user", "claude", "codex")
    home.write("home/acme/.mcp.json", {"mcpServers": {"team": entry}})
    home.write("home/acme/.codex/config.toml", '[mcp_servers.forge]\nurl = "https://f.example"\n')
    home.write("home/acme/.cursor/mcp.json", {"mcpServers": {"not-installed": entry}})
    plugins = {}
    for name in ["on", "off"]:
        path = home.write(f"plugins/{name}/.mcp.json", {name: {"url": "https://wiki.example/mcp"}})
        plugins[f"{name}@shop"] = [{"installPath": str(path.parent)}]
    home.write("home/.claude/plugins/installed_plugins.json", {"plugins": plugins})
    home.write("home/.claude/settings.json", {"enabledPlugins": {"on@shop": True}})
    home.write("home/.gemini/extensions/e/gemini-extension.json", {"mcpServers": {"ext": entry}})
    assert [(s["client"], s["name"], s["kind"]) for s in status(home, home.acme)["outside"]] == [
        ("claude", "mine", "own"),
        ("claude", "local", "own"),
        ("claude", "team", "repository"),
        ("claude", "on", "plugin"),
        ("codex", "forge", "clash"),
        ("gemini", "ext", "plugin"),
    ]
    assert "claude: mine, local, from ~/.claude.json" in home.mcpconf("use", "a", home.acme).stdout


def test_a_clients_file_that_cannot_be_read_may_hold_servers_too(home):
    path = home.write("home/.gemini/settings.json", "")
    assert status(home, home.acme)["outside"] == []
    path.write_text('{"ratio": NaN, "mcpServers": {"mine": {"command": "c"}}}')
    assert status(home, home.acme)["outside"] == [
        {"client": "gemini", "name": None, "file": str(path), "kind": "unreadable"}
    ]
    assert "gemini: any servers, from ~/.gemini/settings.json" in home.mcpconf("status").stdout
    assert "settings.json:1:11" in home.mcpconf("import", "--link", "--yes").stderr


def test_a_rule_for_other_repositories_does_not_claim_this_folder(world):
    world.write_home()
    said = world.mcpconf("use", "globex", "--remote", "github.com/globex/*").stdout
    assert "you would be globex" in said
    assert "you are default" in world.mcpconf("status").stdout
