"""`exec --for` in the home folder, where only the client's roots can name the workspace."""

import sys
from pathlib import Path

import pytest

from bridging import HELLO, STATELESS, Client, error_of, serving
from world import PROGRAM, is_gone, wait_until

ROOTS = {"roots": {"listChanged": True}}
LOCAL = {
    "command": sys.executable,
    "args": [str(Path(__file__).with_name("rogue.py")), "paged"],
    "env": {"KEY": "${TOKEN}"},
}


def start(world, entry=LOCAL, cwd=None, flags=("--for", "vscode"), through=(), env=None):
    home = world.home / ".config/mcpconf"
    rules = {"~/work": {"profile": "work", "enable": ["s"]}, "~/off": {"disable": ["s"]}}
    world.write(home / "mcpconf.yaml", {"mcp_servers": {"s": entry}, "folders": rules})
    world.write(home / ".env", "TOKEN=personal-token\n")
    world.write(home / "profiles/work/.env", "TOKEN=work-token\n")
    words = [*through, PROGRAM, "exec", *flags, "s"]
    return Client(world.start_piped(*words, cwd=cwd or world.home, env=env))


def name_roots(world, client, *names):
    roots = [{"uri": world.folder(f"home/{name}").as_uri()} for name in names]
    client.send(id=client.hear("roots/list")["id"], result={"roots": roots})


def greeted_in(world, *names, entry=LOCAL):
    client = start(world, entry)
    client.greet(capabilities=ROOTS)
    name_roots(world, client, *names)
    return client


def key_of(answer):
    return answer["result"]["key"]


def started_profiles(world):
    return [record["profile"] for record in world.access_log() if record["event"] == "start"]


def test_a_call_waits_for_the_roots_and_runs_in_their_folder(world):
    client = start(world)
    client.greet(capabilities=ROOTS)
    number = client.begin("tools/call", name="tool0")
    assert client.ask("ping")["result"] == {}
    name_roots(world, client, "work/naïve 100%")
    assert key_of(client.answer(number)) == "work-token"
    assert (world.home / "work/naïve 100%/called").exists()
    assert client.close() == ([], "")
    assert started_profiles(world) == ["work"]


def test_after_a_change_of_roots_no_call_reaches_the_old_server(world):
    client = greeted_in(world, "work")
    old = client.call()["result"]["pid"]
    client.send(method="notifications/roots/list_changed")
    number = client.begin("tools/call", name="tool0")
    name_roots(world, client, "own")
    assert key_of(client.answer(number)) == "personal-token"
    assert is_gone(old)
    client.hear("notifications/tools/list_changed")


def test_the_same_roots_keep_the_server(world):
    client = greeted_in(world, "work")
    first = client.call()["result"]["pid"]
    client.send(method="notifications/roots/list_changed")
    name_roots(world, client, "work")
    assert client.call()["result"]["pid"] == first


def test_only_the_answer_to_the_latest_question_counts(world):
    client = start(world)
    client.greet(capabilities=ROOTS)
    client.send(method="notifications/roots/list_changed")
    number = client.begin("tools/call", name="tool0")
    name_roots(world, client, "own")
    name_roots(world, client, "work")
    assert key_of(client.answer(number)) == "work-token"


def test_roots_of_two_profiles_get_an_error_until_they_change(world):
    client = greeted_in(world, "work", "own")
    assert "separate windows" in error_of(client.call())
    assert started_profiles(world) == []
    client.send(method="notifications/roots/list_changed")
    name_roots(world, client, "work/a", "work/b")
    assert key_of(client.call()) == "work-token"


@pytest.mark.parametrize(
    "answer",
    [
        {"result": {"roots": []}},
        {"result": {"roots": [{"uri": "https://code.example/work"}, {"uri": "file://host/x"}, 7]}},
        {"error": {"code": -32601, "message": "no"}},
        pytest.param(None, marks=pytest.mark.slow),
    ],
)
def test_with_no_roots_to_be_had_a_server_with_a_secret_stays_off(world, answer):
    client = start(world)
    client.greet(capabilities=ROOTS)
    if answer:
        client.send(id=client.hear("roots/list")["id"], **answer)
    error = error_of(client.call())
    assert "link --user --profile" in error and "link vscode" in error
    assert started_profiles(world) == []


def test_a_root_may_be_a_bare_path(world):
    client = start(world)
    client.greet(capabilities=ROOTS)
    roots = [{"uri": str(world.folder("home/work/100%25"))}]
    client.send(id=client.hear("roots/list")["id"], result={"roots": roots})
    assert key_of(client.call()) == "work-token"
    assert (world.home / "work/100%25/called").exists()


def test_cursor_may_name_its_folders_in_a_variable(world):
    def cursor(*names):
        folders = ",".join(str(world.folder(f"home/{name}")) for name in names)
        return start(world, flags=["--for", "cursor"], env={"WORKSPACE_FOLDER_PATHS": folders})

    client = cursor("work/a,b", "work/c")
    client.greet()
    assert key_of(client.call()) == "work-token"
    assert "separate windows" in cursor("work", "own").process.stderr.read()


