"""The client that the conformance suite runs. Usage: conformance_client.py FOLDER URL

It speaks only stdio, to `mcpconf exec`, and runs `mcpconf login` when it is told to. So all of
HTTP and OAuth is mcpconf's work. Its last line says how it ended.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
VERSION = os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"]
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
IS_STATELESS = VERSION >= "2026"
HELLO = {
    "protocolVersion": VERSION,
    "clientInfo": {"name": "stdio-client", "version": "1"},
    "capabilities": {"elicitation": {}},
}
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientInfo": HELLO["clientInfo"],
    "io.modelcontextprotocol/clientCapabilities": HELLO["capabilities"],
}
UNSUPPORTED_VERSION = -32022
SAMPLES = {"string": "text", "number": 1, "integer": 1, "boolean": True}


def configure(folder, url):
    """Writes what a user would know of this server."""
    oauth = {key: CONTEXT[key] for key in ["client_id", "client_secret"] if key in CONTEXT}
    if SCENARIO == "auth/basic-cimd":
        oauth["client_id"] = "https://conformance-test.local/client-metadata.json"
    if "client-credentials" in SCENARIO:
        oauth["grant"] = "client_credentials"
    home = os.environ["HOME"] = os.environ["MCPCONF_HOME"] = tempfile.mkdtemp(dir=folder)
    entry = json.dumps({"url": url, "oauth": oauth})
    Path(home, "mcpconf.yaml").write_text(f"mcp_servers:\n  s: {entry}\n")


def accepted(form):
    fields = form["requestedSchema"]["properties"]
    content = {name: field.get("default", SAMPLES[field["type"]]) for name, field in fields.items()}
    return {"action": "accept", "content": content}


class Client:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.bridge = subprocess.Popen(["mcpconf", "exec", "s"], text=True, **pipes)
        self.ids = itertools.count()
        self.logins_left = 3

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.bridge.stdin, flush=True)

    def exchange(self, method, params):
        meta = {"_meta": META} if IS_STATELESS else {}
        self.send(id=next(self.ids), method=method, params={**params, **meta})
        for message in map(json.loads, self.bridge.stdout):
            if "method" not in message:
                return message
            if message["method"] == "elicitation/create":
                self.send(id=message["id"], result=accepted(message["params"]))
        raise EOFError

    def log_in(self):
        self.logins_left -= 1
        if self.logins_left < 0 or subprocess.call(["mcpconf", "login", "s"]) != 0:
            print("no login")
            sys.exit(1)

    def ask(self, method, **params):
        while error := (answer := self.exchange(method, params)).get("error"):
            if "mcpconf login s" in error["message"]:
                self.log_in()
            elif error["code"] != UNSUPPORTED_VERSION:
                raise RuntimeError(error)
        result = answer["result"]
        if "mcpconf login s" in str(result.get("tools")):
            self.log_in()
            return self.ask(method, **params)
        if result.get("resultType") != "input_required":
            return result
        inputs = {key: accepted(form["params"]) for key, form in result["inputRequests"].items()}
        state = {key: result[key] for key in ["requestState"] if key in result}
        return self.ask(method, **params, **state, inputResponses=inputs)


def sample_call(tool):
    schema = tool["inputSchema"]
    kinds = {name: schema["properties"][name]["type"] for name in schema.get("required", [])}
    return {"name": tool["name"], "arguments": {name: SAMPLES[kinds[name]] for name in kinds}}


def calls_for(tools):
    if SCENARIO == "json-schema-ref-no-deref":
        return []
    if SCENARIO == "json-schema-2020-12-preservation":
        return [{"name": tools[1]["name"], "arguments": {"schema": tools[0]["inputSchema"]}}]
    return CONTEXT.get("toolCalls") or map(sample_call, tools)


def main():
    configure(*sys.argv[1:])
    client = Client()
    if not IS_STATELESS:
        client.ask("initialize", **HELLO)
        client.send(method="notifications/initialized")
    for call in calls_for(client.ask("tools/list")["tools"]):
        client.ask("tools/call", **call)
    if SCENARIO == "http-standard-headers":
        client.ask("resources/read", uri=client.ask("resources/list")["resources"][0]["uri"])
        client.ask("prompts/get", name=client.ask("prompts/list")["prompts"][0]["name"])
    client.bridge.communicate()
    print(f"the bridge ended with {client.bridge.returncode}")


main()
