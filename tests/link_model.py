"""A day of a linked home: our commands, hand edits, typos, what clients do, and kills.

Each server has a tag, which stands in its arguments, its token and each client's entry for it.
"""

import copy
import json
import random
import re
from collections.abc import Callable
from contextlib import suppress

import yaml

from homes import (
    DIALECTS,
    OWN,
    Writer,
    document,
    entries_of,
    local_entry,
    parse,
    remote_entry,
    strace,
)
from world import PROGRAM

LINK = ["import", "--link", "--yes"]
TYPOS: list[Callable[[str], str | None]] = [
    lambda text: text.replace("mcp_servers:", "mcp_server:"),
    lambda text: f"{text}\n  - [",
    lambda text: "",
    lambda text: None,
]
STEPS = """add remove disable enable rename link unlink rotate take_in use edit_by_hand mistype
    set_key set_setting add_own reset truncate write_back kill eject""".split()


def calls_mcpconf(entry: dict) -> bool:
    return "'--for'" in str(entry) or str(PROGRAM) in str(entry)


def users_keys(entry: dict) -> dict:
    return {key: value for key, value in entry.items() if key.startswith("x_")}


class Client:
    """One client's file, and what it must not lose."""

    def __init__(self, day: "Day", name: str):
        self.day, self.name = day, name
        self.path = day.world.home / DIALECTS[name].path
        self.had: dict[str, dict] = {}
        self.keys: dict[str, dict] = {}
        self.copies: list[bytes] = []
        self.settings: dict = {}
        self.parsed: dict[bytes, tuple[dict, dict]] = {}

    def read(self) -> tuple[dict, dict]:
        """Its other settings, and its entries. It is parsed only if it has changed."""
        text = self.path.read_bytes()
        if text not in self.parsed:
            settings = parse(self.path) or {}
            entries = entries_of(self.day.world.home, self.name) if settings else {}
            settings.pop(DIALECTS[self.name].place, None)
            self.parsed = {text: (settings, entries)}
        return self.parsed[text]

    def other_settings(self) -> dict:
        return self.read()[0]

    def entries(self) -> dict:
        return self.read()[1]

    def tagged(self) -> list[tuple[str, dict]]:
        return [(entry["x_tag"], entry) for entry in self.entries().values() if "x_tag" in entry]

    def save(self, settings: dict, entries: dict) -> None:
        content = settings | document(self.name, entries)
        is_strict_json = self.name == "claude"
        saved = (
            content if is_strict_json else Writer(self.day.chance).saved(self.path.name, content)
        )
        self.day.world.write(self.path, saved)
        self.observe()

    def observe(self) -> None:
        """After the client has written the file itself. What it has dropped is its own loss."""
        self.settings = self.other_settings()
        self.copies.append(self.path.read_bytes())
        for tag, entry in self.tagged():
            self.keys[tag] = users_keys(entry)

    def lose(self) -> None:
        self.keys = {tag: users_keys(entry) for tag, entry in self.had.items()}

    def check(self) -> None:
        assert self.other_settings() == self.settings, self.name
        for tag, expected in self.keys.items():
            kept = [users_keys(entry) for each, entry in self.tagged() if each == tag]
            if kept and tag not in self.day.removed:
                assert any(expected.items() <= keys.items() for keys in kept), (self.name, tag)

    def check_ejected(self) -> None:
        self.check()
        assert not any(map(calls_mcpconf, self.entries().values())), self.name
        for tag, original in self.had.items():
            given = [entry for each, entry in self.tagged() if each == tag]
            if tag not in self.day.removed:
                assert without_rotation(original) in map(without_rotation, given), (self.name, tag)


def without_rotation(entry: dict) -> str:
    """How it starts its server, with whichever of that server's tokens."""
    later = [*users_keys(entry), "enabled", "disabled", "name"]
    kept = {key: value for key, value in entry.items() if key not in later}
    return re.sub(r"-rotated\d+", "", json.dumps(kept, sort_keys=True))


