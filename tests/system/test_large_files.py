"""A client's file may be very large, and hold any JSON that its client writes."""

import json

import pytest

LINK = ["import", "--link", "--yes"]
DOCS = {"command": "docs-mcp", "env": {"DOCS_TOKEN": "hush-4471xq"}}


def claude_with(history, projects=1, **more):
    project = {"history": history, "mcpServers": {"db": {"command": "db-mcp"}}, "lastCost": 1}
    folders = {f"/srv/p{number}": project for number in range(projects)}
    return json.dumps({**more, "mcpServers": {"docs": DOCS}, "projects": folders}, indent=2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: claude_with([{"display": "x" * 200_000}], projects=90),
        lambda: claude_with([[0] * 600_000], projects=2).replace(" ", "").replace("\n", ""),
        lambda: claude_with([{"display": '"}] \\ // /*' * 99_000}], cache="y" * 70_000),
        lambda: claude_with([{"display": "half an emoji \ud83d"}], tip="\ude00"),
        lambda: "\ufeff// mine\n" + claude_with(["\ud83d", {}]).replace("\n", "\r\n"),
    ],
    ids=["18 MB", "a million values", "signs in strings", "lone surrogates", "as Windows saves"],
)
def test_every_command_reaches_it_and_eject_gives_its_bytes_back(world, make):
    file = world.write("home/.claude.json", make())
    backup = world.write("home/.claude.json.backup", make())
    before = file.read_bytes()
    world.mcpconf(*LINK)
    assert world.files_holding("hush") == [world.home / ".config/mcpconf/.env"]
    world.mcpconf("add", "extra", "program")
    assert b'"extra"' in file.read_bytes()
    world.mcpconf("rm", "extra")
    assert world.mcpconf("ls").stderr == ""
    world.mcpconf("eject", "--yes")
    assert file.read_bytes() == backup.read_bytes() == before


def test_a_fault_after_a_large_value_has_its_own_line(world):
    text = claude_with(["x" * 999] * 2000).replace('"db-mcp"', "oops")
    world.write("home/.claude.json", text)
    line = text[: text.index("oops")].count("\n") + 1
    assert f".claude.json:{line}:" in world.mcpconf(*LINK).stderr


def test_a_file_past_the_limit_is_named(world):
    with world.write("home/.claude.json", "{").open("r+") as file:
        file.truncate(257 << 20)
    assert "256 MiB" in world.mcpconf(*LINK).stderr


def test_too_many_servers_are_refused_before_anything_is_written(world):
    servers = {f"s{number}": {"command": "c"} for number in range(6001)}
    world.write("home/.claude.json", {"mcpServers": servers})
    before = world.snapshot()
    assert "limit of 6000" in world.mcpconf(*LINK, status=1).stderr
    assert world.snapshot() == before
