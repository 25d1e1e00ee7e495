"""Homes that version 0.3.0 has linked, which tests/run builds from the repository's history."""

import json
import shutil

import pytest

from homes import OWN, Home, launch_of, strace
from test_link_properties import contents, make_home
from world import PROGRAM, REPOSITORY

OLD = REPOSITORY / "build/released/0.3.0/mcpconf"
LINK = "import --link --yes"

pytestmark = pytest.mark.skipif(not OLD.exists(), reason="version 0.3.0 is not built")


def with_old_version(world, *commands, wrapper=()):
    """The program is replaced in its place afterwards, as a package's upgrade does."""
    installed = world.folder("opt") / "mcpconf"
    shutil.copy(OLD, installed)
    for command in commands:
        world.execute(*wrapper, installed, *command.split(), status=None if wrapper else 0)
    installed.unlink()
    installed.symlink_to(PROGRAM)


def versions(home):
    return {json.loads(path.read_text())["version"] for path in home.records.glob("*.json")}


@pytest.mark.parametrize("is_rewritten", [False, True])
@pytest.mark.parametrize(
    "seed, commands",
    enumerate(
        [
            [LINK],
            [f"{LINK} --share"],
            [LINK, "link --user"],
            ["import --clean --yes"],
            ["import --clean --yes", "link --user"],
            [LINK],
        ]
    ),
)
def test_it_ejects_byte_for_byte(world, seed, commands, is_rewritten):
    clients = make_home(world, seed, "http://127.0.0.1:9/mcp")
    before = contents(world, clients)
    with_old_version(world, *commands)
    assert contents(world, clients) != before
    assert "out of date" not in world.mcpconf("ls").stderr
    if is_rewritten:
        world.mcpconf("secret", "set", "UNUSED", input="value")
    world.mcpconf("eject", "--yes")
    assert contents(world, clients) == before


def test_it_gives_hermes_the_passphrase_of_its_key_back(world):
    text = """mcp_servers:
  locked:
    url: https://own.example/mcp
    headers: {Authorization: Bearer hush-4471xq}
    client_cert: [/me.pem, /me.key, Xk9fQ2mZp7Lw4Rt8Vb3Nc6Hd1Js5]
"""
    path = world.write(world.hermes / "config.yaml", text)
    with_old_version(world, LINK)
    assert "exec" in path.read_text()
    world.mcpconf("eject", "--yes")
    assert path.read_text() == text


@pytest.mark.parametrize("is_deleted", [False, True])
def test_it_gives_hermes_its_certificates_back(world, is_deleted):
    entry = "url: https://own.example/mcp\n    ssl_verify: /ca.pem\n    client_cert: /me.pem"
    token = "headers: {Authorization: Bearer ghp_abcdefghijklmnopqrstuvwxyz0123456789}"
    text = f"mcp_servers:\n  plain:\n    {entry}\n  bridged:\n    {entry}\n    {token}\n"
    path = world.write(world.hermes / "config.yaml", text)
    with_old_version(world, LINK)
    world.mcpconf("link", "--user")
    if is_deleted:
        (world.hermes / "mcpconf.yaml").unlink()
    world.mcpconf("eject", "--yes")
    assert path.read_text() == text


def test_its_entries_still_start_and_are_kept_current(world):
    home = Home(world)
    world.program("gh-mcp", 'echo "$GITHUB_TOKEN"')
    with_old_version(world, LINK)
    linked = home.contents()
    assert versions(home) == {1}
    argv, env = launch_of(
        "codex", home.entries("codex")["github"], {"HOME": world.home, "PATH": "/usr/bin"}
    )
    started = world.execute("env", "-i", *(f"{name}={env[name]}" for name in env), *argv)
    assert started.stdout == "ghp_first\n"
    home("link --user codex")
    assert home.contents() == linked
    home("disable linear github")
    assert [entry["enabled"] for entry in home.entries("codex").values()] == [False, False]
    home("enable linear github")
    home("rename github hub")
    assert versions(home) == {2}
    home("eject --yes")
    assert home.entries("claude")["hub"]["env"] == {"GITHUB_TOKEN": "ghp_first"}
    assert home.entries("codex")["linear"] == {"url": "http://127.0.0.1:9/mcp"}


def test_what_it_had_switched_off_or_left_out_stays_so(world):
    home = Home(world)
    world.write(world.home / OWN / "mcpconf.yaml", "mcp_servers: {earlier: {command: e}}\n")
    with_old_version(world, LINK, "disable github")
    home("add extra program")
    assert [*home.entries("claude")] == ["extra"]
    home("enable github")
    home("eject --yes")
    assert home.entries("claude")["github"]["env"] == {"GITHUB_TOKEN": "ghp_first"}


def test_an_import_that_was_killed_under_it_is_finished(world):
    home = Home(world)
    start = world.snapshot()
    seen_unfinished = False
    for nth in range(4, 12):
        home.restore(start)
        with_old_version(
            world, LINK, wrapper=strace("rename,renameat,renameat2", f"signal=KILL:when={nth}")
        )
        seen_unfinished |= any(home.records.glob("*.next"))
        home("eject --yes")
        assert home.contents() == home.before
        (world.root / "opt/mcpconf").unlink()
    assert seen_unfinished
