"""exec, the launch files, shims, and what `run` does around a client."""

import hashlib
import json
import os
import signal
import sys
from pathlib import Path

import pytest

from screen import Screen
from world import (
    command_of,
    PROGRAM,
    explanation,
    is_gone,
    probe,
    require,
    servers,
    wait_until,
    writable_memory,
)

SHOW = "import json, os, sys; print(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]))"
SERVERS = {
    "show": {
        "command": sys.executable,
        "args": ["-c", SHOW, "${workspaceFolder}", "$${X} ${TOKEN}"],
        "env": {"A": "${OUTSIDE:-none}"},
    },
    "off": {"command": "c", "enabled": False},
    "far": {"url": "https://far.example/mcp", "headers": {"X-Key": "${TOKEN}"}},
}


@pytest.fixture
def configured(unmounted):
    unmounted.write(unmounted.hermes / "config.yaml", {"mcp_servers": SERVERS})
    return unmounted


@pytest.fixture
def served(configured, mounted):
    return mounted


def start_with_nothing(world, entry):
    return json.loads(world.execute(*command_of(entry), cwd="/").stdout)


def test_exec_becomes_the_server_with_no_mount(configured):
    ran = configured.mcpconf(
        "exec", "--cwd", configured.home, "show", env={"A": "callers", "B": "kept"}
    )
    arguments, folder, variables = json.loads(ran.stdout)
    assert (arguments, folder) == (
        [str(configured.home), "${X} default-secret"],
        str(configured.home),
    )
    assert (variables["A"], variables["B"], ran.stderr) == ("none", "kept", "")


@pytest.mark.parametrize("name, cause", [("shwo", 'did you mean "show"'), ("off", "disabled")])
def test_exec_names_the_cause(configured, name, cause):
    ran = configured.mcpconf("exec", name, status=1)
    assert cause in ran.stderr
    assert ran.stdout == ""


def test_exec_of_an_untrusted_server(configured):
    configured.write(".mcp.json", {"team": {"command": "true"}})
    assert "mcpconf trust" in configured.mcpconf("exec", "team", status=1).stderr


def test_a_launch_entry_works_in_an_empty_environment_with_or_without_the_daemon(served):
    served.kill_daemon()
    served.mount("--profile", "work")
    session = served.session("a", cwd=served.home)
    names = [
        "claude.json",
        "codex.toml",
        "cursor.json",
        "gemini.json",
        "opencode.json",
        "vscode.json",
    ]
    assert sorted(os.listdir(session / "launch")) == names
    entry = servers(session / "launch/cursor.json")["show"]
    for _ in range(2):
        arguments, _, variables = start_with_nothing(served, entry)
        assert arguments == [str(served.home), "${X} work-secret"]
        assert "PATH" in variables
        if served.daemons:
            served.kill_daemon()


def test_a_rendered_launch_file_keeps_its_flags(configured):
    words = [
        "--client",
        "claude",
        "--launch",
        "--profile",
        "work",
        "--env-file",
        configured.write("e", "OUTSIDE=e"),
    ]
    entry = json.loads(configured.mcpconf("render", *words, cwd=configured.home).stdout)[
        "mcpServers"
    ]["show"]
    arguments, _, variables = start_with_nothing(configured, entry)
    assert (arguments, variables["A"]) == ([str(configured.home), "${X} work-secret"], "e")


def test_explain_says_which_launch_files_hold_a_secret(served):
    served.write(served.hermes / "config.yaml", {"far": {**SERVERS["far"], "bridge": False}})
    session = served.session("a")
    noted = {
        note["client"]
        for note in explanation(session)["findings"]
        if note["code"] == "secret-in-launch-file"
    }
    for file in (session / "launch").iterdir():
        assert "default-secret" in file.read_text() and file.stem in noted


def test_a_secret_in_a_url_stays_off_codexs_command_line(served):
    far = {"url": "https://far.example/${TOKEN}", "bridge": False}
    served.write(served.hermes / "config.yaml", {"far": far})
    served.program("codex", 'echo "$@"; cat ~/.codex/*.config.toml >&2')
    ran = served.mcpconf("run", "codex")
    assert "default-secret" not in ran.stdout
    assert "default-secret" in ran.stderr


