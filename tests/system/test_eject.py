"""eject: each client gets its servers back, whatever has happened since."""

import errno
import json
import os
import shutil
import textwrap

import pytest

from homes import OWN, Home, parse, strace
from managers import start_pass
from screen import Screen
from world import PROGRAM, fails_with, wait_until

LINK = "import --link --yes"
EJECT = "eject --yes"
TOKEN = {"GITHUB_TOKEN": "ghp_first"}


@pytest.fixture
def home(world):
    return Home(world)


def test_the_plan_comes_first_and_names_the_tokens(home):
    assert "nothing to undo" in home(EJECT).stdout
    home(LINK)
    linked = home.world.snapshot()
    plan = home("eject --dry-run").stdout
    assert "github  as it was, with the value of GITHUB_TOKEN" in plan
    assert "ghp_" not in plan
    assert "--yes" in home("eject", status=1).stderr
    assert home.world.snapshot() == linked
    home(EJECT)
    assert home.contents() == home.before
    assert home.yaml.read_bytes() == linked[home.yaml]
    assert os.listdir(home.records) == []


def test_it_asks_in_a_terminal(home):
    home(LINK)
    screen = Screen(home.world, PROGRAM, "eject")
    screen.expect("Go ahead?")
    screen.press("y", "Enter")
    screen.expect("ended with 0")
    assert home.contents() == home.before


def test_one_client_can_leave_alone(home):
    home(LINK)
    home("eject --yes codex")
    assert home.path("codex").read_bytes() == home.before[home.path("codex")]
    assert home("link --list").stdout.split() == ["claude", "~/.claude.json"]


@pytest.mark.parametrize("way", ["--link", "--clean"])
def test_changes_elsewhere_stay_and_the_entries_keep_their_layout(home, way):
    home(f"import --yes {way}")
    home.edit(home.path("claude"), '"numStartups": 3', '"numStartups": 1000')
    home(EJECT)
    expected = home.before[home.path("claude")].replace(b'ups": 3', b'ups": 1000')
    assert home.path("claude").read_bytes() == expected


def test_a_file_that_its_client_wrote_anew_keeps_its_changes(home):
    home(LINK)
    claude = parse(home.path("claude"))
    claude["mcpServers"]["github"] |= {"timeout": 5}
    claude["mcpServers"]["github"]["env"] = {"DEBUG": "1"}
    claude["mcpServers"]["new"] = {"command": "new"}
    home.world.write(home.path("claude"), claude)
    home(EJECT)
    start = {"type": "stdio", "command": "gh-mcp", "args": ["stdio"]}
    assert home.entries("claude") == {
        "github": {**start, "env": TOKEN | {"DEBUG": "1"}, "timeout": 5},
        "new": {"command": "new"},
    }


def test_a_changed_secret_goes_only_where_the_old_one_lay(home):
    home(LINK)
    names = [line.split("=")[0] for line in (home.world.home / OWN / ".env").read_text().split()]
    for name in names:
        home(f"secret set {name}", input='new"one')
    home(EJECT)
    assert home.entries("codex")["github"]["env"] == {"GITHUB_TOKEN": 'new"one'}
    db = parse(home.path("claude"))["projects"][str(home.app)]["mcpServers"]["db"]
    assert db["args"] == ['new"one']


def test_an_edited_server_comes_back_as_it_is_now(home):
    home(LINK)
    home("secret set OTHER_KEY", input="never-lay-there")
    home.edit(home.yaml, "gh-mcp", "new-mcp")
    home.edit(home.yaml, "    env:\n", "    env:\n      OTHER_KEY: ${OTHER_KEY}\n")
    assert "reading OTHER_KEY from the client's environment" in home(EJECT).stdout
    claude, codex = home.entries("claude")["github"], home.entries("codex")["github"]
    assert (claude["command"], claude["env"]) == ("new-mcp", TOKEN | {"OTHER_KEY": "${OTHER_KEY}"})
    assert (codex["env"], codex["env_vars"]) == (TOKEN, ["OTHER_KEY"])
    assert codex["tools"] == {"delete_repo": {"approval_mode": "prompt"}}
    assert home.world.files_holding("never-lay-there") == [home.world.home / OWN / ".env"]


