"""Random days in a work folder, against a model of which personal values the user has released.

Every personal value carries a mark, be it a secret or not: in the shell, in the entries, and in the
clients' files that they are imported from. A client's own login is a mark too.
"""

import json
import random
import re
import tomllib
from dataclasses import dataclass, field

import pytest

from bridging import HELLO
from world import PROGRAM, command_of

SHELL = {name: f"zP4-shell-{name}" for name in ["API_TOKEN", "DATABASE_URL", "AWS_PROFILE", "TEAM"]}
FILES = {"claude": ".claude.json", "codex": ".codex/config.toml", "cursor": ".cursor/mcp.json"}
HANDSHAKE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}) + "\n"
# It writes down all that it is given, and stands in for docker too.
SERVER = '{ env; echo "$@"; } >>"$HOME/seen"'


def marks(text):
    return set(re.findall(r"zP4-[\w-]+", text))


@dataclass
class Server:
    entry: dict
    settings: set = field(default_factory=set)
    names: set = field(default_factory=set)


def random_local(chance, name):
    server = Server({"command": "server", "args": [name], "env": {}})
    args, env, mark = server.entry["args"], server.entry["env"], f"zP4-{name}"
    for trait in chance.sample(["token", "variable", "flag", "database", "shell", "docker"], 2):
        if trait == "token":
            env["OWN_TOKEN"] = f"{mark}-token"
        elif trait == "database":
            env["DB"] = f"postgres://{mark}-user:{mark}-password@{mark}-host/mine"
        elif trait == "variable":
            env["ORG"] = f"{mark}-org"
            server.settings.add(env["ORG"])
        elif trait == "flag":
            args += ["--team", f"{mark}-team"]
            server.settings.add(args[-1])
        else:
            server.names.add(variable := chance.choice(list(SHELL)))
            if trait == "shell":
                env["GIVEN"] = f"${{env:{variable}}}"
            else:
                server.entry["command"] = "docker"
                args[:0] = ["run", "-e", variable]
    return server


def random_remote(chance, name, url):
    server = Server({"type": "http", "url": f"{url}?{name}"})
    trait = chance.choice(["login", "token", "header", "query"])
    if trait == "token":
        server.entry["headers"] = {"Authorization": f"Bearer zP4-{name}-token"}
    elif trait == "header":
        server.entry["headers"] = {"X-Team": f"zP4-{name}-team"}
    elif trait == "query":
        server.entry["url"] += f"&project=zP4-{name}-team"
    if trait in ["header", "query"]:
        server.settings.add(f"zP4-{name}-team")
    return server


class Day:
    def __init__(self, world, peer, chance):
        self.world, self.peer, self.chance = world, peer, chance
        self.servers = {f"l{n}": random_local(chance, f"l{n}") for n in range(4)}
        self.servers |= {f"r{n}": random_remote(chance, f"r{n}", peer.url) for n in range(2)}
        self.reviewed, self.linked_names = set(), set()
        self.work = world.folder("home/work")
        world.env.update(SHELL)
        for program in ["server", "docker"]:
            world.program(program, SERVER)
        for client, file in FILES.items():
            own = dict(list(self.servers.items())[client == "cursor" :: 2])
            entries = {name: server.entry for name, server in own.items()}
            world.write(world.home / file, "" if client == "codex" else {"mcpServers": entries})
        world.mcpconf("import", "--link", "--share", "--yes")
        world.mcpconf("link", "--user", *FILES)
        world.mcpconf("use", "work", self.work)
        world.mount()
        self.session = world.session("s", cwd=self.work)

    def released(self, name):
        server = self.servers[name]
        from_shell = {SHELL[variable] for variable in server.names & self.linked_names}
        return from_shell | (server.settings if name in self.reviewed else set())

    def command(self):
        """Does one of the things that a user does to set the profile up."""
        listed = json.loads(self.world.mcpconf("secret", "ls", "--json", cwd=self.work).stdout)
        missing = [row["name"] for row in listed if row["store"] == "none"]
        name = self.chance.choice(list(self.servers))
        if self.chance.random() < 0.3:
            self.world.mcpconf("enable", name, *self.chance.choice([[], ["--here"]]), cwd=self.work)
            self.reviewed.add(name)
        elif missing:
            name = self.chance.choice(missing)
            if name in SHELL and self.chance.random() < 0.5:
                self.world.mcpconf("secret", "link", name, f"env://{name}", cwd=self.work)
                self.linked_names.add(name)
            else:
                self.world.mcpconf("secret", "set", name, input="for-work", cwd=self.work)

    def start(self, words, **options):
        """Gives all that the server has then seen."""
        seen = self.world.write("home/seen", "")
        self.peer.seen.clear()
        self.world.execute(*words, input=HANDSHAKE, status=None, **{"cwd": self.work, **options})
        return seen.read_text() + "".join(
            f"{at}\n{headers}" for _, at, headers, _ in self.peer.seen
        )

    def start_entry(self, entry, through=(), **options):
        """Starts it as a client would that passes its whole environment on."""
        if "url" in entry:
            return "zP4-the-clients-own-login"
        return self.start([*through, "env", *command_of(entry)[2:]], **options)

    def linked_entry(self, client, name):
        text = (self.world.home / FILES[client]).read_text()
        own = tomllib.loads(text)["mcp_servers"] if client == "codex" else json.loads(text)
        return {"env": {}, **own.get("mcpServers", own)[name]}

    def what_reaches(self, name):
        """What a client that works in the folder gets for the server, by one of the ways in."""
        home = self.world.home
        way = self.chance.choice(["exec", "linked", "in home", "editor", "launch", "file"])
        if way == "exec":
            return self.start([PROGRAM, "exec", name])
        if way == "linked":
            return self.start_entry(
                self.linked_entry(self.chance.choice(["claude", "codex"]), name)
            )
        if way == "in home":
            parent = self.world.write("bin/mcporter", '#!/bin/sh\n"$@"; true\n')
            return self.start_entry(self.linked_entry("claude", name), [parent, "env", "-C", home])
        if way == "editor":
            told = self.chance.choice([{}, {"WORKSPACE_FOLDER_PATHS": self.work}])
            launched_in = self.chance.choice([home, self.world.root])
            return self.start_entry(self.linked_entry("cursor", name), cwd=launched_in, env=told)
        file = "launch/claude.json" if way == "launch" else "mcp.json"
        entry = json.loads((self.session / file).read_text())["mcpServers"].get(name)
        if entry and way == "launch":
            return self.start_entry(entry)
        # A client fills in what is left of references, and the variables that docker passes on.
        return re.sub(r"\$\{(?:env:)?(\w+)\}", lambda it: SHELL.get(it[1], ""), json.dumps(entry))


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(6))
def test_nothing_personal_reaches_the_work_folder_unless_it_is_released(world, peer, seed):
    day = Day(world, peer, random.Random(seed))
    for _ in range(12):
        for name in day.servers:
            assert marks(day.what_reaches(name)) <= day.released(name)
        day.command()

    # Once all is set up, each server starts, with all that was released to it.
    for _ in range(40):
        day.command()
    for name in day.servers:
        world.mcpconf("enable", name, cwd=day.work)
        day.reviewed.add(name)
        seen = day.start([PROGRAM, "exec", name])
        assert name in seen and marks(seen) == day.released(name)
    assert not marks(world.mcpconf("log").stdout)