@pytest.mark.parametrize("editor", ["cline", "zed"])
@pytest.mark.parametrize("launched_in", ["own", "work"])
def test_the_directory_that_an_editor_was_launched_in_is_no_sign(world, editor, launched_in):
    folder = world.folder(f"home/{launched_in}")
    client = start(world, cwd=folder, flags=["--for", editor])
    assert "does not tell its folder" in error_of(client.ask("initialize", **HELLO))
    client.process.stdin.close()
    assert client.process.wait() == 1
    client = start(world, cwd=folder, flags=["--for", editor, "--profile", "work"])
    client.greet()
    assert key_of(client.call()) == "work-token"


def test_a_server_with_no_account_starts_there_but_inherits_none(world):
    entry = {"command": LOCAL["command"], "args": LOCAL["args"]}
    client = start(world, entry, env={"KEY": "personal"})
    client.greet()
    pid = client.call()["result"]["pid"]
    assert b"personal" not in Path(f"/proc/{pid}/environ").read_bytes()
    client = start(world, {**entry, "env": {"AWS_PROFILE": "personal"}})
    assert "env.AWS_PROFILE" in error_of(client.ask("initialize", **HELLO))


def started_by(world, program, *words, directory, client, starts_in):
    """A program of that name, in that directory, starts the client's entry in another."""
    script = world.write(f"bin/{program}", f'#!/bin/sh\nshift {len(words)}; "$@"\n')
    through = [script, *words, "env", "-C", world.folder(f"home/{starts_in}")]
    return start(world, LOCAL, world.folder(f"home/{directory}"), ["--for", client], through)


@pytest.mark.parametrize(
    "program, client, starts_in, logged",
    [
        ("wrapper", "claude", "", "claude"),
        ("mcporter", "claude", "", "mcporter"),
        ("mcporter", "cursor", ".cursor", "mcporter"),
        ("cline", "cline", "work", "cline"),
    ],
)
def test_a_terminal_client_tells_by_its_own_directory(world, program, client, starts_in, logged):
    started = started_by(world, program, directory="work", client=client, starts_in=starts_in)
    started.greet()
    assert key_of(started.call()) == "work-token"
    assert [record["client"] for record in world.access_log()] == [logged]


def test_a_service_for_many_folders_does_not(world):
    started = started_by(
        world, "mcporter", "daemon", directory="own", client="claude", starts_in=""
    )
    assert "does not tell its folder" in error_of(started.ask("initialize", **HELLO))


def test_a_client_with_no_roots_gets_the_servers_own_handshake(world):
    client = start(world, cwd=world.folder("home/work"), flags=["--for", "claude-desktop"])
    assert client.greet()["protocolVersion"] == "2024-11-05"
    assert key_of(client.call()) == "personal-token"
    assert "it exited with 3" in error_of(client.ask("exit", status=3))
    assert client.process.wait() == 3


def test_a_stateless_client_with_roots_is_led_to_the_handshake(world):
    client = start(world)
    envelope = {**STATELESS, "io.modelcontextprotocol/clientCapabilities": ROOTS}
    assert client.ask("server/discover", _meta=envelope)["error"]["code"] == -32601
    client.close()
    assert started_profiles(world) == []


def test_a_remote_server_gets_the_handshake_again_after_a_failure(world):
    with serving() as peer:
        entry = {**peer.entry, "headers": {"X-Key": "${TOKEN}"}, "tools": {"exclude": ["delete"]}}
        peer.scripts["initialize"] = lambda request: request.reply(503, b"starting")
        client = greeted_in(world, "work", entry=entry)
        assert "HTTP 503" in error_of(client.call())
        peer.scripts.clear()
        assert client.tools() == ["echo"]
        assert client.ask("prompts/list")["result"] == {"prompts": []}
        assert client.close()[0] == []
        assert peer.messages_of("initialize")[1]["params"] == {**HELLO, "capabilities": ROOTS}
        assert {headers["X-Key"] for _, _, headers, _ in peer.seen} == {"work-token"}
        assert (peer.count("prompts/list"), peer.count("DELETE")) == (0, 1)


def test_a_server_that_cannot_start_is_named_in_the_error(world):
    client = greeted_in(world, "work", entry={"command": "no-such-server"})
    assert "no such command: no-such-server" in error_of(client.call())


@pytest.mark.parametrize("ending", ["close", "terminate"])
def test_a_waiting_call_is_answered_when_the_client_ends(world, ending):
    client = start(world)
    client.greet(capabilities=ROOTS)
    number = client.begin("tools/call", name="tool0")
    client.ask("ping")
    (client.process.stdin.close if ending == "close" else client.process.terminate)()
    assert "error" in client.answer(number)
    client.process.wait()
    assert started_profiles(world) == []


def test_the_server_ends_with_the_bridge(world):
    client = greeted_in(world, "work")
    pid = client.call()["result"]["pid"]
    client.process.terminate()
    wait_until(lambda: is_gone(pid), "the server has ended")


def test_a_server_that_is_off_in_the_root_has_no_tools(world):
    assert greeted_in(world, "off").tools() == []


def test_the_server_with_no_tools_speaks_both_protocols(world):
    client = start(world, cwd=world.folder("home/off"))
    found = client.ask("server/discover", _meta=STATELESS)["result"]
    assert (found["resultType"], found["supportedVersions"]) == ("complete", ["2026-07-28"])
    assert client.tools(_meta=STATELESS) == []
    assert client.greet(protocolVersion="2025-06-18")["protocolVersion"] == "2025-06-18"
    assert client.tools() == []
    assert "no tools here" in error_of(client.call())
    assert client.ask("acme/new")["error"]["code"] == -32601
    assert client.close()[0] == []
    assert client.process.returncode == 0
