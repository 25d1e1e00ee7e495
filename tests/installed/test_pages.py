"""The manual's commands are typed in a terminal, and what they print is compared with the page."""

import json
import re

import pytest

from world import REPOSITORY

pytestmark = [pytest.mark.root, pytest.mark.patience(900), pytest.mark.all_clients]

CLIENTS_FILES = "cat .claude.json .codex/config.toml"
QUESTION = r"\[[yY]/[nN]\] $|Value of \w+: $|Here: $"
OTHER_PAGES = ["servers", "starting", "identity", "remote", "clients", "sessions"]


def steps(page):
    """Each command of the page, with what the page shows below it."""
    text = (REPOSITORY / page).read_text().replace("\\\n", "")
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", text, re.M | re.S):
        if kind == "console":
            yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
        else:
            yield from ((line, "") for line in block.splitlines())


def answer(shown):
    """A user who leaves `setup` to its own line, and whose values are named after the profile."""
    if shown.endswith("] "):
        return "n" if "up now?" in shown.splitlines()[-1] else "y"
    profile = ["acme", *re.findall(r"(?:in|for) the profile (\w+)", shown)][-1]
    return profile if shown.endswith("Here: ") else f"{profile}-token"


def follow(machine, page_steps, start="cd"):
    """Each command must succeed and print what is shown, where ... stands for any text."""
    terminal, everything = machine.terminal(), ""
    terminal.enter(f"{start}; export NO_COLOR=1; PS1='$?<''ready>'")
    for command, expected in page_steps:
        # This machine has no network, so the pages' remote server is a local one.
        terminal.type(command.replace("https://mcp.linear.example/mcp", machine.url) + "\n")
        shown = terminal.expect(f"<ready>|{QUESTION}")
        while not shown.endswith("<ready>"):
            terminal.type(answer(shown) + "\n")
            shown += terminal.expect(f"<ready>|{QUESTION}")
        everything += shown
        printed = shown.replace("\r", "").split("\n", 1)[1]
        printed = re.sub(r"(localhost|127\.0\.0\.1)(:\d+)?", "mcp.linear.example", printed)
        pattern = re.escape(expected or "...").replace(re.escape("..."), ".*")
        assert re.fullmatch(pattern + r"(?<!\d)0<ready>", printed, re.S), f"$ {command}\n{printed}"
    return everything


@pytest.fixture
def lived_in(installed):
    installed.as_you("rm -rf .hermes mcpconf; mkdir acme blog")
    installed.give_clients_servers()
    return installed


def test_every_page_with_commands_is_followed():
    pages = {path.stem for path in REPOSITORY.glob("docs/*.md") if list(steps(path))}
    assert pages == {"getting-started", "recipes", *OTHER_PAGES}


def test_the_readmes_day_and_then_the_other_pages(lived_in):
    before = lived_in.as_you(CLIENTS_FILES)
    follow(lived_in, list(steps("README.md"))[:-2])
    assert re.search(r"login .* acme .* linear", lived_in.as_you("mcpconf log"))
    lived_in.as_you("mcpconf eject --yes")
    assert lived_in.as_you(CLIENTS_FILES) == before
    assert lived_in.as_you("! grep -rl acme-token .") == ""

    lived_in.as_you("mcpconf import --link --yes; mkdir site")
    others = [step for page in OTHER_PAGES for step in steps(f"docs/{page}.md")]
    # This machine has no systemd. test_package.py runs the unit's command.
    follow(lived_in, [step for step in others if not step[0].startswith("systemctl")])


def test_the_readmes_quick_start(installed):
    start, tests = [command for command, _ in steps("README.md")][-2:]
    demo = installed.as_you(f"rm -r .hermes; cd mcpconf; test -x {tests.split()[0]}; {start}")
    assert re.search(r'/app".*personal-token.*/api".*work-token', demo, re.S)
    assert installed.as_you("mcpconf session ls") == ""
    suggested = [line for line in demo.split("Try:\n")[1].splitlines() if line.startswith("  ")]
    assert "No problems found" in installed.as_you("\n".join(suggested))
    assert "demo" not in installed.as_you("cat /proc/mounts")


def test_getting_started(machine):
    machine.give_clients_servers()
    follow(machine, steps("docs/getting-started.md"), "cd ~/mcpconf")
    assert "personal-token" in machine.as_you("codex mcp get tracker --json")


def test_the_recipes(lived_in):
    lived_in.as_you("mcpconf import --link --store keyring --yes")
    follow(lived_in, steps("docs/recipes.md"))
    assert lived_in.as_you("! grep -rlE '(acme|globex|personal)-token|hunter2' .") == ""
    lived_in.as_you("mcpconf eject --yes")
    assert "personal-token" in lived_in.as_you("codex mcp get tracker --json")


def servers_of_clients(machine):
    claude = json.loads(machine.as_you("cat .claude.json"))["mcpServers"]
    return claude, machine.as_you("cat .codex/config.toml")


def test_the_changelogs_upgrade_loses_nothing(machine, package):
    machine.give_clients_servers()
    machine.as_root(f"install {REPOSITORY}/build/released/0.3.0/mcpconf /usr/bin")
    before = servers_of_clients(machine)
    machine.as_you(
        """mkdir acme; mcpconf import --link --store keyring --yes
        mcpconf add aws -e AWS_PROFILE=personal -- mcp-server-everything
        mcpconf use acme ~/acme; mcpconf mount; mcpconf session set job --cwd ~/acme
        cd acme; echo old-token | mcpconf secret set TRACKER_TOKEN; mcpconf login linear
        echo '{"mcpServers": {"team": {"command": "mcp-server-everything"}}}' > .mcp.json
        mcpconf trust; grep -q old-token "$(mcpconf path job)"
        """
    )
    log, token = machine.as_you("mcpconf log --json"), machine.as_you(
        "cd acme; mcpconf token linear"
    )

    machine.as_root(f"dpkg -i {package}")
    shown = follow(machine, steps("CHANGELOG.md"))
    assert "Value of" not in shown
    status = json.loads(machine.as_you("mcpconf status --json --cwd acme"))
    names = ["files", "tracker", "linear", "aws", "team"]
    assert {one["name"]: one["state"] for one in status["servers"]} == dict.fromkeys(names, "ready")
    assert machine.as_you("cd acme; mcpconf token linear") == token
    assert machine.as_you("mcpconf log --json").startswith(log)
    servers = json.loads(machine.as_you('cat "$(mcpconf path job)"'))["mcpServers"]
    assert servers["tracker"]["env"] == {"TRACKER_TOKEN": "old-token"}
    assert servers["aws"]["env"] == {"AWS_PROFILE": "acme"}
    assert "team" in machine.as_you("codex mcp list")
    machine.as_you("mcpconf rm aws; mcpconf eject --yes")
    assert servers_of_clients(machine) == before
