"""`exec` of a remote server, against scripted ones. tests/clients has the real servers."""

import json
import os
import signal
import sys
import threading
import time

import pytest

from bridging import HELLO, OldPeer, Client, bridge_to, configure_server, error_of, greeted
from bridging import Request, meeting, rpc, serving
from network import free_port
from world import PROGRAM, is_gone, proc_status, wait_until, wake_ups

TOKEN = {"headers": {"Authorization": "Bearer ${TOKEN}"}}
NOTE = rpc(method="notifications/tools/list_changed")


@pytest.fixture
def old_peer():
    with serving(OldPeer) as server:
        yield server


def test_a_session_has_its_headers_and_is_deleted_at_the_end(world, peer):
    client = greeted(world, {**peer.entry, **TOKEN})
    assert client.tools() == ["echo", "delete"]
    assert client.close() == ([], "")
    assert client.process.returncode == 0
    assert peer.headers_of("initialize")[0]["Mcp-Session-Id"] is None
    for method in ["notifications/initialized", "tools/list", "DELETE"]:
        (headers,) = peer.headers_of(method)
        assert headers["Mcp-Session-Id"] == "session-1"
        assert headers["MCP-Protocol-Version"] == "2025-11-25"
        assert headers["Authorization"] == "Bearer hush-hush-token"


def test_any_version_and_any_method_passes(world, peer):
    client = bridge_to(world, peer.entry)
    assert client.greet(protocolVersion="2099-01-01")["protocolVersion"] == "2099-01-01"
    assert client.ask("acme/new", a=1)["result"] == {"echo": {"a": 1}}
    assert peer.headers_of("acme/new")[0]["MCP-Protocol-Version"] == "2099-01-01"


def test_a_script_may_write_everything_and_close(world, peer):
    configure_server(world, peer.entry)
    messages = [
        rpc(id=1, method="initialize", params=HELLO),
        rpc(method="notifications/initialized"),
        rpc(id=2, method="tools/list"),
    ]
    printed = world.mcpconf("exec", "s", input="\r\n".join(map(json.dumps, messages))).stdout
    assert [list(json.loads(line))[-1] for line in printed.splitlines()] == ["result", "result"]
    posted = [method for method, *_ in peer.seen if method not in ["GET", "DELETE"]]
    assert posted == [message["method"] for message in messages]


def test_bytes_pass_unchanged_but_for_line_breaks(world, peer):
    odd = r'{"big":123456789012345678901234567890,"half":"\ud800","one":1.0}'
    number = "9007199254740993"
    body = f'{{\r\n"jsonrpc":"2.0","id":{number},\n"result":{odd}}}'
    peer.scripts["odd"] = lambda request: request.reply(200, body.encode())
    client = greeted(world, peer.entry)
    client.write(f'{{"jsonrpc":"2.0","id":{number},"method":"odd"}}')
    assert client.process.stdout.readline() == body.replace("\r", " ").replace("\n", " ") + "\n"


@pytest.mark.parametrize(
    "written, echoed",
    [('"\\u00e9"', '"é"'), ("1.0", "1"), ("9007199254740993", "9007199254740992")],
)
def test_an_id_comes_back_as_the_client_wrote_it(world, peer, written, echoed):
    answer = '{{"jsonrpc":"2.0","id":{},"result":{{}}}}'
    peer.scripts["ping"] = lambda request: request.reply(200, answer.format(echoed).encode())
    client = greeted(world, peer.entry)
    client.write(f'{{"jsonrpc":"2.0","id":{written},"method":"ping"}}')
    assert client.process.stdout.readline() == answer.format(written) + "\n"


def test_calls_run_at_once(world, peer):
    peer.scripts["tools/call"] = meeting(50)
    client = greeted(world, peer.entry)
    numbers = [client.begin("tools/call", name="echo") for _ in range(50)]
    assert [client.answer(number)["result"] for number in numbers] == [{}] * 50


