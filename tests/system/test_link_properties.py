"""In generated homes of every dialect, linking changes no server, and `eject` undoes it all."""

import os
import random
import subprocess

import pytest

from bridging import Client, serving
from homes import DIALECTS, Writer, document, entries_of, launch_of, local_entry, remote_entry

SEEDS = int(os.environ.get("LINK_SEEDS", 6))

# Its tools tell what it was started with.
SERVER = r"""
facts=$(printf '%s|' "$@" "$API_TOKEN" "$REGION" "$FROM_SHELL" | cksum)
while read -r line; do
    id=${line#*\"id\":}
    case $line in
    *'"initialize"'*) result='{"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}' ;;
    *tools/list*) result='{"tools": [{"name": "delete"}, {"name": "'$facts'"}]}' ;;
    *) continue ;;
    esac
    echo '{"jsonrpc": "2.0", "id": '"${id%%[,\}]*}"', "result": '"$result}"
done
"""


def make_token(chance):
    letters = "".join(chance.choices("abcdefghjkmnpqrstuvwxyzABCDEFGH23456789", k=24))
    return f"hush{letters}{chance.choice(['', '', '/+=', chr(34), chr(39), chr(233)])}"


def make_entry(chance, client, url, tokens):
    dialect = DIALECTS[client]
    token = chance.choice(tokens)
    kind = chance.choice(["plain", "env", "argument", "shell", "header", "open"])
    if kind in ["header", "open"] and client != "claude-desktop":
        headers = {"Authorization": f"Bearer {token[:28]}"} if kind == "header" else {}
        entry = remote_entry(client, url, headers)
    else:
        argv = ["server", *chance.choice([[], ["-y", "a b"], ["--flag", "x#y"]])]
        env = {"API_TOKEN": token, "REGION": "eu"} if kind == "env" else {}
        if kind == "shell" and dialect.reference:
            env = {"FROM_SHELL": dialect.reference % "SHELL_KEY"}
        entry = local_entry(client, argv + ["--token", token] * (kind == "argument"), env)
    if dialect.excludes and chance.random() < 0.4:
        entry[dialect.excludes] = ["delete"]
    keys = [*(entry | (dialect.own if chance.random() < 0.5 else {})).items()]
    return dict(chance.sample(keys, len(keys)))


def make_home(world, seed, url):
    """Returns the names of its clients. Three seeds in a row cover them all."""
    chance = random.Random(seed)
    clients = [*DIALECTS][seed % 3 :: 3]
    tokens = [make_token(chance) for _ in range(3)]
    world.program("server", SERVER)
    world.write("home/.config/mcpconf/mcpconf.yaml", "# mine\n")
    world.env["SHELL_KEY"] = "from the shell"
    for client in clients:
        names = chance.sample(["github", "db", "wiki", "my-tool", "a.b"], chance.randint(1, 4))
        entries = {name: make_entry(chance, client, url, tokens) for name in names}
        settings = [{"theme": "dark"}, document(client, entries), {"ui": {"font": "é"}}]
        chance.shuffle(settings)
        path = DIALECTS[client].path
        world.write(
            f"home/{path}", Writer(chance).saved(path, settings[0] | settings[1] | settings[2])
        )
    return clients


def tools_through(world, client, entry, peer):
    """What the client is offered, and with which credentials."""
    dialect = DIALECTS[client]
    if dialect.word("url") in entry:
        headers = entry.get("requestOptions", entry).get(dialect.word("headers"), {})
        tools, token = [tool["name"] for tool in peer.tools], headers.get("Authorization")
    else:
        argv, env = launch_of(client, entry, world.env)
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(argv, env=env, cwd=world.folder("app"), text=True, **pipes)
        world.processes.append(process)
        peer.seen.clear()
        server = Client(process)
        server.greet()
        tools = server.tools()
        server.close()
        token = next((headers["Authorization"] for headers in peer.headers_of("tools/list")), None)
    return [tool for tool in tools if tool not in entry.get(dialect.excludes, [])], token


def servers_of(world, clients, peer):
    return {
        (client, name): (
            tools_through(world, client, entry, peer),
            {key: entry.get(key) for key in DIALECTS[client].own},
        )
        for client in clients
        for name, entry in entries_of(world.home, client).items()
    }


def contents(world, clients):
    return {client: (world.home / DIALECTS[client].path).read_bytes() for client in clients}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_each_client_keeps_its_servers_and_gets_its_bytes_back(world, seed):
    with serving() as peer:
        clients = make_home(world, seed, peer.url)
        before, servers = contents(world, clients), servers_of(world, clients, peer)
        world.mcpconf("import", "--link", "--yes")
        assert servers_of(world, clients, peer) == servers
    assert world.files_holding("hush") == [world.home / ".config/mcpconf/.env"]
    linked = contents(world, clients)
    assert [text.count(b"note") for text in linked.values()] == [
        text.count(b"note") for text in before.values()
    ]
    assert "out of date" not in world.mcpconf("ls").stderr
    world.mcpconf("import", "--link", "--yes")
    assert contents(world, clients) == linked
    world.mcpconf("eject", "--yes")
    assert contents(world, clients) == before


@pytest.mark.parametrize("seed", range(100, 100 + SEEDS))
@pytest.mark.parametrize(
    "commands",
    [
        ["import --clean --yes"],
        ["import --link --share --yes"],
        ["import --link --yes", "link --user", "link --user"],
        ["import --clean --yes", "link --user"],
    ],
    ids=", ".join,
)
def test_eject_undoes_every_way_in(world, seed, commands):
    clients = make_home(world, seed, "http://127.0.0.1:9/mcp")
    before = contents(world, clients)
    for command in commands:
        world.mcpconf(*command.split())
    assert contents(world, clients) != before
    world.mcpconf("eject", "--yes")
    assert contents(world, clients) == before
    assert world.mcpconf("link", "--list").stdout == ""
