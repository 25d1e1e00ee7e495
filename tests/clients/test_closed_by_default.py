"""After only `import --link` and `use`, no real client is its user in the work folder."""

import hashlib
import json
import time

import pytest

from driving import prepare, recorder, run, starts, write_users_file
from world import wait_until

pytestmark = [pytest.mark.all_clients, pytest.mark.mounts]

SHELL = {
    "DATABASE_URL": "postgres://personal@db",
    "AWS_PROFILE": "personal",
    "GH_TOKEN": "personal",
}
LOGIN = "personal-login"


def in_file_of(client, entries):
    if client == "codex":
        lines = []
        for name, entry in entries.items():
            lines.append(f"[mcp_servers.{name}]")
            lines += [
                f"{k} = {json.dumps(v)}" for k, v in entry.items() if k not in ["env", "type"]
            ]
            lines += [f'env.{key} = "{value}"' for key, value in entry.get("env", {}).items()]
        return "\n".join(lines) + "\n"
    if client != "opencode":
        return {"mcpServers": entries}
    shaped = {
        name: {"type": "remote", "url": entry["url"]}
        if "url" in entry
        else {
            "type": "local",
            "command": [entry["command"], *entry["args"]],
            "environment": entry.get("env", {}),
        }
        for name, entry in entries.items()
    }
    return {"$schema": "https://opencode.ai/config.json", "mcp": shaped}


def log_in(world, client, url):
    """Stores a login to the server `wiki` as the client itself would."""
    expires = int(time.time() + 86400) * 1000
    described = json.dumps({"type": "http", "url": url, "headers": {}}, separators=(",", ":"))
    key = f"wiki|{hashlib.sha256(described.encode()).hexdigest()[:16]}"
    claude = {"serverName": "wiki", "serverUrl": url, "accessToken": LOGIN, "expiresAt": expires}
    codex = {"server_name": "wiki", "server_url": url, "client_id": "c", "access_token": LOGIN}
    gemini = {"serverName": "wiki", "token": {"accessToken": LOGIN, "tokenType": "Bearer"}}
    opencode = {"serverUrl": url, "tokens": {"accessToken": LOGIN}, "clientInfo": {"clientId": "c"}}
    path, content = {
        "claude": (".claude/.credentials.json", {"mcpOAuth": {key: claude}}),
        "codex": (".codex/.credentials.json", {key: {**codex, "expires_at": expires}}),
        "gemini": (".gemini/mcp-oauth-tokens.json", [{**gemini, "updatedAt": 1}]),
        "opencode": (".local/share/opencode/mcp-auth.json", {"wiki": opencode}),
    }[client]
    world.write(world.home / path, content)


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode", "mcporter"])
def test_no_server_gets_a_personal_token_setting_or_login(world, http, client):
    prepare(world, client)
    (world.hermes / "config.yaml").unlink()
    world.hermes.rmdir()
    entries = {
        "forge": recorder(world, "forge", env={"FORGE_TOKEN": "personal-4471xq"}),
        "cloud": recorder(world, "cloud", env={"TEAM": "personal"}),
        "notes": recorder(world, "notes", "--vault", "personal"),
        "plain": recorder(world, "plain"),
        "wiki": {"type": "http", "url": f"{http.url}/mcp"},
    }
    # mcporter has no servers of its own here, but starts those in Claude Code's file.
    owner = "claude" if client == "mcporter" else client
    write_users_file(world, owner, in_file_of(owner, entries))
    log_in(world, owner, entries["wiki"]["url"])
    world.env.update(SHELL)
    work = world.folder("home/work")

    def given_in(folder):
        http.requests.clear()
        for record in world.folder("records").iterdir():
            record.unlink()
        run(world, client, wrapper=(), cwd=folder)
        given = {name: starts(world, name) for name in entries}
        given["wiki"] = [dict(headers) for _, headers in http.requests]
        return {name: json.dumps(seen) for name, seen in given.items() if seen}

    world.mcpconf("import", "--link", "--yes")
    before = given_in(work)
    assert all("personal" in before[name] for name in ["forge", "cloud", "notes"])
    assert (LOGIN in before["wiki"]) == (client != "mcporter")

    world.mcpconf("use", "work", work)
    after = given_in(work)
    assert sorted(after) == ["plain", "wiki"]
    assert "personal" not in json.dumps(after)
    assert {record["client"] for record in world.access_log("--profile", "work")} == {client}
    shown = world.mcpconf("run", "sh", "-c", 'cd "${MCPCONF_FILE%/*}"; cat mcp.json */*', cwd=work)
    assert "plain" in shown.stdout and "personal" not in shown.stdout
    assert "personal-4471xq" in given_in(world.home)["forge"]


def test_mcporters_daemon_serves_many_folders_and_so_gets_no_account(world):
    prepare(world, "mcporter")
    entry = recorder(world, "playwright", env={"SITE_TOKEN": "personal-4471xq"})
    write_users_file(world, "mcporter", {"mcpServers": {"playwright": entry}})
    world.mcpconf("import", "--link", "--yes")
    world.mcpconf("use", "work", world.folder("home/work"))
    try:
        world.execute("mcporter", "list", "playwright", cwd=world.folder("home/own"), status=None)
        wait_until(world.access_log, "the daemon has tried to start the server")
    finally:
        world.execute("mcporter", "daemon", "stop", cwd=world.home / "own")
    assert "does not tell its folder" in world.access_log()[0]["reason"]
    assert starts(world, "playwright") == []
