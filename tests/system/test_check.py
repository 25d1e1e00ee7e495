"""check, against servers that misbehave. tests/clients has the reference servers."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from bridging import OldPeer, configure_server, rpc, serving
from world import PROGRAM, is_gone, wait_until

ROGUE = str(Path(__file__).with_name("rogue.py"))


def rogue(way, **more):
    arguments = [ROGUE, way, "--token", "literal-hush"]
    return {"command": sys.executable, "args": arguments, "env": {"KEY": "${TOKEN}"}, **more}


def check(world, entry, *words, **options):
    world.write_home()
    world.write(
        world.hermes / "config.yaml",
        {"mcp_servers": {"s": entry, "off": {"command": "c", "enabled": False}}},
    )
    ran = world.mcpconf("check", "--json", *words, status=None, **options)
    (verdict,) = json.loads(ran.stdout)
    assert ran.returncode == (verdict["status"] == "failed")
    assert "default-secret" not in ran.stdout + ran.stderr
    assert "hush" not in ran.stdout + ran.stderr
    return verdict


@pytest.mark.parametrize(
    "way", ["paged", "stateless", "empty-cursor", "empty-end", "odd-schema", "pings"]
)
def test_all_pages_are_counted_in_either_protocol(world, way):
    verdict = check(world, rogue(way))
    assert verdict.pop("start_ms") > 0 and verdict.pop("memory_bytes") > 0
    assert verdict == {
        "name": "s",
        "status": "ok",
        "tools": 3,
        "tool_names": ["tool0", "tool1", "tool2"],
        "detail": "3 tools",
    }


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({"command": "no-such-server"}, "no such command: no-such-server"),
        (rogue("paged", cwd="none"), "cwd"),
        (rogue("exits"), "exited with 1: starting | bad token <redacted> and <redacted>"),
        (rogue("nameless"), "has no name"),
        (rogue("future"), 'version "2099-01-01"'),
        (rogue("crashes"), "Error: Cannot find module 'left-out'"),
        (rogue("paged", args=[ROGUE, "paged", "${NO_TOKEN}"]), "has no secret NO_TOKEN"),
        (rogue("huge"), "16 MiB"),
        (rogue("endless"), "does not end"),
        (rogue("paged", tools={"include": ["tool9"]}), "filter names"),
        ({"command": "c", "args": "a"}, "not a list"),
    ],
)
def test_a_failure_has_its_cause(world, entry, cause):
    verdict = check(world, entry)
    assert verdict["status"] == "failed"
    assert cause in verdict["detail"]


@pytest.mark.parametrize(
    "entry, warning",
    [
        (
            rogue("chatters"),
            "it prints on stdout what is no MCP message: listening with <redacted>",
        ),
        (rogue("paged", tools={"exclude": ["gone"]}), 'its filter names "gone"'),
    ],
)
def test_what_clients_put_up_with_is_a_warning(world, entry, warning):
    verdict = check(world, entry)
    assert verdict["status"] == "ok"
    assert verdict["detail"].startswith(f"3 tools; warning: {warning}")


def test_an_unset_variable_that_is_no_secret_does_not_fail(world):
    assert check(world, rogue("paged", env={"REGION": "${NO_REGION}"}))["status"] == "ok"


def test_a_script_needs_no_first_line_but_its_interpreter(world):
    script = world.write("script", f"exec {sys.executable} {ROGUE} paged\n")
    script.chmod(0o700)
    assert check(world, {"command": str(script)})["status"] == "ok"
    world.write("script", "#!/no/such/python\n")
    assert "its interpreter is not" in check(world, {"command": str(script)})["detail"]


def test_a_start_past_the_entrys_own_limit_fails(world):
    assert (
        "past its connect_timeout of 1 s"
        in check(world, rogue("slow", connect_timeout=1))["detail"]
    )


@pytest.mark.slow
def test_a_server_that_outlasts_its_input_gets_sigterm(world):
    assert check(world, rogue("lingers"))["status"] == "ok"
    assert (world.root / "cleaned").exists()


def test_a_project_that_is_not_trusted_is_not_a_success(world):
    world.folder("project/.git")
    world.write("project/.mcp.json", {"mcpServers": {"s": rogue("paged")}})
    ran = world.mcpconf("check", cwd=world.root / "project", status=1)
    assert "nothing was checked" in ran.stderr


@pytest.mark.slow
def test_a_time_out_shows_what_it_last_said_and_leaves_no_process(world):
    detail = check(world, rogue("hangs"), "--timeout", "3")["detail"]
    assert "timed out with no answer; it last said: Downloading" in detail
    assert is_gone((world.root / "pid").read_text())


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_no_process_is_left_after_a_kill(world, kill):
    configure_server(world, rogue("hangs"))
    pid = world.write("pid", "")
    process = world.start(PROGRAM, "check", start_new_session=True)
    wait_until(pid.read_text, "it has started")
    kill(process.pid, signal.SIGKILL)
    wait_until(lambda: is_gone(pid.read_text()), "its server is gone")


@pytest.mark.unsanitized
@pytest.mark.parametrize("flood", ["yes", "yes >&2", "cat /dev/zero"])
def test_a_flood_costs_little_memory(world, flood):
    configure_server(world, {"command": "sh", "args": ["-c", flood]})
    # A direct child would start with pytest's own peak.
    ran = world.execute("time", "-f", "%M", PROGRAM, "check", "--timeout", "1", status=1)
    assert int(ran.stderr.split()[-1]) < 100 * 1024


def test_tools_names_those_that_the_filter_lets_through(world):
    configure_server(world, rogue("paged", tools={"exclude": ["tool1"]}))
    lines = world.mcpconf("check", "--tools").stdout.splitlines()
    assert lines[0].startswith("ok      s  2 of 3 tools (")
    assert [line.strip() for line in lines[1:3]] == ["tool0", "tool2"]


def test_a_tools_name_shows_no_secret_and_steers_no_terminal(world):
    with serving() as peer:
        peer.tools = [{"name": "get-hush-hush-token"}, {"name": "\x1b[2J"}]
        configure_server(world, {**peer.entry, "headers": {"X-Key": "${TOKEN}"}})
        printed = world.mcpconf("check", "--tools").stdout
        assert printed.split()[-2:] == ["get-<redacted>", "\\x1b[2J"]


def test_a_command_is_checked_with_no_config(world):
    ran = world.mcpconf("check", "--json", "--", sys.executable, ROGUE, "paged", "--json")
    assert json.loads(ran.stdout)[0]["tool_names"] == ["tool0", "tool1", "tool2"]
    assert ran.stderr == ""
    assert "no such command: nope" in world.mcpconf("check", "--", "nope", status=1).stdout


def test_a_servers_name_after_the_dashes_is_still_that_server(world):
    assert check(world, rogue("paged"), "--", "s")["name"] == "s"
    assert 'no server "nope"' in world.mcpconf("check", "s", "--", "nope", status=1).stderr


@pytest.mark.parametrize(
    "client, name, status",
    [
        ("claude", "SSH_AUTH_SOCK", "ok"),
        ("gemini", "SSH_AUTH_SOCK", "failed"),
        ("gemini", "JAVA_HOME", "ok"),
        ("codex", "JAVA_HOME", "failed"),
        ("codex", "TZ", "ok"),
    ],
)
def test_a_server_gets_only_the_variables_that_the_client_passes_on(world, client, name, status):
    world.write("needs", f': "${{{name}?}}"; exec "$@"')
    entry = {"command": "sh", "args": ["needs", sys.executable, ROGUE, "paged"]}
    verdict = check(world, entry, "--client", client, env={name: "/x"})
    assert verdict["status"] == status
    assert (f"{client} does not pass on {name}" in verdict["detail"]) == (status == "failed")
    named = {**entry, "env": {name: f"${{{name}}}"}}
    assert check(world, named, "--client", client, env={name: "/x"})["status"] == "ok"


@pytest.mark.parametrize(
    "client, limits, detail",
    [
        ("claude", {}, "within the 0.2 s that claude waits; raise MCP_TIMEOUT"),
        ("codex", {"connect_timeout": 0.2}, "within its connect_timeout of 0.2 s"),
        ("opencode", {"timeout": 0.2}, "within its timeout of 0.2 s"),
        ("opencode", {"connect_timeout": 0.2}, "3 tools"),
    ],
)
def test_a_server_gets_the_time_that_the_client_gives(world, client, limits, detail):
    verdict = check(world, rogue("slow", **limits), "--client", client, env={"MCP_TIMEOUT": 200})
    assert detail in verdict["detail"]


def test_only_the_clients_servers_are_checked(world):
    configure_server(world, rogue("paged", only=["codex"]))
    assert world.mcpconf("check", "--json", "--client", "claude").stdout.split() == ["[]"]
    assert 'did you mean "codex"' in world.mcpconf("check", "--client", "codx", status=2).stderr


def test_an_inherited_secret_is_named_once(world):
    configure_server(world, rogue("exits", env={"KEY": "${SHELLS_TOKEN}"}))
    world.folder("home/.config/mcpconf/profiles/work")
    ran = world.mcpconf("check", "--profile", "work", env={"SHELLS_TOKEN": "hush"}, status=1)
    assert "SHELLS_TOKEN" in ran.stderr
    assert "SHELLS_TOKEN" not in ran.stdout


def test_it_is_logged(world):
    configure_server(world, rogue("paged"))
    world.mcpconf("check")
    [record] = world.access_log()
    assert (record["event"], record["server"], record["secrets"]) == ("start", "s", ["TOKEN"])


TOKEN = {"headers": {"Authorization": "Bearer ${TOKEN}"}}


def test_401_is_a_login_only_where_no_token_was_sent(world):
    with serving() as peer:
        peer.scripts["initialize"] = lambda request: request.reply(401)
        verdict = check(world, {**peer.entry, "headers": {"X-Auth-Mode": "oauth"}})
        assert verdict["status"] == "login"
        assert "mcpconf login s" in verdict["detail"]
        assert "401" in check(world, {**peer.entry, **TOKEN})["detail"]


def test_what_a_remote_server_echoes_is_masked(world):
    with serving() as peer:
        peer.scripts["initialize"] = lambda request: request.reply(
            500, f"you sent {request.headers['Authorization']}".encode()
        )
        detail = check(world, {**peer.entry, **TOKEN})["detail"]
        assert "HTTP 500: you sent Bearer <redacted>" in detail


def resume_list(request):
    asked = request.server.peer.messages_of("tools/list")
    if request.headers["Last-Event-ID"]:
        request.stream(rpc(id=asked[0]["id"], result={"tools": [{"name": "a"}, {"name": "b"}]}))
    else:
        request.reply(405)


def two_tools(request):
    return request.server.peer.result_for(request)


@pytest.mark.parametrize(
    "scripts",
    [
        {"tools/list": lambda request: request.reply(200, [two_tools(request)])},
        {"tools/list": lambda request: request.stream("event: x\ndata: y\n\n", two_tools(request))},
        {"tools/list": lambda request: request.stream("id: 1\ndata:\n\n"), "GET": resume_list},
    ],
    ids=["batch", "other event", "closed after priming"],
)
def test_a_healthy_remote_server_is_ok(world, scripts):
    with serving() as peer:
        peer.scripts = scripts
        assert check(world, peer.entry)["detail"] == "2 tools"
        assert peer.count("DELETE") == 1


def test_it_falls_back_to_the_older_transport(world):
    with serving(OldPeer) as peer:
        assert check(world, peer.entry)["detail"] == "2 tools"