def test_a_client_may_write_much_before_it_reads(world, peer):
    client = greeted(world, peer.entry)
    numbers = [client.begin("ping", padding="x" * 5000) for _ in range(600)]
    assert sorted(client.read()["id"] for _ in numbers) == numbers


def test_a_server_may_ask_a_question_in_mid_call(world, peer):
    def ask_first(request):
        request.stream(rpc(id=request.message["id"], method="roots/list"))
        wait_until(lambda: peer.count("POST"), "the client has answered")
        request.emit(request.answer(got=peer.messages_of("POST")[0]["result"]))

    peer.scripts["tools/call"] = ask_first
    client = greeted(world, peer.entry)
    number = client.begin("tools/call", name="echo")
    client.send(id=client.hear("roots/list")["id"], result={"roots": []})
    assert client.answer(number)["result"] == {"got": {"roots": []}}


def test_batches_go_both_ways(world, peer):
    peer.scripts["tools/list"] = lambda request: request.reply(200, [NOTE, request.answer()])
    client = greeted(world, peer.entry)
    client.write(json.dumps([rpc(id="a", method="tools/list"), NOTE, rpc(id="b", method="ping")]))
    assert client.read() == NOTE
    assert sorted(answer["id"] for answer in client.read()) == ["a", "b"]


def test_only_message_events_reach_the_client_and_each_answer_once(world, peer):
    def noisy(request):
        answer = json.dumps(request.answer(), indent=1).replace("\n", "\r\ndata: ")
        request.stream("id: 1\ndata:\n\n", ": alive\n\n", f"event: x\ndata: {json.dumps(NOTE)}\n\n")
        request.emit("data: ping\n\n", rpc(id=77, result={}), *[f"data: {answer}\r\n\r\n"] * 2)

    peer.scripts["tools/call"] = noisy
    client = greeted(world, peer.entry)
    assert client.call()["result"] == {}
    client.ask("ping")
    assert client.others == []


def pour(request, start, piece):
    request.emit(start)
    while True:
        request.emit(piece)


def endless_body(request):
    request.begin(200, {"Content_Type": "application/json", "Connection": "close"})
    pour(request, '{"jsonrpc": "2.0", "result": "', "x" * 65536)


def endless_event(request):
    request.stream()
    pour(request, "", f"data: {'x' * 65536}\n")


def endless_error(request):
    request.begin(500, {"Connection": "close"})
    pour(request, "<html>", "x" * 65536)


def cut_short(request):
    request.begin(200, {"Content_Type": "application/json", "Content_Length": 100})
    request.emit('{"jsonrpc"')
    request.hang_up()


BAD_REPLIES = {
    "html": (lambda request: request.reply(200, b"<html>"), "no MCP message"),
    "empty": (lambda request: request.reply(202), "no MCP message"),
    "other id": (lambda request: request.reply(200, rpc(id="x", result={})), "no MCP message"),
    "too deep": (lambda request: request.reply(200, b"[" * 100_000), "no MCP message"),
    "outage": (lambda request: request.reply(503, b"upstream is down"), "HTTP 503: upstream is"),
    "see other": (lambda request: request.reply(303, Location="/mcp"), "HTTP 303"),
    "no id": (
        lambda request: request.reply(500, rpc(id=None, error={"code": 1, "message": "oops"})),
        "oops",
    ),
    "hang-up": (lambda request: request.hang_up(), "may have run"),
    "cut short": (cut_short, "the connection broke"),
    "closed stream": (lambda request: request.stream(NOTE), "closed the stream with no answer"),
    "endless body": (endless_body, "limit of 64 MiB"),
    "endless event": (endless_event, "limit of 64 MiB"),
    "endless error": (endless_error, "HTTP 500"),
}


@pytest.mark.parametrize("kind", BAD_REPLIES)
def test_a_bad_reply_gets_one_error_and_the_call_is_not_repeated(world, peer, kind):
    peer.scripts["tools/call"], cause = BAD_REPLIES[kind]
    client = greeted(world, peer.entry)
    client.ask("ping")
    assert cause in error_of(client.call())
    assert "result" in client.ask("ping")
    assert client.close()[0] == []
    assert peer.count("tools/call") == 1


