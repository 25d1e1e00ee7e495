"""check, against servers that misbehave. tests/clients has the reference servers."""

import json
import ssl
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from network import http_server
from world import PROGRAM, is_gone, wait_until


def rogue(way, **more):
    arguments = [str(Path(__file__).with_name("rogue.py")), way, "--token", "literal-hush"]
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


@pytest.mark.parametrize("way", ["paged", "stateless"])
def test_all_pages_are_counted_in_either_protocol(world, way):
    assert check(world, rogue(way)) == {
        "name": "s",
        "status": "ok",
        "tools": 3,
        "detail": "3 tools",
    }


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({"command": "no-such-server"}, "no such command: no-such-server"),
        (rogue("paged", cwd="none"), "cwd"),
        (rogue("exits"), "exited with 1: starting | bad token <redacted> and <redacted>"),
        (rogue("chatters"), "stdout"),
        (rogue("huge"), "16 MiB"),
        (rogue("endless"), "does not end"),
        (rogue("paged", tools={"exclude": ["tool9"]}), "filter names"),
        ({"command": "c", "args": "a"}, "not a list"),
    ],
)
def test_a_failure_has_its_cause(world, entry, cause):
    verdict = check(world, entry)
    assert verdict["status"] == "failed"
    assert cause in verdict["detail"]


def test_no_process_is_left_after_a_time_out_or_a_kill(world):
    assert "timed out" in check(world, rogue("hangs"), "--timeout", "3")["detail"]
    assert is_gone((world.root / "pid").read_text())
    world.write("pid", "")
    process = world.start(PROGRAM, "check")
    wait_until((world.root / "pid").read_text, "it has started")
    process.kill()
    wait_until(lambda: is_gone((world.root / "pid").read_text()), "its server is gone")


class Refuser(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(self.path)
        status, headers = self.server.answers.get(self.path, (500, {}))
        body = f"you sent {self.headers['Authorization']}".encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def refusing(answers, tls=None):
    with http_server(Refuser, tls) as server:
        server.answers = answers
        yield server


TOKEN = {"headers": {"Authorization": "Bearer ${TOKEN}"}}


@pytest.mark.unsanitized
def test_401_is_a_login_only_where_no_token_was_sent(world):
    with refusing({"/mcp": (401, {"WWW-Authenticate": 'Bearer resource_metadata="x"'})}) as server:
        assert check(world, {"url": f"{server.url}/mcp"})["status"] == "login"
        assert "401" in check(world, {"url": f"{server.url}/mcp", **TOKEN})["detail"]


@pytest.mark.unsanitized
def test_a_redirect_is_followed_only_within_the_origin(world):
    with refusing({}) as other, refusing(
        {"/a": (307, {"Location": "/b"}), "/b": (307, {"Location": other.url})}
    ) as first:
        assert "redirects" in check(world, {"url": f"{first.url}/a", **TOKEN})["detail"]
        assert (first.requests, other.requests) == (["/a", "/b"], [])


@pytest.mark.unsanitized
def test_a_certificate_must_be_trusted(world):
    making = "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=t"
    making += " -addext subjectAltName=IP:127.0.0.1"
    world.execute("openssl", *making.split())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(world.root / "cert", world.root / "key")
    with refusing({}, context) as server:
        entry = {"url": server.url, **TOKEN}
        assert "certificate" in check(world, entry)["detail"]
        trusted = check(world, entry, env={"SSL_CERT_FILE": world.root / "cert"})
        assert "HTTP 500: you sent Bearer <redacted>" in trusted["detail"]
