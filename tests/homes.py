"""Clients' user-level files in every dialect, as people and programs save them, made by chance."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import yaml

EDITOR = ".config/Code/User"
STDIO = {"type": "stdio"}


@dataclass
class Dialect:
    path: str
    place: str = "mcpServers"
    local: dict = field(default_factory=dict)
    remote: dict = field(default_factory=dict)
    words: dict = field(default_factory=dict)
    own: dict = field(default_factory=dict)
    excludes: str | None = None
    reference: str | None = "${%s}"
    inherits: bool = True

    def word(self, key: str) -> str:
        return self.words.get(key, key)


OPENCODE = {
    "place": "mcp",
    "local": {"type": "local"},
    "remote": {"type": "remote"},
    "words": {"env": "environment"},
    "own": {"enabled": True, "timeout": 9000},
    "reference": "{env:%s}",
}
DIALECTS = {
    "claude": Dialect(".claude.json", local=STDIO, remote={"type": "http"}, own={"timeout": 5000}),
    "codex": Dialect(
        ".codex/config.toml",
        "mcp_servers",
        words={"headers": "http_headers"},
        own={"tool_timeout_sec": 90, "tools": {"write": {"approval_mode": "prompt"}}},
        excludes="disabled_tools",
        reference=None,
        inherits=False,
    ),
    "gemini": Dialect(
        ".gemini/settings.json",
        words={"url": "httpUrl"},
        own={"trust": True},
        excludes="excludeTools",
        inherits=False,
    ),
    "qwen": Dialect(".qwen/settings.json", words={"url": "httpUrl"}, excludes="excludeTools"),
    "crush": Dialect(
        ".config/crush/crush.json", "mcp", STDIO, {"type": "http"}, excludes="disabled_tools"
    ),
    "opencode": Dialect(".config/opencode/opencode.json", **OPENCODE),
    "kilo": Dialect(".config/kilo/kilo.json", **OPENCODE),
    "vscode": Dialect(
        f"{EDITOR}/mcp.json",
        "servers",
        STDIO,
        {"type": "http"},
        own={"gallery": True},
        reference="${env:%s}",
    ),
    "mcporter": Dialect(
        ".mcporter/mcporter.json", words={"url": "baseUrl"}, excludes="blockedTools"
    ),
    "continue": Dialect(
        ".continue/config.yaml",
        remote={"type": "streamable-http"},
        own={"connectionTimeout": 4000},
        reference=None,
        inherits=False,
    ),
    "copilot": Dialect(
        ".copilot/mcp-config.json",
        local={"type": "local", "tools": ["*"]},
        remote={"type": "http", "tools": ["*"]},
        inherits=False,
    ),
    "cline": Dialect(
        ".cline/data/settings/cline_mcp_settings.json",
        remote={"type": "streamableHttp"},
        own={"autoApprove": ["read"], "disabled": False},
        reference="${env:%s}",
        inherits=False,
    ),
    "roo": Dialect(
        f"{EDITOR}/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        remote={"type": "streamable-http"},
        own={"alwaysAllow": ["read"]},
        excludes="disabledTools",
        reference="${env:%s}",
        inherits=False,
    ),
    "kiro": Dialect(".kiro/settings/mcp.json", own={"autoApprove": []}, excludes="disabledTools"),
    "cursor": Dialect(".cursor/mcp.json", reference="${env:%s}"),
    "windsurf": Dialect(
        ".codeium/windsurf/mcp_config.json", words={"url": "serverUrl"}, reference="${env:%s}"
    ),
    "zed": Dialect(
        ".config/zed/settings.json", "context_servers", own={"enabled": True}, reference=None
    ),
    "goose": Dialect(
        ".config/goose/config.yaml",
        "extensions",
        {"type": "stdio", "enabled": True},
        {"type": "streamable_http", "enabled": True},
        {"command": "cmd", "env": "envs", "url": "uri"},
        {"timeout": 300},
        reference=None,
    ),
    "amp": Dialect(".config/amp/settings.json", "amp.mcpServers"),
    "claude-desktop": Dialect(
        ".config/Claude/claude_desktop_config.json", reference=None, inherits=False
    ),
    "hermes": Dialect(".hermes/config.yaml", "mcp_servers", own={"timeout": 60}),
}


def local_entry(client: str, argv: list[str], env: dict) -> dict:
    dialect = DIALECTS[client]
    start = {dialect.word("command"): argv[0], "args": argv[1:]}
    if dialect.local.get("type") == "local" and dialect.place == "mcp":
        start = {"command": argv}
    return {**dialect.local, **start, **({dialect.word("env"): env} if env else {})}


def remote_entry(client: str, url: str, headers: dict) -> dict:
    dialect = DIALECTS[client]
    sent = {dialect.word("headers"): headers} if headers else {}
    if client == "continue" and headers:
        sent = {"requestOptions": sent}
    return {**dialect.remote, dialect.word("url"): url, **sent}


def document(client: str, entries: dict) -> dict:
    if client == "continue":
        return {"mcpServers": [{"name": name, **entry} for name, entry in entries.items()]}
    return {DIALECTS[client].place: entries}


def without_duplicates(pairs: list[tuple]) -> dict:
    assert len(dict(pairs)) == len(pairs), f"a key is there twice: {[key for key, _ in pairs]}"
    return dict(pairs)


class StrictLoader(yaml.CSafeLoader):
    def construct_mapping(self, node, deep=False):
        without_duplicates([(key.value, None) for key, _ in node.value])
        return super().construct_mapping(node, deep)


def parse(path: Path) -> dict:
    """Unlike most parsers, it refuses a key that is there twice."""
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix != ".yaml" and path.suffix != ".toml":
        for noise in [r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])"]:
            text = re.sub(rf'("(?:\\.|[^"\\])*")|{noise}', lambda m: m[1] or "", text, flags=re.S)
        return json.loads(text, object_pairs_hook=without_duplicates)
    return tomllib.loads(text) if path.suffix == ".toml" else yaml.load(text, StrictLoader)


def entries_of(home: Path, client: str) -> dict:
    entries = parse(home / DIALECTS[client].path).get(DIALECTS[client].place) or {}
    if client == "continue":
        return without_duplicates([(entry["name"], entry) for entry in entries])
    return entries


def launch_of(client: str, entry: dict, shell: dict) -> tuple[list[str], dict]:
    """The arguments and the environment with which the client starts a local entry."""
    dialect = DIALECTS[client]

    def expanded(text: str) -> str:
        forms = r"\$\{(?:env:)?(\w+)\}|\{env:(\w+)\}|\$(\w+)"
        if not dialect.reference:
            return text
        return re.sub(forms, lambda found: shell.get(found[found.lastindex], ""), text)

    command = entry[dialect.word("command")]
    argv = [*([command] if isinstance(command, str) else command), *entry.get("args", [])]
    passed = ["HOME", "PATH", *entry.get("env_vars", [])]
    env = {name: value for name, value in shell.items() if dialect.inherits or name in passed}
    own = entry.get(dialect.word("env"), {})
    return [*map(expanded, argv)], env | {name: expanded(str(own[name])) for name in own}


class Writer:
    """Writes a document with the habits of one user and one editor."""

    def __init__(self, chance):
        self.chance = chance
        self.step = chance.choice(["  ", "    ", "\t"])
        self.has_comments = chance.random() < 0.5
        self.escapes = chance.random() < 0.5

    def sometimes(self, text: str) -> str:
        return text if self.has_comments and self.chance.random() < 0.25 else ""

    def scalar(self, value) -> str:
        return json.dumps(value, ensure_ascii=self.escapes)

    def json(self, value, indent="") -> str:
        if not isinstance(value, (dict, list)) or not value or self.chance.random() < 0.2:
            return self.scalar(value)
        inner = indent + self.step
        is_map = isinstance(value, dict)
        lines = ""
        for number, item in enumerate(value, 1):
            key = f"{self.scalar(item)}: " if is_map else ""
            lines += self.sometimes(f'{inner}// note: "a", {{b}}\n')
            lines += inner + key + self.json(value[item] if is_map else item, inner)
            lines += ("," if number < len(value) else self.sometimes(",")) + self.sometimes(
                " // note"
            )
            lines += "\n"
        return f"{{\n{lines}{indent}}}" if is_map else f"[\n{lines}{indent}]"

    def inline(self, value) -> str:
        if isinstance(value, dict):
            pairs = [f"{self.scalar(key)} = {self.inline(value[key])}" for key in value]
            return f"{{ {', '.join(pairs)} }}"
        if isinstance(value, list) and self.chance.random() < 0.3:
            items = [f"  {self.inline(item)},{self.sometimes(' # note')}\n" for item in value]
            return f"[\n{''.join(items)}]"
        is_plain = isinstance(value, str) and "'" not in value and self.chance.random() < 0.3
        return f"'{value}'" if is_plain else self.scalar(value)

    def toml(self, table: dict, name="") -> str:
        pairs = sections = ""
        for key, value in table.items():
            key = key if re.fullmatch(r"[\w-]+", key, re.A) else self.scalar(key)
            way = self.chance.choice(
                ["section", "inline", "dotted"] if "." in name else ["section"]
            )
            if isinstance(value, dict) and way == "section":
                sections += self.toml(value, f"{name}.{key}" if name else key)
            elif isinstance(value, dict) and way == "dotted" and value:
                pairs += "".join(f"{key}.{item} = {self.inline(value[item])}\n" for item in value)
            else:
                pairs += f"{key} = {self.inline(value)}{self.sometimes(' # note')}\n"
            pairs += self.sometimes("# note\n")
        return (f"\n[{name}]\n" if name and pairs else "") + pairs + sections

    def yaml(self, value: dict) -> str:
        text = yaml.safe_dump(
            value,
            sort_keys=False,
            allow_unicode=not self.escapes,
            indent=self.chance.choice([2, 4]),
            default_flow_style=self.chance.choice([False, None]),
            width=10000,
        )
        return "".join(f"{line}{self.sometimes(' # note')}\n" for line in text.splitlines())

    def saved(self, path: str, value: dict) -> bytes:
        write = {".toml": self.toml, ".yaml": self.yaml}.get(Path(path).suffix, self.json)
        text = write(json.loads(json.dumps(value))).rstrip("\n") + self.chance.choice(["", "\n"])
        text = text.replace("\n", self.chance.choice(["\n", "\n", "\r\n"]))
        return (self.chance.choice(["", "", "\ufeff"]) + text).encode()


OWN = ".config/mcpconf"
CODEX = """\
model = "o3" # mine

