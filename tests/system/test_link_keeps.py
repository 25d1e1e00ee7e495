"""Ordinary days of a linked home: typos, switches, renames, and clients that lose their files."""

import json
import shutil
import threading
import tomllib

import pytest

from homes import CODEX, OWN, Home, entries_of, parse, strace
from world import PROGRAM

EJECT = "eject --yes"
GITHUB = {
    "type": "stdio",
    "command": "gh-mcp",
    "args": ["stdio"],
    "env": {"GITHUB_TOKEN": "ghp_first"},
}
REMOTE = {"type": "http", "url": "http://127.0.0.1:9/mcp"}
WORK = "extends: default\nmcp_servers: {github: {command: at-work}}\n"


@pytest.fixture
def home(world):
    made = Home(world)
    made("import --link --yes")
    return made


def change_claude(home, **entries):
    home.world.write(home.path("claude"), parse(home.path("claude")) | {"mcpServers": entries})


@pytest.mark.parametrize("command", ["edit", "add extra program", "link --user claude codex"])
@pytest.mark.parametrize("typo", ["mcp_server:", "", "  - [", None])
def test_a_broken_mcpconf_yaml_takes_no_entry_out(home, typo, command):
    text, linked = home.yaml.read_text(), home.entries("codex")
    home.yaml.unlink()
    if typo is not None:
        home.yaml.write_text(text.replace("mcp_servers:", typo) if typo else "")
    home(command, env={"EDITOR": "true"}, status=None)
    assert linked.items() <= home.entries("codex").items()
    assert "github" in home.entries("claude")
    home.yaml.write_text(text)
    home("link --user claude codex")
    home(EJECT)
    assert home.entries("claude") == {"github": GITHUB}


def test_an_entry_leaves_only_for_a_command_that_names_it_and_comes_back_with_its_keys(home):
    home.edit(
        home.path("codex"), "tool_timeout_sec", 'disabled_tools = ["merge"]\ntool_timeout_sec'
    )
    text, linked = home.yaml.read_text(), home.entries("codex")["github"]
    home.yaml.write_text("mcp_servers: {}\n")
    home("add extra program")
    assert "github" in home.entries("codex")
    assert "out of date" in home("ls").stderr
    home("link --user codex")
    assert [*home.entries("codex")] == ["extra"]
    home.yaml.write_text(text)
    home("link --user codex")
    assert home.entries("codex")["github"] == linked


def test_a_secret_that_the_user_put_into_an_entry_keeps_it_in_its_file(home):
    linked = home.entries("claude")["github"]
    change_claude(home, github=linked | {"env": {"OTHER_TOKEN": "hush-added-later"}})
    assert "holds a secret" in home("disable github").stderr
    assert home.world.files_holding("hush-added-later") == [home.path("claude")]


@pytest.mark.parametrize(
    "commands, name",
    [
        (["disable github"], "github"),
        (["disable github", "enable github"], "github"),
        (["disable github", "rename github hub", "enable hub"], "hub"),
        (["disable github", "rename github hub", "add github other"], "hub"),
        (["link --user --remove", "link --user claude"], "github"),
    ],
)
def test_a_server_comes_back_once_and_with_its_token(home, commands, name):
    for command in [*commands, EJECT]:
        home(command)
    assert home.entries("claude")[name] == GITHUB
    assert home.world.files_holding('"--for"') == []


@pytest.mark.parametrize("commands", [[], ["link --user --remove", "link --user goose"]])
def test_a_name_for_display_that_differs_from_the_key_is_kept(world, commands):
    entry = {"name": "Git Hüb", "type": "stdio", "enabled": True, "cmd": "gh-mcp", "args": []}
    world.write("home/.config/goose/config.yaml", {"extensions": {"github": entry}})
    for command in ["import --link --yes", *commands, EJECT]:
        world.mcpconf(*command.split())
    assert entries_of(world.home, "goose") == {"github": entry}


