"""A client under `mcpconf run` beside the user's settings, a repository's, and another run."""

import json
import re

import pytest

from driving import (
    CODEX_SETTINGS,
    STARTS_SERVERS,
    configure,
    finish,
    in_shape_of,
    launch,
    recorder,
    run,
    starts,
    write_users_file,
)
from world import PROGRAM, REPOSITORY, paths_below, wait_until

pytestmark = pytest.mark.all_clients
each_client = pytest.mark.parametrize("client", STARTS_SERVERS)


def write_users_config(world, client, name="own", **more):
    entry = recorder(world, "own", **more)
    return write_users_file(world, client, in_shape_of(client, name, entry))


def our_links(world):
    return [
        path for path in paths_below(world.home) if path.match("mcpconf-*") and path.is_symlink()
    ]


@each_client
def test_the_users_servers_stay_and_nothing_is_left_behind(mounted, client):
    # This server writes down the links that exist while the client runs.
    listing, looker = mounted.root / "links", recorder(mounted, "looker")
    script = f'find {mounted.home} -type l -name "mcpconf-*" >{listing}; exec "$@"'
    words = ["-c", script, "-", looker["command"], *looker["args"]]
    configure(mounted, client, looker={"command": "sh", "args": words})
    own = write_users_config(mounted, client)
    before = own.read_bytes()
    run(mounted, client)
    assert starts(mounted, "own")
    assert starts(mounted, "ours")
    if client in ["claude", "qwen", "kilo"]:  # They keep counters or defaults in that file.
        assert json.loads(before).items() <= json.loads(own.read_bytes()).items()
    else:
        assert own.read_bytes() == before
    assert bool(listing.read_text()) == (client == "gemini")
    wait_until(lambda: not our_links(mounted), "the link is gone")
    assert mounted.files_holding("default-secret") == [mounted.hermes / ".env"]

    counts = [len(starts(mounted, name)) for name in ["own", "ours"]]
    run(mounted, client, wrapper=[])
    assert len(starts(mounted, "own")) > counts[0]
    assert len(starts(mounted, "ours")) == counts[1]


@each_client
def test_a_server_of_the_same_name_in_the_users_config_is_not_mixed_in(mounted, client):
    configure(mounted, client)
    write_users_config(mounted, client, "ours")
    run(mounted, client)
    assert starts(mounted, "ours")[0]["env"]["GIVEN"] == "default-secret"
    assert "default-secret" not in json.dumps(starts(mounted, "own"))
    # `gemini mcp list` takes no list of names; its interactive screen does.
    assert bool(starts(mounted, "own")) == (client == "gemini")


@each_client
def test_two_at_once_in_different_folders(mounted, client):
    configure(mounted, client)
    run(mounted, client, wrapper=[])  # two first starts would race to set up the client's home
    running = [
        launch(
            mounted, client, wrapper=[PROGRAM, "run", "--profile", name], cwd=mounted.folder(name)
        )
        for name in ["default", "work"]
    ]
    for process in running:
        finish(process)
    assert {(seen["args"][0], seen["env"]["GIVEN"]) for seen in starts(mounted, "ours")} == {
        (str(mounted.root / name), f"{name}-secret") for name in ["default", "work"]
    }


def clone_with(world, client, name, entry):
    places = {
        "claude": ".mcp.json",
        "codex": ".codex/config.toml",
        "gemini": ".gemini/settings.json",
        "opencode": "opencode.json",
        "mcporter": ".cursor/mcp.json",
        "kilo": "kilo.json",
        "copilot": ".mcp.json",
        "qwen": ".qwen/settings.json",
    }
    repository = world.folder("repository")
    world.execute("git", "init", "-q", repository)
    world.write(repository / places[client], in_shape_of(client, name, entry))
    trusting = f'[projects."{repository}"]\ntrust_level = "trusted"\n'
    world.write(world.home / ".codex/config.toml", CODEX_SETTINGS + trusting)
    return repository


