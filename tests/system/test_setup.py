"""`setup`, in a terminal and without one. tests/clients/test_two_customers.py has the logins."""

import json

import pytest

from bridging import serving
from managers import start_store
from screen import Screen

HOME = "home/.config/mcpconf"
SERVERS = {
    "aws": {"command": "c", "env": {"AWS_PROFILE": "personal", "TEAM": "mine"}},
    "db": {"command": "c", "args": ["--user=me", "postgres://personal.example/db"]},
    "notes": {"command": "c", "args": ["--vault", "diary"]},
    "forge": {"command": "c", "env": {"FORGE_TOKEN": "${FORGE_TOKEN}", "MAPS_KEY": "${MAPS_KEY}"}},
}


@pytest.fixture
def acme(world):
    rules = {"~/acme": {"profile": "acme"}}
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": SERVERS, "folders": rules})
    world.write(f"{HOME}/.env", "FORGE_TOKEN=personal-hush\nMAPS_KEY=maps-hush\n")
    return world.folder("home/acme")


def test_it_can_be_stopped_and_neither_loses_an_answer_nor_lets_a_setting_through(world, acme):
    screen = Screen(world, "mcpconf", "setup", cwd=acme)
    screen.answer({"AWS_PROFILE is personal.": "acme"})
    screen.expect("TEAM is mine.")
    screen.press("C-c")
    assert world.render(cwd=acme) == {}

    screen = Screen(world, "mcpconf", "setup", cwd=acme)
    screen.answer(
        {
            "TEAM is mine.": "=",
            "is --user=me.": "bob",
            "is postgres://personal.example/db.": "postgres://bob:db-hush@acme.example/db",
            "--vault is diary.": "-",
            "Value of FORGE_TOKEN": "acme-hush",
            "Value of MAPS_KEY": "",
            "name it (default)": "default",
        }
    )
    screen.expect("ended with 0")
    assert "AWS_PROFILE is" not in screen.text() and "acme-hush" not in screen.text()
    servers = world.render(cwd=acme)
    assert {
        name: [*s.get("args", []), *s.get("env", {}).values()] for name, s in servers.items()
    } == {
        "aws": ["acme", "mine"],
        "db": ["--user=bob", "postgres://bob:db-hush@acme.example/db"],
        "forge": ["acme-hush", "maps-hush"],
    }
    assert world.files_holding("db-hush") == [world.root / HOME / "profiles/acme/.env"]
    assert world.render(cwd=world.home)["db"]["args"] == SERVERS["db"]["args"]
    assert "Nothing is left" in world.mcpconf("setup", cwd=acme).stdout


def test_a_typed_tilde_means_the_home(world, acme):
    files = {"command": "c", "args": ["${userHome}/diary", "--cache=${userHome}/.cache"]}
    rules = {"~/acme": {"profile": "acme"}}
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": {"files": files}, "folders": rules})
    screen = Screen(world, "mcpconf", "setup", cwd=acme)
    screen.answer({"args[0] is": "~/acme", "args[1] is": "~"})
    screen.expect("ended with 0")
    assert world.render(cwd=acme)["files"]["args"] == [str(acme), f"--cache={world.home}"]


def test_an_outer_rules_setting_is_replaced_too(world, acme):
    rules = {
        "~": {"mcp_servers": {"aws": {"env": {"TEAM": "outer"}}}},
        "~/acme": {"profile": "acme"},
    }
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": {"aws": SERVERS["aws"]}, "folders": rules})
    screen = Screen(world, "mcpconf", "setup", cwd=acme)
    screen.answer({"AWS_PROFILE is": "acme", "TEAM is outer": "theirs"})
    screen.expect("ended with 0")
    assert world.render(cwd=acme)["aws"]["env"] == {"AWS_PROFILE": "acme", "TEAM": "theirs"}


def test_with_no_terminal_it_lists_what_is_open(world, acme):
    listed = world.mcpconf("setup", "--all", status=1).stdout.splitlines()
    assert listed == [
        *[f"acme: {name} needs review" for name in ["aws", "db", "notes"]],
        *[f"acme: {name} needs a value" for name in ["FORGE_TOKEN", "MAPS_KEY"]],
    ]


def test_a_remote_server_that_wants_no_login_is_ready_afterwards(world, acme):
    def state():
        return json.loads(world.mcpconf("status", "--json").stdout)["servers"][0]["state"]

    with serving() as peer:
        world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": {"docs": {"url": peer.url}}})
        world.mcpconf("use", "acme", acme)
        assert state() == "needs-login"
        world.mcpconf("setup")
    assert state() == "ready"


def test_only_a_server_that_may_be_public_is_tried_and_none_is_skipped(world):
    with serving() as peer:
        private = {"url": peer.url, "oauth": {"client_id": "i", "client_secret": "${APP_SECRET}"}}
        public = {"url": f"{peer.url}?docs", "client_cert": ["cert", "key", "${PHRASE}"]}
        config = {
            "mcp_servers": {"a": private, "b": public, "c": private},
            "secrets": {
                name: {"command": ["sh", "-c", f"echo hush | tee {name}"]}
                for name in ["APP_SECRET", "PHRASE"]
            },
            "folders": {"~/acme": {"profile": "acme"}},
        }
        home = world.write(f"{HOME}/mcpconf.yaml", config).parent
        said = world.mcpconf("setup", status=1).stdout
    assert said == "default: a needs a login\ndefault: c needs a login\n"
    assert world.files_holding("hush\n") == [home / "PHRASE"]
    assert [line["server"] for line in world.access_log()] == ["b"]


@pytest.mark.parametrize("store", ["keyring", "pass"])
def test_on_a_second_machine_it_is_the_one_command(world, store):
    start_store(world, store)
    files = {}
    for profile, name in [("default", "A_KEY"), ("acme", "B_KEY")]:
        prefix = f"mcpconf/{profile}/" if store == "pass" else "acme/" * (profile == "acme")
        files[profile] = {
            "mcp_servers": {"s": {"command": "c", "args": [f"${{{name}}}"]}},
            "secrets": {name: f"{store}://{prefix}{name}@0123abcd"},
        }
    paths = [
        world.write(f"{HOME}/mcpconf.yaml", files["default"]),
        world.write(f"{HOME}/profiles/acme/mcpconf.yaml", files["acme"]),
    ]
    cloned = [path.read_bytes() for path in paths]
    codex = world.write("home/.codex/config.toml", "")
    assert f"{store} lacks A_KEY" in world.mcpconf("doctor", status=1).stdout
    screen = Screen(world, "mcpconf", "setup", "--all")
    screen.answer({"Value of A_KEY": "a", "Value of B_KEY": "b", "each installed client": "y"})
    screen.expect("ended with 0")
    assert [world.render("--profile", name)["s"]["args"] for name in files] == [["a"], ["b"]]
    assert [path.read_bytes() for path in paths] == cloned and "exec" in codex.read_text()
    assert "Nothing is left" in world.mcpconf("setup", "--all").stdout
    assert "lacks" not in world.mcpconf("doctor", status=None).stdout
