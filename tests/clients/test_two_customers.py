"""Two customers are set up with only `use` and `setup`, and `status` agrees with four clients."""

import json

import pytest

from driving import prepare, recorder, run, starts, write_users_file
from managers import start_keyring
from oauth_service import BROWSER
from screen import Screen
from test_logins import Provider

pytestmark = [
    pytest.mark.all_clients,
    pytest.mark.mounts,
    pytest.mark.slow,
    pytest.mark.patience(300),
]

CLIENTS = ["claude", "codex", "gemini", "opencode"]


def test_each_client_is_the_customer_that_status_names(world):
    prepare(world, "claude")
    (world.hermes / "config.yaml").unlink()
    world.hermes.rmdir()
    start_keyring(world)
    provider = Provider(world)
    world.env.update(BROWSER=BROWSER, AWS_PROFILE="personal", FORGE_TOKEN="personal-shell")
    entries = {
        "forge": recorder(world, "forge", env={"FORGE_TOKEN": "personal-4471xq"}),
        "aws": recorder(world, "aws", env={"AWS_PROFILE": "personal"}),
        "db": recorder(world, "db", "postgres://me@personal.example/db"),
        "wiki": {"type": "http", "url": provider.url},
    }
    write_users_file(world, "claude", {"mcpServers": entries})
    world.mcpconf("import", "--link", "--share", "--store", "keyring", "--yes")
    world.mcpconf("link", "--user", *CLIENTS)

    for name in ["acme", "globex"]:
        provider.set(account=f"me-at-{name}")
        screen = Screen(world, "mcpconf", "use", name, world.folder(f"home/{name}"))
        screen.answer(
            {
                f"Set {name} up now?": "y",
                "AWS_PROFILE is personal.": name,
                "personal.example/db. Here": f"postgres://me:{name}-db-hush@{name}.example/db",
                "Value of FORGE_TOKEN": f"{name}-hush",
                "Log in to wiki": "y",
            }
        )
        screen.expect("ended with 0")
    assert world.files_holding("-hush") == []

    for name in ["acme", "globex"]:
        folder = world.folder(f"home/{name}/src")
        status = json.loads(world.mcpconf("status", "--json", cwd=folder).stdout)
        shown = {server["name"]: server for server in status["servers"]}
        assert (status["profile"], status["outside"]) == (name, [])
        assert [server["state"] for server in shown.values()] == ["ready"] * 4
        assert shown["aws"]["settings"] == [{"name": "AWS_PROFILE", "value": name, "shared": False}]
        assert [s["from"] for server in shown.values() for s in server["secrets"]] == ["own"] * 2
        for client in CLIENTS:
            provider.set(accounts_seen=[])
            for record in world.folder("records").iterdir():
                record.unlink()
            run(world, client, wrapper=(), cwd=folder)
            forge, aws, db = (starts(world, server)[-1] for server in ["forge", "aws", "db"])
            assert forge["env"]["FORGE_TOKEN"] == f"{name}-hush", client
            assert aws["env"]["AWS_PROFILE"] == name
            assert db["args"] == [f"postgres://me:{name}-db-hush@{name}.example/db"]
            assert set(provider["accounts_seen"]) == {f"me-at-{name}"}
            assert "personal" not in json.dumps([forge, aws, db])