def test_a_bad_line_from_the_client_gets_an_error(world, peer):
    client = greeted(world, peer.entry)
    client.write('{"jsonrpc": \n\n{"id": 7}')
    errors = [client.read(), client.read()]
    assert [(one["id"], one["error"]["code"]) for one in errors] == [(None, -32700), (7, -32600)]
    assert "result" in client.ask("ping")


def test_a_server_that_is_down_is_named_at_once(world):
    client = bridge_to(world, {"url": f"http://127.0.0.1:{free_port()}/mcp"})
    error = client.ask("initialize", **HELLO)["error"]
    assert error["message"].startswith('mcpconf: server "s": cannot connect')
    assert not -32768 <= error["code"] <= -32000


def test_no_header_value_is_in_an_error_or_on_stderr(world, peer):
    def tattle(request):
        request.reply(500, f"{request.headers['X-Team']} at {request.path}".encode())

    peer.scripts["initialize"] = peer.scripts["notifications/x"] = tattle
    entry = {"url": f"{peer.url}?k=${{TOKEN}}", "headers": {"X-Team": "hush-team"}}
    client = bridge_to(world, entry)
    client.send(method="notifications/x")
    said = error_of(client.ask("initialize", **HELLO)) + client.close()[1]
    assert said.count("HTTP 500: <redacted>") == 3
    assert "hush" not in said


def test_the_entrys_headers_are_sent_once_even_if_empty(world, peer):
    headers = {"content-type": "text/plain", "Accept": "*/*", "X-Empty": "", "X-Line": "a\n"}
    greeted(world, {**peer.entry, "headers": headers})
    (sent,) = peer.headers_of("initialize")
    assert sent.get_all("Content-Type") == ["application/json"]
    assert sent.get_all("Accept") == ["application/json, text/event-stream"]
    assert (sent["X-Empty"], sent["X-Line"]) == ("", "a")


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({"url": "http://127.0.0.1:1", "headers": {"A": "b\nC: d"}}, "its header A has a line"),
        ({"url": "http://127.0.0.1:1", "headers": {"A b": "c"}}, "not valid in HTTP"),
        ({"url": "ws://127.0.0.1:1", "type": "ws"}, "neither http nor sse"),
        ({"url": "http://127.1:1"}, "no valid http or https address"),
    ],
)
def test_an_entry_that_cannot_be_used_fails_at_the_start(world, entry, cause):
    configure_server(world, entry)
    assert cause in world.mcpconf("exec", "s", status=1).stderr


@pytest.mark.parametrize(
    "headers, challenge, cause",
    [
        ({}, {}, "mcpconf login s"),
        ({"X-Auth-Mode": "oauth"}, {}, "mcpconf login s"),
        ({"Authorization": ""}, {}, "mcpconf login s"),
        ({"X-Project-Key": "ENG"}, {"WWW_Authenticate": "Bearer"}, "mcpconf login s"),
        ({"X-Api-Key": "${TOKEN}"}, {}, "refuses the credentials"),
        (TOKEN["headers"], {"WWW_Authenticate": "Bearer"}, "refuses the credentials"),
    ],
)
def test_401_asks_for_a_login_unless_the_entry_has_a_key(world, peer, headers, challenge, cause):
    peer.scripts["initialize"] = lambda request: request.reply(401, **challenge)
    client = bridge_to(world, {**peer.entry, "headers": headers})
    assert ("result" in client.ask("initialize", **HELLO)) == ("login" in cause)
    assert cause in client.close()[1]
    assert [method for method, *_ in peer.seen] == ["initialize"]


