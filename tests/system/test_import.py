"""import: what it gathers resolves as before, and no server or token is ever lost."""

import errno
import json
import os
import random
import re
import tomllib

import pytest

from homes import strace
from screen import Screen
from world import PROGRAM, fails_with

OWN = "home/.config/mcpconf"
GITHUB = {"command": "gh-mcp", "env": {"GITHUB_TOKEN": "ghp_first"}}
IMPORT = ["import", "--yes"]


@pytest.fixture
def home(world):
    project = {
        "mcpServers": {"db": {"command": f"{world.home}/bin/db"}},
        "disabledMcpServers": ["github"],
    }
    claude = {
        "numStartups": 3,
        "mcpServers": {"github": GITHUB},
        "projects": {f"{world.home}/app": project},
    }
    for name in [".claude.json", ".claude/backups/.claude.json.backup.1"]:
        world.write(f"home/{name}", json.dumps(claude, indent=2))
    world.write(
        "home/.codex/config.toml",
        '# mine\n[mcp_servers.github]\ncommand = "gh-mcp"\n\n[tui]\nx = 1\n'
        '[mcp_servers.github.env]\nGITHUB_TOKEN = "ghp_first"\n',
    )
    world.write("home/.gemini/settings.json", {"mcpServers": {"gh": {**GITHUB, "trust": True}}})
    world.write(
        "home/.cursor/mcp.json",
        {"mcpServers": {"github": {**GITHUB, "env": {"GITHUB_TOKEN": "ghp_second"}}}},
    )
    return world


def assert_whole(world):
    tokens = {name: entry["env"]["GITHUB_TOKEN"] for name, entry in world.render().items()}
    assert tokens == {"github": "ghp_first", "github-cursor": "ghp_second"}
    assert world.files_holding("ghp_") == [world.root / OWN / ".env"]


def test_alike_servers_become_one_and_unlike_ones_both_survive(home):
    before = home.snapshot()
    assert "ghp_" not in home.mcpconf("import", "--dry-run", "--clean").stdout
    assert "--yes" in home.mcpconf("import", status=1).stderr
    assert home.snapshot() == before
    home.mcpconf(*IMPORT)
    once = home.snapshot()
    assert before.items() <= once.items()
    assert "nothing new" in home.mcpconf(*IMPORT).stdout
    assert home.snapshot() == once
    assert "${userHome}/bin/db" in (home.root / OWN / "mcpconf.yaml").read_text()
    assert list(home.render(cwd=home.folder("home/app"))) == ["github-cursor", "db"]
    assert home.render("--client", "gemini")["gh"]["trust"] is True

    said = home.mcpconf(*IMPORT, "--clean").stdout
    assert "mcpconf shims" in said
    assert "mcpconf link cursor" in said
    assert_whole(home)
    assert (home.home / ".codex/config.toml").read_text() == "# mine\n\n[tui]\nx = 1\n"
    assert (home.root / OWN / ".env").stat().st_mode & 0o777 == 0o600


@pytest.mark.mounts  # Doctor finds fault with a machine that cannot.
def test_doctor_asks_for_the_cleaning_until_it_is_done(home):
    home.mcpconf(*IMPORT)
    assert "import --link" in home.mcpconf("doctor", status=1).stdout
    home.mcpconf(*IMPORT, "--clean")
    home.mcpconf("doctor")


def test_it_asks_in_a_terminal(home):
    screen = Screen(home, PROGRAM, "import", "--clean")
    screen.expect("Go ahead?")
    screen.press("y", "Enter")
    screen.expect("ended with 0")
    assert_whole(home)


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("call", ["write", "fsync", "rename"])
def test_a_kill_at_each_step_loses_nothing(home, call):
    before = home.snapshot()
    calls = "rename,renameat,renameat2" if call == "rename" else call
    for nth in range(1, 30):
        for path in home.snapshot():
            path.unlink()
        for path, content in before.items():
            home.write(path, content)
        killing = strace(calls, f"signal=KILL:when={nth}")
        was_killed = (
            home.execute(*killing, PROGRAM, *IMPORT, "--clean", status=None).returncode != 0
        )
        home.mcpconf(*IMPORT, "--clean")
        assert_whole(home)
        if not was_killed:
            break
    assert 5 < nth < 29


@pytest.mark.root
def test_a_full_disk_loses_nothing(home):
    disk = home.folder("home/.config")
    home.execute("mount", "-t", "tmpfs", "-o", "size=64k", "none", disk)
    with fails_with(errno.ENOSPC):
        (disk / "filler").write_bytes(bytes(1 << 20))
    before = home.snapshot()
    assert "No space" in home.mcpconf(*IMPORT, "--clean", status=1).stderr
    assert home.snapshot() == before
    assert "is full" in home.mcpconf("doctor", env={"XDG_STATE_HOME": disk}, status=1).stdout