def test_an_inline_config_that_cannot_be_read_is_told_of_but_not_quoted(served):
    served.program("qwen", 'cat "${1#*=}"')
    ran = served.mcpconf("run", "qwen", "--mcp-config", '{"mcpServers": hunter2')
    assert "show" in json.loads(ran.stdout)["mcpServers"]
    assert "the config on the command line cannot be read" in ran.stderr
    assert "hunter2" not in ran.stderr


def test_opencodes_own_servers_stay_on_in_a_home_behind_a_link(served):
    home = served.folder("home")
    link = home.with_name("linked-home")
    link.symlink_to(home)
    served.write("home/.opencode/opencode.json", {"mcp": {"mine": {"command": ["c"]}}})
    served.write("home/app/opencode.json", {"mcp": {"teams": {"command": ["c"]}}})
    served.program("opencode", 'echo "$OPENCODE_CONFIG_CONTENT"')
    ran = served.mcpconf("run", "opencode", cwd=home / "app", env={"HOME": str(link)})
    assert json.loads(ran.stdout)["mcp"] == {"teams": {"enabled": False}}


def test_shims(served):
    served.program("claude", 'echo "${MCPCONF_SESSION:-outside}" "$@"')
    folder = served.home / ".local/share/mcpconf/shims"
    assert (
        served.mcpconf("shims").stdout == 'export PATH="$HOME"/.local/share/mcpconf/shims:"$PATH"\n'
    )
    served.env["PATH"] = f"{folder}:{folder}/:{served.env['PATH']}"
    assert served.execute("claude", "-c").stdout.split()[1].endswith("launch/claude.json")
    assert served.mcpconf("run", "claude").stdout.count("--mcp-config") == 1
    for words, env in [(["--version"], {}), (["update"], {}), (["-c"], {"MCPCONF_OFF": "1"})]:
        assert served.execute("claude", *words, env=env).stdout == f"outside {words[0]}\n"
    (served.root / "bin/claude").unlink()
    served.execute("claude", status=127)
    served.mcpconf("shims", "--remove")
    assert not folder.exists()


@pytest.mark.parametrize(
    "script, status", [('exec mcpconf run -- claude "$@"', 0), ("m=mcpconf; $m run claude", 1)]
)
def test_a_hand_made_shim_does_not_call_itself_for_ever(served, script, status):
    served.program("claude", "echo real")
    shim = served.write("first/claude", f"#!/bin/sh\n{script}\n")
    ran = served.execute(shim, env={"PATH": f"{shim.parent}:{served.env['PATH']}"}, status=status)
    assert ran.stdout == "real\n" if status == 0 else "keeps starting itself" in ran.stderr


def test_a_warning_is_said_again_after_a_full_screen_client(served):
    (served.hermes / ".env").unlink()
    served.program("claude", r"printf '\033[2J\033[3J\033[Hdrawn\n'")
    screen = Screen(served, PROGRAM, "run", "claude")
    screen.expect("drawn")
    screen.expect("${TOKEN} is not set")


def test_eight_runs_at_once_on_one_session(served):
    served.session("a")
    until_all_run = "touch here/$$; until [ $(ls here | wc -l) = 8 ]; do sleep 0.05; done"
    served.folder("here")
    served.program("mcporter", f'{until_all_run}; cat "$MCPORTER_CONFIG"')
    own = [
        served.write(f"{n}.json", {"mcpServers": {f"own{n}": {"command": "c"}}}) for n in range(8)
    ]
    runs = [
        served.start_piped(PROGRAM, "run", "--session", "a", "mcporter", "--config", path)
        for path in own
    ]
    for number, process in enumerate(runs):
        assert list(json.loads(process.communicate()[0])["mcpServers"]) == [
            f"own{number}",
            "show",
            "far",
        ]


@pytest.mark.unsanitized
@pytest.mark.mounts
def test_many_runs_race_to_make_the_first_mount(world):
    world.write_home()
    runs = [
        world.start_piped(PROGRAM, "run", "--", "grep", "-c", "secret", "{mcp}") for _ in range(240)
    ]
    assert {process.communicate() for process in runs} == {("1\n", "")}


