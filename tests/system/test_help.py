"""The help and mcpconf(1) have every command and flag, and their examples can be typed."""

import re
import shlex

from world import BUILD, REPOSITORY


def test_the_bare_name_shows_the_everyday_commands_and_help_all(world):
    everyday, whole = world.mcpconf(status=2).stderr, world.mcpconf("--help").stdout
    listed = re.findall(r"^  (\w+)  ", whole, re.M)
    assert re.findall(r"^  (\w+)  ", everyday, re.M) == listed[:5]
    assert listed[:4] == ["import", "use", "setup", "status"]
    assert sorted(listed) == sorted(world.completions(""))
    assert re.fullmatch(r"mcpconf \d+\.\d+\.\d+\n", world.mcpconf("--version").stdout)


def test_each_command_explains_its_flags_and_has_an_example(world):
    for command in world.commands():
        words = command.split()
        text = world.mcpconf(*words, "--help").stdout
        explained = re.findall(r"--[\w-]+", " ".join(re.findall(r"^  (-.*?)  +\w", text, re.M)))
        assert set(world.completions(*words, "-")) - {"--help"} <= set(explained), command
        examples = re.findall(rf"^  mcpconf {command}\b([^<>|\n]*)", text, re.M)
        assert examples, command
        for example in examples:
            # Flags are parsed before the help is printed, so a wrong one fails.
            world.mcpconf(*words, "--help", *shlex.split(example))


def test_a_group_and_the_word_help(world):
    group = world.mcpconf("secret", "--help").stdout
    assert world.mcpconf("secret", "ls", "--help").stdout in group
    assert world.mcpconf("help", "secret").stdout == group
    assert "Usage: mcpconf rm NAME" in world.mcpconf("rm", status=2).stderr


def test_the_help_fits_a_terminal_and_the_man_page_has_all_of_it():
    text = (REPOSITORY / "cli/help.txt").read_text()
    assert max(map(len, text.splitlines())) <= 80
    page = re.sub(r"\\(f.|&)", "", (BUILD / "generated/mcpconf.1").read_text()).replace("\\-", "-")
    described = text[text.index("Every day:") :].replace("== commands", "")
    assert set(described.split()) - set(page.split()) == {"==", "Usage:"}
