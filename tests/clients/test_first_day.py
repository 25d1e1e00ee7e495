"""From configs that the real clients wrote, to the same servers with no token in their files."""

import json
import subprocess

import pytest

from driving import PROGRAMS, prepare, recorder, run, starts
from managers import start_keyring
from network import free_port, wait_for_port


def test_check_with_the_reference_servers(world):
    prepare(world, "mcp-server-everything")
    entries = {
        "files": {"command": "mcp-server-filesystem", "args": ["${workspaceFolder}"]},
        "stdio": {"command": "mcp-server-everything"},
    }
    for transport, path in [("streamableHttp", "mcp"), ("sse", "sse")]:
        port = free_port()
        world.start(
            PROGRAMS / "mcp-server-everything",
            transport,
            env={"PORT": port},
            stdout=subprocess.DEVNULL,
        )
        wait_for_port(port)
        entries[transport] = {"url": f"http://127.0.0.1:{port}/{path}"}
    world.write(world.hermes / "config.yaml", {"mcp_servers": entries})
    counts = {
        item["name"]: item["tools"] for item in json.loads(world.mcpconf("check", "--json").stdout)
    }
    assert counts["files"] > 5
    assert counts["stdio"] == counts["sse"] == counts["streamableHttp"] > 5


@pytest.mark.all_clients
@pytest.mark.parametrize("store", ["env", "keyring"])
@pytest.mark.mounts
def test_the_first_day(world, store):
    prepare(world, "claude")
    (world.hermes / "config.yaml").unlink()
    world.hermes.rmdir()
    if store == "keyring":
        start_keyring(world)
    entry = recorder(world, "s", "two words", env={"API_TOKEN": "planted-token"})
    command = [entry["command"], *entry["args"]]
    variable = ["API_TOKEN=planted-token"]
    world.execute(
        "claude", "mcp", "add", "s", "--scope", "user", "--env", *variable, "--", *command
    )
    world.execute("codex", "mcp", "add", "s", "--env", *variable, "--", *command)
    world.execute("gemini", "mcp", "add", "--scope", "user", "s", *command, "--env", *variable)
    world.write("home/.cursor/mcp.json", {"mcpServers": {"s": entry}})
    world.write("home/.config/Code/User/mcp.json", {"servers": {"s": entry}})
    clients = ["claude", "codex", "gemini"]
    for client in clients:
        run(world, client, wrapper=[])
    assert len(world.files_holding("planted-token")) >= 5

    world.mcpconf("import", "--clean", "--yes", "--store", store)
    world.use_shims()
    world.mcpconf("use", "work", "~/work")
    for client in clients:
        before = len(starts(world, "s"))
        run(world, client, wrapper=[])
        assert len(starts(world, "s")) == before + 1
    assert world.mcpconf("check").stdout.startswith("ok      s  2 tools (")
    assert {(*seen["args"], seen["env"]["API_TOKEN"]) for seen in starts(world, "s")} == {
        ("two words", "planted-token")
    }
    kept = [world.home / ".config/mcpconf/.env"] if store == "env" else []
    assert world.files_holding("planted-token") == kept
