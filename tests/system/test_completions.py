"""Pressing Tab in the real shells."""

import pytest

from terminal import Terminal
from world import REPOSITORY

SCRIPTS = REPOSITORY / "mount-scripts/completions"
# `mcpconf` is a function that completes as usual, and otherwise shows its arguments.
SPY = """mcpconf() { if [[ $1 == hook ]]; then command mcpconf "$@"
         else printf 'got'; printf '[%s]' "$@"; echo; fi; }; PS1='<ready>'"""
STARTUP = {
    "bash": f"{SPY}; source {SCRIPTS}/mcpconf.bash",
    "zsh": f"{SPY}; fpath+=(~); autoload -U compinit; compinit -u",
    "fish": f"""function mcpconf; if test $argv[1] = hook; command mcpconf $argv
                else; printf got; printf '[%s]' $argv; echo; end; end
                function fish_prompt; echo '<ready>'; end; source {SCRIPTS}/mcpconf.fish""",
}
ODD = "it's $(touch pwned)"
COMPLETED = {
    "rend": "[render]",
    "session r": "[session][rm]",
    "render --red": "[render][--redact]",
    "run --profile w": "[run][--profile][work]",
    "render --client cod": "[render][--client][codex]",
    "explain --session agent:m": "[explain][--session][agent:main:1]",
    "session rm it": f"[session][rm][{ODD}]",
    "render --source uniq": "[render][--source][unique.json]",
}


@pytest.mark.parametrize("name", STARTUP)
def test_commands_flags_profiles_ids_and_files(world, name):
    world.write_home()
    world.write("unique.json", "")
    for session in ["agent:main:1", ODD]:
        world.mcpconf("session", "set", session)
    for place in [".bashrc", ".zshrc", ".config/fish/config.fish"]:
        world.write(world.home / place, STARTUP[name])
    world.write("home/_mcpconf", (SCRIPTS / "mcpconf.zsh").read_text())
    world.folder("home/.local/share/fish/generated_completions")
    shell = Terminal(world, name, *(["-d"] if name == "zsh" else []), env={"TERM": "xterm"})
    shell.expect(shell.PROMPT)
    for typed, expected in COMPLETED.items():
        shell.type(f"mcpconf {typed}\t\n")
        assert shell.expect(r"got\[.*\]\r\n").rsplit("got", 1)[1].strip() == expected
        shell.expect(shell.PROMPT)
    assert not (world.root / "pwned").exists()