def test_read_only_linked_and_broken_files(home):
    codex, cursor = home.home / ".codex/config.toml", home.home / ".cursor/mcp.json"
    codex.chmod(0o400)
    cursor.symlink_to(cursor.rename(home.folder("dotfiles") / "cursor.json"))
    os.link(home.home / ".gemini/settings.json", home.root / "dotfiles/gemini.json")
    home.write("home/.qwen/settings.json", "{broken")
    said = home.mcpconf(*IMPORT, "--clean", status=1).stderr
    assert "read-only" in said
    assert "settings.json:1:2" in said
    assert cursor.is_symlink()
    codex.chmod(0o600)
    home.mcpconf(*IMPORT, "--clean")
    assert_whole(home)


def test_cleaning_a_file_that_is_the_source_keeps_its_servers(home):
    (home.folder(OWN) / "mcp.json").symlink_to(home.home / ".cursor/mcp.json")
    home.mcpconf(*IMPORT, "--clean")
    assert_whole(home)


def test_what_only_its_client_can_answer_or_serve_stays(world):
    asks = {"command": "c", "env": {"KEY": "${input:key}"}}
    files = [
        world.write("home/.config/Code/User/mcp.json", {"servers": {"asks": asks}}),
        world.write("home/.config/zed/settings.json", {"context_servers": {"z": GITHUB}}),
    ]
    before = [file.read_bytes() for file in files]
    world.mcpconf(*IMPORT, "--clean")
    assert [file.read_bytes() for file in files] == before
    assert list(world.render()) == ["asks", "z"]


def test_a_name_that_a_server_takes_from_the_environment_is_not_reused(world):
    theirs = {"command": "other", "env": {"GITHUB_TOKEN": "${GITHUB_TOKEN}"}}
    world.write("home/.claude.json", {"mcpServers": {"a": GITHUB, "b": theirs}})
    world.write(
        "home/.codex/config.toml", "[mcp_servers.c]\ncommand = 'sh'\nargs = ['-c', 'echo ${HOME}']"
    )
    world.mcpconf(*IMPORT)
    entries = world.render(env={"GITHUB_TOKEN": "shells"})
    assert [entries[name]["env"]["GITHUB_TOKEN"] for name in "ab"] == ["ghp_first", "shells"]
    assert entries["c"]["args"][1] == "echo ${HOME}"


READERS_OF_THE_SHELL = {
    ".gemini/settings.json": {
        "mcpServers": {"b": {**GITHUB, "env": {"GITHUB_TOKEN": "$GITHUB_TOKEN"}}}
    },
    ".codex/config.toml": "[mcp_servers.b]\ncommand = 'gh-mcp'\nenv_vars = ['GITHUB_TOKEN']",
}


@pytest.mark.parametrize("path", READERS_OF_THE_SHELL)
@pytest.mark.parametrize("shell", [{}, {"GITHUB_TOKEN": "at-the-time"}])
def test_a_later_import_does_not_hand_a_stored_token_to_a_reader_of_the_shell(world, path, shell):
    world.write("home/.claude.json", {"mcpServers": {"a": GITHUB}})
    world.mcpconf(*IMPORT)
    world.write(f"home/{path}", READERS_OF_THE_SHELL[path])
    assert "SHELL_GITHUB_TOKEN" in world.mcpconf(*IMPORT, env=shell).stdout
    entries = world.render(env={"GITHUB_TOKEN": "shells"})
    assert [entries[name]["env"]["GITHUB_TOKEN"] for name in "ab"] == ["ghp_first", "shells"]
    assert "nothing new" in world.mcpconf(*IMPORT, env=shell).stdout


@pytest.mark.parametrize("shell", [{}, {"T": "at-the-time"}])
def test_a_secret_that_the_user_set_never_answers_for_the_shell(world, shell):
    world.write(f"{OWN}/.env", "T=mine")
    world.write("home/.claude.json", {"mcpServers": {"a": {"command": "c", "args": ["${T}"]}}})
    world.mcpconf(*IMPORT, env=shell)
    assert world.render(env={"T": "shells"})["a"]["args"] == ["shells"]
    assert "mine" not in str(world.render())


WORDS = [
    "no",
    "010",
    "",
    " a b ",
    "#x",
    "a: b",
    "it's",
    'q"q',
    "back\\",
    "\u00e9\u2603",
    "two\nlines",
    "*",
    "- x",
    "[",
    "50%",
    "\x7f",
]


