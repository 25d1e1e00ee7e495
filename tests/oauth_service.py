"""An MCP server with its own authorization server, which a test can give any service's quirks.

tests/clients/test_logins.py has a certified one, for all that a correct server can show.
"""

import base64
import hashlib
import json
import secrets
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

from network import http_server

RESOURCE_METADATA = "/.well-known/oauth-protected-resource/mcp"
ISSUER_METADATA = "/.well-known/oauth-authorization-server"

# It follows the redirects, as a browser does for a user who has already agreed.
VISIT = "import sys, urllib.request as r; r.build_opener(r.HTTPCookieProcessor()).open(sys.argv[1])"
BROWSER = f"{sys.executable} -c '{VISIT}'"


@dataclass
class Request:
    path: str
    headers: dict
    fields: dict  # of the query, the form or the JSON


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        url = urlsplit(self.path)
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode() or url.query
        fields = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
        request = Request(url.path, self.headers, fields)
        self.server.requests.append(request)
        status, body, *headers = self.server.routes.get(url.path, lambda _: (404, ""))(request)
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in [("Content-Type", "application/json"), *headers]:
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass


class Service:
    """A route takes a Request, and gives a status, a body and any (name, value) headers."""

    def __init__(self, server):
        self.origin, self.requests = server.url, server.requests
        self.account = "alice"
        self.token_bytes = 16
        self.token_prefix = ""
        self.token_fields = {"expires_in": 3600}
        self.scope_for_calls = None
        self.codes, self.access_tokens, self.refresh_tokens = {}, {}, {}
        self.issued, self.issue_times = [], {}
        self.closing = threading.Event()
        self.move_to(server.url)
        self.routes = server.routes = {
            RESOURCE_METADATA: lambda _: (200, self.resource_metadata),
            ISSUER_METADATA: lambda _: (200, self.metadata),
            "/register": lambda _: (201, {"client_id": f"client-{len(self.seen('/register'))}"}),
            "/authorize": self.authorize,
            "/token": self.token,
            "/revoke": self.revoke,
            "/mcp": self.mcp,
        }

    def move_to(self, origin):
        """Sets the origin that the metadata names."""
        self.url = f"{origin}/mcp"
        self.resource_metadata = {"resource": self.url, "authorization_servers": [origin]}
        self.metadata = {
            "issuer": origin,
            "authorization_endpoint": f"{origin}/authorize",
            "token_endpoint": f"{origin}/token",
            "registration_endpoint": f"{origin}/register",
            "revocation_endpoint": f"{origin}/revoke",
            "code_challenge_methods_supported": ["S256"],
        }

    def seen(self, path):
        return [request.fields for request in self.requests if request.path == path]

    def refreshes(self):
        return [form for form in self.seen("/token") if form["grant_type"] == "refresh_token"]

    def hang(self, _):
        self.closing.wait()
        return 503, ""

    def authorize(self, request):
        asked, code = request.fields, secrets.token_hex()
        self.codes[code] = {**asked, "account": self.account}
        answer = urlencode({"code": code, "state": asked["state"]})
        return 302, "", ("Location", f"{asked['redirect_uri']}?{answer}")

    def grant_of(self, form):
        if form["grant_type"] == "client_credentials":
            return {**form, "account": "robot"}
        if form["grant_type"] == "refresh_token":
            return self.refresh_tokens.pop(form["refresh_token"], None)
        grant = self.codes.pop(form["code"])
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        return grant if proof == grant["code_challenge"] else None

    def token(self, request):
        grant = self.grant_of(request.fields)
        if not grant:
            return 400, {"error": "invalid_grant"}
        access, refresh = (
            self.token_prefix + secrets.token_hex(self.token_bytes) for _ in range(2)
        )
        self.access_tokens[access] = self.refresh_tokens[refresh] = grant
        self.issued += [access, refresh]
        self.issue_times[access] = time.time()
        return 200, {"access_token": access, "refresh_token": refresh, **self.token_fields}

    def revoke(self, request):
        for tokens in [self.access_tokens, self.refresh_tokens]:
            tokens.pop(request.fields["token"], None)
        return 200, ""

    def mcp(self, request):
        grant = self.access_tokens.get(request.headers.get("Authorization", "")[len("Bearer ") :])
        message, needed = request.fields, self.scope_for_calls
        if not grant:
            return 401, "", ("WWW-Authenticate", 'Bearer realm="mcp"')
        if "id" not in message:
            return 202 if message else 405, ""
        if message["method"] == "tools/call" and needed and needed not in grant["scope"].split():
            challenge = f'Bearer error="insufficient_scope", scope="{needed}"'
            return 403, "", ("WWW-Authenticate", challenge)
        result = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
            "tools/list": {"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]},
        }.get(message["method"], {"content": [{"type": "text", "text": grant["account"]}]})
        return 200, {"jsonrpc": "2.0", "id": message["id"], "result": result}


@contextmanager
def oauth_service(tls=None):
    with http_server(Handler, tls) as server:
        service = Service(server)
        try:
            yield service
        finally:
            service.closing.set()
