"""The bridge between the official SDK's clients and servers."""

import json
import subprocess

import pytest

from bridging import HELLO, STATELESS, bridge_to, configure_server, greeted, make_authority
from driving import HERE, PROGRAMS, prepare
from network import free_port, wait_for_port
from world import PROGRAM

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture(autouse=True)
def installed(world):
    prepare(world, "mcp-server-everything")
    if not (HERE / "node_modules/@modelcontextprotocol/server").exists():
        pytest.skip("the SDK is not installed; tests/run does that where there is npm")


class Server:
    def __init__(self, world, port, url, *command):
        self.entry = {"url": url}
        self.port = port
        self.launch = lambda: world.start(*command, env={"PORT": port}, **QUIET)
        self.start()

    def start(self):
        self.process = self.launch()
        wait_for_port(self.port)

    def restart(self):
        self.process.kill()
        self.process.wait()
        self.start()


@pytest.fixture(params=[("streamableHttp", "mcp"), ("sse", "sse")], ids=["http", "sse"])
def everything(world, request):
    transport, path = request.param
    port = free_port()
    url = f"http://127.0.0.1:{port}/{path}"
    return Server(world, port, url, PROGRAMS / "mcp-server-everything", transport)


@pytest.fixture
def stateless(world):
    authority, *own = make_authority(world)
    world.env["SSL_CERT_FILE"] = str(authority)
    port = free_port()
    url = f"https://127.0.0.1:{port}/mcp"
    return Server(world, port, url, "node", HERE / "sdk_server.mjs", port, *own)


def text_of(answer):
    return answer["result"]["content"][0]["text"]


def sdk_tools(world, root="", cwd=None):
    words = [HERE / "sdk_client.mjs", root, PROGRAM, "exec", "--for", "vscode", "s"]
    return json.loads(world.execute("node", *words, cwd=cwd).stdout)


def test_progress_sampling_and_a_restart_pass(world, everything):
    client = bridge_to(world, everything.entry)
    client.greet(capabilities={"sampling": {}})
    steps = {"duration": 0.2, "steps": 2}
    client.call("trigger-long-running-operation", arguments=steps, _meta={"progressToken": "p"})
    assert client.hear("notifications/progress")["params"]["progressToken"] == "p"

    number = client.begin("tools/call", name="trigger-sampling-request", arguments={"prompt": "?"})
    sample = {"role": "assistant", "model": "none", "content": {"type": "text", "text": "sampled"}}
    client.send(id=client.hear("sampling/createMessage")["id"], result=sample)
    assert "sampled" in text_of(client.answer(number))

    everything.restart()
    assert text_of(client.call(arguments={"message": "again"})) == "Echo: again"
    assert client.close()[0] == []


def test_news_that_nobody_waits_for_arrives(world, everything):
    client = greeted(world, everything.entry)
    uri = client.ask("resources/list")["result"]["resources"][0]["uri"]
    client.ask("resources/subscribe", uri=uri)
    client.call("toggle-subscriber-updates", arguments={})
    assert client.hear("notifications/resources/updated")["params"]["uri"] == uri


def test_the_sdks_client_finds_the_older_protocol_and_the_filter_holds(world, everything):
    configure_server(world, {**everything.entry, "tools": {"include": ["echo", "get-sum"]}})
    assert sdk_tools(world) == ["echo", "get-sum"]


def test_a_stateless_server_accepts_the_routing_headers(world, stateless):
    client = bridge_to(world, stateless.entry)
    assert client.ask("initialize", **HELLO)["error"]["code"] == -32022
    call = {"name": "where", "arguments": {"region": " Zürich"}, "_meta": STATELESS}
    numbers = [client.begin("tools/call", **call) for _ in range(20)]
    assert {text_of(client.answer(number)) for number in numbers} == {" Zürich"}
    stateless.restart()
    assert text_of(client.call(**call)) == " Zürich"


def test_the_sdks_client_and_check_reach_a_stateless_server(world, stateless):
    configure_server(world, stateless.entry)
    assert sdk_tools(world) == ["where"]
    assert world.mcpconf("check").stdout.split() == "ok s 1 tool".split()


def test_the_sdks_client_is_served_for_its_root(world):
    entry = {"command": str(PROGRAMS / "mcp-server-everything"), "tools": {"include": ["echo"]}}
    config = {"mcp_servers": {"s": entry}, "folders": {"~/off": {"disable": ["s"]}}}
    world.write(world.home / ".config/mcpconf/mcpconf.yaml", config)
    on, off = world.folder("home/on"), world.folder("home/off")
    assert sdk_tools(world, on.as_uri(), cwd=world.home) == ["echo"]
    assert sdk_tools(world, off.as_uri(), cwd=world.home) == []
    assert sdk_tools(world, cwd=off) == []