def test_a_header_helper_runs_again_once_its_token_is_refused(world, peer):
    def checked(request):
        if request.headers.get_all("Authorization") != [f"Bearer {token.read_text()}"]:
            return request.reply(401)
        request.reply(200, request.answer())

    token, runs = world.write("token", "first"), world.root / "runs"
    script = f"""echo >>{runs}; printf '{{"Authorization": "Bearer %s"}}' "$(cat {token})" """
    peer.scripts["tools/call"] = checked
    client = greeted(world, {**peer.entry, "headersHelper": str(world.program("helper", script))})
    token.write_text("tulip")
    numbers = [client.begin("tools/call", name="other") for _ in range(4)]
    assert ["result" in client.answer(number) for number in numbers] == [True] * 4
    assert runs.read_text() == "\n" * 2

    peer.scripts["tools/call"] = lambda request: request.reply(500, b"no such tulip")
    assert "no such <redacted>" in error_of(client.call())
    peer.scripts["tools/call"] = lambda request: request.reply(401)
    assert "refuses the credentials" in error_of(client.call())
    assert runs.read_text() == "\n" * 3


def test_a_redirect_is_followed_within_the_origin_only(world, peer):
    def redirect(request):
        if request.path == "/mcp":
            request.reply(307, Location=request.message["params"]["to"])
        else:
            request.reply(200, request.answer(at=request.path))

    peer.scripts["go"] = redirect
    client = greeted(world, {**peer.entry, **TOKEN})
    assert client.ask("go", to="/mcp/")["result"] == {"at": "/mcp/"}
    assert "in a circle" in error_of(client.ask("go", to="/mcp"))
    with serving() as other:
        assert "redirects to http://127.0.0.1" in error_of(client.ask("go", to=other.url))
        assert other.seen == []


def test_a_balancers_cookie_is_sent_back_and_never_saved(world, peer):
    def on_one_node(request):
        is_there = request.headers["Cookie"] == "ROUTE=node-one"
        return peer.usual(request) if is_there else request.reply(404, b"no such session")

    def route(request):
        peer.sessions.append("s1")
        headers = {"Mcp_Session_Id": "s1", "Set_Cookie": "ROUTE=node-one; Path=/"}
        request.reply(200, peer.result_for(request), **headers)

    peer.scripts = {"initialize": route, "tools/list": on_one_node}
    configure_server(world, peer.entry)
    assert "echo" in world.mcpconf("check", "--tools").stdout
    assert greeted(world, peer.entry).tools() == ["echo", "delete"]
    assert world.files_holding("node-one") == []
    assert [headers["Cookie"] for headers in peer.headers_of("initialize")] == [None, None]

    greeted(world, {**peer.entry, "headers": {"Cookie": "own=1"}}).call()
    assert peer.headers_of("tools/call")[0].get_all("Cookie") == ["own=1"]


def refuse_session(status, has_id):
    def script(request):
        error = {"code": -32000, "message": "Bad Request: No valid session ID provided"}
        request.reply(status, rpc(id=request.message.get("id") if has_id else None, error=error))

    return script


@pytest.mark.parametrize(
    "refusal", [lambda request: request.reply(404), refuse_session(400, False)]
)
def test_a_lost_session_is_renewed_once_with_no_word_to_the_client(world, peer, refusal):
    peer.unknown_session = refusal
    client = greeted(world, peer.entry)
    client.ask("ping")
    for renewals in [1, 2]:
        peer.sessions.clear()
        numbers = [client.begin("tools/call", name="echo") for _ in range(5)]
        assert all("result" in client.answer(number) for number in numbers)
        assert peer.count("initialize") == 1 + renewals
    assert peer.count("notifications/initialized") == 3
    assert [message["params"] for message in peer.messages_of("initialize")] == [HELLO] * 3
    assert client.close() == ([], "")


@pytest.mark.parametrize(
    "refusal",
    [refuse_session(200, True), refuse_session(400, True), lambda request: request.reply(400)],
)
def test_after_a_doubtful_refusal_only_a_question_is_repeated(world, peer, refusal):
    peer.unknown_session = refusal
    client = greeted(world, peer.entry)
    client.ask("ping")
    peer.sessions.clear()
    assert client.tools() == ["echo", "delete"]
    peer.sessions.clear()
    assert "error" in client.call()
    assert peer.count("tools/call") == 1
    assert "result" in client.call()