class Day:
    def __init__(self, world, seed: int, names: list[str], command: Callable, settings: dict):
        """command(tag) starts a server. `settings` has what real clients need in their files."""
        self.world, self.chance, self.command = world, random.Random(seed), command
        self.yaml = world.home / OWN / "mcpconf.yaml"
        self.first_settings = settings
        self.count = 0
        self.removed: set[str] = set()
        self.killing: list = []
        self.clients = [Client(self, name) for name in names]
        tags = [self.new_name("tag") for _ in range(6)]
        for client in self.clients:
            own = {
                tag.replace("tag", "s"): self.own_entry(client, tag)
                for tag in self.chance.sample(tags, 4)
            }
            client.save(settings.get(client.name, {"theme": "dark"}), own)
        self.run(*LINK)

    def new_name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def own_entry(self, client: Client, tag: str) -> dict:
        kind, token = int(tag[3:]) % 4, f"hush-{tag}-Zq81"
        if kind < 3 or self.first_settings:
            env = {"API_TOKEN": token} if kind else {}
            entry = local_entry(client.name, self.command(tag), env)
        else:
            headers = {"Authorization": f"Bearer {token}"} if int(tag[3:]) % 8 == 7 else {}
            entry = remote_entry(client.name, f"http://127.0.0.1:9/{tag}", headers)
        client.had[tag] = entry | {"x_tag": tag}
        return client.had[tag]

    def run(self, *words, **options) -> None:
        """A command may fail while a file is broken. One that was killed is run again."""
        if self.killing:
            self.world.execute(*self.killing, PROGRAM, *words, status=None, **options)
            self.check()
        self.world.execute(PROGRAM, *words, status=None, **options)

    def servers(self) -> dict:
        with suppress(OSError, yaml.YAMLError):
            return (parse(self.yaml) or {}).get("mcp_servers") or {}
        return {}

    def any_server(self) -> str:
        return self.chance.choice([*self.servers()] or ["s1"])

    def any_client(self) -> Client:
        return self.chance.choice(self.clients)

    def check(self) -> None:
        for client in self.clients:
            client.check()

    def step(self, kind: str) -> None:
        getattr(self, kind)()
        self.check()
        for record in (self.world.home / ".local/share/mcpconf/links").iterdir():
            assert b"hush" not in record.read_bytes()

    def keeps_entries(self, work: Callable) -> None:
        """Only an `rm` that could not reach a file at the time may still take one out."""
        before = [client.entries() for client in self.clients]
        work()
        for client, entries in zip(self.clients, before):
            due = [name for name in entries if {name, entries[name].get("x_tag")} & self.removed]
            assert len(client.entries()) >= len(entries) - len(due), client.name

    # Our commands.

    def add(self) -> None:
        tag = self.new_name("tag")
        self.keeps_entries(
            lambda: self.run("add", tag.replace("tag", "s"), "--", *self.command(tag))
        )

    def remove(self) -> None:
        name = self.any_server()
        self.removed |= {name, *re.findall(r"tag\d+", str(self.servers().get(name)))}
        self.run("rm", name)

    def disable(self) -> None:
        self.run("disable", self.any_server())

    def enable(self) -> None:
        off = [name for name, entry in self.servers().items() if "enabled" in entry]
        self.run("enable", self.chance.choice(off or [self.any_server()]))

    def rename(self) -> None:
        self.run("rename", self.any_server(), self.new_name("r"))

    def link(self) -> None:
        self.run("link", "--user", *(client.name for client in self.clients))

    def unlink(self) -> None:
        self.run("link", "--user", "--remove", self.any_client().name)

    def rotate(self) -> None:
        lines = (self.world.home / OWN / ".env").read_text().splitlines()
        name, value = self.chance.choice(lines).split("=")
        value = value.strip("'\"") + self.new_name("-rotated")
        self.keeps_entries(lambda: self.run("secret", "set", name, input=value))

    def take_in(self) -> None:
        self.keeps_entries(lambda: self.run(*LINK))

    def use(self) -> None:
        words = self.chance.choice(["work", "--clear"])
        self.keeps_entries(lambda: self.run("use", words, self.world.folder("home/work")))

    def eject(self) -> None:
        self.run("eject", "--yes")
        for client in self.clients:
            client.check_ejected()
        assert self.world.mcpconf("link", "--list").stdout == ""

    def any_command(self) -> None:
        getattr(self, self.chance.choice("add remove disable enable rename link take_in".split()))()

    def kill(self) -> None:
        calls = self.chance.choice(["write", "rename,renameat,renameat2", "fsync"])
        self.killing = strace(calls, f"signal=KILL:when={self.chance.randint(1, 8)}")
        (self.eject if self.chance.random() < 0.1 else self.any_command)()
        self.killing = []

    # The user's hand.

    def edit_by_hand(self) -> None:
        """A server is deleted, or gets another name, and no command is told."""
        content, name = parse(self.yaml) or {}, self.any_server()
        entry = content.get("mcp_servers", {}).pop(name, None)
        if entry and self.chance.random() < 0.5:
            content["mcp_servers"][self.new_name("h")] = entry
        self.yaml.write_text(yaml.safe_dump(content, sort_keys=False))

    def mistype(self) -> None:
        text = self.yaml.read_text()
        mistyped = self.chance.choice(TYPOS)(text)
        self.yaml.unlink()
        if mistyped is not None:
            self.yaml.write_text(mistyped)
        edit = self.chance.choice(
            [self.add, self.link, lambda: self.run("edit", env={"EDITOR": "true"})]
        )
        if mistyped != text:
            self.keeps_entries(edit)
        self.yaml.write_text(text)

    # The clients.

    def set_key(self) -> None:
        client = self.any_client()
        entries = copy.deepcopy(client.entries())
        for entry in self.chance.sample([*entries.values()], min(len(entries), 2)):
            entry[self.new_name("x_")] = ["set", "later"]
        client.save(client.settings, entries)

    def set_setting(self) -> None:
        client = self.any_client()
        client.save(client.settings | {self.new_name("setting"): 1}, client.entries())

    def add_own(self) -> None:
        client, tag = self.any_client(), self.new_name("tag")
        client.save(
            client.settings,
            client.entries() | {tag.replace("tag", "s"): self.own_entry(client, tag)},
        )

    def forget_unlinked(self, client: Client) -> None:
        """What mcpconf has never taken, the client can lose for good."""
        taken = "".join(path.read_text() for path in self.records_of(client))
        client.had = {
            tag: entry for tag, entry in client.had.items() if f'"x_tag":"{tag}"' in taken
        }
        client.lose()

    def records_of(self, client: Client) -> list:
        return [*(self.world.home / ".local/share/mcpconf/links").glob(f"*-{client.name}-*.json")]

    def reset(self) -> None:
        client = self.any_client()
        self.forget_unlinked(client)
        client.save(self.first_settings.get(client.name, {"numStartups": 1}), {})

    def write_back(self) -> None:
        client = self.any_client()
        self.forget_unlinked(client)
        client.path.write_bytes(self.chance.choice(client.copies[-4:]))
        client.observe()

    def truncate(self) -> None:
        """A command runs while the client is in the middle of a save."""
        client = self.any_client()
        whole = client.path.read_bytes()
        cut = self.chance.choice([0, self.chance.randrange(len(whole))])
        self.clients.remove(client)
        with client.path.open("wb", buffering=0) as file:
            file.write(whole[:cut])
            self.any_command()
            file.write(whole[cut:])
        self.clients.append(client)
        assert client.path.read_bytes() == whole
