"""explain and redacted.json."""

import json
import re

import pytest

from terminal import Terminal
from world import PROGRAM, REPOSITORY, explanation

SOURCE = """\
mcp_servers:
  local:
    command: tool
    args: ["${workspaceFolder}", "${TOKN}"]
    cwd: /srv
  remote:
    url: https://api.example/mcp?team=blue
    headers: {Authorization: "Bearer ${TOKEN}"}
  off: {command: x, enabled: false}
"""


def test_one_screen_tells_what_to_change(mounted):
    source = mounted.write("s.yaml", SOURCE)
    text = (mounted.session("a", override="/app", sources=source) / "explain.txt").read_text()
    secrets = mounted.hermes / ".env"
    assert text == (
        f'warning: {source}:4: server "local": in args[1], ${{TOKN}} is not set, '
        "and stays as written\n"
        f"  fix: did you mean ${{TOKEN}}? If not, add TOKN=... to {secrets}\n"
        "\nInputs\n"
        "  session    a\n"
        "  workspace  /app (step 2 of 4: the override)\n"
        f"  profile    default (in {mounted.hermes})\n"
        f"  source     {source}\n"
        f"  env-file   {secrets}\n"
        "\nServers\n"
        f"  local ({source}:2)\n"
        "    ready: TOKN (not set)\n"
        "    args[0]  ${workspaceFolder}  <- the workspace\n"
        "    args[1]  ${TOKN}             <- not set\n"
        f"  remote ({source}:6)\n"
        "    ready: url=https://api.example/mcp?team=<redacted>, TOKEN (own)\n"
        f"    headers.Authorization  ${{TOKEN}}  <- {secrets}:1\n"
        "    sends TOKEN to api.example\n"
        f"  off ({source}:9) is left out: disabled\n"
        "\nWhat some clients cannot express\n"
        f'note: {source}:2: server "local": for claude, its cwd cannot be expressed: '
        "it starts where the client did\n"
        "  fix: use absolute paths, or start it as: env -C DIR COMMAND\n"
        f'note: {source}:2: server "local": for vscode, mcporter, a value in args looks like a '
        "variable to the client, which may expand it again and has no escape\n"
        "  fix: set the missing name, or use a value without ${\n"
        "\nHow clients reach remote servers\n"
        "  remote\n"
        "    bridged, as their files would hold a secret: claude, codex, gemini, opencode, "
        "vscode, mcporter, copilot, qwen, kilo, cline, cursor, amp\n"
    )


def test_the_manual_names_every_field_of_the_json(mounted):
    def keys(value):
        if isinstance(value, dict):
            return set(value).union(*map(keys, value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    fields = keys(explanation(mounted.session("a", sources=mounted.write("s.yaml", SOURCE))))
    documented = set(re.findall(r"`([a-z_]+)`", (REPOSITORY / "docs/formats.md").read_text()))
    assert len(fields) > 30
    assert fields <= documented


def test_redacted_json_is_fit_for_a_bug_report(mounted):
    session = mounted.session("a", sources=mounted.write("s.yaml", SOURCE))
    redacted = mounted.mcpconf("render", "--redact", "--session", "a").stdout
    assert redacted == (session / "redacted.json").read_text()
    assert json.loads(redacted)["mcpServers"]["remote"] == {
        "url": "https://api.example/mcp?team=<redacted>",
        "headers": {"Authorization": "Bearer <redacted:TOKEN>"},
        "type": "http",
    }
    for_codex = mounted.mcpconf("render", "--redact", "--session", "a", "--client", "codex").stdout
    assert 'Authorization = "Bearer <redacted:TOKEN>"' in for_codex


def test_strict_fails_on_an_unset_name_a_malformed_server_or_an_error(world):
    for text, status in [
        ("s: {command: ~/hint-only}", 0),
        ("s: {command: '${UNSET}'}", 1),
        ("servers: {s: {args: []}}", 1),
        ("[", 1),
    ]:
        source = world.write("s.yaml", text)
        world.mcpconf("explain", "--source", source)
        world.mcpconf("explain", "--source", source, "--strict", status=status)


def test_colour_is_only_for_a_terminal_that_wants_it(unmounted):
    def on_terminal(**env):
        return Terminal(unmounted, PROGRAM, "explain", env=env).expect("OUTSIDE")

    assert "\x1b[" in on_terminal()
    assert "\x1b" not in on_terminal(NO_COLOR="1") + unmounted.mcpconf("explain").stdout


@pytest.mark.mounts
def test_control_characters_cannot_reach_the_terminal(world):
    evil = "\x1b]0;x\x07\r\x9b\u202e"
    entry = {"url": f"https://{evil}/", "headers": {evil: "${UNSET}"}, "envFile": evil, evil: 1}
    app = world.folder(evil)
    world.write(
        app / ".mcp.json", {"mcpServers": {evil: entry, "c": {"command": evil}, evil * 2: 1}}
    )
    for line in ["explain", "trust", "explain", "explain --json", "run true", "doctor"]:
        ran = world.mcpconf(*line.split(), cwd=app, status=None)
        assert ran.stdout + ran.stderr
        assert not set(ran.stdout + ran.stderr) & set("\x1b\x07\x9b\u202e")
