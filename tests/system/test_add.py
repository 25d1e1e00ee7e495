"""`add` takes the lines and snippets that READMEs give."""

import json
import shlex

import pytest

from screen import Screen

OWN, ENV = "home/.config/mcpconf/mcpconf.yaml", "home/.config/mcpconf/.env"
URL = "https://wiki.example/mcp"
TOKEN = "Zq7Fake9Lm2Xv8Rt4Kp6Wd1Hs3Nb5Yc0"


def add(world, line, **options):
    return world.mcpconf("add", *shlex.split(line), **options)


def add_entry(world, entry, **options):
    return world.mcpconf("add", "s", "-", input=json.dumps(entry), **options)


@pytest.mark.parametrize(
    "line, entry",
    [
        ("s npx pkg", {"command": "npx", "args": ["pkg"]}),
        ("s --scope user npx -y pkg", {"command": "npx", "args": ["-y", "pkg"]}),
        ("-s user s run -stdio -- -e", {"command": "run", "args": ["-stdio", "-e"]}),
        ("s run a --env A=1", {"command": "run", "args": ["a"], "env": {"A": "1"}}),
        ("s -e A=1 B=2 -- run", {"command": "run", "env": {"A": "1", "B": "2"}}),
        ("-t stdio s -- run -t http", {"command": "run", "args": ["-t", "http"]}),
        ("s -- cmd /c npx pkg", {"command": "npx", "args": ["pkg"]}),
        ("s 'npx -y \"a b\"'", {"command": "npx", "args": ["-y", "a b"]}),
        ("s 'run\u00a0a'", {"command": "run", "args": ["a"]}),
        ("s '/opt/My App/run'", {"command": "/opt/My App/run"}),
        ("s '/opt/run --stdio'", {"command": "/opt/run", "args": ["--stdio"]}),
        (f"s {URL}", {"url": URL, "type": "http"}),
        (f"s --url {URL}", {"url": URL, "type": "http"}),
        (f"--transport sse s {URL}", {"url": URL, "type": "sse"}),
        (f"s -t http {URL} -H 'A: b'", {"url": URL, "type": "http", "headers": {"A": "b"}}),
        ('s \'{"command": "run", "args": ["a"]}\'', {"command": "run", "args": ["a"]}),
        ('\'{"mcpServers": {"s": {"command": "run a"}}}\'', {"command": "run", "args": ["a"]}),
        (
            f"s {URL} --client-id me --callback-port 7777",
            {"url": URL, "type": "http", "oauth": {"clientId": "me", "callbackPort": 7777}},
        ),
    ],
)
def test_a_line_gives_its_server(world, line, entry):
    add(world, line)
    assert world.render() == {"s": entry}


def test_add_json_is_add(world):
    world.mcpconf("add-json", "s", json.dumps({"type": "http", "url": URL}), "-s", "user")
    assert world.render() == {"s": {"url": URL, "type": "http"}}


def test_geminis_flags_reach_gemini(world):
    add(world, "--trust --timeout 5000 --include-tools a,b --description d s run")
    entry = world.render("--client", "gemini")["s"]
    wanted = {"trust": True, "timeout": 5000, "includeTools": ["a", "b"]}
    assert {key: entry.get(key) for key in wanted} == wanted


def test_a_bearer_variable_is_a_reference(world):
    ran = add(world, f"s --url {URL} --bearer-token-env-var WIKI_PAT")
    assert "mcpconf secret set WIKI_PAT" in ran.stdout
    assert world.render(env={"WIKI_PAT": "p"})["s"]["headers"] == {"Authorization": "Bearer p"}


@pytest.mark.parametrize("scope", ["local", "project"])
def test_a_narrow_scope_is_this_folder(world, scope):
    app = world.folder("app")
    add(world, f"--scope {scope} s run", cwd=app)
    assert list(world.render(cwd=app)) == ["s"]
    assert world.render() == {}


@pytest.mark.parametrize(
    "line, says, status",
    [
        ("s docker run -i -e A=1 image", "-e could be meant for", 2),
        (f"s {URL} run", "not both", 2),
        (f"-t stdio s {URL}", "not both", 2),
        (f"s {URL} --verbose", "not an option", 2),
        ("-t http s wiki.example", "https://", 2),
        ("-t pigeon s run", "one of stdio, http", 2),
        ("-s world s run", "user, local, project", 2),
        (f"s {URL} -e A=1", "--header", 2),
        ("s run -H 'A: b'", "--env", 2),
        (f"s {URL} --bearer-token-env-var a-{TOKEN}", "not its value", 2),
        ("s", "a command or a URL", 2),
        ("""s '{"command": "run a\\u0000b"}'""", "NUL", 1),
        ("s 'cd /srv && run'", "sh -c", 1),
        ("s 'run \"a'", "quote", 1),
        ('s \'{"command": "run"\'', "line 1", 1),
    ],
)
def test_a_line_that_cannot_be_right_is_refused(world, line, says, status):
    ran = add(world, line, status=status)
    assert says in ran.stderr
    assert TOKEN not in ran.stderr
    assert not (world.root / OWN).exists()


