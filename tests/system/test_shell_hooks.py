"""mcpconf hook bash|zsh|fish, in the real shells."""

import re
from pathlib import Path

import pytest

from terminal import Terminal
from world import probe, wait_until

# Each has another prompt hook, which shows the status that it is given.
STARTUP = {
    "bash": """PS1='<ready>'; PROMPT_COMMAND='echo "other:$?"'; set -u -o noclobber
               eval "$(mcpconf hook bash "$@")"; eval "$(mcpconf hook bash "$@")" """,
    "zsh": """PS1='<ready>'; unsetopt zle; setopt nounset noclobber; other() { echo "other:$?"; }
              eval "$(mcpconf hook zsh "$@")"; precmd_functions+=(other)""",
    "fish": """function fish_prompt; echo "other:$status"; end; set fish_greeting
               mcpconf hook fish $argv | source
               function done --on-event fish_prompt; echo '<ready>'; end""",
}
AWKWARD = ["a b", 'it\'s "so"', "$(touch pwned)`touch pwned`", "-n \\c %s *é", "line\nbreak"]
each_shell = pytest.mark.parametrize("name", STARTUP)


def open_shell(world, name, *session):
    world.write("startup", STARTUP[name])
    world.write("home/.zshrc", 'source ./startup ${ID:+"$ID"}')
    world.write("home/.config/fish/config.fish", "source ./startup $ID")
    world.folder("home/.local/share/fish/generated_completions")
    words = {"bash": ["--rcfile", world.home / ".zshrc"], "zsh": ["-d"], "fish": []}[name]
    env = {"TERM": "dumb", **{f"D{i}": world.folder(folder) for i, folder in enumerate(AWKWARD)}}
    shell = Terminal(world, name, *words, env={**env, **{"ID": id for id in session}})
    shell.expect(shell.PROMPT)
    return shell


def folder_of(shell):
    return Path(re.search(r"at=(/.*?)=end", shell.enter('echo "at=$MCPCONF_TERMINAL=end"'))[1])


def children_time(shell):
    """The page faults of its finished children: any process that it starts adds to them."""
    return Path(f"/proc/{shell.process.pid}/stat").read_text().rsplit(")", 1)[1].split()[8]


@each_shell
def test_the_session_follows_cd_and_ends_with_the_shell(mounted, name):
    shell = open_shell(mounted, name)
    session = folder_of(shell)
    assert mounted.sessions() == [session.name]
    before = children_time(shell)
    for number, folder in enumerate(AWKWARD):
        shell.enter(f'cd "$D{number}"')
        assert probe(session)[0] == str(mounted.root / folder)
    assert children_time(shell) == before
    assert not list(mounted.root.glob("[!m]*/pwned"))

    shell.type("cd /; sh -c 'exit 7'\n")
    shell.expect("other:7")
    assert children_time(shell) != before
    shell.process.kill()
    wait_until(lambda: not session.exists(), "the session ends")


@each_shell
def test_a_named_session_stays(mounted, name):
    odd = "it's \\ $(x)"
    shell = open_shell(mounted, name, odd)
    shell.enter("cd /usr")
    shell.type("exit\n")
    shell.process.wait()
    assert probe(mounted.point / "sessions" / odd)[0] == "/usr"


@each_shell
def test_it_is_silent_without_a_mount_and_catches_up(world, name):
    world.write_home()
    shell = open_shell(world, name)
    session = folder_of(shell)
    printed = shell.enter("cd /usr")
    world.mount()
    shell.enter("true")
    assert probe(session)[0] == "/usr"
    world.kill_daemon()
    printed += shell.enter("cd /etc")
    assert not re.search("(?i)mcpconf|mount|warning|error|such", printed)


@each_shell
def test_a_script_gets_no_session(mounted, name):
    load = "mcpconf hook fish | source" if name == "fish" else f'eval "$(mcpconf hook {name})"'
    assert mounted.execute(name, "-c", f"{load}; mcpconf session ls").stdout == ""
