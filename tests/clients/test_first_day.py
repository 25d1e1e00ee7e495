"""From configs that the real clients wrote, to the same servers with no token in their files."""

import json
import socket
import subprocess

import pytest

from driving import PROGRAMS, files_holding, prepare, recorder, run, starts
from managers import start_keyring
from world import wait_until


def test_check_with_the_reference_servers(world):
    prepare(world, "mcp-server-everything")
    entries = {
        "files": {"command": "mcp-server-filesystem", "args": ["${workspaceFolder}"]},
        "stdio": {"command": "mcp-server-everything"},
    }
    for transport, path in [("streamableHttp", "mcp"), ("sse", "sse")]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = free.getsockname()
        world.start(
            PROGRAMS / "mcp-server-everything",
            transport,
            env={"PORT": address[1]},
            stdout=subprocess.DEVNULL,
        )
        wait_until(lambda: socket.socket().connect_ex(address) == 0, "it listens")
        entries[transport] = {"url": f"http://127.0.0.1:{address[1]}/{path}"}
    world.write(world.hermes / "config.yaml", {"mcp_servers": entries})
    counts = {
        item["name"]: item["tools"] for item in json.loads(world.mcpconf("check", "--json").stdout)
    }
    assert counts["files"] > 5
    assert counts["stdio"] == counts["sse"] == counts["streamableHttp"] > 5


@pytest.mark.all_clients
@pytest.mark.parametrize("store", ["env", "keyring"])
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
    assert len(files_holding(world, "planted-token")) >= 5

    world.mcpconf("import", "--clean", "--yes", "--store", store)
    line = world.mcpconf("shims").stdout
    world.env["PATH"] = world.execute("sh", "-c", f'{line}printf %s "$PATH"').stdout
    world.mcpconf("use", "work", "~/work")
    for client in clients:
        before = len(starts(world, "s"))
        run(world, client, wrapper=[])
        assert len(starts(world, "s")) == before + 1
    assert world.mcpconf("check").stdout == "ok      s  2 tools\n"
    assert {(*seen["args"], seen["env"]["API_TOKEN"]) for seen in starts(world, "s")} == {
        ("two words", "planted-token")
    }
    kept = [world.home / ".config/mcpconf/.env"] if store == "env" else []
    assert files_holding(world, "planted-token") == kept
