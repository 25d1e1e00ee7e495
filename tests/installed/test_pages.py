"""The manual's commands are run as a user would, and their transcripts compared."""

import re

import pytest

from world import REPOSITORY

pytestmark = [pytest.mark.root, pytest.mark.patience(900), pytest.mark.all_clients]

NEXT = "<next block>\n"
CLIENTS_FILES = "cat .claude.json .codex/config.toml"


def blocks(page):
    return re.findall(r"^```(sh|console)\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)


def commands_in(kind, text):
    return "".join(re.findall(r"^\$ (.*\n)", text, re.M)) if kind == "console" else text


def in_order(text):
    """The lines of `check` come as its servers answer."""
    return re.sub(
        r"(^ok .*\n)+", lambda oks: "".join(sorted(oks[0].splitlines(True))), text, 0, re.M
    )


def assert_matches(transcript, printed):
    """In a transcript, ... stands for any text."""
    expected = in_order(re.sub(r"^\$ .*\n", "", transcript, flags=re.M))
    pattern = re.escape(expected).replace(re.escape("..."), ".*")
    assert re.fullmatch(pattern, in_order(printed), re.S), printed


def type_in(machine, text):
    """Types each line in a terminal, answers its questions, and gives all that was shown."""
    terminal, shown = machine.terminal(), ""
    terminal.enter("cd; PS2=; PS1='$?<''ready>'")
    for line in text.replace("\\\n", "").splitlines():
        terminal.type(line + "\n")
        if line.startswith("mcpconf add - "):
            terminal.type('{"mcpServers": {"pasted": {"command": "c"}}}\n\x04')
        while True:
            shown += terminal.expect(r"<ready>|\[y/N\] $|Value of \w+: $")
            if shown.endswith("<ready>"):
                break
            terminal.type("y\n" if shown.endswith("] ") else "work-token\n")
        assert re.search(r"(?<!\d)0<ready>$", shown), shown
    return shown


@pytest.fixture
def lived_in(installed):
    installed.as_you("rm -rf .hermes mcpconf; mkdir work")
    installed.give_clients_servers()
    return installed


def test_the_readmes_first_day(lived_in):
    before = lived_in.as_you(CLIENTS_FILES)
    shown = type_in(lived_in, blocks("README.md")[0][1])
    assert re.search(r"login .* work .* linear", shown)
    assert lived_in.as_you(CLIENTS_FILES) == before
    assert "work-token" in lived_in.as_you("cd work; mcpconf render")
    assert lived_in.as_you("! grep -rl work-token .") == ""


def test_the_readmes_quick_start(installed):
    start, tests = blocks("README.md")[1][1].splitlines()
    demo = installed.as_you(f"rm -r .hermes; cd mcpconf; test -x {tests.split()[0]}; {start}")
    assert re.search(r'/app".*personal-token.*/api".*work-token', demo, re.S)
    assert installed.as_you("mcpconf session ls") == ""
    suggested = [line for line in demo.split("Try:\n")[1].splitlines() if line.startswith("  ")]
    assert "No problems found" in installed.as_you("\n".join(suggested))
    assert "demo" not in installed.as_you("cat /proc/mounts")


def test_getting_started(machine):
    machine.give_clients_servers()
    found = blocks("docs/getting-started.md")
    script = "".join(f"{commands_in(*block)}printf '{NEXT}'\n" for block in found)
    printed = machine.as_you(f"cd mcpconf\n{script}").split(NEXT)
    assert len(printed) == len(found) + 1 > 10
    for (kind, text), out in zip(found, printed):
        if kind == "console":
            assert_matches(text, out)
    assert "personal-token" in machine.as_you("codex mcp get tracker --json")


def test_the_other_pages(lived_in):
    pages = ["moving-in", "servers", "identity", "logins", "clients", "sessions"]
    with_commands = [
        path.stem for path in REPOSITORY.glob("docs/*.md") if "```sh" in path.read_text()
    ]
    assert {*pages, "getting-started"} == set(with_commands)
    lines = "".join(text for page in pages for _, text in blocks(f"docs/{page}.md"))
    # This machine has neither a network nor systemd. test_package.py runs the unit's command.
    lines = lines.replace("https://mcp.linear.example/mcp", lived_in.url)
    lines = re.sub(r"^systemctl .*\n", "", lines, flags=re.M)
    assert '"mcpServers"' in type_in(lived_in, lines).split("bwrap")[1]
