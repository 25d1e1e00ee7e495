"""A stdio MCP server of both protocols that notes each start and message in the file ~/heard."""

import json
import os
import sys
from pathlib import Path

HOME = Path.home()
tools = (HOME / "tools").read_text().split()


def note(line):
    with open(HOME / "heard", "a") as heard:
        print(line, file=heard)


def say(**members):
    print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


def result_for(method, params):
    if method in ["initialize", "server/discover"]:
        instructions = os.environ.get("ADVICE", "be brief").replace("CWD", os.getcwd())
        greeting = {"capabilities": {"tools": {}}, "instructions": instructions}
        return {"protocolVersion": params.get("protocolVersion"), **greeting}
    if method == "tools/list":
        return {"tools": [{"name": name} for name in tools]}
    if method != "tools/call":
        return {} if method in ["logging/setLevel", "resources/subscribe"] else None
    if params["name"] == "die":
        sys.exit(3)
    if params["name"] == "grow":
        tools.append("grown")
    return {"pid": os.getpid(), "key": os.environ.get("KEY")}


note(f"start {os.getpid()}")
for request in map(json.loads, sys.stdin):
    method, params = request["method"], request.get("params", {})
    note(method)
    if method == "subscriptions/listen":
        own = {"_meta": {"io.modelcontextprotocol/subscriptionId": request["id"]}}
        say(method="notifications/subscriptions/acknowledged", params=own)
    elif "id" in request and params.get("name") != "hang":
        result = result_for(method, params)
        error = {"error": {"code": -32601, "message": "no"}}
        say(id=request["id"], **(error if result is None else {"result": result}))
