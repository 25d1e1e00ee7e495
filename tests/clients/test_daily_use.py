"""Typing a client's name as before: it holds no secret, and stays whole."""

import json
import re
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from driving import (
    CODEX_SETTINGS,
    GEMINI_SETTINGS,
    STARTS_SERVERS,
    ask_claude,
    configure,
    finish,
    launch,
    prepare,
    recorder,
    run,
    starts,
    wait_for_claude,
)
from screen import Screen
from world import PROGRAM, wait_until

pytestmark = pytest.mark.all_clients
each_client = pytest.mark.parametrize("client", STARTS_SERVERS)

# Stands between `run` and the client, and writes down all that the client is given.
WITNESS = """#!/bin/sh
{{ echo "$@"; env; find -L "$XDG_STATE_HOME/mcpconf/runs" "${{MCPCONF_FILE%/*}}/launch" \
    -type f -exec cat {{}} +
}} >"{root}/records/given" 2>&1
exec "{real}" "$@"
"""


def repository(world):
    app = world.folder("app")
    world.git(app, "init")
    world.git(app, "commit", "--allow-empty", "-m", "first")
    return app


@each_client
def test_the_client_is_given_no_secret_of_a_local_server(mounted, client):
    configure(mounted, client)
    real = mounted.execute("which", client).stdout.strip()
    witness = mounted.write(f"bin/{client}", WITNESS.format(root=mounted.root, real=real))
    mounted.env.update(
        PATH=f"{witness.parent}:{mounted.env['PATH']}", XDG_STATE_HOME=str(mounted.state.parent)
    )
    mounted.use_shims()
    run(mounted, client, wrapper=[])
    given = (mounted.root / "records/given").read_text()
    assert "--session=run-" in given
    assert "default-secret" not in given
    assert starts(mounted, "ours")[0]["args"] == [str(mounted.root), "default-secret"]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_helper_gives_the_exact_headers(mounted, client, http):
    headers = {"Authorization": "Bearer ${TOKEN}", "X-Odd": "$${HOME} 'a' \\"}
    prepare(
        mounted,
        client,
        **{"it's remote": {"url": f"{http.url}/mcp", "headers": headers}},
    )
    assert "default-secret" not in mounted.mcpconf("render", "--client", client, "--launch").stdout
    run(mounted, client)
    assert {(seen["Authorization"], seen["X-Odd"]) for _, seen in http.requests} == {
        ("Bearer default-secret", "${HOME} 'a' \\")
    }


@pytest.mark.parametrize("kills_daemon", [False, True])
def test_a_reconnect_gets_a_rotated_secret(mounted, http, kills_daemon):
    remote = {"url": f"{http.url}/mcp", "headers": {"X-Key": "${TOKEN}"}}
    configure(mounted, "claude", remote=remote)
    process = launch(mounted, "claude")
    wait_for_claude(process)
    mounted.write(mounted.hermes / ".env", "TOKEN=rotated\n")
    if kills_daemon:
        mounted.kill_daemon()
    for name in ["ours", "remote"]:
        assert ask_claude(process, subtype="mcp_reconnect", serverName=name)["subtype"] == "success"
    finish(process)
    assert [seen["env"]["GIVEN"] for seen in starts(mounted, "ours")] == [
        "default-secret",
        "rotated",
    ]
    assert http.requests[-1][1]["X-Key"] == "rotated"


@pytest.mark.parametrize(
    "client, flags, folder",
    [("claude", ["--worktree", "w"], ".claude/worktrees/w"), ("codex", ["-C", "sub"], "sub")],
)
def test_the_workspace_is_the_one_that_the_client_uses(mounted, client, flags, folder):
    configure(mounted, client)
    app = repository(mounted)
    (app / "sub").mkdir()
    run(mounted, client, *flags, cwd=app)
    seen = starts(mounted, "ours")[0]
    assert seen["args"][0] == seen["cwd"] == str(app / folder)


@pytest.mark.parametrize("wrapper", [["env", "X=1"], ["bash", "-c", '"$@"; true', "-"]])
def test_a_client_further_down_gets_the_servers(mounted, wrapper):
    configure(mounted, "claude")
    run(
        mounted,
        "claude",
        wrapper=[PROGRAM, "run", "--cwd", mounted.home, "--profile", "work", "--", *wrapper],
    )
    assert starts(mounted, "ours")[0]["args"] == [str(mounted.home), "work-secret"]


@each_client
def test_without_fuse(world, client):
    world.write_home()
    configure(world, client)
    hidden = ["bwrap", "--dev-bind", "/", "/", "--dev", "/dev", PROGRAM, "run", "--"]
    assert "snapshot in memory" in run(world, client, wrapper=hidden)
    assert starts(world, "ours")[0]["env"]["GIVEN"] == "default-secret"


