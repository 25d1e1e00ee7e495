"""A real client is given a session's mcp.json, and starts a real server from it."""

import re

from driving import PROGRAMS, prepare


def test_each_sessions_server_may_touch_that_sessions_folder(mounted):
    entry = {"command": str(PROGRAMS / "mcp-server-filesystem"), "args": ["${workspaceFolder}"]}
    prepare(mounted, "mcporter", fs=entry)
    sessions = {mounted.session(name, cwd=mounted.folder(name)): name for name in ["app", "api"]}
    for session, name in sessions.items():
        words = ["--config", session / "mcp.json", "call", "fs.list_allowed_directories"]
        answer = mounted.execute("mcporter", *words).stdout
        assert re.findall(r"/[\w/-]+", answer) == [str(mounted.root / name)]