def test_a_server_that_was_added_since_gets_references(home):
    home(LINK)
    home("link --user opencode zed claude-desktop")
    header = "Authorization: Bearer never-lay-there-0123456789"
    home.world.mcpconf("add", "-H", header, "wiki", "http://127.0.0.1:9/wiki")
    plan = home(EJECT).stdout
    name = home.entries("codex")["wiki"]["bearer_token_env_var"]
    assert home.entries("claude")["wiki"]["headers"] == {"Authorization": f"Bearer ${{{name}}}"}
    opencode = parse(home.world.home / ".config/opencode/opencode.json")["mcp"]["wiki"]
    assert opencode["headers"] == {"Authorization": f"Bearer {{env:{name}}}"}
    assert "you must fill in" in plan
    assert "cannot reach it by itself" in plan
    assert home.world.files_holding("never-lay-there") == [home.world.home / OWN / ".env"]


@pytest.mark.parametrize("way", ["--link", "--clean"])
def test_a_server_that_was_removed_since_stays_out(home, way):
    home(f"import --yes {way}")
    home("rm github")
    home(EJECT)
    assert home.world.files_holding("ghp_first") in [[], [home.world.home / OWN / ".env"]]
    assert "github" not in home.entries("codex")


def test_a_name_that_the_client_has_used_again_stays_its_own(home):
    home("import --clean --yes")
    home.edit(
        home.path("claude"),
        '"mcpServers": {\n  }',
        '"mcpServers": {\n  "github": {"command": "x"}}',
    )
    assert "another entry of this name" in home(EJECT).stdout
    assert home.path("claude").read_text().count('"github"') == 1


@pytest.mark.parametrize(
    "entry",
    [
        '{url: "http://127.0.0.1:9", headers: {Authorization: " Bearer ghp_first "}}',
        "{command: x, env: {PIN_PASSWORD: 4711471147}}",
        "{command: x, args: ['--token=it''s-a-$ecret'], env: {A: $HOME, B: '${X}'}}",
    ],
)
def test_a_token_comes_back_however_it_was_written(home, entry):
    home.world.write(home.yaml, "# mine\n")
    path = home.world.write(home.path("hermes"), f"mcp_servers:\n  odd: {entry}\n")
    before = path.read_bytes()
    home(LINK)
    assert "exec" in home.entries("hermes")["odd"]["args"]
    for token in ["ghp_first", "4711471147", "s-a-"]:
        assert {*home.world.files_holding(token)} <= {home.world.home / OWN / ".env"}
    home(EJECT)
    assert path.read_bytes() == before


def test_a_token_over_several_lines_comes_back_and_is_in_no_record(home):
    key = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2Vw\n-----END PRIVATE KEY-----\n"
    lines = textwrap.indent(key, " " * 8)
    entry = f"  odd:\n    cmd: x\n    envs:\n      PRIVATE_KEY: |\n{lines}"
    home.world.write(home.path("goose"), f"extensions:\n{entry}")
    home(LINK)
    assert home.world.files_holding("MC4CAQ") == [home.world.home / OWN / ".env"]
    home(EJECT)
    assert home.entries("goose")["odd"] == {"cmd": "x", "envs": {"PRIVATE_KEY": key}}


def test_an_older_token_in_a_backup_goes_and_is_in_no_record(home):
    home.edit(home.world.home / ".claude/backups/.claude.json.backup.1", "ghp_first", "older-one")
    home(LINK)
    assert home.world.files_holding("older-one") == []


def test_a_removed_secret_leaves_a_reference(home):
    home(LINK)
    home("secret rm GITHUB_TOKEN")
    home(EJECT)
    assert home.entries("claude")["github"]["env"] == {"GITHUB_TOKEN": "${GITHUB_TOKEN}"}


