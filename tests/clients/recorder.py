"""An MCP server that writes down what it was given. On stdio: recorder.py FILE [ARGUMENT]..."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler


def answer(request):
    """None for a notification."""
    if "id" not in request:
        return None
    results = {
        "initialize": {
            "protocolVersion": request.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "recorder", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ["kept", "cut"]]
        },
        "ping": {},
    }
    outcome = {"error": {"code": -32601, "message": "no such method"}}
    if request["method"] in results:
        outcome = {"result": results[request["method"]]}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})


class HttpRecorder(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append((self.path, self.headers))
        body = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))) or ""
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        self.send_error(405 if self.path.startswith("/mcp") else 404)

    def log_message(self, *_):
        pass


def serve_stdio(record, *arguments):
    with open(record, "a") as file:
        seen = {"args": arguments, "env": dict(os.environ), "cwd": os.getcwd()}
        file.write(json.dumps(seen) + "\n")
    for line in sys.stdin:
        if reply := answer(json.loads(line)):
            print(reply, flush=True)


if __name__ == "__main__":
    serve_stdio(*sys.argv[1:])
