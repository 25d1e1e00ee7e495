"""mcpconf hook event."""

import json
import signal

import pytest

from world import PROGRAM, probe


def send(world, env=None, **payload):
    assert world.mcpconf("hook", "event", input=json.dumps(payload), env=env).stdout == ""


@pytest.mark.parametrize(
    "start, end, place",
    [
        ("SessionStart", "SessionEnd", {"cwd": "/app"}),
        ("CwdChanged", "SessionEnd", {"cwd": "/old", "new_cwd": "/app"}),
        ("sessionStart", "sessionEnd", {"workspace_roots": ["/app", "/second"]}),
        ("on_session_start", "on_session_finalize", {"cwd": "/app"}),
    ],
)
def test_a_session_lasts_from_start_to_true_end(mounted, start, end, place):
    send(mounted, session_id="s", hook_event_name=start, **place)
    send(mounted, session_id="s", hook_event_name="on_session_end", cwd="/app")
    assert probe(mounted.point / "sessions/s")[0] == "/app"
    send(mounted, session_id="s", hook_event_name=end, **place)
    assert mounted.sessions() == []


def test_hermes_moves_only_by_its_terminal(mounted):
    def after_call(tool, result, **tool_input):
        send(
            mounted,
            session_id="s",
            hook_event_name="post_tool_call",
            cwd="/process",
            profile="work",
            tool_name=tool,
            tool_input=tool_input,
            extra={"result": json.dumps(result)},
        )
        return probe(mounted.point / "sessions/s")[:2]

    assert after_call("terminal", {"output": ""}) == ("/process", "work-secret")
    assert after_call("terminal", {"cwd": "/moved"})[0] == "/moved"
    assert after_call("terminal", {"cwd": "/passing"}, workdir="/passing")[0] == "/moved"
    assert after_call("read_file", {"cwd": "/planted"})[0] == "/moved"


def test_an_inherited_session_lends_its_inputs_and_is_left_alone(mounted):
    outer = mounted.session("outer", cwd="/outer", profile="work")
    inside = {"MCPCONF_SESSION": "outer"}
    send(mounted, inside, session_id="inner", hook_event_name="SessionStart", cwd="/inner")
    send(mounted, inside, hook_event_name="SessionStart", cwd="/no/id")
    assert probe(mounted.point / "sessions/inner")[:2] == ("/inner", "work-secret")
    send(mounted, inside, session_id="outer", hook_event_name="SessionEnd")
    assert probe(outer)[0] == "/outer"


@pytest.mark.parametrize(
    "junk",
    [
        "",
        "[]",
        "\udcff{",
        "[" * 100000,
        '{"session_id": 1, "cwd": "/a"}',
        '{"session_id": "../x", "cwd": "/a"}',
        '{"session_id": "a\\u0000b", "cwd": "/a"}',
        '{"session_id": "a", "cwd": "relative"}',
    ],
    ids=range(8),
)
def test_junk_is_ignored(mounted, junk):
    assert mounted.mcpconf("hook", "event", input=junk).stdout == ""
    assert mounted.sessions() == []


def test_it_waits_neither_for_the_mount_nor_for_the_pipe(mounted):
    mounted.daemon.send_signal(signal.SIGSTOP)
    silent, unclosed = (mounted.start_piped(PROGRAM, "hook", "event") for _ in range(2))
    print('{"session_id": "s", "cwd": "/a"}', file=unclosed.stdin, flush=True)
    assert (silent.wait(), unclosed.wait()) == (0, 0)
    mounted.daemon.send_signal(signal.SIGCONT)
    assert mounted.sessions() == ["s"]