@pytest.mark.parametrize("method", ["tools/call", "resources/read"])
@pytest.mark.parametrize(
    "said", ["Unknown tool: list_sessions", "Session not found", "Database not initialized"]
)
def test_a_tools_own_error_about_a_session_does_not_end_ours(world, peer, method, said):
    error = {"code": -32000, "message": said}
    peer.scripts[method] = lambda r: r.reply(200, rpc(id=r.message["id"], error=error))
    client = greeted(world, peer.entry)
    assert client.ask(method, name="echo")["error"] == error
    assert client.tools() == ["echo", "delete"]
    assert peer.sessions == ["session-1"]
    assert client.close() == ([], "")


def flood(client, count):
    """Sends calls of 8 MiB from a thread until the bridge stops reading. Gives how many it took."""
    sent, before = [], None

    def send():
        for number in range(count):
            client.send(id=f"call-{number}", method="tools/call", params={"name": "x" * (8 << 20)})
            sent.append(number)

    threading.Thread(target=send, daemon=True).start()
    while before != len(sent) or before < 1:
        before = len(sent)
        time.sleep(0.5)
    return len(sent)


def assert_each_has_one_answer(client, count):
    assert all("result" in client.answer(f"call-{number}") for number in range(count))
    assert client.close()[0] == []


@pytest.mark.parametrize("waits_at", ["initialize", "tools/call"])
def test_a_client_waits_while_the_server_does_not_read(world, peer, waits_at, monkeypatch):
    def read_late(request):
        if (int(request.headers.get("Content-Length", 0)) > 1000) == (waits_at == "tools/call"):
            may_read.wait(60)
        read(request)

    may_read, read = threading.Event(), Request.do_POST
    monkeypatch.setattr(Request, "do_POST", read_late)
    peer.scripts["tools/call"] = lambda request: request.reply(200, request.answer())
    client = bridge_to(world, peer.entry)
    greeting = client.begin("initialize", **HELLO)
    assert flood(client, 8) < 5
    may_read.set()
    client.answer(greeting)
    assert_each_has_one_answer(client, 8)


LATE_READER = """
import json, os, sys, time
while not os.path.exists(sys.argv[1]):
    time.sleep(0.01)
for line in sys.stdin:
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": {}}), flush=True)
"""


def test_a_client_waits_while_a_filtered_server_does_not_read(world):
    entry = {"command": sys.executable, "args": ["-c", LATE_READER, str(world.root / "go")]}
    client = bridge_to(world, {**entry, "tools": {"exclude": ["other"]}})
    assert flood(client, 8) < 5
    world.write("go", "")
    assert_each_has_one_answer(client, 8)


def test_calls_that_the_server_has_read_hold_no_client_back(world, peer):
    peer.scripts["tools/call"] = meeting(4)
    client = greeted(world, peer.entry)
    flood(client, 4)
    assert_each_has_one_answer(client, 4)


def test_a_message_past_the_limit_gets_an_error_under_its_own_id(world, peer):
    client = greeted(world, peer.entry)
    huge = {"id": "inner", "text": '"}\\' + "x" * (64 << 20) + "\\"}
    client.send(method="tools/call", params={"name": "echo", "arguments": huge}, id="last")
    assert "limit of 64 MiB" in error_of(client.answer("last"))
    client.send(id="the servers", result=huge)
    wait_until(lambda: peer.count("POST"), "the server has an answer")
    [answer] = peer.messages_of("POST")
    assert (answer["id"], "limit of 64 MiB" in error_of(answer)) == ("the servers", True)
    assert "result" in client.call()
    assert (client.close()[0], peer.count("tools/call")) == ([], 1)


