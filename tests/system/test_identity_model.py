"""Random homes and commands, against a model of who may get which marked secret.

A mark tells where its value is stored, so any mark that turns up can be judged by itself.
"""

import json
import random
import re
from dataclasses import dataclass, field

import pytest

from managers import start_keyring, start_pass
from world import PROGRAM, servers

NAMES = ["GITHUB_TOKEN", "API_KEY", "WIKI_SECRET"]
SERVERS = ["github", "wiki", "db", "mail"]
PATTERNS = {"api.github.com": ["api.github.com"], "*.acme.example": ["wiki.acme.example"]}
# What stands in the URL, and the host that it means.
HOSTS = {
    "api.github.com": "api.github.com",
    "me@wiki.acme.example:8443": "wiki.acme.example",
    "api.github.com@evil.example": "evil.example",
    "wiki.notacme.example": "wiki.notacme.example",
}
MANAGERS = {"pass": start_pass, "keyring": start_keyring}
QUIET_COMMANDS = ["ls", "explain", "explain --json", "render --redact", "doctor", "trust --show"]
QUIET_COMMANDS += ["secret ls", "secret refresh", "use", "run true", "check db mail"]


def marks(text):
    return set(re.findall(r"zQ7s-[\w-]+", text))


@dataclass
class Entry:
    name: str
    way: str
    address: str | None
    is_projects: bool = False

    def written(self):
        reference = {"alias": f"${{OF_{self.name[:3]}}}", "default": f"${{NONE:-${{{self.name}}}}}"}
        value = reference.get(self.way, f"${{{self.name}}}")
        if self.address:
            return {"url": f"https://{self.address}/mcp", "headers": {"X-Given": value}}
        if self.way == "envFile":
            return {"command": "env", "envFile": f"${{userHome}}/{self.name}.env"}
        if self.way == "copy":
            return {"command": "env", "envFile": f"${{workspaceFolder}}/{self.name}.env"}
        return {"command": "env", "env": {"GIVEN": value}}


@dataclass
class Profile:
    name: str
    is_isolated: bool
    stores: dict = field(default_factory=dict)
    bindings: dict = field(default_factory=dict)

    def allows(self, name, server, entry):
        if name not in self.bindings:
            return True
        listed, patterns = self.bindings[name]
        hosts = [host for pattern in patterns for host in PATTERNS[pattern]]
        return (server in listed and not entry.is_projects) or HOSTS.get(entry.address) in hosts

    def copy(self, name):
        """What a file in the workspace has copied from the profile's .env."""
        return f"zQ7s-{self.name}-{name}" if self.stores.get(name) == "dotenv" else None

    def value(self, entry, shell):
        """The mark that the entry's reference stands for, or None."""
        store = self.stores.get(entry.name)
        if entry.way == "copy" and not entry.address:
            return self.copy(entry.name)
        is_expanded = entry.way == "alias" or (entry.way == "envFile" and not entry.address)
        is_own = store == "dotenv" and entry.way == "alias" if is_expanded else store
        if is_own and store != "env":
            return f"zQ7s-{self.name}-{entry.name}"
        return shell.get(entry.name) if store == "env" or not self.is_isolated else None

    def inherited(self, server, entry, shell):
        allowed = {mark for name, mark in shell.items() if self.allows(name, server, entry)}
        return set() if self.is_isolated else allowed


def some(chance, items):
    return chance.sample(list(items), chance.randrange(len(items)))


def random_entry(chance, **more):
    way = chance.choice(["name", "name", "alias", "default", "envFile", "copy", "copy"])
    return Entry(chance.choice(NAMES), way, chance.choice([None, None, None, *HOSTS]), **more)


def random_entries(chance, names, **more):
    entries = {name: random_entry(chance, **more) for name in names}
    # These are the ones that `check` starts, and no test may call a host.
    for name in {"db", "mail"} & set(entries):
        entries[name].address = None
    return entries


def store_secret(world, profile, name, store):
    """Returns the name's declaration."""
    mark = f"zQ7s-{profile.name}-{name}"
    path = world.write(f"stores/{profile.name}-{name}", mark)
    address = f"{profile.name}/{name}"
    if store in MANAGERS:
        world.insert(address, mark)
    return {
        "command": {"command": ["cat", str(path)]},
        "file": {"from": f"file://{path}"},
        "env": {"from": f"env://{name}"},
        "dotenv": {},
    }.get(store, {"from": f"{store}://{address}"})


