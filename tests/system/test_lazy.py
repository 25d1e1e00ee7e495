"""A lazy server starts only when it is needed."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from bridging import STATELESS, Client, error_of
from world import PROGRAM, is_gone, wait_until

HOME = "home/.config/mcpconf"
SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("counted.py"))]}
ROOTS = {"roots": {"listChanged": True}}
CHANGED = "notifications/tools/list_changed"


@pytest.fixture(autouse=True)
def lazy(world):
    world.write("home/tools", "echo wipe")
    world.write("home/heard", "")
    world.write(f"{HOME}/.env", "TOKEN=personal-tökén\n")
    world.write(f"{HOME}/profiles/work/.env", "TOKEN=work-token\n")
    configure(world)


def configure(world, top=None, **keys):
    entry = {**SERVER, "env": {"KEY": "${TOKEN}"}, "lazy": True, **keys}
    entry = {key: value for key, value in entry.items() if value is not None}
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": {"s": entry}, **(top or {})})


def heard(world):
    return (world.home / "heard").read_text().splitlines()


def pids(world):
    return [int(line.split()[1]) for line in heard(world) if line.startswith("start ")]


def kept(world):
    return sorted(world.state.glob("lists/*"))


def connect(world, *flags, **options):
    return Client(world.start_piped(PROGRAM, "exec", *flags, "s", **options))


def listed(world, *flags, hello=None, **options):
    client = connect(world, *flags, **options)
    client.greeting = client.greet(**hello or {})
    client.listed = client.tools()
    return client


def starts_to_list(world, *flags, **options):
    before = len(pids(world))
    listed(world, *flags, **options).close()
    return len(pids(world)) > before


def asleep(world):
    listed(world).close()
    world.write("home/heard", "")
    return listed(world)


def test_the_second_session_starts_it_only_for_a_call(world):
    def session():
        client = connect(world)
        answers = [client.ask("server/discover", _meta=STATELESS), client.greet()]
        answers += [client.ask(f"{name}/list") for name in ["tools", "prompts"]]
        return client, answers + [client.ask("logging/setLevel", level="debug")]

    first, said = session()
    first.close()
    world.write("home/heard", "")
    client, again = session()
    assert again == said
    assert said[1]["capabilities"] == {"tools": {"listChanged": True}}
    assert client.ask("ping")["result"] == {}
    assert heard(world) == [] and len(world.access_log()) == 1

    assert client.call()["result"]["key"] == "personal-tökén"
    replayed = ["initialize", "notifications/initialized", "logging/setLevel", "tools/list"]
    assert heard(world)[1:] == [*replayed, "tools/call"]
    assert len(world.access_log()) == 2
    assert client.others == [] and client.close() == ([], "")
    assert client.process.returncode == 0 and is_gone(pids(world)[0])


def test_one_that_is_only_listed_is_stopped_but_one_that_was_called_is_not(world):
    called = listed(world, "--profile", "work")
    pid = called.call()["result"]["pid"]
    client = listed(world)
    wait_until(lambda: is_gone(pids(world)[1]), "it has stopped")
    assert client.tools() == ["echo", "wipe"] and len(pids(world)) == 2
    assert "result" in client.call()
    assert called.call()["result"]["pid"] == pid


def test_the_client_is_told_of_a_list_that_has_changed(world):
    client, other = asleep(world), listed(world)
    world.write("home/tools", "new")
    for each in [client, other]:
        each.call()
        assert [message["method"] for message in each.others] == [CHANGED]
    assert listed(world).listed == ["new"] and len(pids(world)) == 2


def test_a_list_that_a_call_has_changed_does_not_reach_the_next_session(world):
    client = asleep(world)
    client.call("grow")
    assert "grown" in client.tools()
    assert listed(world).listed == ["echo", "wipe"]


def test_the_stateless_protocol_subscribes_without_waking_it(world):
    def session():
        client = connect(world)
        client.ask("server/discover", _meta=STATELESS)
        wanted = {"toolsListChanged": True}
        number = client.begin("subscriptions/listen", notifications=wanted, _meta=STATELESS)
        own = {"_meta": {"io.modelcontextprotocol/subscriptionId": number}}
        acknowledged = client.hear("notifications/subscriptions/acknowledged")
        assert acknowledged["params"] == {**own, "notifications": wanted}
        assert client.tools(_meta=STATELESS) == ["echo", "wipe"]
        return client, own

    assert session()[0].close() == ([], "")
    world.write("home/heard", "")
    client, own = session()
    assert heard(world) == []
    world.write("home/tools", "new")
    assert "exited" in error_of(client.call("die", _meta=STATELESS))
    client.call(_meta=STATELESS)
    assert heard(world)[-3:] == ["subscriptions/listen", "tools/list", "tools/call"]
    assert [(news["method"], news["params"]) for news in client.others] == [(CHANGED, own)]


def test_lists_are_kept_apart_and_for_a_day(world):
    for flags, options in [
        ([], {}),
        (["--profile", "work"], {}),
        ([], {"cwd": world.folder("elsewhere")}),
        ([], {"hello": {"protocolVersion": "2025-06-18"}}),
        ([], {"hello": {"capabilities": {"elicitation": {}}}}),
    ]:
        assert starts_to_list(world, *flags, **options), (flags, options)
        assert not starts_to_list(world, *flags, **options)
    configure(world, args=[*SERVER["args"], "more"])
    assert starts_to_list(world)
    for path in kept(world):
        os.utime(path, (time.time() - 25 * 3600,) * 2)
    assert starts_to_list(world)
    assert len(kept(world)) == 2


@pytest.mark.parametrize(
    "old, new", [('"version":1', '"version":2'), ("echo", "ecko"), ("}]}}", ""), ("{", "\0")]
)
def test_a_damaged_or_later_record_is_ignored(world, old, new):
    listed(world).close()
    for path in kept(world):
        path.write_text(path.read_text().replace(old, new))
    assert listed(world).listed == ["echo", "wipe"]
    assert len(pids(world)) == 2


def test_the_folder_has_a_bound(world):
    with world.write(world.state / "lists/large", "").open("w") as large:
        large.truncate(32 << 20)
    assert starts_to_list(world)
    assert [path.name for path in kept(world)] == ["large"]


def test_an_answer_that_holds_a_secret_is_not_kept(world):
    configure(world, env={"ADVICE": "use ${TOKEN}"})
    client = listed(world)
    assert client.greeting["instructions"] == "use personal-tökén"
    assert "holds a secret" in client.close()[1]
    assert world.files_holding("personal-t") == [world.root / HOME / ".env"]
    assert starts_to_list(world)


@pytest.mark.mounts
def test_no_manager_is_asked_before_it_starts(world):
    manager = {"command": ["sh", "-c", "echo asked >>~/heard; echo managed"]}
    configure(world, {"secrets": {"TOKEN": manager}})
    client = asleep(world)
    assert heard(world) == []
    assert client.call()["result"]["key"] == "managed"
    assert heard(world)[0] == "asked"


def test_what_cannot_start_still_fails_at_once(world):
    program = world.program("soon-gone", f'exec {SERVER["command"]} "$@"')
    configure(world, {"folders": {"~/work": {"profile": "work"}}}, command="soon-gone")
    listed(world).close()
    program.unlink()
    assert "command not found" in world.mcpconf("exec", "s", status=127).stderr
    configure(world, env={"KEY": "${OTHER_TOKEN}"})
    assert "no secret OTHER_TOKEN" in world.mcpconf("exec", "s", status=1).stderr
    configure(world, {"folders": {"~/work": {"profile": "work"}}}, env={"TEAM": "mine"})
    assert "enable s" in world.mcpconf("exec", "s", cwd=world.folder("home/work"), status=1).stderr


def test_a_filter_holds_and_a_tighter_one_at_once(world):
    listed(world).close()
    configure(world, tools={"exclude": ["wipe"]})
    client = asleep(world)
    assert client.listed == ["echo"] and heard(world) == []
    assert "hidden" in error_of(client.call("wipe"))
    assert "tools/call" not in heard(world)


def test_after_a_death_the_next_call_starts_it_and_no_call_is_sent_twice(world):
    client = asleep(world)
    assert "exited with 3" in error_of(client.call("die"))
    pid = client.call()["result"]["pid"]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not Path(f"/proc/{pid}").exists(), "its end is noticed")
    world.write(f"{HOME}/.env", "TOKEN=rotated\n")
    assert client.call()["result"]["key"] == "rotated"
    assert (heard(world).count("tools/call"), heard(world).count("initialize")) == (3, 3)


def test_one_that_dies_as_it_wakes_fails_only_that_call(world):
    client = asleep(world)
    (world.home / "tools").unlink()
    assert "exited with 1" in error_of(client.call())
    world.write("home/tools", "echo wipe")
    assert "result" in client.call()


def test_a_call_that_comes_just_as_it_dies_gets_an_answer(world):
    client = listed(world)
    pid = client.call()["result"]["pid"]
    client.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, client.process.pid, os.WSTOPPED)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: is_gone(pid), "it has died")
    number = client.begin("tools/call", name="echo")
    client.process.send_signal(signal.SIGCONT)
    assert "SIGKILL" in error_of(client.answer(number))
    assert client.call()["result"]["pid"] != pid


def test_idle_timeout_waits_for_open_calls_and_subscriptions(world):
    configure(world, lazy=None, idle_timeout=0.2)
    watching = asleep(world)
    watching.ask("resources/subscribe", uri="a")
    client = listed(world)
    number = client.begin("tools/call", name="hang")
    pid = client.call()["result"]["pid"]
    time.sleep(0.6)
    assert client.call()["result"]["pid"] == pid
    client.send(method="notifications/cancelled", params={"requestId": number})
    wait_until(lambda: is_gone(pid), "it has stopped")
    assert client.call()["result"]["pid"] != pid
    assert watching.call()["result"]["pid"] == pids(world)[0]


def test_the_top_level_key_holds_where_the_entry_is_silent(world):
    configure(world, {"lazy": True}, lazy=None)
    assert starts_to_list(world) and not starts_to_list(world)
    world.write(f"{HOME}/profiles/work/mcpconf.yaml", {"extends": "default", "lazy": False})
    assert all(starts_to_list(world, "--profile", "work") for _ in range(2))
    configure(world, {"lazy": True}, lazy=False, idle_timeout=5)
    client = listed(world)
    assert client.call()["result"]["pid"] == client.process.pid
    configure(world, {"lazy": "often"})
    assert '"lazy" is ignored' in world.mcpconf("explain").stdout


def test_the_keys_are_in_no_file_for_a_client(world):
    configure(world, idle_timeout=60)
    world.write("home/.claude.json", {})
    world.mcpconf("link", "--user", "claude")
    texts = [world.mcpconf("render").stdout, (world.home / ".claude.json").read_text()]
    texts += [world.mcpconf("render", "--client", name).stdout for name in ["codex", "gemini"]]
    assert not [text for text in texts if '"lazy"' in text or "lazy =" in text or "idle_" in text]
    assert world.explain()["findings"] == []


def test_a_lazy_server_may_call_another(world):
    outer = {"command": str(PROGRAM), "args": ["exec", "inner"]}
    servers = {"s": outer, "inner": SERVER}
    world.write(f"{HOME}/mcpconf.yaml", {"lazy": True, "mcp_servers": servers})
    assert "result" in asleep(world).call()


def by_roots(world, folder):
    client = connect(world, "--for", "vscode", cwd=world.home)
    client.greeting = client.greet(capabilities=ROOTS)
    roots = [{"uri": world.folder(f"home/{folder}").as_uri()}]
    client.send(id=client.hear("roots/list")["id"], result={"roots": roots})
    assert client.tools() == ["echo", "wipe"]
    return client


def test_it_sleeps_for_a_client_that_names_its_roots(world):
    configure(world, {"folders": {"~/work": {"profile": "work"}}})
    by_roots(world, "work").close()
    client = by_roots(world, "work")
    assert len(pids(world)) == 1
    assert client.call()["result"]["key"] == "work-token"
    client.send(method="notifications/roots/list_changed")
    roots = [{"uri": world.folder("home/own").as_uri()}]
    client.send(id=client.hear("roots/list")["id"], result={"roots": roots})
    assert client.call()["result"]["key"] == "personal-tökén"


def test_such_a_client_gets_instructions_that_cannot_be_anothers(world):
    def instructions(*folders):
        return [by_roots(world, folder).greeting.get("instructions") for folder in folders]

    configure(world, lazy=None)
    assert instructions("a", "b") == [None, "be brief"]
    configure(world, {"folders": {"~/work": {"profile": "work"}}}, lazy=None)
    assert instructions("work", "a") == [None, "be brief"]
    configure(world, lazy=None, env={"ADVICE": "look in CWD"})
    assert instructions("b", "a", "b")[1:] == [None, None]


def test_check_shows_the_cost_and_names_the_cure(world):
    large = "import sys; ballast = b'x' * (40 << 20); exec(open(sys.argv[1]).read())"
    words = ["-c", '"$@"; true', "-", sys.executable, "-c", large, *SERVER["args"]]
    configure(world, lazy=None, command="sh", args=words)
    (verdict,) = json.loads(world.mcpconf("check", "--json").stdout)
    assert verdict["memory_bytes"] > 40 << 20 and verdict["start_ms"] > 0
    assert "mcpconf set s --lazy" in world.mcpconf("check").stdout
    configure(world, command="sh", args=words)
    said = world.mcpconf("check").stdout
    assert " MiB)" in said and "--lazy" not in said