def test_a_failed_renewal_is_reported_and_tried_again(world, peer):
    client = greeted(world, peer.entry)
    client.ask("ping")
    peer.sessions.clear()
    peer.scripts["initialize"] = lambda request: request.reply(503, b"starting")
    assert "HTTP 503: starting" in error_of(client.call())
    peer.scripts.clear()
    assert "result" in client.call()


def test_a_server_that_always_says_404_is_not_asked_for_ever(world, peer):
    peer.scripts["tools/call"] = lambda request: request.reply(404)
    assert "HTTP 404" in error_of(greeted(world, peer.entry).call())
    assert peer.count("tools/call") == 2


def test_a_stream_is_resumed_from_its_last_event(world, peer):
    def resume(request):
        last = request.headers["Last-Event-ID"]
        if last == "a":
            request.stream("id: b\n", NOTE, "id: c\ndata: {cut")
        elif last == "b":
            request.stream(rpc(id=peer.messages_of("tools/call")[0]["id"], result={}))
        else:
            request.reply(405)

    peer.scripts["tools/call"] = lambda request: request.stream("id: a\nretry: 10\ndata:\n\n")
    peer.scripts["GET"] = resume
    client = greeted(world, peer.entry)
    assert client.call()["result"] == {}
    assert client.others == [NOTE]
    assert peer.count("tools/call") == 1


@pytest.mark.parametrize("status", [405, pytest.param(503, marks=pytest.mark.slow)])
def test_a_stream_that_cannot_be_resumed_gets_an_error(world, peer, status):
    peer.scripts["tools/call"] = lambda request: request.stream("id: a\ndata:\n\n")
    peer.scripts["GET"] = lambda request: request.reply(status)
    assert f"cannot be resumed: HTTP {status}" in error_of(greeted(world, peer.entry).call())
    assert peer.count("tools/call") == 1


def test_the_get_stream_brings_news_and_is_opened_again(world, peer):
    def listen(request):
        if request.headers["Last-Event-ID"]:
            request.stream(rpc(method="notifications/again"))
            request.wait_for_close()
        else:
            request.stream("retry: 10\nid: 1\n", NOTE)

    peer.scripts["GET"] = listen
    client = greeted(world, peer.entry)
    assert [client.read(), client.read()] == [NOTE, rpc(method="notifications/again")]


def test_a_cancelled_call_is_passed_on_and_its_stream_closed(world, peer):
    closed = threading.Event()
    peer.scripts["tools/call"] = lambda it: (it.stream(NOTE), it.wait_for_close(), closed.set())
    client = greeted(world, peer.entry)
    number = client.begin("tools/call", name="echo")
    client.read()
    client.send(method="notifications/cancelled", params={"requestId": number})
    assert closed.wait(30)
    assert client.close()[0] == []
    assert peer.count("notifications/cancelled") == 1


def test_the_entrys_time_outs_hold(world, peer):
    peer.scripts["initialize"] = peer.scripts["tools/call"] = lambda it: it.wait_for_close()
    client = bridge_to(world, {**peer.entry, "timeout": 1, "connect_timeout": 1})
    assert "raise its connect_timeout" in error_of(client.ask("initialize", **HELLO))
    del peer.scripts["initialize"]
    client.greet()
    assert "raise its timeout" in error_of(client.call())
    wait_until(lambda: peer.count("notifications/cancelled"), "the server is told")


@pytest.mark.slow
def test_progress_extends_a_calls_time(world, peer):
    def work(request):
        request.stream()
        for _ in range(15):
            request.emit(rpc(method="notifications/progress", params={"progressToken": "p"}))
            time.sleep(0.2)
        request.emit(request.answer())

    peer.scripts["tools/call"] = work
    client = greeted(world, {**peer.entry, "timeout": 2})
    assert "result" in client.call(_meta={"progressToken": "p"})


@pytest.mark.parametrize("kind", [{"type": "sse"}, {}])
def test_the_older_transport_is_spoken_or_fallen_back_to(world, old_peer, kind):
    client = greeted(world, {**old_peer.entry, **kind})
    assert client.tools() == ["echo", "delete"]
    assert old_peer.count("initialize") == (1 if kind else 2)
    assert client.close() == ([], "")


