"""Setting up a second profile or machine: `profile`, and `secret cp`, `mv` and `set --missing`."""

import json
import shutil

import pytest

from logins import logins, wiki_service
from managers import start_pass, start_store
from screen import Screen
from world import codes

HOME = "home/.config/mcpconf"
OWN, ENV, WORK = f"{HOME}/mcpconf.yaml", f"{HOME}/.env", f"{HOME}/profiles/work"
NEITHER = {"A_KEY": "none", "B_KEY": "none"}


@pytest.fixture
def home(world):
    """The server s needs A_KEY and B_KEY, which only the default profile has."""
    world.mcpconf("add", "s", "-e", "A_KEY=a-hush", "-e", "B_KEY=b-hush", "run")
    world.mcpconf("use", "work", world.folder("home/work"))
    return world


def keys(world, profile):
    served = world.render("--profile", profile, start_new_session=True)
    return list(served["s"]["env"].values())


def stores(world, *words):
    listed = json.loads(world.mcpconf("secret", "ls", "--json", *words).stdout)
    return {item["name"]: item["store"] for item in listed}


def test_cp_and_mv_to_a_profile(home):
    home.mcpconf("secret", "cp", "A_KEY", "--to", "work")
    home.mcpconf("secret", "mv", "B_KEY", "--to", "work")
    assert keys(home, "work") == ["a-hush", "b-hush"]
    assert keys(home, "default") == ["a-hush", "${B_KEY}"]


@pytest.mark.parametrize(
    "line, says",
    [
        ("cp A_KEY C_KEX --to work", 'did you mean "C_KEY"'),
        ("mv A_KEY --to wrok", 'did you mean "work"'),
        ("mv A_KEY --to default", "--profile"),
        ("mv A_KEY B_KEY --to work", "has its own B_KEY"),
        ("mv C_KEY --to work", "expands C_KEY"),
        ("mv --all --store pass", "expands C_KEY"),
    ],
)
def test_a_copy_that_cannot_be_whole_changes_nothing(home, line, says):
    home.write(ENV, "A_KEY=a-hush\nB_KEY=b-hush\nC_KEY=c\nD=${C_KEY}\n")
    home.write(f"{WORK}/.env", "B_KEY=own\n")
    before = home.snapshot()
    assert says in home.mcpconf("secret", *line.split(), status=1).stderr
    assert home.snapshot() == before


def test_a_link_is_copied_as_a_link_and_a_binding_goes_along(home):
    token = home.write(f"{HOME}/token", "file-hush")
    with (home.root / OWN).open("a") as own:
        own.write("secrets: {A_KEY: {from: 'file://token', ttl: 5m}, B_KEY: {servers: [s]}}\n")
    home.mcpconf("secret", "cp", "A_KEY", "B_KEY", "--to", "work")
    assert keys(home, "work") == ["file-hush", "b-hush"]
    assert home.files_holding("file-hush") == [token]
    assert "only for your server s" in home.mcpconf("secret", "ls", "--profile", "work").stdout


def test_values_move_between_stores_and_stay_in_a_manager(home):
    start_pass(home)

    def items():
        return sorted(path.parent.name for path in home.root.rglob("*_KEY@*.gpg"))

    home.mcpconf("secret", "mv", "--all", "--store", "pass", start_new_session=True)
    home.mcpconf("secret", "cp", "A_KEY", "B_KEY", "--to", "work", start_new_session=True)
    assert home.files_holding("-hush") == []
    assert keys(home, "work") == ["a-hush", "b-hush"]
    home.mcpconf("secret", "mv", "A_KEY", "--store", "env", start_new_session=True)
    assert stores(home) == {"A_KEY": "env", "B_KEY": "pass"}
    assert items() == ["default", "work", "work"]
    home.mcpconf("profile", "rm", "work", "--yes", start_new_session=True)
    assert items() == ["default"]
    assert keys(home, "default") == ["a-hush", "b-hush"]


def test_all_of_hermes_secrets_do_not_move(unmounted):
    assert "Hermes" in unmounted.mcpconf(*"secret mv --all --store pass".split(), status=1).stderr


def test_missing_secrets_are_listed_and_asked_for(home):
    work = home.home / "work"
    assert "B_KEY  none  not set, but needed by s" in home.mcpconf("secret", "ls", cwd=work).stdout
    refusal = home.mcpconf("secret", "set", "--missing", cwd=work, status=1).stdout
    assert "work: B_KEY needs a value" in refusal
    screen = Screen(home, "mcpconf", "secret", "set", "--missing", "--profile", "work")
    for name, answer in {"of A_KEY": "", "To share": "", "of B_KEY": "typed"}.items():
        screen.expect(name)
        screen.press(answer, "Enter")
    screen.expect("ended with 0")
    assert "has no secret A_KEY" in home.mcpconf("exec", "s", cwd=work, status=1).stderr
    home.mcpconf("secret", "set", "A_KEY", input="later", cwd=work)
    assert keys(home, "work") == ["later", "typed"]


@pytest.mark.parametrize("store", ["keyring", "pass"])
def test_a_second_machine_asks_for_its_items_and_keeps_the_dotfiles_as_they_are(world, store):
    start_store(world, store)
    prefix = {"keyring": "", "pass": "mcpconf/default/"}[store]
    entry = {"command": "c", "args": ["${A_KEY}"]}
    secrets = {"A_KEY": f"{store}://{prefix}A_KEY@0123abcd"}
    path = world.write(OWN, {"mcp_servers": {"s": entry}, "secrets": secrets})
    cloned = path.read_bytes()
    assert "mcpconf secret set A_KEY" in world.mcpconf("exec", "s", status=1).stderr
    screen = Screen(world, "mcpconf", "secret", "set", "--missing")
    screen.expect("Value of A_KEY")
    screen.press("typed", "Enter")
    screen.expect("ended with 0")
    assert world.render()["s"]["args"] == ["typed"]
    assert "has every secret" in world.mcpconf("secret", "set", "--missing").stdout
    world.mcpconf("secret", "set", "A_KEY", input="rotated")
    assert world.render()["s"]["args"] == ["rotated"]
    assert path.read_bytes() == cloned


