"""The watchers that editors use, and VS Code itself."""

import json
import os
import signal
import subprocess

import pytest

from driving import HERE, prepare, recorder, starts
from network import free_port, wait_for_port
from watching import CHANGES, watched_session
from world import PROGRAM, require, wait_until

WATCHERS = {
    "fs.watch of the file",
    "fs.watch of a link",
    "fs.watch of the folder",
    "chokidar",
    "@parcel/watcher",
}
SETTINGS = {"workbench.startupEditor": "none", "workbench.quickOpen.closeOnFocusLost": False}


@pytest.mark.parametrize("change", CHANGES)
def test_the_watchers_of_editors_wake_at_each_change(world, change):
    prepare(world, "mcporter")
    world.write_home()
    world.mount()
    config = watched_session(world) / "mcp.json"
    link = world.root / "link"
    link.symlink_to(config)
    node = world.start_piped("node", HERE / "watcher.mjs", config, link)
    assert node.stdout.readline() == "ready\n", node.stderr.read()
    CHANGES[change](world)
    heard = set()
    while heard != WATCHERS:
        name = node.stdout.readline().strip()
        assert name in WATCHERS, f"node ended with {node.wait()}: {node.stderr.read()}"
        heard.add(name)
        print(f"heard: {name}")


class Editor:
    def __init__(self, world, folder):
        require("code-server", "chromium")
        port = free_port()
        flags = "--auth none --disable-workspace-trust --disable-telemetry --disable-update-check"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        host = f"127.0.0.1:{port}"
        world.write("home/.local/share/code-server/User/settings.json", SETTINGS)
        places = ["--bind-addr", host, "--extensions-dir", world.folder("extensions")]
        # In a process group of its own, since its launcher passes no signal on.
        self.server = world.start("code-server", *flags.split(), *places, process_group=0, **quiet)
        wait_for_port(port)
        self.browser = world.start_piped(
            "node", HERE / "editor.mjs", f"http://{host}/?folder={folder}"
        )

    def ask(self, line):
        print(line, file=self.browser.stdin, flush=True)
        return self.browser.stdout.readline() or pytest.fail(self.browser.stderr.read())

    def wait_for(self, name):
        # Several editors may be starting at once, each with its browser.
        wait_until(lambda: name in json.loads(self.ask("list")), f"VS Code lists {name}", 120)

    def close(self):
        self.browser.communicate()
        os.killpg(self.server.pid, signal.SIGKILL)
        self.server.wait()


@pytest.mark.all_clients
@pytest.mark.patience(300)
@pytest.mark.slow
def test_vs_code_lists_starts_and_follows_our_servers(world):
    awkward = 'two "words" $HOME \\ é'
    prepare(world, "mcporter", first=recorder(world, "first", awkward, env={"T": "${TOKEN}"}))
    world.write(world.hermes / ".env", "TOKEN='planted ${input:x} \"'")
    app = world.folder("app")
    world.mount()
    world.mcpconf("link", "vscode", app)
    editor = Editor(world, app)
    try:
        editor.wait_for("first")
        editor.ask("start first")
        for name in ["second", "third"]:
            world.mcpconf("add", name, "--", "true")
            editor.wait_for(name)
    finally:
        editor.close()
    seen = starts(world, "first")[0]
    assert (seen["args"], seen["cwd"]) == ([awkward], str(app))
    assert seen["env"]["T"] == 'planted ${input:x} "'
    assert world.files_holding("planted ") == [world.hermes / ".env"]


@pytest.mark.all_clients
@pytest.mark.patience(300)
@pytest.mark.slow
def test_a_user_level_server_of_vs_code_runs_for_the_open_folder(world):
    prepare(world, "mcporter", ours=recorder(world, "ours", "${workspaceFolder}", "${TOKEN}"))
    world.write(world.hermes / ".env", "TOKEN=default-secret\n")
    world.write(world.hermes / "profiles/work/.env", "TOKEN=work-secret\n")
    app = world.folder("home/work/my app")
    world.mcpconf("use", "work", app)
    entry = {"command": str(PROGRAM), "args": ["exec", "--for", "vscode", "ours"]}
    world.write("home/.local/share/code-server/User/mcp.json", {"servers": {"ours": entry}})
    editor = Editor(world, app)
    try:
        editor.wait_for("ours")
        editor.ask("start ours")
        wait_until(lambda: starts(world, "ours"), "the server has started")
    finally:
        editor.close()
    assert [seen["args"] for seen in starts(world, "ours")] == [[str(app), "work-secret"]]
