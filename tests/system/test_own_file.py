"""mcpconf.yaml, and the commands that edit it."""

import json
import os

import pytest

from screen import Screen
from world import PROGRAM, codes, probe, probe_in

OWN = "home/.hermes/mcpconf.yaml"
COMMENTED = """\
# mine
mcp_servers:
    a:   # first
        command: a
    b: {command: b}  # second

# rules
folders:
    ~/app:
        disable:
            - a  # noisy
"""


def names(world, *words, **options):
    return list(world.render(*words, **options))


def token(world, *words, **options):
    return probe_in(world.mcpconf("render", *words, **options).stdout)[1]


@pytest.mark.parametrize("profile", ["work", "new", "default"])
def test_use_isolates_a_profile(unmounted, profile):
    folder = unmounted.folder("home/work")
    unmounted.write(
        unmounted.hermes / "config.yaml", {"s": {"command": "c", "args": ["${MY_KEY}"]}}
    )
    shell = {"env": {"MY_KEY": "from-the-shell"}, "cwd": folder}
    assert "from-the-shell" in unmounted.mcpconf("render", **shell).stdout
    unmounted.mcpconf("use", profile, folder, "--isolated")
    unmounted.mcpconf("use", profile, folder)
    assert "from-the-shell" not in unmounted.mcpconf("render", **shell).stdout
    unmounted.mcpconf("secret", "set", "MY_KEY", input="its-own", cwd=folder)
    assert unmounted.render(**shell)["s"]["args"] == ["its-own"]
    unmounted.mcpconf("use", "--clear", "--isolated", status=2)


@pytest.mark.parametrize("key", ["~/work/**", "~/work/*", "${HOME}/work", "$HOME/work/"])
def test_use_finds_a_rule_however_it_is_spelt(unmounted, key):
    folder = unmounted.folder("home/work")
    own = unmounted.write(
        OWN, f"folders:\n  ~/work: {{profile: work}}\n  '{key}': {{profile: work}}\n"
    )
    unmounted.mcpconf("use", "default", folder)
    assert unmounted.mcpconf("use", cwd=folder).stdout.startswith(f"default (by the rule for {key}")
    assert "any more" in unmounted.mcpconf("use", "--clear", folder).stdout
    assert "profile" not in own.read_text()


def test_a_profile_extends_anothers_servers_but_not_its_secrets(unmounted):
    unmounted.write(
        OWN, "mcp_servers: {own: {command: c}}\nsecrets: {OUTSIDE: {command: [echo, x]}}"
    )
    work = unmounted.write(
        "home/.hermes/profiles/work/mcpconf.yaml", "mcp_servers: {job: {command: c}}"
    )
    assert names(unmounted, "--profile", "work") == ["job"]
    work.write_text("extends: default\n" + work.read_text())
    assert names(unmounted, "--profile", "work") == ["probe", "own", "job"]
    assert probe_in(unmounted.mcpconf("render", "--profile", "work").stdout)[1:] == (
        "work-secret",
        "none",
    )
    unmounted.write(OWN, "extends: work")
    assert codes(unmounted.explain()) == ["bad-profile"]


def test_a_folder_rule_holds_below_through_links_and_in_worktrees(mounted):
    app = mounted.folder("home/work/app")
    for words in [
        ["init"],
        ["commit", "--allow-empty", "-m", "m"],
        ["worktree", "add", mounted.root / "tree"],
    ]:
        mounted.git(app, *words)
    (mounted.root / "link").symlink_to(app)
    sessions = [
        mounted.session(str(n), cwd=mounted.root / at)
        for n, at in enumerate(["link/new", "tree", "home/workshop"])
    ]
    assert [probe(session)[1] for session in sessions] == ["default-secret"] * 3
    mounted.mcpconf("use", "work", "~/work")
    assert [probe(session)[1] for session in sessions] == ["work-secret"] * 2 + ["default-secret"]
    mounted.mcpconf("use", "default", cwd=mounted.root / "tree")
    assert token(mounted, cwd=app) == "default-secret"
    assert "rule for ~/work/app" in mounted.mcpconf("use", cwd=app).stdout
    mounted.mcpconf("use", "--clear", app)
    assert mounted.mcpconf("use", cwd=app).stdout.startswith("work ")


def test_the_order_of_what_chooses_a_profile(mounted):
    mounted.write(OWN, "folders: {~/work: {profile: work}}")
    work = mounted.folder("home/work")
    assert token(mounted, cwd=work, env={"MCPCONF_PROFILE": "default"}) == "default-secret"
    assert token(mounted, "--profile", "work", env={"MCPCONF_PROFILE": "default"}) == "work-secret"
    inner = ["sh", "-c", f"cd {work}; mcpconf run mcpconf render"]
    assert probe_in(mounted.mcpconf("run", *inner).stdout)[1] == "work-secret"
    assert (
        probe_in(mounted.mcpconf("run", "--profile", "default", *inner).stdout)[1]
        == "default-secret"
    )


def test_switches_have_the_last_word_and_stay_private(unmounted):
    app = unmounted.write(
        "app/.mcp.json", {"team": {"command": "c"}, "spare": {"command": "c", "enabled": False}}
    ).parent
    unmounted.mcpconf("trust", app)
    assert "--here" in unmounted.mcpconf("disable", "team", cwd=app, status=1).stderr
    unmounted.mcpconf("disable", "--here", "team", "probe", cwd=app)
    unmounted.mcpconf("enable", "--here", "spare", "probe", cwd=app)
    assert names(unmounted, cwd=app) == ["probe", "spare"]
    assert os.listdir(app) == [".mcp.json"]
    listed = json.loads(unmounted.mcpconf("ls", "--json", cwd=app).stdout)
    assert [(item["name"], item["enabled"], item["needs"]) for item in listed][:2] == [
        ("probe", True, ["TOKEN"]),
        ("team", False, []),
    ]


