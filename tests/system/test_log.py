"""`mcpconf log`: who got which server and secrets."""

import json
import os
import shutil
import subprocess
import time
from datetime import datetime

import pytest

from screen import Screen
from world import PROGRAM, probe, wait_until

SERVERS = {
    "local": {"command": "true", "args": ["${TOKEN}", "${userHome}"], "env": {"K": "a${KEY}"}},
    "plain": {"command": "true"},
    "off": {"command": "true", "args": ["${TOKEN}"], "enabled": False},
    "remote": {"url": "https://r.example/mcp", "headers": {"X-Key": "${REMOTE}"}},
}


@pytest.fixture
def home(world):
    world.write(world.hermes / "config.yaml", {"mcp_servers": SERVERS})
    for profile in [".", "profiles/work"]:
        world.write(world.hermes / profile / ".env", "TOKEN=t-value\nKEY=k-value\nREMOTE=r-value\n")
    return world


def logged(world, *keys, words=()):
    return [tuple(record[key] for key in keys) for record in world.access_log(*words)]


def segment(world):
    return world.state / "access-log/00000001.jsonl"


def launch_entry(world, server, *words):
    return world.render("--client", "claude", "--launch", *words)[server]


def test_a_start_is_recorded_with_names_and_no_value(home):
    app = home.folder("app")
    home.mcpconf("exec", "--profile", "work", "local", cwd=app)
    [record] = home.access_log()
    assert abs(datetime.fromisoformat(record.pop("time")).timestamp() - time.time()) < 60
    assert record == {
        "event": "start",
        "client": None,
        "folder": str(app),
        "profile": "work",
        "server": "local",
        "secrets": ["TOKEN", "KEY"],
    }
    assert "-value" not in segment(home).read_text()
    assert segment(home).stat().st_mode & 0o777 == 0o600


def test_reading_an_empty_log_prints_nothing_and_makes_nothing(world):
    assert world.mcpconf("log").stdout == ""
    assert not world.state.exists()


@pytest.mark.parametrize("words", [["off"], ["unknown"], ["--session", "gone", "local"]])
def test_a_refusal_is_recorded(home, words):
    home.mcpconf("exec", *words, status=1)
    assert logged(home, "event", "server", "secrets") == [("refused", words[-1], [])]


def test_a_refusal_has_its_cause_and_cure_but_no_word_of_a_manager(world):
    failing = {"command": ["sh", "-c", "echo unmasked-words >&2; false"]}
    entries = {name: {"command": "c", "args": [f"${{{name}_KEY}}"]} for name in "AB"}
    own = {"mcp_servers": entries, "secrets": {"B_KEY": failing}}
    world.write("home/.config/mcpconf/mcpconf.yaml", own)
    told = [world.mcpconf("exec", name, status=1).stderr for name in "AB"]
    unset, failed = [record["reason"] for record in world.access_log()]
    assert "run: mcpconf secret set A_KEY" in unset and unset in told[0]
    assert "unmasked" in told[1] and "unmasked" not in failed and "secret refresh B_KEY" in failed
    assert f"\n  {unset}\n" in world.mcpconf("log").stdout


def test_render_lists_the_secrets_that_its_file_holds(home):
    for line in ["", "--redact", "--client gemini", "--client claude --launch"]:
        home.mcpconf("render", *line.split())
    assert logged(home, "event", "client", "server", "secrets") == [
        ("render", None, None, ["TOKEN", "KEY", "REMOTE"]),
        ("render", "gemini", None, ["TOKEN", "KEY", "REMOTE"]),
        ("render", "claude", None, []),
    ]


def test_the_mount_records_each_version_with_secrets_once(home):
    home.mount()
    session = home.session("a", cwd="/a", profile="work")
    for name in ["redacted.json", "explain.txt", "launch/claude.json", *["mcp.json"] * 50]:
        (session / name).read_text()
    first = ("render", None, "/a", "work", None, ["TOKEN", "KEY", "REMOTE"])
    keys = ["event", "client", "folder", "profile", "server", "secrets"]
    assert logged(home, *keys) == [first]
    home.write(home.hermes / "profiles/work/.env", "TOKEN=rotated\n")
    assert "rotated" in (session / "mcp.json").read_text()
    # The daemon's own render may get there first, and write its record a moment later.
    wait_until(lambda: logged(home, "secrets")[1:] == [(["TOKEN"],)], "the change is recorded")


def test_a_token_in_plain_text_makes_a_record_too(mounted):
    entry = {"command": "c", "env": {"API_TOKEN": "written-out-1234567890"}}
    mounted.write(mounted.hermes / "config.yaml", {"mcp_servers": {"s": entry}})
    (mounted.session("a") / "clients/codex.toml").read_text()
    assert logged(mounted, "event", "client", "secrets") == [("render", "codex", [])]