def test_tokens_come_back_from_a_manager_and_not_while_it_fails(home):
    start_pass(home.world)
    home(f"{LINK} --store pass")
    assert home.world.files_holding("ghp_first") == []
    linked = home.contents()
    failing = home.world.write("failing/pass", "#!/bin/sh\nexit 1\n")
    path = f"{failing.parent}:{home.world.env['PATH']}"
    assert "cannot be had" in home(EJECT, env={"PATH": path}, status=1).stderr
    assert home.contents() == linked
    home(EJECT)
    assert home.before.items() <= home.contents().items()


def test_an_edited_server_gets_its_token_from_a_manager_too(home):
    start_pass(home.world)
    home(f"{LINK} --store pass")
    home.edit(home.yaml, "gh-mcp", "new-mcp")
    home(EJECT)
    assert home.entries("claude")["github"]["env"] == TOKEN


def test_a_second_machine_has_the_dotfiles_but_no_record(home):
    home(LINK)
    shutil.rmtree(home.world.home / ".local")
    home.edit(home.path("codex"), str(PROGRAM), "/elsewhere/mcpconf")
    assert "/elsewhere/mcpconf, which is not there" in home("ls").stderr
    home("link --user codex")
    assert home.entries("codex")["github"]["command"] == str(PROGRAM)
    home(EJECT)
    github = home.entries("codex")["github"]
    assert (github["command"], github["env_vars"]) == ("gh-mcp", ["GITHUB_TOKEN"])
    assert github["tool_timeout_sec"] == 90
    assert home.world.files_holding("ghp_first") == [home.world.home / OWN / ".env"]


def test_the_record_is_enough_without_mcpconf_yaml(home):
    home(LINK)
    home.yaml.unlink()
    home(EJECT)
    assert home.contents() == home.before


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"version": 3}', "later version")])
def test_a_record_that_cannot_be_read_changes_nothing(home, text, cause):
    home(LINK)
    linked = home.contents()
    next(home.records.glob("*.json")).write_text(text)
    assert cause in home(EJECT, status=1).stderr
    assert home.contents() == linked


@pytest.mark.mounts
def test_links_and_shims_go_too(home):
    home(LINK)
    home.world.program("claude", "")
    home("shims")
    home("link vscode", cwd=home.app)
    assert len(json.loads(home("link --list --json").stdout)) == 3
    home(EJECT)
    assert os.listdir(home.app) == []
    assert not (home.world.home / ".local/share/mcpconf/shims").exists()


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("command", [LINK, f"{LINK} --share", EJECT])
@pytest.mark.parametrize(
    ("calls", "effect"),
    [
        ("write,ftruncate", "signal=KILL"),
        ("rename,renameat,renameat2,unlink,unlinkat", "signal=KILL"),
        ("write,ftruncate,rename,renameat,renameat2", "error=ENOSPC"),
    ],
)
def test_a_second_run_finishes_what_was_cut_short_at_any_step(home, command, calls, effect):
    if command == EJECT:
        home(LINK)
    start = home.world.snapshot()
    home(command)
    finished = home.contents()
    for call in calls.split(","):
        for nth in range(1, 60):
            home.restore(start)
            os.link(home.path("codex"), home.world.root / "twin.toml")
            trace = home.world.root / "trace"
            tracing = strace(call, f"{effect}:when={nth}", "-o", trace)
            home.world.execute(*tracing, PROGRAM, *command.split(), status=None)
            assert "github" in home.entries("codex")
            home(command)
            assert home.contents() == finished
            home(EJECT)
            assert home.contents() == home.before
            if "INJECTED" not in trace.read_text() and "SIGKILL" not in trace.read_text():
                break
        assert nth < 59


@pytest.mark.root
@pytest.mark.parametrize("command", [LINK, EJECT])
def test_a_run_that_would_ask_first_mends_a_torn_hard_link(home, command):
    """Only root's strace can tell the paths of a process that forbids inspection."""
    if command == EJECT:
        home(LINK)
    path = home.path("codex")
    os.link(path, home.world.root / "twin.toml")
    killing = strace("write", "signal=KILL", "-P", path)
    home.world.execute(*killing, PROGRAM, *command.split(), status=None)
    former, draft = path.read_bytes(), path.with_name(".config.toml.mcpconf-draft").read_bytes()
    written = len(os.path.commonprefix([former, draft])) + 5
    path.write_bytes(draft[:written] + former[written:])
    home(command.removesuffix(" --yes"), status=None)
    assert path.read_bytes().rstrip() == draft.rstrip()


