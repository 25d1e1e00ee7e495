"""From files that the real clients wrote, to linked entries with no shim, and back."""

import functools
import json
import shutil

import pytest

from driving import prepare, recorder, run, starts
from homes import DIALECTS, local_entry, parse
from test_editors import Editor
from world import wait_until

IN_A_TERMINAL = ["claude", "codex", "gemini", "opencode"]
NAMES = ["github", "notes"]
VS_CODE = ".local/share/code-server/User/mcp.json"
FILES = [
    *(DIALECTS[client].path for client in ["claude", "codex", "gemini"]),
    ".config/opencode/opencode.jsonc",
    VS_CODE,
]


def add_servers(world):
    """VS Code's own command for this needs a desktop."""
    vs_code = {}
    for name, env in zip(NAMES, [{"GITHUB_TOKEN": "personal-token"}, {"MODE": "plain"}]):
        entry = recorder(world, name)
        argv = [entry["command"], *entry["args"]]
        flag = ["--env", *map("=".join, env.items())]
        world.execute("claude", "mcp", "add", name, "--scope", "user", *flag, "--", *argv)
        world.execute("codex", "mcp", "add", name, *flag, "--", *argv)
        world.execute("gemini", "mcp", "add", "--scope", "user", name, *argv, *flag)
        world.execute("opencode", "mcp", "add", name, *flag, "--", *argv)
        vs_code[name] = local_entry("vscode", argv, env)
    world.write(world.home / VS_CODE, json.dumps({"servers": vs_code}, indent="\t"))


def contents(world):
    return {path: (world.home / path).read_bytes() for path in FILES}


@pytest.fixture
def moved_in(world):
    """Gives the clients' files as they were."""
    prepare(world, "claude")
    shutil.rmtree(world.hermes)
    del world.env["MCPCONF_MOUNT"]
    add_servers(world)
    before = contents(world)
    world.mcpconf("import", "--link", "--yes")
    world.mcpconf("use", "work", world.folder("home/work"), "--isolated")
    world.mcpconf("secret", "set", "GITHUB_TOKEN", "--profile", "work", input="work-token")
    world.mcpconf("enable", "notes", "--profile", "work")
    return before


def take_starts(world):
    """The servers that have started since the last call, and the tokens that they got."""
    seen = {name: starts(world, name) for name in NAMES}
    for name in NAMES:
        (world.root / "records" / name).unlink(missing_ok=True)
    tokens = {start["env"]["GITHUB_TOKEN"] for start in seen["github"]}
    return [name for name in NAMES if seen[name]], tokens


PLACES = [("home/work/app", "work-token"), ("home/hobby", "personal-token")]


@pytest.mark.all_clients
@pytest.mark.patience(300)
@pytest.mark.slow
def test_each_client_acts_as_its_folder_and_gets_its_bytes_back(world, moved_in):
    assert world.files_holding("personal-token") == [world.home / ".config/mcpconf/.env"]
    for client, path in zip(IN_A_TERMINAL, FILES):
        assert [*parse(world.home / path)[DIALECTS[client].place]] == NAMES
        for folder, token in PLACES:
            run(world, client, wrapper=[], cwd=world.folder(folder))
            assert (client, take_starts(world)) == (client, (NAMES, {token}))
    for folder, token in PLACES:
        editor = Editor(world, world.folder(folder))
        try:
            for name in NAMES:
                editor.wait_for(name)
                editor.ask(f"start {name}")
                wait_until(functools.partial(starts, world, name), f"{name} has started")
        finally:
            editor.close()
        assert take_starts(world) == (NAMES, {token})

    world.mcpconf("eject", "--yes")
    after = contents(world)
    # Claude Code has noted its starts in the file by now.
    first, last = [files.pop(".claude.json").decode() for files in [moved_in, after]]
    assert after == moved_in
    start = first.index('"mcpServers"')
    assert first[start : first.index("\n  }", start)] in last
    run(world, "claude", wrapper=[], cwd=world.folder("home/work/app"))
    assert take_starts(world) == (NAMES, {"personal-token"})


@pytest.mark.all_clients
def test_eject_gives_back_the_bytes_that_the_clients_wrote(world, moved_in):
    world.mcpconf("eject", "--yes")
    assert contents(world) == moved_in
