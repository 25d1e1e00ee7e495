"""Real clients and the protocol's reference server, with a lazy `exec` between them."""

import json

import pytest

from bridging import configure_server
from driving import (
    HERE,
    PROGRAMS,
    ask_claude,
    finish,
    in_shape_of,
    launch,
    prepare,
    wait_for_claude,
    write_users_file,
)
from world import PROGRAM, wait_until

EVERYTHING = PROGRAMS / "mcp-server-everything"
STATELESS_SERVER = """
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
serveStdio(() => {
  const server = new McpServer({ name: "sdk", version: "1" });
  server.registerTool("get-sum", {}, () => ({ content: [] }));
  return server;
}, { legacy: "reject" });
"""


def test_the_reference_server_behaves_as_it_does_directly(world):
    def tour(*command):
        return json.loads(world.execute("node", HERE / "sdk_tour.mjs", *command).stdout)

    prepare(world, EVERYTHING.name)
    configure_server(world, {"command": str(EVERYTHING), "lazy": True})
    direct = tour(EVERYTHING)["seen"]
    assert "file:///tour" in str(direct["roots"]) and "Ada" in str(direct["elicited"])
    assert [step["progress"] for step in direct["progress"]] == [1, 2]
    assert tour(PROGRAM, "exec", "s")["seen"] == direct
    assert tour(PROGRAM, "exec", "s") == {"seen": direct, "hadChild": False}


@pytest.mark.all_clients
@pytest.mark.parametrize(
    "client, is_stateless",
    [("claude", False), ("claude", True), ("codex", False), ("gemini", False), ("opencode", False)],
)
def test_a_client_lists_the_tools_with_no_server_running(world, client, is_stateless):
    starts, wire = world.root / "starts", world.root / "wire"
    server = f"node --input-type=module -e '{STATELESS_SERVER}'" if is_stateless else EVERYTHING
    counted = world.program("counted", f"echo >>{starts}; cd {HERE}; exec {server}")
    prepare(world, client)
    configure_server(world, {"command": str(counted), "lazy": True})
    tapped = world.program("tapped", f"{PROGRAM} exec --for {client} s | tee -a {wire}")
    # Codex would not wait for a server that is not required.
    entry = {
        "command": str(tapped),
        "args": [],
        **({"required": True} if client == "codex" else {}),
    }
    write_users_file(world, client, in_shape_of(client, "s", entry))

    def session():
        wire.write_text("")
        starts.write_text("")
        # Gemini CLI's `mcp list` asks for no tools, but a session of an editor does.
        words = ["--acp"] if client == "gemini" else None
        process = launch(world, client, wrapper=[], words=words, cwd=world.folder("home/project"))
        if client == "claude":
            wait_for_claude(process)
            (seen,) = ask_claude(process, subtype="mcp_status")["response"]["mcpServers"]
            assert "get-sum" in [tool["name"] for tool in seen["tools"]]
        wait_until(lambda: '"name":"get-sum"' in wire.read_text(), "the tools are listed")
        if client == "gemini":
            process.terminate()
            process.wait()
        else:
            finish(process)
        return starts.read_text().count("\n")

    world.env["GEMINI_API_KEY"] = "none"
    assert session() > 0
    assert session() == 0