@pytest.mark.parametrize("end", ["trust --revoke", EJECT])
def test_a_map_that_was_made_for_entries_goes_with_the_last_of_them(world, end):
    world.write(f"home/{OWN}/mcpconf.yaml", {"mcp_servers": {}})
    own = {"projects": {"/other": {"mcpServers": {}}}}
    files = {
        world.write("home/.claude.json", own): own,
        world.write("home/.gemini/settings.json", {"theme": "dark"}): {"theme": "dark"},
        world.write("home/.cursor/mcp.json", {"mcpServers": {}}): {"mcpServers": {}},
        world.write("home/.codex/config.toml", 'model = "m"\n'): {"model": "m"},
    }
    world.mcpconf("link", "--user", "claude", "gemini", "cursor", "codex")
    first, second = (world.folder(f"home/{name}") for name in ["first", "second"])
    for project in first, second:
        world.write(project / ".mcp.json", {"mcpServers": {project.name: {"command": "c"}}})
        world.mcpconf("trust", cwd=project)
    assert all("second" in path.read_text() for path in files)
    world.mcpconf("trust", "--revoke", cwd=first)
    world.mcpconf(*end.split(), cwd=second)
    assert {path: parse(path) for path in files} == files


@pytest.mark.parametrize("how", ["mv app moved", "rm app/.mcp.json app/.cursor/mcp.json"])
def test_trust_can_be_withdrawn_from_a_file_that_is_gone(world, how):
    world.write(f"home/{OWN}/mcpconf.yaml", {"mcp_servers": {}})
    claude = world.write("home/.claude.json", {})
    world.mcpconf("link", "--user", "claude")
    for name in ".cursor/mcp.json", ".mcp.json":
        world.write(f"app/{name}", {"mcpServers": {"team": {"command": "c"}}})
        world.mcpconf("trust", "app")
    assert "team" in claude.read_text()
    world.execute(*how.split())
    assert world.mcpconf("trust", "--list").stdout.count("gone ") == 2
    world.mcpconf("trust", "--revoke", "app")
    assert world.mcpconf("trust", "--list").stdout == "" and parse(claude) == {}


@pytest.mark.parametrize(
    "step, token",
    [
        ("status", "ghp_first"),
        ("secret mv GITHUB_TOKEN --profile default --to acme", "ghp_first"),
        ("secret link GITHUB_TOKEN profile://default --profile acme", "ghp_first"),
        ("secret set GITHUB_TOKEN --profile acme", "ghp_rotated"),
    ],
)
def test_a_project_gets_back_the_token_of_the_profile_that_it_has_now(world, step, token):
    project = str(world.folder("home/acme/api"))
    path = world.write("home/.claude.json", {"projects": {project: {"mcpServers": {"gh": GITHUB}}}})
    world.mcpconf("import", "--link", "--yes")
    world.mcpconf("use", "acme", world.home / "acme")
    world.mcpconf(*step.split(), input="ghp_rotated")
    world.mcpconf(*EJECT.split())
    given = parse(path)["projects"][project]["mcpServers"]["gh"]
    assert given == GITHUB | {"env": {"GITHUB_TOKEN": token}}


def test_the_entries_of_a_removed_profile_leave_unless_another_has_their_servers(home):
    before = entries_of(home.world.home, "claude").keys()
    home("add --profile work extra program")
    home("add --profile work --force github at-work")
    assert "extra" in entries_of(home.world.home, "claude")
    home("profile rm work --yes")
    assert entries_of(home.world.home, "claude").keys() == before


def test_disable_and_enable_leave_no_switch_behind(home):
    for command in ["disable github", "enable github", EJECT]:
        home(command)
    assert parse(home.path("codex")) == tomllib.loads(CODEX)


@pytest.mark.parametrize("then", [[], ["link --user claude"]])
def test_an_old_copy_that_is_written_back_after_a_rename_loses_nothing(home, then):
    old = home.path("claude").read_bytes()
    home("rename github hub")
    home.path("claude").write_bytes(old)
    for command in [*then, EJECT]:
        home(command)
    assert [*home.entries("claude").values()] == [GITHUB]