@pytest.mark.root
@pytest.mark.parametrize("command", [LINK, EJECT])
def test_a_client_that_saves_just_before_the_rename_loses_nothing(home, command):
    """Only root's strace can tell the paths of a process that forbids inspection."""
    if command == EJECT:
        home(LINK)
    draft = home.world.home / "..claude.json.mcpconf-draft"
    pausing = strace("fsync", "delay_exit=1s", "-P", draft)
    process = home.world.start_piped(*pausing, PROGRAM, *command.split())
    wait_until(draft.exists, "the draft is written")
    home.edit(home.path("claude"), '"numStartups": 3', '"numStartups": 4')
    assert "changed it meanwhile" in process.communicate()[1]
    home(command)
    home(EJECT)
    home.edit(home.path("claude"), '"numStartups": 4', '"numStartups": 3')
    assert home.contents() == home.before


@pytest.mark.parametrize("command", [LINK, EJECT])
def test_a_read_only_file_waits_for_a_second_run(home, command):
    if command == EJECT:
        home(LINK)
    home.path("codex").chmod(0o400)
    assert "read-only" in home(command, status=1).stderr
    home.path("codex").chmod(0o640)
    home(command)
    home(EJECT)
    assert home.contents() == home.before
    assert home.path("codex").stat().st_mode & 0o777 == 0o640


def test_a_file_stays_a_link_into_the_dotfiles(home):
    dotfiles = home.world.folder("dotfiles")
    home.path("codex").symlink_to(home.path("codex").rename(dotfiles / "codex.toml"))
    os.link(home.path("claude"), dotfiles / "claude.json")
    before = home.world.files_holding("ghp_first")
    home(LINK)
    assert home.world.files_holding("ghp_first") == [home.world.home / OWN / ".env"]
    home(EJECT)
    assert {*home.world.files_holding("ghp_first")} == {*before, home.world.home / OWN / ".env"}
    assert home.path("codex").is_symlink()
    assert home.path("claude").samefile(dotfiles / "claude.json")


@pytest.mark.root
@pytest.mark.parametrize("command", [LINK, EJECT])
@pytest.mark.parametrize("folder", [".codex", ".local/share"])
def test_a_full_disk_loses_nothing(home, command, folder):
    start = home.world.snapshot()
    disk = home.world.folder(f"home/{folder}")
    home.world.execute("mount", "-t", "tmpfs", "-o", "size=128k", "none", disk)
    home.restore(start)
    if command == EJECT:
        home(LINK)
    codex = home.path("codex").read_bytes()
    with fails_with(errno.ENOSPC):
        (disk / "filler").write_bytes(bytes(1 << 20))
    # Ejecting only removes records, and so needs no space beside them.
    if (command, folder) == (EJECT, ".local/share"):
        home(EJECT)
    else:
        assert "No space" in home(command, status=1).stderr
        assert home.path("codex").read_bytes() == codex
    (disk / "filler").unlink()
    home(command)
    home(EJECT)
    assert home.contents() == home.before


@pytest.mark.parametrize("name", ["me", "renewed"])
def test_hermes_hands_its_certificate_over_and_gets_it_back(world, name):
    text = """mcp_servers:
  locked:
    url: https://locked.example/mcp
    client_cert: [/me.pem, /me.key, open-sesame]
  split:
    url: https://split.example/mcp
    headers: {Authorization: Bearer hush-4471xq}
    ssl_verify: /ca.pem
    client_cert: /me.pem
    client_key: /me.key
"""
    path = world.write(world.hermes / "config.yaml", text)
    world.mcpconf("import", "--link", "--yes")
    assert ".pem" not in path.read_text() and ".key" not in path.read_text()
    [secrets] = world.files_holding("open-sesame")
    own = secrets.with_name("mcpconf.yaml")
    own.write_text(own.read_text().replace("/me.", f"/{name}."))
    world.mcpconf("eject", "--yes")
    assert path.read_text() == text.replace("/me.", f"/{name}.")