def test_codex_saves_trust_and_model_in_its_own_config(mounted):
    configure(mounted, "codex")
    own = mounted.write(
        mounted.home / ".codex/config.toml",
        CODEX_SETTINGS + '[mcp_servers.ours]\nurl = "http://127.0.0.1:9/mcp"\n',
    )
    mounted.use_shims()
    app = repository(mounted)
    screen = Screen(mounted, "codex", cwd=app)
    screen.expect("Trust and continue")
    wait_until(
        lambda: screen.press("Enter") or time.sleep(0.5) or "Trust and" not in screen.text(),
        "it has taken the key",
    )
    wait_until(lambda: starts(mounted, "ours"), "the server has started")

    def has_chosen_model():
        # It drops keys while it draws.
        shown = screen.text()
        screen.press(
            "2" if "Select " in shown else "Enter" if "/model" in shown.split("›")[-1] else "/model"
        )
        time.sleep(0.7)
        return "model" in tomllib.loads(own.read_text())

    wait_until(has_chosen_model, "the model is saved")
    saved = tomllib.loads(own.read_text())
    assert saved["projects"][str(app)]["trust_level"] == "trusted"
    assert saved["mcp_servers"] == {"ours": {"url": "http://127.0.0.1:9/mcp"}}


def test_codex_keeps_our_servers_after_a_later_flag(mounted):
    configure(mounted, "codex")
    listed = mounted.mcpconf("run", "codex", "mcp", "list", "--json", "-c", "model=m").stdout
    assert [server["name"] for server in json.loads(listed)] == ["ours"]


def test_gemini_starts_a_repositorys_server_once_and_keeps_the_users_exclusions(mounted):
    configure(mounted, "gemini")
    theirs = {name: recorder(mounted, f"users-{name}") for name in ["ours", "kept", "excluded"]}
    login = {"auth": {"selectedType": "gemini-api-key"}}
    settings = {
        **GEMINI_SETTINGS,
        "mcpServers": theirs,
        "mcp": {"excluded": ["excluded"]},
        "security": login,
    }
    mounted.write(mounted.home / ".gemini/settings.json", settings)
    app = repository(mounted)
    mounted.write(
        app / ".gemini/settings.json", {"mcpServers": {"team": recorder(mounted, "team", "$TOKEN")}}
    )
    mounted.mcpconf("trust", app)
    # It restarts itself unless told not to, as it does for users.
    options = {"env": {"GEMINI_API_KEY": "none", "GEMINI_CLI_NO_RELAUNCH": ""}, "cwd": app}
    Screen(mounted, PROGRAM, "run", "gemini", "-e", "other", **options).expect("3 Blocked")
    expected = ["ours", "team", "users-kept"]
    wait_until(lambda: all(starts(mounted, name) for name in expected), "they have started")
    assert sorted(path.name for path in mounted.root.glob("records/*")) == expected
    assert [seen["args"] for seen in starts(mounted, "team")] == [["default-secret"]]


def test_gemini_with_an_allow_list_of_extensions_is_told_of(mounted):
    configure(mounted, "gemini")
    mounted.write(
        mounted.home / ".gemini/settings.json",
        {**GEMINI_SETTINGS, "security": {"allowedExtensions": ["x"]}},
    )
    assert "allowedExtensions" in run(mounted, "gemini")
    assert not starts(mounted, "ours")


def test_claudes_remote_control_is_not_refused_for_our_flag(mounted):
    configure(mounted, "claude")
    said = mounted.mcpconf("run", "claude", "remote-control", status=None)
    assert "without this session's servers" in said.stderr
    assert "--mcp-config" not in said.stdout + said.stderr


@pytest.mark.parametrize(
    "client, keys",
    [("opencode", []), ("kilo", []), ("qwen", []), ("copilot", ["Enter"]), ("cline", [])],
)
def test_the_interactive_screen_starts_the_servers(mounted, client, keys):
    configure(mounted, client)
    mounted.use_shims()
    app = mounted.folder("app")
    takes_folder = client in ["opencode", "kilo"]
    screen = Screen(
        mounted, client, *([app] if takes_folder else []), cwd=mounted.root if takes_folder else app
    )
    if keys:
        screen.expect("Do you trust")
        screen.press(*keys)
    wait_until(lambda: starts(mounted, "ours"), "the server has started")
    assert starts(mounted, "ours")[0]["args"] == [str(app), "default-secret"]
    for line in Path("/proc").glob("*/cmdline"):
        with suppress(OSError):
            assert not re.search(rb"hub-daemon.*" + bytes(app), line.read_bytes())


def test_amp_lists_the_servers(mounted):
    """It starts none without a login."""
    configure(mounted, "amp")
    listed = mounted.mcpconf("run", "amp", "mcp", "list").stdout
    assert re.search(r"ours +command +\S+/mcpconf exec", listed)


@pytest.mark.parametrize("route", ["run", "shim", "its own file"])
def test_the_log_names_codex(mounted, route):
    configure(mounted, "codex")
    if route == "shim":
        mounted.use_shims()
    if route == "its own file":
        entry = f'mcp_servers.ours = {{command = "{PROGRAM}", args = ["exec", "ours"]}}\n'
        mounted.write(mounted.home / ".codex/config.toml", CODEX_SETTINGS + entry)
    run(mounted, "codex", wrapper=[PROGRAM, "run", "--"] if route == "run" else [])
    record = json.loads(mounted.mcpconf("log", "--json").stdout.splitlines()[-1])
    assert (record["event"], record["client"], record["secrets"]) == ("start", "codex", ["TOKEN"])