def holder_of(world, session_id):
    record = (world.state / "sessions" / session_id).read_text().split("\0")
    return next(int(entry[7:].split()[0]) for entry in record if entry.startswith("keeper="))


@pytest.mark.root
def test_the_holder_keeps_no_secret_that_run_has_fetched(served):
    secret = {"TOKEN": {"command": ["sh", "-c", "echo fetched-$((6*7))"]}}
    served.write(served.hermes / "mcpconf.yaml", {"secrets": secret})
    words = ["run", "--session", "s", "sh", "-c", "grep -c fetched-4 {mcp}; exec cat"]
    process = served.start_piped(PROGRAM, *words, env={"MARK": "of-the-run"})
    assert int(process.stdout.readline()) > 0
    memory = b"".join(writable_memory(holder_of(served, "s")))
    assert b"of-the-run" in memory
    assert b"fetched-42" not in memory


@pytest.mark.root
@pytest.mark.parametrize("elsewhere", ["container", "machine"])
def test_a_run_elsewhere_on_the_same_home_ends_none_here(served, elsewhere):
    served.program("gemini", "echo; exec cat")
    served.start_piped(PROGRAM, "run", "gemini").stdout.readline()
    folders = [served.state / "runs", served.state / "sessions", served.home / ".gemini/extensions"]
    before = [os.listdir(folder) for folder in folders]
    assert all(before)
    boot = served.write("boot_id", "another\n")
    become = f"mount --bind {boot} /proc/sys/kernel/random/boot_id; hostname other"
    script = f"""{become if elsewhere == "machine" else ""}
        mcpconf session ls; MCPCONF_MOUNT=/proc/none mcpconf run true"""
    served.execute("unshare", "--uts", "--pid", "--fork", "--mount-proc", "sh", "-ec", script)
    for folder, names in zip(folders, before):
        assert set(names) <= set(os.listdir(folder))


def test_a_session_outlives_its_holder(mounted):
    words = ["run", "--", "sh", "-c", 'echo "$MCPCONF_FILE"; exec cat']
    process = mounted.start_piped(PROGRAM, *words, env={"OUTSIDE": "from-run"})
    session = Path(process.stdout.readline().strip()).parent
    holder = holder_of(mounted, session.name)
    os.kill(holder, signal.SIGKILL)
    wait_until(lambda: is_gone(holder), "the holder is gone")
    (mounted.hermes / "config.yaml").touch()
    assert probe(session)[2] == "from-run"


def test_links_left_by_a_power_cut_are_cleared_away(mounted):
    machine = Path("/etc/machine-id")
    host = (machine.read_text() if machine.exists() else "") + os.uname().nodename
    # A run's tag ends in short digests of its boot, its pid namespace and its machine.
    ours = hashlib.sha256(hashlib.sha256(host.encode()).hexdigest()[:16].encode()).hexdigest()[:6]
    left = [
        mounted.folder("home/.codex") / f"mcpconf-7-1-1-b007ed-000000-{ours}.config.toml",
        mounted.folder("home/.gemini/extensions") / f"mcpconf-8-1-1-b007ed-000000-{ours}",
    ]
    elsewhere = mounted.home / ".codex/mcpconf-7-1-1-b007ed-000000-0123ab.config.toml"
    for link in [*left, elsewhere]:
        link.symlink_to(mounted.point / "sessions/gone")
    own = mounted.write(f"home/.codex/mcpconf-9-1-1-b007ed-000000-{ours}.config.toml", "")
    mounted.mcpconf("run", "true")
    assert not any(link.is_symlink() for link in left)
    assert own.exists() and elsewhere.is_symlink()


def test_a_client_in_the_background_keeps_its_session(served):
    served.program("claude", 'echo "${1#*=}"')
    config = served.mcpconf("run", "--profile", "work", "claude", "--bg").stdout.strip()
    assert start_with_nothing(served, servers(config)["show"])[0][1] == "${X} work-secret"


@pytest.mark.unsanitized
def test_without_fuse_there_is_a_snapshot_in_memory(world):
    world.write_home()
    script = 'cat "$0"; grep -rl default-secret "$HOME" >&2'
    ran = world.execute(
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        PROGRAM,
        "run",
        "sh",
        "-c",
        script,
        "{mcp}",
    )
    said, *holders = ran.stderr.splitlines()
    assert "default-secret" in ran.stdout
    assert "/dev/fuse" in said
    assert holders == [f"{world.hermes}/.env"]


