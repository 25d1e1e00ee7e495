"""`exec` of a server with a tool filter, which stays between the client and the server."""

import json
import signal
import sys
from pathlib import Path

import pytest

from bridging import HELLO, STATELESS, bridge_to, configure_server, error_of, greeted, rpc, serving
from world import is_gone, wait_until

NOT_ONE = {"tools": {"exclude": ["tool1"]}}


def local(way="paged", **more):
    arguments = [str(Path(__file__).with_name("rogue.py")), way]
    return {"command": sys.executable, "args": arguments, "env": {"KEY": "${TOKEN}"}, **more}


def test_with_no_filter_exec_becomes_the_server_and_loads_no_libcurl(world):
    client = greeted(world, local(), env={"LD_DEBUG": "files"})
    assert client.call("tool0")["result"]["pid"] == client.process.pid
    loaded = client.close()[1]
    assert "libjansson" in loaded
    assert "libcurl" not in loaded


def test_a_local_servers_tools_are_hidden_on_every_page(world):
    client = greeted(world, local(**NOT_ONE))
    assert client.tools() == ["tool0"]
    assert client.ask("tools/list", cursor="1")["result"] == {"tools": [], "nextCursor": "2"}
    assert client.call("tool0")["result"]["key"] == "hush-hush-token"
    assert client.close() == ([], "")
    assert client.process.returncode == 0


@pytest.mark.parametrize(
    "params",
    [
        '{"name": "tool1"}',
        '{"n\\u0061me": "tool\\u0031"}',
        '{"name": "tool0", "name": "tool1"}',
        '{"name": "tool0\\u0000"}',
        '{"name": ["tool1"]}',
    ],
)
def test_a_hidden_tool_cannot_be_called(world, params):
    client = greeted(world, local(**NOT_ONE))
    call = f'"jsonrpc": "2.0", "method": "tools\\/call", "params": {params}'
    client.write(f'{{{call}}}\n{{"id": "a", {call}}}')
    assert "hidden by this server's filter" in error_of(client.answer("a"))
    client.close()
    assert not (world.root / "called").exists()


@pytest.mark.parametrize(
    "tools, shown",
    [
        ({"include": ["e*"]}, ["echo"]),
        ({"exclude": ["delete"]}, ["echo"]),
        ({"exclude": ["*"]}, []),
    ],
)
@pytest.mark.parametrize("era", [{}, {"_meta": STATELESS}])
def test_a_remote_server_is_filtered_too(world, tools, shown, era):
    with serving() as peer:
        client = greeted(world, {**peer.entry, "tools": tools})
        assert client.tools(**era) == shown
        client.write(
            json.dumps([rpc(id="a", method="tools/call", params={"name": "delete", **era})])
        )
        assert client.read()[0]["error"]["code"] == -32602
        client.close()
        assert peer.count("tools/call") == 0


def test_a_banner_goes_to_stderr(world):
    client = greeted(world, local("chatters", **NOT_ONE))
    assert "no MCP message: listening with <redacted>" in client.close()[1]


def test_the_servers_exit_is_the_answer_and_the_status(world):
    client = greeted(world, local(**NOT_ONE))
    assert "it exited with 3" in error_of(client.ask("exit", status=3))
    assert client.process.wait() == 3


def test_a_missing_command_fails_as_it_does_with_no_filter(world):
    configure_server(world, {"command": "no-such-server", **NOT_ONE})
    assert "command not found" in world.mcpconf("exec", "s", status=127).stderr


def test_an_answer_that_comes_after_the_end_of_input_is_passed_on(world):
    client = bridge_to(world, local("slow", **NOT_ONE))
    client.begin("initialize", **HELLO)
    assert "result" in client.close()[0][0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_server_ends_with_the_bridge(world, number):
    client = greeted(world, local("lingers", **NOT_ONE))
    pid = client.call("tool0")["result"]["pid"]
    client.process.send_signal(number)
    wait_until(lambda: is_gone(pid), "the server has ended")
    assert (world.root / "cleaned").exists() == (number == signal.SIGTERM)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_so_does_the_real_server_behind_a_launcher(world, number):
    real = local("lingers")
    words = ["-c", '"$@"; true', "-", real["command"], *real["args"]]
    client = greeted(world, {"command": "sh", "args": words, **NOT_ONE})
    pid = client.call("tool0")["result"]["pid"]
    client.process.send_signal(number)
    wait_until(lambda: is_gone(pid), "the server has ended")
    assert (world.root / "cleaned").exists() == (number == signal.SIGTERM)


def test_so_does_a_helper_that_has_left_its_group_and_ignores_sigterm(world):
    helper = "setsid --fork sh -c 'trap \"\" TERM; echo $$ >new; mv new pid; exec sleep 600'"
    client = bridge_to(world, {"command": "sh", "args": ["-c", f"{helper}; cat"], **NOT_ONE})
    wait_until((world.root / "pid").exists, "the helper runs")
    client.close()
    assert is_gone((world.root / "pid").read_text())


def test_a_server_that_closes_its_stdout_and_lives_on_is_ended(world):
    client = bridge_to(world, {"command": "sh", "args": ["-c", "exec >&-; sleep 600"], **NOT_ONE})
    assert "closed its stdout" in error_of(client.ask("initialize", **HELLO))
    assert client.process.wait() != 0
