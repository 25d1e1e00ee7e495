"""The real Claude Code and Codex start their servers after each kind of step of the model."""

import shutil
import tomllib

import pytest

import link_model
from driving import CODEX_SETTINGS, prepare, recorder, run
from link_model import STEPS, Day, calls_mcpconf
from world import PROGRAM

# Codex would give up on a server that takes over a second, as one does on a busy machine.
PATIENT = {"mcp_optional_startup_grace_ms": 30000}
SETTINGS = {"claude": {"numStartups": 1}, "codex": PATIENT | tomllib.loads(CODEX_SETTINGS)}


def due_to_start(day, client):
    """The tag of each entry's server, unless the client or mcpconf.yaml has switched that off."""
    tags = set()
    for entry in client.entries().values():
        server = day.servers().get(entry["args"][-1], {}) if calls_mcpconf(entry) else entry
        if server and entry.get("enabled", True) and server.get("enabled", True):
            tags.add(server["args"][-1].rsplit("/", 1)[1])
    return tags


def check_starts(day, client):
    records = day.world.folder("records")
    shutil.rmtree(records)
    records.mkdir()
    run(day.world, client.name, wrapper=[], cwd=day.world.folder("home/hobby"))
    client.observe()
    assert {record.name for record in records.iterdir()} == due_to_start(day, client)
    for record in records.iterdir():
        has_token = "API_TOKEN" in client.had.get(record.name, {}).get("env", {})
        assert not has_token or f"hush-{record.name}-" in record.read_text()
    return len([*records.iterdir()])


@pytest.mark.slow
@pytest.mark.patience(600)
@pytest.mark.parametrize("name", SETTINGS)
def test_it_starts_its_servers_after_each_step_and_with_mcpconf_gone(world, monkeypatch, name):
    prepare(world, name)
    shutil.rmtree(world.hermes)
    installed = shutil.copy(PROGRAM, world.folder("opt"))
    monkeypatch.setattr(link_model, "PROGRAM", installed)
    world.env["PATH"] = world.env["PATH"].replace(f"{PROGRAM.parent}:", "")

    def command(tag):
        entry = recorder(world, tag)
        return [entry["command"], *entry["args"]]

    day = Day(world, 1, [name], command, SETTINGS)
    (client,) = day.clients
    assert installed in client.path.read_text()
    for kind in STEPS[:-1]:
        day.step(kind)
        if kind in ["unlink", "reset", "write_back"]:
            check_starts(day, client)
            day.step("link")
        assert check_starts(day, client) > 0, kind
    day.step("eject")
    for folder in ["opt", "home/.config/mcpconf", "home/.local/share/mcpconf"]:
        shutil.rmtree(world.root / folder)
    assert check_starts(day, client) > 0