def launched_names(world, **options):
    world.program("claude", 'for word; do case $word in --mcp-c*) cat "${word#*=}";; esac; done')
    return list(json.loads(world.mcpconf("run", "claude", **options).stdout)["mcpServers"])


@pytest.mark.parametrize(
    "flags, names",
    [
        (["--for", "claude", "--"], ["far"]),
        (["--for=claude", "--profile", "work"], ["far"]),
        ([], ["far"]),
        (["--profile", "work"], ["show", "far"]),
    ],
)
def test_a_server_that_the_clients_own_entry_starts_is_not_added(served, flags, names):
    entry = {"command": "/opt/mcpconf", "args": ["exec", *flags, "show"]}
    served.write("home/.claude.json", {"mcpServers": {"by-any-name": entry}})
    assert launched_names(served) == names


def test_an_entry_in_a_file_that_the_client_will_not_read_does_not_count(served):
    entry = {"command": "mcpconf", "args": ["exec", "--for", "mcporter", "show"]}
    served.write("home/.mcporter/mcporter.json", {"mcpServers": {"linked": entry}})
    served.write("other.json", {"mcpServers": {}})
    served.program("mcporter", 'cat "$MCPORTER_CONFIG"')
    other = ["--config", served.folder("home").with_name("other.json")]
    for flags, names in ([], ["linked", "far"]), (other, ["show", "far"]):
        ran = served.mcpconf("run", "mcporter", *flags)
        assert list(json.loads(ran.stdout)["mcpServers"]) == names


def test_an_entry_for_one_project_counts_only_there(served):
    entry = {"command": "mcpconf", "args": ["exec", "--for", "claude", "show"]}
    app = served.folder("app")
    served.write("home/.claude.json", {"projects": {str(app): {"mcpServers": {"show": entry}}}})
    assert launched_names(served, cwd=app) == ["far"]
    assert launched_names(served) == ["show", "far"]


def test_a_remote_server_that_the_client_has_alike_is_left_to_it(served):
    entry = {"url": "https://far.example/mcp", "headers": {"X-Team": "blue"}}
    served.write("home/.claude.json", {"mcpServers": dict.fromkeys("abc", entry)})
    ours = {"a": entry, "b": {"url": entry["url"]}, "c": {**entry, "bridge": True}}
    served.write(served.hermes / "config.yaml", {"mcp_servers": ours})
    assert launched_names(served) == ["b", "c"]


def test_the_shim_steps_aside_where_a_company_manages_claudes_servers(served):
    served.program("claude", 'echo "$# ${MCPCONF_SESSION:+in a session}"')
    served.use_shims()
    managed = served.write("managed-mcp.json", "{}")
    private = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/etc"]
    private += ["--ro-bind", managed, "/etc/claude-code/managed-mcp.json"]
    assert served.execute(*private, "claude").stdout == "0 \n"
    ran = served.execute(*private, PROGRAM, "run", "claude")
    assert ran.stdout == "0 in a session\n"
    assert "managed-mcp.json" in ran.stderr


@pytest.mark.parametrize("shell", ["sh", "fish"])
def test_the_line_for_the_shims_follows_the_home_folder(world, shell):
    require(shell)
    world.program("claude", "true")
    data = world.folder("home/it's $data")
    ran = world.mcpconf("shims", env={"SHELL": shell, "XDG_DATA_HOME": data})
    assert str(world.home) not in ran.stdout + ran.stderr
    found = world.execute(shell, "-c", f"{ran.stdout}command -v claude").stdout
    assert found == f"{data}/mcpconf/shims/claude\n"


def test_a_link_for_a_run_is_made_in_one_step(served):
    """A draft beside it would stay for good if the shim were killed."""
    served.program("gemini", "true")
    folder = served.folder("home/.gemini/extensions")
    require("strace")
    calls = served.root / "calls"
    served.execute("strace", "-o", calls, "-e", "trace=symlink,symlinkat", PROGRAM, "run", "gemini")
    assert f'"{folder}/mcpconf-' in calls.read_text()
    assert "/.mcpconf-" not in calls.read_text()