@pytest.mark.parametrize(
    "text, meant", [("mcp_server: {}", "mcp_servers"), ("folders: {/x: {profil: w}}", "profile")]
)
def test_an_unknown_key_is_a_finding(unmounted, text, meant):
    unmounted.write(OWN, text)
    assert f'did you mean "{meant}"' in unmounted.mcpconf("explain", "--strict", status=1).stdout


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_edits_keep_comments_order_mode_and_links(unmounted, saved):
    real = unmounted.write("dotfiles/mcpconf.yaml", saved(COMMENTED))
    real.chmod(0o644)
    (unmounted.root / OWN).symlink_to(real)
    app = unmounted.folder("home/app")
    for line in ["add c -- c 1", "disable a b probe", "disable --here b", "use work /x"]:
        unmounted.mcpconf(*line.split(), cwd=app)
    assert names(unmounted) == ["c"]
    for line in ["rm c", "enable a b probe", "use --clear /x"]:
        unmounted.mcpconf(*line.split(), cwd=app)
    assert real.read_bytes() == saved(COMMENTED + "            - b\n").encode()
    assert real.stat().st_mode & 0o777 == 0o644
    assert (unmounted.root / OWN).is_symlink()


def test_twelve_commands_at_once_lose_no_edit(unmounted):
    adding = [
        unmounted.start_piped(PROGRAM, "add", f"s{n}", "--env", f"KEY=value-{n}", "--", "c")
        for n in range(12)
    ]
    assert [process.wait() for process in adding] == [0] * 12
    served = unmounted.render()
    assert [served[f"s{n}"]["env"]["KEY"] for n in range(12)] == [f"value-{n}" for n in range(12)]


ENTRY = '{"command": "npx", "env": {"API_KEY": "sk-secret"}}'


@pytest.mark.parametrize(
    "words, snippet",
    [
        ([], '```json\n{"mcpServers": {"s": %s}}\n```' % ENTRY),
        ([], '"mcpServers": {"s": %s},' % ENTRY),
        ([], '"s": %s // comment' % ENTRY),
        ([], '[mcp_servers.s]\ncommand = "npx"\nenv.API_KEY = "sk-secret"'),
        (["s"], ENTRY),
    ],
)
def test_add_takes_what_a_readme_shows(unmounted, words, snippet):
    ran = unmounted.mcpconf("add", *words, "-", input=snippet)
    assert unmounted.render()["s"] == json.loads(ENTRY)
    assert "sk-secret" not in ran.stdout + (unmounted.root / OWN).read_text()


def test_add_keeps_references_and_stores_no_placeholder(unmounted):
    headers = ["--header", "A: ${TOKEN}", "--header", "Authorization: Bearer <YOUR_TOKEN>"]
    assert (
        "secret set S_TOKEN"
        in unmounted.mcpconf("add", "s", "--url", "https://s.example", *headers).stdout
    )
    assert "${TOKEN}" in (unmounted.root / OWN).read_text()
    assert "YOUR" not in (unmounted.hermes / ".env").read_text()
    assert "rm" in unmounted.mcpconf("add", "s", "--", "other", status=1).stderr


def test_a_new_profiles_file_keeps_the_default_servers(unmounted):
    unmounted.mcpconf("add", "job", "--profile", "work", "--", "c")
    assert names(unmounted, "--profile", "work") == ["probe", "job"]
    assert names(unmounted) == ["probe"]


@pytest.mark.parametrize(
    "line, meant, status",
    [
        ("improt", "import", 2),
        ("secret sett", "set", 2),
        ("ls --jsno", "--json", 2),
        ("disable prboe", "probe", 1),
        ("ls --profile wrok", "work", 1),
    ],
)
def test_did_you_mean(unmounted, line, meant, status):
    assert f'did you mean "{meant}"' in unmounted.mcpconf(*line.split(), status=status).stderr


def test_names_are_completed(unmounted):
    for line, expected in [("disable p", "probe"), ("use w", "work"), ("secret set T", "TOKEN")]:
        assert unmounted.mcpconf("hook", "complete", "--", *line.split()).stdout == f"{expected}\n"


def test_tables_fit_the_terminal(unmounted):
    unmounted.mcpconf("add", "\u65e5" * 40, "--", "c")
    unmounted.mcpconf("session", "set", "s", "--cwd", "/long" * 20)
    screen = Screen(unmounted, "sh", "-c", "mcpconf ls; mcpconf session ls", columns=50)
    screen.expect("ended with 0")
    lines = screen.tmux("capture-pane", "-p").split("\nended")[0].splitlines()
    assert [line.split()[0][:6] for line in lines] == [
        "SERVER",
        "probe",
        "\u65e5" * 6,
        "SESSIO",
        "s",
    ]


def test_a_broken_file_is_not_also_said_to_be_absent(world):
    world.write("home/.config/mcpconf/mcpconf.yaml", "mcp_servers:\n\ta: {command: c}\n")
    assert [finding["code"] for finding in world.explain()["findings"]] == ["syntax"]