@pytest.mark.parametrize("then", [[], ["link --user claude"], ["add extra program", "rm extra"]])
@pytest.mark.parametrize("content", ['{"numStartups": 1}', None])
def test_a_file_that_was_reset_gets_its_servers_back(home, content, then):
    home.path("claude").unlink()
    if content:
        home.world.write(home.path("claude"), content)
    for command in [*then, EJECT]:
        home(command)
    assert home.entries("claude") == {"github": GITHUB}
    assert [*parse(home.path("claude"))["projects"][str(home.app)]["mcpServers"]] == ["db"]


def test_a_file_that_is_being_saved_is_waited_for(home):
    whole = home.path("claude").read_bytes()
    with home.path("claude").open("wb") as file:
        saving = threading.Timer(0.1, lambda: (file.write(whole), file.close()))
        saving.start()
        home("add extra program", status=None)
        saving.join()
    home("link --user claude")
    assert parse(home.path("claude"))["numStartups"] == 3
    assert [*home.entries("claude")] == ["github", "extra"]


@pytest.mark.parametrize("command", ["add extra program", "import --link --yes", EJECT])
def test_a_file_whose_first_half_is_well_formed_is_not_replaced(home, command):
    with home.path("codex").open("a") as file:
        print("[mcp_servers.new]\ncommand = 'new'", file=file, flush=True)
        assert "another program is writing it" in home(command, status=None).stderr
        print("args = ['the rest']", file=file)
    assert home.entries("codex")["new"] == {"command": "new", "args": ["the rest"]}


@pytest.mark.parametrize("command", ["add extra program", "link --user claude", EJECT])
def test_a_file_that_stays_empty_is_left_alone(home, command):
    whole = home.path("claude").read_bytes()
    home.path("claude").write_bytes(b"")
    assert ".claude.json" in home(command, status=1).stderr
    assert home.path("claude").read_bytes() == b""
    home.path("claude").write_bytes(whole)
    home(EJECT)
    assert home.entries("claude")["github"] == GITHUB


def test_an_entry_that_was_cut_short_comes_back_whole(home):
    text = home.path("codex").read_text()
    home.path("codex").write_text(text[: text.index("args = ")])
    home(EJECT)
    assert home.entries("codex")["github"]["env"] == {"GITHUB_TOKEN": "ghp_first"}
    assert "linear" in home.entries("codex")


def test_an_unreadable_file_fails_only_a_command_that_should_have_changed_it(home):
    home.path("claude").write_text("{broken")
    assert ".claude.json" in home("secret set OTHER", input="value").stderr
    assert ".claude.json" in home("ls").stderr
    for command in [
        "add extra program",
        "rename github hub",
        "disable hub",
        "link --user --remove",
    ]:
        assert ".claude.json" in home(command, status=1).stderr


@pytest.mark.parametrize("flags", ["", "--here"])
def test_disable_reaches_a_remote_entry(world, flags):
    world.write("home/.claude.json", {"mcpServers": {"wiki": REMOTE}})
    app = world.folder("home/app")
    world.mcpconf("import", "--link", "--yes")
    world.mcpconf("disable", "wiki", *flags.split(), cwd=app)
    assert "url" not in entries_of(world.home, "claude").get("wiki", {})
    world.mcpconf("eject", "--yes")
    assert entries_of(world.home, "claude") == {"wiki": REMOTE}


def test_a_filter_that_the_user_has_tightened_is_not_written_over(home):
    home.edit(
        home.path("codex"), "tool_timeout_sec", 'disabled_tools = ["merge"]\ntool_timeout_sec'
    )
    home("tools github --exclude push")
    assert home.entries("codex")["github"]["disabled_tools"] == ["merge"]


def test_a_program_of_any_name_ejects_what_it_has_linked(world):
    home = Home(world)
    program = shutil.copy(PROGRAM, world.folder("opt") / "mc-1.2")
    world.execute(program, "import", "--link", "--yes")
    assert home.entries("codex")["github"]["command"] == str(program)
    world.execute(program, "eject", "--yes")
    assert home.contents() == home.before