def test_the_older_transport_is_joined_again_after_its_stream_ends(world, old_peer):
    old_peer.scripts["lost"] = lambda request: (request.reply(202), old_peer.drop_connections())
    client = greeted(world, {**old_peer.entry, "type": "sse"})
    assert "error" in client.ask("lost")
    assert "result" in client.call()
    old_peer.sessions.clear()
    assert "result" in client.call()
    assert (old_peer.count("lost"), old_peer.count("initialize")) == (1, 3)


def test_an_endpoint_on_another_origin_is_refused(world, old_peer, peer):
    old_peer.endpoint = peer.url
    client = bridge_to(world, old_peer.entry)
    assert "another origin" in error_of(client.ask("initialize", **HELLO))
    assert peer.seen == []


@pytest.mark.parametrize("status, gets", [(404, 1), (405, 1), (500, 0)])
def test_a_failed_fall_back_reports_the_first_refusal(world, peer, status, gets):
    peer.scripts["initialize"] = lambda request: request.reply(status, b"wrong door")
    client = bridge_to(world, peer.entry)
    assert f"HTTP {status}: wrong door" in error_of(client.ask("initialize", **HELLO))
    assert peer.count("GET") == gets


@pytest.mark.slow
def test_at_the_end_of_input_a_call_that_hangs_gets_an_error(world, peer):
    peer.scripts["tools/call"] = lambda request: request.wait_for_close()
    client = greeted(world, peer.entry)
    number = client.begin("tools/call", name="echo")
    assert [answer["id"] for answer in client.close()[0]] == [number]


def test_sigterm_ends_the_session(world, peer):
    client = greeted(world, peer.entry)
    client.process.terminate()
    assert client.process.wait() == 128 + signal.SIGTERM
    assert peer.count("DELETE") == 1


def test_it_ends_with_its_parent_though_stdin_stays_open(world, peer):
    configure_server(world, peer.entry)
    starter = "import subprocess, sys; p = subprocess.Popen(sys.argv[1:]); print(p.pid, flush=True)"
    parent = world.start_piped(sys.executable, "-c", f"{starter}; p.wait()", PROGRAM, "exec", "s")
    pid = int(parent.stdout.readline())
    Client(parent).greet()
    os.kill(parent.pid, signal.SIGKILL)
    wait_until(lambda: is_gone(pid), "the bridge has ended")


@pytest.mark.slow
def test_an_idle_bridge_never_wakes(world, peer):
    peer.scripts["GET"] = lambda request: (request.stream(NOTE), request.wait_for_close())
    client = greeted(world, peer.entry)
    client.call()
    client.hear(NOTE["method"])
    time.sleep(1)
    before = wake_ups(client.process)
    time.sleep(2)
    assert wake_ups(client.process) == before


@pytest.mark.unsanitized
def test_a_client_that_does_not_read_holds_the_server_back(world, peer):
    blocked = threading.Event()

    def flood(request):
        request.stream()
        request.connection.settimeout(1)
        with pytest.raises(TimeoutError):
            for _ in range(4000):
                request.emit(rpc(method="notifications/message", params="x" * 65536))
        blocked.set()

    peer.scripts["GET"] = flood
    client = greeted(world, peer.entry)
    assert blocked.wait(60)
    assert proc_status(client.process, "VmHWM") < 64 * 1024


@pytest.mark.unsanitized
def test_it_is_small_again_after_large_replies_and_a_burst(world, peer):
    client = greeted(world, peer.entry)
    client.call()
    before = proc_status(client.process, "RssAnon")
    for size in [20_000_000, 8_000_000]:
        client.call(padding="x" * size)
    peer.scripts["tools/call"] = meeting(200)
    for number in [client.begin("tools/call", padding="x" * 100_000) for _ in range(200)]:
        client.answer(number)
    client.ask("ping")
    assert proc_status(client.process, "RssAnon") < before + 4096
