"""A stdio MCP server that behaves, or misbehaves, as its argument says."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

way = sys.argv[1]
CURSORS = {"empty-cursor": ["1", ""], "empty-end": ["1", "2", ""]}.get(way, ["1", "2"])


def say(**members):
    print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


def page_for(cursor):
    is_first = cursor is None or (way == "empty-end" and cursor == "")
    number = 0 if is_first else int(cursor) if way == "endless" else CURSORS.index(cursor) + 1
    tool = {} if way == "nameless" else {"name": f"tool{number}"}
    if way == "huge":
        tool["description"] = "x" * (17 << 20)
    if way == "odd-schema":
        tool["inputSchema"] = {"maximum": 2**64, "pattern": "[\ud800-]"}
    following = [str(number + 1)] if way == "endless" else CURSORS[number:]
    return {"tools": [tool], **({"nextCursor": following[0]} if following else {})}


def result_for(method, parameters):
    if way == "stateless" and "_meta" not in parameters:
        return None
    if method in ["initialize", "server/discover"]:
        version = "2099-01-01" if way == "future" else "2024-11-05"
        return {"protocolVersion": version, "capabilities": {"tools": {}}}
    if way == "pings":
        say(id="mine", method="ping")
        assert json.loads(sys.stdin.readline())["result"] == {}
    if method == "tools/call":
        Path("called").write_text(json.dumps(parameters))
        return {"pid": os.getpid(), "key": os.environ.get("KEY")}
    if method == "exit":
        sys.exit(parameters["status"])
    return page_for(parameters.get("cursor"))


if way == "exits":
    sys.exit(f"starting\nbad token {os.environ['KEY']} and {sys.argv[3]}")
if way == "crashes":
    stack = [f"    at step{n} (node:internal/modules/loader:{n}:15)" for n in range(10)]
    rest = [f"  requireStack{n}: '/some/long/path/to/a/module.js'," for n in range(10)]
    sys.exit("\n".join(["Error: Cannot find module 'left-out'", *stack, *rest, "Node.js v22"]))
if way == "chatters":
    print(f"listening with {os.environ['KEY']}", flush=True)
if way == "slow":
    time.sleep(1.2)
if way == "lingers":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Path("cleaned").touch()))
if way == "hangs":
    print("Downloading big-package", file=sys.stderr, flush=True)
    subprocess.run(["setsid", "--fork", "sh", "-c", "echo $$ >pid; exec sleep 600"])
    time.sleep(600)
for request in map(json.loads, sys.stdin):
    if "id" in request or request["method"] == "tools/call":
        result = result_for(request["method"], request.get("params", {}))
        outcome = {"result": result} if result else {"error": {"code": -32022, "message": "no"}}
        say(method="notifications/message")
        say(id=request.get("id"), **outcome)
if way == "lingers":
    time.sleep(600)