PLACEHOLDERS = """<YOUR_TOKEN> YOUR_API_KEY_HERE your-key yourApiKey ntn_**** xoxc-... sk-xxx
    ghp_xxxxxxxxxxxxxxxxxxxxxxxx {{API_KEY}} {apiKey} [YOUR-KEY] TOKEN_GOES_HERE REPLACE_ME
    API_KEY"""


@pytest.mark.parametrize("text", [*PLACEHOLDERS.split(), "<a service token>", "Your key here"])
def test_a_placeholder_is_never_stored(world, text):
    ran = add_entry(world, {"command": "run", "env": {"S_KEY": text}})
    assert "mcpconf secret set S_KEY\n" in ran.stdout
    assert world.render(env={"S_KEY": "v"})["s"]["env"] == {"S_KEY": "v"}
    assert not (world.root / ENV).exists()


@pytest.mark.parametrize("text", [TOKEN, "$ECRET1", "pa...ss", "yourself", "a<b", "password"])
def test_a_real_secret_is_no_placeholder(world, text):
    add_entry(world, {"command": "run", "env": {"S_KEY": text}})
    assert world.render()["s"]["env"] == {"S_KEY": text}
    assert text not in (world.root / OWN).read_text()


@pytest.mark.parametrize(
    "entry, name",
    [
        ({"url": URL, "headers": {"Authorization": "Bearer $WIKI_PAT"}}, "WIKI_PAT"),
        ({"url": URL, "headers": {"Authorization": "Bearer ${input:wiki-pat}"}}, "WIKI_PAT"),
        ({"url": URL, "headers": {"Authorization": "Bearer "}}, "S_TOKEN"),
        ({"url": "https://wiki.example/<YOUR_API_KEY>/mcp"}, "S_TOKEN"),
        ({"url": f"{URL}?apiKey=<key>", "headers": {"X-Api-Key": "<key>"}}, "S_TOKEN"),
        ({"command": "run", "args": ["-s", "<app_secret>"]}, "S_TOKEN"),
        ({"command": "run --key=YOUR-KEY"}, "S_TOKEN"),
        ({"command": "run", "env": {"DB": "pg://username:password@db/x"}}, "DB_PASSWORD"),
    ],
)
def test_a_placeholder_in_any_place_is_one_secret(world, entry, name):
    ran = add_entry(world, entry)
    assert [line.split()[-1] for line in ran.stdout.splitlines()[1:]] == [name]
    assert TOKEN in json.dumps(world.render(env={name: TOKEN}))


def test_two_variables_with_one_placeholder_are_two_secrets(world):
    ran = add(world, "s -e A_TOKEN=your_token -e B_TOKEN=your_token run")
    assert [line.split()[-1] for line in ran.stdout.splitlines()[1:]] == ["A_TOKEN", "B_TOKEN"]


def test_a_placeholder_does_not_take_another_servers_secret(world):
    add(world, f"a -e API_KEY={TOKEN} run")
    add(world, "b -e API_KEY=your-key run")
    assert TOKEN not in json.dumps(world.render()["b"])


@pytest.mark.parametrize("text", ["<app_id>", "/path/to/folder", "your.name@mail.example"])
def test_a_settings_placeholder_stays_and_is_pointed_out(world, text):
    assert f"{text} looks like a placeholder" in add(world, f"s run '{text}'").stdout
    assert world.render()["s"]["args"] == [text]


def test_a_script_and_a_template_stay_as_they_are(world):
    args = ["-c", "run --token $RUN_TOKEN <in >out", "/items/{id}", "--your-flag", "@your-org/pkg"]
    assert "placeholder" not in add_entry(world, {"command": "sh", "args": args}).stdout
    assert world.render()["s"]["args"] == args


def test_force_replaces_and_keeps_the_secret(world):
    add(world, f"s -e S_KEY={TOKEN} run old")
    assert "--force" in add(world, "s run new", status=1).stderr
    add(world, "--force s -e S_KEY=your-key run new")
    assert world.render() == {"s": {"command": "run", "args": ["new"], "env": {"S_KEY": TOKEN}}}


def test_a_terminal_is_asked_once_for_each_placeholder(world):
    words = ["-e", "A_KEY=<key>", "-e", "B_KEY=<key>", "-e", "C_KEY=", "run", "<your folder>"]
    screen = Screen(world, "mcpconf", "add", "s", *words)
    answers = {
        "<your folder> with:": "~/notes",
        "Value of A_KEY": TOKEN,
        "Value of B_KEY": "",
        "Value of C_KEY": "",
    }
    for question, answer in answers.items():
        screen.expect(question)
        world.mcpconf("use", "default")  # No question holds the lock.
        screen.press(answer, "Enter")
    screen.expect("ended with 0")
    assert "mcpconf secret set B_KEY" in screen.text()
    assert world.files_holding(TOKEN) == [world.root / ENV]
    assert TOKEN not in screen.text()
    assert world.render()["s"] == {
        "command": "run",
        "args": [f"{world.home}/notes"],
        "env": {"A_KEY": TOKEN, "B_KEY": "${B_KEY}", "C_KEY": ""},
    }