@pytest.mark.parametrize("where", ["--profile acme", "--here"])
def test_one_customers_server_never_becomes_everyones(home, where):
    home(f"add {where} ledger ledger-mcp", cwd=home.app)
    assert "ledger" in home.entries("codex")
    assert "left out: not every profile and folder has it" in home(EJECT).stdout
    assert home.contents() == home.before


@pytest.mark.parametrize("is_tracked, flags", [(True, ""), (True, "--with-tokens"), (False, "")])
def test_a_file_that_git_tracks_gets_references(home, is_tracked, flags):
    dotfiles = home.world.folder("dotfiles")
    home.world.git(dotfiles, "init", "-q")
    for client in ["claude", "codex"]:
        home.path(client).symlink_to(home.path(client).rename(dotfiles / home.path(client).name))
    if is_tracked:
        home.world.git(dotfiles, "add", ".")
    plan = home(f"{EJECT} {flags}").stdout
    gets_tokens = bool(flags) or not is_tracked
    assert ("--with-tokens" in plan) != gets_tokens
    claude, codex = home.entries("claude")["github"], home.entries("codex")["github"]
    if gets_tokens:
        assert claude["env"] == codex["env"] == {"GITHUB_TOKEN": "ghp_first"}
    else:
        assert (claude["env"], codex["env_vars"]) == (
            {"GITHUB_TOKEN": "${GITHUB_TOKEN}"},
            ["GITHUB_TOKEN"],
        )
        assert not any(
            b"ghp_first" in file.read_bytes() for file in dotfiles.glob("*.*") if file.is_file()
        )


def test_a_typo_turns_no_stored_token_into_a_reference(home):
    home.world.write(home.world.home / OWN / ".env", "DB_URL=kept\n")
    home.yaml.write_text(
        home.yaml.read_text() + "secret: {GITHUB_TOKEN: {command: [echo, ghp_first]}}\n"
    )
    assert "mistake" in home(EJECT, status=1).stderr
    home.edit(home.yaml, "secret:", "secrets:")
    home(EJECT)
    assert home.entries("claude") == {"github": GITHUB}


def test_a_profile_that_cannot_be_read_turns_no_token_into_a_reference(world):
    home = Home(world)
    home("import --link --yes --profile work")
    secrets = world.home / OWN / "profiles/work/.env"
    aside = secrets.rename(world.root / "aside")
    secrets.mkdir()
    assert "work/.env" in home(EJECT, status=1).stderr
    secrets.rmdir()
    aside.rename(secrets)
    home(EJECT)
    assert home.contents() == home.before


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "command", ["rm github", "rename github hub", "disable github", "add extra program"]
)
def test_a_command_that_was_killed_at_any_step_can_be_run_again(home, command):
    if command.startswith("rename"):
        home.world.write(home.world.home / OWN / "profiles/work/mcpconf.yaml", WORK)
    start = home.world.snapshot()
    home(command)
    finished = home.contents(), home.yaml.read_text()
    for nth in range(1, 30):
        home.restore(start)
        killing = strace("rename,renameat,renameat2", f"signal=KILL:when={nth}")
        if home.world.execute(*killing, PROGRAM, *command.split(), status=None).returncode == 0:
            break
        is_finished = (home.contents(), home.yaml.read_text()) == finished
        home(command, status=None if is_finished else 0)
        assert (home.contents(), home.yaml.read_text()) == finished
    assert 2 < nth < 29


def test_the_record_is_of_version_2_and_its_originals_never_change(home):
    def originals():
        records = [json.loads(path.read_text()) for path in sorted(home.records.glob("*.json"))]
        assert {record["version"] for record in records} == {2}
        return [
            entry["original"]
            for record in records
            for entry in record["entries"]
            if "original" in entry
        ]

    first = originals()
    assert len(first) == 6
    for command in ["disable github", "rename github hub", "enable hub", "link --user", "use work"]:
        home(command)
    change_claude(home)
    home("link --user --remove")
    assert originals() == first