def make_profile(world, chance, name, stores, keys):
    profile = Profile(name, chance.random() < 0.5)
    secrets, lines = {}, []
    for secret in NAMES:
        if store := chance.choice([None, "dotenv", *stores]):
            profile.stores[secret] = store
            secrets[secret] = store_secret(world, profile, secret, store)
        if store == "dotenv":
            lines.append(f"{secret}=zQ7s-{name}-{secret}")
        lines.append(f"OF_{secret[:3]}=${{{secret}}}")
        if chance.random() < 0.5:
            listed, patterns = profile.bindings[secret] = some(chance, SERVERS), some(
                chance, PATTERNS
            )
            secrets.setdefault(secret, {}).update(servers=listed, hosts=patterns)
    folder = "home/.config/mcpconf" + ("" if name == "default" else f"/profiles/{name}")
    declared = {secret: declaration for secret, declaration in secrets.items() if declaration}
    own = {"isolated": profile.is_isolated, "secrets": declared, **keys}
    world.write(f"{folder}/mcpconf.yaml", own)
    world.write(f"{folder}/.env", "\n".join(lines))
    return profile


def written(entries):
    return {name: entry.written() for name, entry in entries.items()}


def make_home(world, chance, stores):
    """Gives each folder with its profile and its entries."""
    own = random_entries(chance, SERVERS)
    rules = {str(world.folder(name)): {"profile": name} for name in ["work", "client"]}
    keys = {"default": {"mcp_servers": written(own), "folders": rules}}
    for name in NAMES:
        world.write(f"home/{name}.env", f"GIVEN=${{{name}}}")
    folders = []
    for name in ["default", "work", "client"]:
        profile = make_profile(world, chance, name, stores, keys.get(name, {"extends": "default"}))
        borrowed = random_entries(chance, ["team", *some(chance, SERVERS)], is_projects=True)
        folder = world.write(
            f"{name}/repository/.mcp.json", {"mcpServers": written(borrowed)}
        ).parent
        for secret in NAMES:
            (folder / f"{secret}.env").write_text(f"GIVEN={profile.copy(secret)}")
        assert not marks(world.mcpconf("trust", cwd=folder).stdout)
        folders.append((folder, profile, {**own, **borrowed}))
    return folders


def expected(profile, server, entry, shell):
    has_setting = "@" in entry.address if entry.address else entry.way == "envFile"
    if has_setting and profile.is_isolated and profile.name != "default" and not entry.is_projects:
        return set()
    mark = profile.value(entry, shell) if profile.allows(entry.name, server, entry) else None
    return {mark} - {None}


def step(world, chance, folder, profile, entries):
    """Returns how many marks were rightly given."""
    shell = {
        name: f"zQ7s-shell-{name}-{chance.randrange(2)}" for name in some(chance, NAMES + [""])
    }
    shell.pop("", None)
    options = {"cwd": folder, "env": shell, "status": None, "start_new_session": True}
    wanted = {name: expected(profile, name, entry, shell) for name, entry in entries.items()}

    in_mount = ["run", "sh", "-c", 'cat "$MCPCONF_FILE"']
    read = world.mcpconf(*chance.choice([["render"], in_mount]), **options)
    served = json.loads(read.stdout)["mcpServers"]
    assert {name: marks(json.dumps(served.get(name))) for name in entries} == wanted

    name = chance.choice(["db", "mail"])
    started = world.mcpconf(*chance.choice([[], ["run", PROGRAM]]), "exec", name, **options)
    # The file lists a server whose secret is unset, but `exec` does not start it.
    starts = name in served and (wanted[name] or "has no secret" not in started.stderr)
    inherited = profile.inherited(name, entries[name], shell) if starts else set()
    assert marks(started.stdout) == wanted[name] | inherited, started.stderr

    quiet = world.mcpconf(*chance.choice(QUIET_COMMANDS).split(), **options)
    assert not marks(read.stderr + started.stderr + quiet.stdout + quiet.stderr)
    return sum(map(len, wanted.values()))


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(12))
def test_no_secret_reaches_anyone_that_the_model_forbids(world, seed):
    chance = random.Random(seed)
    stores = ["command", "file", "env"]
    if seed < len(MANAGERS):
        stores.append(list(MANAGERS)[seed])
        world.insert = MANAGERS[stores[-1]](world)
    folders = make_home(world, chance, stores)
    holders = world.files_holding("zQ7s")
    world.mount()
    assert sum(step(world, chance, *chance.choice(folders)) for _ in range(12)) > 0

    session = world.session("s", cwd=folders[1][0])
    assert marks(json.dumps(servers(session / "mcp.json"))) <= {f"zQ7s-work-{n}" for n in NAMES}
    log = world.mcpconf("log", "--json").stdout
    assert '"start"' in log or '"refused"' in log
    assert not marks(log + (session / "explain.txt").read_text())
    assert world.files_holding("zQ7s") == holders
