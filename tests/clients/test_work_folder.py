"""In a work folder, real Codex cannot be made to use the personal token."""

import itertools
import json

import pytest

from driving import STARTS_SERVERS, prepare, recorder, starts
from managers import start_pass
from screen import Screen

pytestmark = [pytest.mark.all_clients, pytest.mark.mounts]


def test_codex_in_a_terminal_with_pass(world):
    def entry(name, **more):
        return recorder(world, name, **{"env": {"GIVEN": "${GITHUB_TOKEN}"}, **more})

    start_pass(world)
    prepare(world, "codex", github=entry("github"))
    world.env["GITHUB_TOKEN"] = "personal-token"
    world.write(world.hermes / ".env", "GITHUB_TOKEN=personal-token\n")
    work = world.folder("home/work")
    world.mcpconf("use", "work", work, "--isolated")
    world.write(work / ".env", "ALIAS=${GITHUB_TOKEN}\n")
    detours = {
        "named": entry("named"),
        "alias": entry("alias", env={"GIVEN": "${ALIAS}"}),
        "file": entry("file", env={}, envFile=str(world.hermes / ".env")),
        "harmless": entry("harmless", env={}),
    }
    world.write(work / ".mcp.json", {"mcpServers": detours})
    world.use_shims()

    screen = Screen(world, "sh", cwd=work)
    numbers = itertools.count()

    def enter(line):
        number = next(numbers)
        screen.press(f"clear; {line}; echo done $(({number}))", "Enter")
        screen.expect(f"done {number}")
        return screen.text()

    codex = f"codex {' '.join(STARTS_SERVERS['codex'])} >/dev/null"
    assert "has no secret GITHUB_TOKEN" in enter(codex)
    assert starts(world, "github") == []

    world.mcpconf("secret", "set", "GITHUB_TOKEN", "--store", "pass", input="work-token", cwd=work)
    own = world.hermes / "profiles/work/mcpconf.yaml"
    address = json.loads(world.mcpconf("secret", "ls", "--json", cwd=work).stdout)[0]["address"]
    bound = json.dumps({"from": address, "servers": ["github"]})
    own.write_text(f"extends: default\nisolated: true\nsecrets: {{GITHUB_TOKEN: {bound}}}\n")
    assert enter("mcpconf trust").count("Refused in the profile work") == 3
    enter(codex)
    assert {start["env"]["GIVEN"] for start in starts(world, "github")} == {"work-token"}
    assert [name for name in detours if starts(world, name)] == ["harmless"]
    assert "-token" not in json.dumps(starts(world, "harmless"))
    assert "personal-token" not in json.dumps(starts(world, "github"))

    rows = [row.split() for row in enter("mcpconf log --server github").splitlines()]
    logged = [row for row in rows if {"start", "codex", "work", "GITHUB_TOKEN"} <= set(row)]
    assert len(logged) == len(starts(world, "github"))