[mcp_servers.github]
command = "gh-mcp"
args = [
  "stdio", # as its README says
]
tool_timeout_sec = 90

[mcp_servers.github.env]
# GITHUB_TOKEN = "ghp_commentedOut0123456789abcdefghijklmn"
GITHUB_TOKEN = "ghp_first"

[mcp_servers.github.tools.delete_repo]
approval_mode = "prompt"

[mcp_servers.linear]
url = "http://127.0.0.1:9/mcp"
"""


class Home:
    """Claude Code, with a project and a backup, and Codex. They share a server and its token."""

    def __init__(self, world):
        self.world = world
        github = local_entry("claude", ["gh-mcp", "stdio"], {"GITHUB_TOKEN": "ghp_first"})
        db = local_entry("claude", ["db-mcp", "mysql://mysql:mysql@localhost/app"], {})
        self.app = world.folder("home/app")
        projects = {str(self.app): {"mcpServers": {"db": db}}}
        claude = {"numStartups": 3, "mcpServers": {"github": github}, "projects": projects}
        for name in [".claude.json", ".claude/backups/.claude.json.backup.1"]:
            world.write(world.home / name, json.dumps(claude, indent=2))
        world.write(self.path("codex"), CODEX)
        self.yaml = world.home / OWN / "mcpconf.yaml"
        self.records = world.home / ".local/share/mcpconf/links"
        self.before = self.contents()

    def path(self, client: str) -> Path:
        return self.world.home / DIALECTS[client].path

    def contents(self) -> dict[Path, bytes]:
        """Of every file in the home but mcpconf's own."""
        files = self.world.snapshot().items()
        within = {path: text for path, text in files if path.is_relative_to(self.world.home)}
        return {path: text for path, text in within.items() if "mcpconf" not in path.parts}

    def entries(self, client: str) -> dict:
        return entries_of(self.world.home, client)

    def edit(self, path: Path, old: str, new: str) -> None:
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))

    def restore(self, snapshot: dict[Path, bytes]) -> None:
        for path in self.world.snapshot():
            path.unlink()
        for path, content in snapshot.items():
            self.world.write(path, content)

    def __call__(self, line: str, **options):
        return self.world.mcpconf(*line.split(), **options)


def strace(calls: str, effect: str, *more) -> list:
    """The words that run a command with a fault injected into these system calls."""
    tracing = ["-e", f"trace={calls}", "-e", f"inject={calls}:{effect}"]
    return ["strace", "-o", "/dev/null", *tracing, *more]