def test_a_name_that_the_server_expands_itself_is_not_missing(world):
    entry = {"command": "proxy", "args": ["A:${HEADER}"], "env": {"HEADER": "h"}}
    world.write(OWN, {"mcp_servers": {"s": {**entry, "env_vars": ["OPTIONAL_KEY"]}}})
    assert stores(world) == {}


@pytest.mark.parametrize("in_terminal", [False, True])
def test_use_offers_to_take_a_folders_secrets_along(home, in_terminal):
    app = home.folder("home/job/app")
    home.mcpconf("add", "--here", "db", "-e", "DB_PASSWORD=db-hush", "run", cwd=app)
    if in_terminal:
        screen = Screen(home, "mcpconf", "use", "job", app.parent)
        screen.expect("[y/N]")
        screen.press("y", "Enter")
        screen.answer({"Set job up now?": "n"})
        screen.expect("ended with 0")
    else:
        said = home.mcpconf("use", "job", app.parent).stdout
        home.execute("sh", "-c", said.split("along:")[1].splitlines()[0])
    assert home.render(cwd=app)["db"]["env"] == {"DB_PASSWORD": "db-hush"}
    assert stores(home, "--profile", "job") == {"DB_PASSWORD": "env", **NEITHER}


def test_a_clone_of_the_dotfiles_has_no_secret_and_works(home):
    folder, work = home.root / HOME, home.home / "work"
    home.mcpconf("secret", "cp", "A_KEY", "--to", "work")
    for words in [["init", "-q"], ["add", "-A"], ["commit", "-qm", "dotfiles"]]:
        home.git(folder, *words)
    assert home.git(folder, "ls-files").split() == [".gitignore", "mcpconf.yaml"]
    shutil.move(folder, home.root / "first")
    home.git(home.root, "clone", "-q", "first", folder)
    assert home.mcpconf("use", cwd=work).stdout.startswith("work")
    assert json.loads(home.mcpconf("profile", "ls", "--json").stdout) == [
        {"name": "default", "folders": [], "isolated": False},
        {"name": "work", "folders": [str(work)], "isolated": True},
    ]
    for name in ["A_KEY", "B_KEY"]:
        home.mcpconf("secret", "set", name, input="new", cwd=work)
    assert keys(home, "work") == ["new", "new"]


def test_the_users_gitignore_is_left_alone(home):
    ignore = home.write(f"{HOME}/.gitignore", "mine\n")
    home.mcpconf("secret", "set", "C_KEY", input="c")
    assert ignore.read_text() == "mine\n"


def test_a_misspelt_profile_in_a_rule_is_a_finding(home):
    own = home.root / OWN
    own.write_text(own.read_text().replace("profile: work", "profile: wrok"))
    assert "missing-profile" in codes(home.explain(cwd=home.home / "work"))


def test_profile_rm_asks_before_anything_is_lost(home):
    home.mcpconf("secret", "cp", "A_KEY", "--to", "work")
    assert "the secret A_KEY" in home.mcpconf("profile", "rm", "work", status=1).stdout
    screen = Screen(home, "mcpconf", "profile", "rm", "work")
    screen.expect("[y/N]")
    screen.press("y", "Enter")
    screen.expect("ended with 0")
    assert not (home.root / WORK).exists()
    assert home.mcpconf("use", cwd=home.home / "work").stdout.startswith("default")


@pytest.mark.parametrize(
    "name, file, content, says",
    [
        ("default", "x", "", "cannot be removed"),
        ("wrok", "x", "", 'did you mean "work"'),
        ("work", "profiles/work/notes.md", "", "not mcpconf's to delete"),
        ("work", "profiles/job/mcpconf.yaml", "extends: work", "job extends it"),
        ("work", "active_profile", "work\n", "active_profile names it"),
    ],
)
def test_a_profile_that_is_needed_stays(home, name, file, content, says):
    home.write(f"{HOME}/{file}", content)
    before = home.snapshot()
    assert says in home.mcpconf("profile", "rm", name, "--yes", status=1).stderr
    assert home.snapshot() == before


def test_profile_rm_ends_its_logins(world):
    with wiki_service(world):
        world.mcpconf("login", "wiki")
        world.mcpconf("login", "wiki", "--profile", "work")
        world.mcpconf("profile", "rm", "work", "--yes")
        assert [login["profile"] for login in logins(world)] == ["default"]


@pytest.mark.parametrize(
    "line",
    [
        "secret set A_KEY --profile NAME",
        "secret set A_KEY --store pass --profile NAME",
        "secret link A_KEY env://A --profile NAME",
        "set s TEAM=t --profile NAME",
        "add --profile NAME other run",
        "use NAME",
    ],
)
def test_a_misspelt_profile_is_not_made_in_silence(home, line):
    start_pass(home)

    def said(name):
        return home.mcpconf(*line.replace("NAME", name).split(), input="hush").stderr

    assert "new profile" not in said("work")
    assert said("wrok").count('wrok is a new profile; did you mean "work"?') == 1
