"""The bridge's part in the protocol of 2026-07-28, which has no handshake."""

import threading

import pytest

from bridging import HELLO, STATELESS, bridge_to, error_of, rpc


def marked(name, kind="string"):
    return {"type": kind, "x-mcp-header": name}


def tool(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


@pytest.mark.parametrize(
    "method, params, name",
    [
        ("tools/call", {"name": "echo"}, "echo"),
        ("prompts/get", {"name": "Hello, 世界"}, "=?base64?SGVsbG8sIOS4lueVjA==?="),
        ("resources/read", {"uri": "file:///a b"}, "file:///a b"),
        ("tasks/get", {"taskId": "line1\nline2"}, "=?base64?bGluZTEKbGluZTI=?="),
        ("tools/list", {"name": "x"}, None),
    ],
)
def test_headers_repeat_the_body(world, peer, method, params, name):
    client = bridge_to(world, peer.entry)
    client.ask(method, **params, _meta=STATELESS)
    client.close()
    ((_, _, headers, _),) = peer.seen
    assert headers["MCP-Protocol-Version"] == "2026-07-28"
    assert (headers["Mcp-Method"], headers["Mcp-Name"]) == (method, name)


def test_marked_parameters_become_headers(world, peer):
    texts = {name: marked(name) for name in ["Plain", "Padded", "Like", "Empty", "Null", "Absent"]}
    inner = {"type": "object", "properties": {"n": marked("N", "integer")}}
    peer.tools = [tool("sql", **texts, flag=marked("Flag", "boolean"), inner=inner)]
    client = bridge_to(world, peer.entry)
    client.tools(_meta=STATELESS)
    arguments = {"Plain": "us", "Padded": " padded ", "Like": "=?base64?literal?=", "Empty": ""}
    arguments |= {"Null": None, "flag": False, "inner": {"n": -42.0}}
    client.call("sql", arguments=arguments, _meta=STATELESS)
    sent = peer.headers_of("tools/call")[0].items()
    assert {name[10:]: value for name, value in sent if name.startswith("Mcp-Param-")} == {
        "Plain": "us",
        "Padded": "=?base64?IHBhZGRlZCA=?=",
        "Like": "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=",
        "Empty": "",
        "Flag": "false",
        "N": "-42",
    }


def test_tools_with_invalid_marks_are_left_out(world, peer):
    peer.tools = [
        tool("empty", a=marked("")),
        tool("no token", a=marked("A b")),
        tool("good", **{"x-mcp-header": {"default": marked("")}, "a": marked("A")}),
        tool("twice", a=marked("A"), b=marked("a")),
        tool("number", a=marked("A", "number")),
        tool("in a list", a={"type": "array", "items": marked("A")}),
        tool("in a choice", a={"anyOf": [{"properties": {"b": marked("B")}}]}),
    ]
    client = bridge_to(world, peer.entry)
    assert client.tools(_meta=STATELESS) == ["good"]
    assert client.close()[1].count("is left out") == 6


def test_after_a_mismatch_the_tools_are_listed_and_the_call_is_made_again(world, peer):
    def pages(request):
        is_last = "cursor" in request.message["params"]
        page = {"tools": [tool("sql", a=marked("A"))]} if is_last else {"nextCursor": "2"}
        request.reply(200, request.answer(**page))

    def strict(request):
        if request.headers["Mcp-Param-A"] == "x":
            request.reply(200, request.answer())
        else:
            request.reply(
                400, rpc(id=request.message["id"], error={"code": -32020, "message": "A"})
            )

    peer.scripts = {"tools/list": pages, "tools/call": strict}
    client = bridge_to(world, peer.entry)
    assert "result" in client.call("sql", arguments={"a": "x"}, _meta=STATELESS)
    assert client.call("sql", _meta=STATELESS)["error"]["code"] == -32020
    assert peer.count("tools/call") == 4
    assert client.close()[0] == []


@pytest.mark.parametrize("status, code", [(400, -32022), (400, -32021), (404, -32601)])
def test_its_errors_are_passed_on_with_no_fall_back(world, peer, status, code):
    error = {"code": code, "message": "no", "data": {"supported": ["2026-07-28"]}}
    peer.scripts["initialize"] = lambda request: request.reply(status, rpc(id=None, error=error))
    assert bridge_to(world, peer.entry).ask("initialize", **HELLO)["error"] == error
    assert len(peer.seen) == 1


def test_a_probe_of_an_older_server_fails_at_once_and_the_handshake_follows(world, peer):
    peer.scripts["server/discover"] = lambda request: request.reply(400)
    client = bridge_to(world, peer.entry)
    assert "HTTP 400" in error_of(client.ask("server/discover", _meta=STATELESS))
    client.greet()
    assert client.tools() == ["echo", "delete"]


def test_cancelling_closes_the_stream_and_forwards_nothing(world, peer):
    closed = threading.Event()

    def listen(request):
        request.stream(rpc(method="notifications/subscriptions/acknowledged"))
        request.wait_for_close()
        closed.set()

    peer.scripts["subscriptions/listen"] = listen
    client = bridge_to(world, peer.entry)
    number = client.begin("subscriptions/listen", _meta=STATELESS)
    client.read()
    client.send(method="notifications/cancelled", params={"requestId": number})
    assert closed.wait(30)
    assert client.close()[0] == []
    assert len(peer.seen) == 1


def test_a_broken_stream_is_neither_resumed_nor_repeated(world, peer):
    peer.scripts["tools/call"] = lambda request: request.stream("id: 1\ndata:\n\n")
    assert "may have run" in error_of(bridge_to(world, peer.entry).call(_meta=STATELESS))
    assert len(peer.seen) == 1
