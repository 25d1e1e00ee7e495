"""The two ends of a bridge: a stdio client, and an HTTP server that follows a test's script."""

import itertools
import json
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

from network import http_server
from world import PROGRAM, has_crashed

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": HELLO["clientInfo"],
    "io.modelcontextprotocol/clientCapabilities": {},
}


def rpc(**members):
    return {"jsonrpc": "2.0", **members}


def configure_server(world, entry):
    world.write(world.home / ".config/mcpconf/mcpconf.yaml", {"mcp_servers": {"s": entry}})
    world.write(world.home / ".config/mcpconf/.env", "TOKEN=hush-hush-token\n")


class Client:
    """Talks to a stdio server. What is not the awaited answer collects in `others`."""

    def __init__(self, process):
        self.process = process
        self.ids = itertools.count(1)
        self.others = []

    def write(self, line):
        self.process.stdin.write(f"{line}\n")
        self.process.stdin.flush()

    def send(self, **members):
        self.write(json.dumps(rpc(**members)))

    def read(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)

    def begin(self, method, **params):
        number = next(self.ids)
        self.send(id=number, method=method, params=params)
        return number

    def wait_for(self, is_wanted):
        while not any(map(is_wanted, self.others)):
            self.others.append(self.read())
        found = next(filter(is_wanted, self.others))
        self.others.remove(found)
        return found

    def answer(self, number):
        return self.wait_for(lambda message: "method" not in message and message["id"] == number)

    def hear(self, method):
        return self.wait_for(lambda message: message.get("method") == method)

    def ask(self, method, **params):
        return self.answer(self.begin(method, **params))

    def greet(self, **more):
        result = self.ask("initialize", **{**HELLO, **more})["result"]
        self.send(method="notifications/initialized")
        return result

    def call(self, name="echo", **params):
        return self.ask("tools/call", name=name, **params)

    def tools(self, **params):
        return [tool["name"] for tool in self.ask("tools/list", **params)["result"]["tools"]]

    def close(self):
        """Closes stdin. Gives the answers that nobody has taken, and stderr."""
        self.process.stdin.close()
        rest = self.others + [json.loads(line) for line in self.process.stdout]
        errors = self.process.stderr.read()
        assert not has_crashed(self.process.wait(), errors), errors
        return [message for message in rest if "method" not in message], errors


def bridge_to(world, entry, **options):
    configure_server(world, entry)
    return Client(world.start_piped(PROGRAM, "exec", "s", **options))


def greeted(world, entry, **options):
    client = bridge_to(world, entry, **options)
    client.greet()
    return client


def error_of(answer):
    return answer["error"]["message"]


class Request(BaseHTTPRequestHandler):
    """One request, and the ways to reply to it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.message = json.loads(self.body or "{}")
        self.method = self.message.get("method", self.command)
        peer = self.server.peer
        peer.connections.add(self.connection)
        peer.seen.append((self.method, self.path, self.headers, self.message))
        with suppress(OSError):
            peer.scripts.get(self.method, peer.usual)(self)

    do_GET = do_DELETE = do_POST

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def reply(self, status=200, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(
            status, {"Content_Type": "application/json", **headers, "Content_Length": len(body)}
        )
        self.wfile.write(body)

    def answer(self, **result):
        return rpc(id=self.message["id"], result=result)

    def stream(self, *events):
        """Begins a stream, which ends with the script."""
        self.begin(200, {"Content_Type": "text/event-stream", "Connection": "close"})
        self.emit(*events)

    def emit(self, *events):
        for event in events:
            text = event if isinstance(event, str) else f"data: {json.dumps(event)}\n\n"
            self.wfile.write(text.encode())

    def hang_up(self):
        self.close_connection = True

    def wait_for_close(self):
        self.rfile.read()
        self.hang_up()

    def log_message(self, *_):
        pass


class Peer:
    """A server of 2025-11-25 with sessions. `scripts` overrides it for an MCP or HTTP method."""

    def __init__(self, server):
        self.url = f"{server.url}/mcp"
        self.entry = {"url": self.url}
        self.scripts = {}
        self.seen = []
        self.connections = set()
        self.sessions = []
        self.streams = {}
        self.numbers = itertools.count(1)
        self.tools = [{"name": "echo"}, {"name": "delete"}]

    def headers_of(self, method):
        return [headers for seen, _, headers, _ in self.seen if seen == method]

    def messages_of(self, method):
        return [message for seen, _, _, message in self.seen if seen == method]

    def count(self, method):
        return len(self.headers_of(method))

    def result_for(self, request):
        params = request.message.get("params", {})
        if request.method == "initialize":
            version = params["protocolVersion"]
            return request.answer(protocolVersion=version, capabilities={"tools": {}})
        if request.method == "tools/list":
            return request.answer(tools=self.tools)
        return request.answer(echo=params)

    def usual(self, request):
        if request.method == "initialize":
            self.sessions.append(f"session-{next(self.numbers)}")
            request.reply(200, self.result_for(request), Mcp_Session_Id=self.sessions[-1])
        elif request.headers["Mcp-Method"]:
            request.reply(200, self.result_for(request))
        elif request.headers["Mcp-Session-Id"] not in self.sessions:
            self.unknown_session(request)
        elif request.command != "POST":
            request.reply(405)
        elif "id" in request.message and "method" in request.message:
            request.reply(200, self.result_for(request))
        else:
            request.reply(202)

    def unknown_session(self, request):
        request.reply(404)

    def drop_connections(self):
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class OldPeer(Peer):
    """A server of the older SSE transport."""

    endpoint = "/messages?session={}"

    def usual(self, request):
        if request.command == "GET":
            session = self.endpoint.format(next(self.numbers))
            self.streams[session] = request
            self.sessions.append(session)
            request.stream(f"event: endpoint\ndata: {session}\n\n")
            request.wait_for_close()
        elif request.path not in self.sessions:
            request.reply(404, b"<html>")
        else:
            request.reply(202, b"Accepted")
            if "id" in request.message:
                self.streams[request.path].emit(self.result_for(request))


@contextmanager
def serving(kind=Peer, tls=None):
    with http_server(Request, tls) as server:
        server.socket.listen(socket.SOMAXCONN)
        server.handle_error = lambda *_: None
        server.peer = kind(server)
        try:
            yield server.peer
        finally:
            server.peer.drop_connections()


def meeting(count):
    """A script that answers only once that many requests are open together."""
    barrier = threading.Barrier(count, timeout=30)

    def script(request):
        barrier.wait()
        request.reply(200, request.answer())

    return script


def make_authority(world, name="ca"):
    """A private CA's certificate, and a key and certificate from it for the tests' hosts."""
    making = "openssl req -x509 -newkey ed25519 -nodes"
    names = "subjectAltName=IP:127.0.0.1,IP:0.0.0.0,DNS:mcp.test"
    for words in [
        f"{making} -keyout {name}.key -out {name}.pem -subj /CN={name}",
        f"{making} -keyout {name}-server.key -out {name}-server.pem -subj /CN=server"
        f" -CA {name}.pem -CAkey {name}.key -addext {names} -addext basicConstraints=CA:false",
    ]:
        subprocess.run(words.split(), cwd=world.root, check=True, capture_output=True)
    return [world.root / f"{name}{end}" for end in [".pem", "-server.pem", "-server.key"]]