def random_server(chance, home):
    def word():
        return chance.choice([*WORDS, f"{home}/x", f"--dir={home}"])

    def secret():
        return f"planted{chance.randrange(10**6)}"

    if chance.random() < 0.4:
        url = f"https://h{chance.randrange(99)}.example/mcp?team=a&api_key={secret()}"
        return {"url": url, "headers": {"Authorization": f"Bearer {secret()}", "X-Plain": word()}}
    arguments = [word(), chance.choice([f"--token={secret()}", f"pg://me:{secret()}@h/db"]), word()]
    return {
        "command": f"c{chance.randrange(999)}",
        "args": arguments,
        "env": {"API_KEY": secret() + word(), "PLAIN": word()},
    }


def renamed(**new_keys):
    return lambda entry: {new_keys.get(key, key): value for key, value in entry.items()}


def as_opencode(entry):
    if "url" in entry:
        return {"type": "remote", **entry}
    return {
        "type": "local",
        "command": [entry["command"], *entry["args"]],
        "environment": entry["env"],
    }


DIALECTS = {
    ".claude.json": ("mcpServers", dict),
    ".codex/config.toml": ("mcp_servers", renamed(headers="http_headers")),
    ".gemini/settings.json": ("mcpServers", renamed(url="httpUrl")),
    ".qwen/settings.json": ("mcpServers", dict),
    ".config/opencode/opencode.jsonc": ("mcp", as_opencode),
    ".config/kilo/kilo.json": ("mcp", as_opencode),
    ".config/Code/User/mcp.json": ("servers", dict),
    ".cursor/mcp.json": ("mcpServers", dict),
    ".copilot/mcp-config.json": ("mcpServers", lambda entry: {**entry, "tools": ["t"]}),
    ".cline/data/settings/cline_mcp_settings.json": (
        "mcpServers",
        lambda entry: {**entry, "timeout": 1800},
    ),
    ".config/amp/settings.json": ("amp.mcpServers", dict),
    ".mcporter/mcporter.json": ("mcpServers", dict),
}
NOT_SERVED = {
    ".config/zed/settings.json": ("context_servers", dict),
    ".config/goose/config.yaml": ("extensions", renamed(command="cmd", env="envs", url="uri")),
    ".codeium/windsurf/mcp_config.json": ("mcpServers", renamed(url="serverUrl")),
    ".kiro/settings/mcp.json": ("mcpServers", dict),
    ".config/crush/crush.json": ("mcp", dict),
    ".config/Claude/claude_desktop_config.json": ("mcpServers", dict),
    ".config/Code/User/globalStorage/roo/settings/mcp_settings.json": ("mcpServers", dict),
    ".continue/mcpServers/a.json": ("mcpServers", dict),
}


def toml(value):
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items())
            + "}"
        )
    return json.dumps(value)


def laid_out(chance, name, key, entries):
    """The file, and the same file as it should be without its servers."""
    if name.endswith(".toml"):
        parts = [
            f"[{key}.{n}]\n" + "".join(f"{k} = {toml(v)}\n" for k, v in e.items())
            for n, e in entries.items()
        ]
        assert tomllib.loads("".join(parts))[key] == entries
        frame = "model = 'm' # kept\n%s# last\n[tui]\n"
        return frame % "".join(parts), frame % ""
    members = [
        f'    "{n}": {json.dumps(e, indent=chance.choice([None, 2]))}' for n, e in entries.items()
    ]
    comment = "" if name.endswith(".yaml") else "// kept\n  "
    frame = (
        '{\n  "before": [1.10, "\\u00e9"],\n  '
        + comment
        + f'"{key}": {{\n%s  }},\n  "after": {{ }}\n}}'
    )
    return frame % (",\n".join(members) + "\n"), frame % ""


@pytest.mark.parametrize("seed", range(6))
def test_any_config_resolves_as_before_and_cleaning_changes_no_other_byte(world, seed):
    chance = random.Random(seed)
    expected, cleaned = {}, {}
    for number, (name, (key, shape)) in enumerate({**DIALECTS, **NOT_SERVED}.items()):
        entries = {
            f"s{number}-{n}": shape(random_server(chance, world.home))
            for n in range(chance.randint(1, 3))
        }
        line_end, mark = chance.choice([("\n", ""), ("\r\n", "\ufeff")])
        full, empty = [
            mark + text.replace("\n", line_end) for text in laid_out(chance, name, key, entries)
        ]
        path = world.write(f"home/{name}", full)
        expected.update(world.render("--source", path, "--client", "gemini"))
        cleaned[path] = (empty if name in DIALECTS else full).encode()
    said = world.mcpconf(*IMPORT, "--clean")
    assert world.render("--client", "gemini") == expected
    assert len(expected) >= len(cleaned)
    assert {path: path.read_bytes() for path in cleaned} == cleaned
    assert not re.search(
        "planted", said.stdout + said.stderr + (world.root / OWN / "mcpconf.yaml").read_text()
    )