@each_client
def test_a_repository_gets_no_secret_by_reusing_a_name(mounted, client):
    configure(mounted, client)
    repository = clone_with(mounted, client, "ours", recorder(mounted, "theirs"))
    run(mounted, client, cwd=repository)
    assert starts(mounted, "ours")[0]["env"]["GIVEN"] == "default-secret"
    assert "default-secret" not in json.dumps(starts(mounted, "theirs"))


@each_client
def test_a_trusted_project_files_servers_do_not_start_a_second_time(mounted, client):
    configure(mounted, client)
    entry = recorder(mounted, "team", "${workspaceFolder}")
    repository = clone_with(
        mounted, "claude" if client in ["gemini", "kilo", "qwen"] else client, "team", entry
    )
    mounted.mcpconf("trust", repository)
    run(mounted, client, cwd=repository)
    assert {seen["args"][0] for seen in starts(mounted, "team")} == {str(repository)}


def test_claude_keeps_the_users_settings_flag(mounted):
    configure(mounted, "claude")
    repository = clone_with(mounted, "claude", "other", recorder(mounted, "theirs"))
    settings = mounted.write("settings.json", {"env": {"FROM_SETTINGS": "kept"}})
    run(mounted, "claude", "--settings", settings, cwd=repository)
    assert starts(mounted, "ours")[0]["env"]["FROM_SETTINGS"] == "kept"
    assert starts(mounted, "theirs") == []


def test_claude_calls_the_hook_as_the_manual_sets_it_up(mounted):
    configure(mounted, "claude")
    settings = re.search(r"```json\n(.*?)```", (REPOSITORY / "docs/sessions.md").read_text(), re.S)
    mounted.write(mounted.home / ".claude/settings.json", settings[1])
    process = launch(mounted, "claude", wrapper=[], cwd=mounted.folder("app"))
    wait_until(mounted.sessions, "the hook has made a session")
    (session,) = json.loads(mounted.mcpconf("session", "ls", "--json").stdout)
    assert session["cwd"] == str(mounted.root / "app")
    finish(process)
    wait_until(lambda: not mounted.sessions(), "the hook has ended it")


def test_codex_keeps_the_users_profile(mounted):
    configure(mounted, "codex")
    profile = in_shape_of("codex", "own", recorder(mounted, "own"))
    mounted.write(mounted.home / ".codex/mine.config.toml", profile)
    run(mounted, "codex", "--profile=mine")
    assert starts(mounted, "own")
    assert starts(mounted, "ours")


def test_opencode_keeps_the_users_config_variable_and_a_repositorys_settings(mounted):
    configure(mounted, "opencode")
    own = mounted.write("own.json", in_shape_of("opencode", "own", recorder(mounted, "own")))
    app = mounted.folder("app")
    theirs = in_shape_of("opencode", "ours", recorder(mounted, "theirs"))
    mounted.write(app / "opencode.json", {**theirs, "username": "team"})
    options = {"env": {"OPENCODE_CONFIG": own}, "cwd": app}
    run(mounted, "opencode", **options)
    assert starts(mounted, "own")
    assert starts(mounted, "ours")
    assert not starts(mounted, "theirs")
    merged = mounted.mcpconf("run", "opencode", "debug", "config", **options).stdout
    assert json.loads(merged)["username"] == "team"


@pytest.mark.parametrize(
    "line",
    [
        "claude mcp add --scope user added some-command",
        "codex mcp add added -- some-command",
        "gemini mcp add --scope user added some-command",
        "mcporter config add added --command some-command",
    ],
)
def test_a_sub_command_that_writes_a_config_copies_no_secret(mounted, line):
    client = line.split()[0]
    configure(mounted, client)
    write_users_config(mounted, client)
    mounted.mcpconf("run", *line.split())
    assert mounted.files_holding("some-command")
    assert mounted.files_holding("default-secret") == [mounted.hermes / ".env"]


@each_client
def test_it_takes_its_own_flags(mounted, client):
    configure(mounted, client)
    plain = mounted.execute(client, "--version").stdout
    assert mounted.mcpconf("run", "--", client, "--version").stdout == plain != ""