@pytest.mark.parametrize(
    "program, line, client",
    [
        ("codex", "mcpconf exec plain; :", "codex"),
        ("code", "sh -c 'bash -ec \"mcpconf exec plain; :\"; :'; :", "vscode"),
        ("code", "echo 'mcpconf exec plain; :' | sh; :", None),
        ("code", "timeout 30 mcpconf exec plain; :", None),
        ("other", "mcpconf exec plain; :", None),
    ],
)
def test_the_client_is_the_program_that_asked(home, program, line, client):
    home.execute(home.program(program, line))
    assert logged(home, "client") == [(client,)]


@pytest.mark.mounts
def test_a_run_names_its_client_whatever_that_becomes(home):
    start = 'timeout 30 env -i HOME="$HOME" %s exec --session "$MCPCONF_SESSION" local' % PROGRAM
    home.program("claude", f'timeout 30 cat "$MCPCONF_FILE"; exec {start}')
    home.mcpconf("run", "claude")
    assert logged(home, "event", "client") == [("render", "claude"), ("start", "claude")]


def test_a_reader_outside_any_session_is_named(mounted):
    reader = shutil.copy(shutil.which("cat"), mounted.root / "zed")
    mounted.execute(reader, mounted.point / "self/mcp.json")
    assert logged(mounted, "client", "secrets") == [("zed", ["TOKEN"])]


def test_filters(home):
    old = {"v": 1, "time": int(time.time()) - 7200, "event": "start", "server": "old"}
    home.write(segment(home), json.dumps(old) + "\n")
    home.mcpconf("exec", "local")
    home.mcpconf("exec", "--profile", "work", "local")
    home.mcpconf("exec", "--profile", "work", "plain")

    def servers(line):
        return [server for server, in logged(home, "server", words=line.split())]

    assert servers("--since 3h") == ["old", "local", "local", "plain"]
    assert servers("--since 90m") == ["local", "local", "plain"]
    assert servers("--profile work") == ["local", "plain"]
    assert servers("--profile work --server local") == ["local"]
    assert "1h" in home.mcpconf("log", "--since", "yesterday", status=2).stderr


def test_follow_prints_new_records_and_ends_with_its_reader(home):
    follower = home.start_piped(PROGRAM, "log", "--json", "--follow")
    for name in ["plain", "local"]:
        home.mcpconf("exec", name)
        assert json.loads(follower.stdout.readline())["server"] == name
    follower.stdout.close()
    assert follower.wait() == 0


def test_users_text_stays_text(home):
    folder = home.folder(os.fsdecode(b'a\n"b\x1b[2J\xc2\x9b\xff'))
    name = 'x"\n{\x1b]0;t\x07\u202e'
    home.mcpconf("exec", name, cwd=folder, status=1)
    assert logged(home, "server") == [(name,)]
    # The table has a heading, the row, and the refusal's reason.
    for words, lines in [(["--json"], 1), ([], 3)]:
        printed = home.mcpconf("log", *words).stdout
        assert printed.count("\n") == lines
        assert printed.replace("\n", "").isprintable()


def test_the_table_fits_a_narrow_terminal_and_keeps_the_end_of_a_folder(home):
    home.mcpconf("exec", "local", cwd=home.folder("home/work/a-long-name/another-one/api"))
    screen = Screen(home, "sh", "-c", "mcpconf log; echo done; read _", columns=80)
    screen.expect("done")
    heading, row = screen.text().splitlines()[:2]
    assert heading.split() == ["TIME", "EVENT", "CLIENT", "PROFILE", "FOLDER", "SERVER", "SECRETS"]
    assert row.split()[3:] == [
        "start",
        "-",
        "default",
        "…/another-one/api",
        "local",
        "TOKEN",
        "KEY",
    ]


def put_a_file_in_its_place(world):
    world.write(world.state / "access-log", "")


def make_it_read_only(world):
    world.write(segment(world), "").chmod(0o400)


@pytest.mark.parametrize("spoil", [put_a_file_in_its_place, make_it_read_only])
def test_a_log_that_cannot_be_written_stops_nothing_and_doctor_says_so(unmounted, spoil):
    unmounted.program("probe", "echo started")
    spoil(unmounted)
    unmounted.state.chmod(0o700)
    ran = unmounted.mcpconf("exec", "probe")
    assert (ran.stdout, ran.stderr) == ("started\n", "")
    assert "access-log cannot be written" in unmounted.mcpconf("doctor", status=1).stdout
    unmounted.mount()
    assert probe(unmounted.session("a"))[1] == "default-secret"


def test_a_limit_on_file_size_does_not_kill_the_server(home):
    ran = home.execute("prlimit", "--fsize=0", PROGRAM, "exec", "plain")
    assert ran.stderr == ""


def test_starts_at_once_are_all_recorded(home):
    starts = [home.start(PROGRAM, "exec", "local", stdout=subprocess.DEVNULL) for _ in range(40)]
    assert {start.wait() for start in starts} == {0}
    assert logged(home, "server") == [("local",)] * 40
