"""A marked secret shows in the resolved configs and in its store, and nowhere else.

One test damages the inputs at random. Another runs every command with every manager.
"""

import json
import random
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from logins import declare, records, wiki_service
from managers import start_keyring, start_pass, start_sops, start_store
from world import paths_below

MARK = "zQ7s"


def secret(chance):
    noise = chance.choice(["", " ", '"', "'", "\\", "$x", "#", ": ", "é", "\n", "/@"])
    return f"{MARK}{chance.randrange(999)}{noise}{MARK}"


def plain_secret(chance):
    return f"{MARK}{chance.randrange(999)}"


def dotenv(chance):
    lines = [
        f"{name}={chance.choice(['{}', '{!r}', ' {} # x']).format(secret(chance))}"
        for name in "ABC"
    ]
    broken = [
        plain_secret(chance),
        f'D="{secret(chance)}',
        f"{plain_secret(chance)}==",
        f"E='a'{MARK}",
    ]
    lines += chance.sample(broken, 2)
    chance.shuffle(lines)
    return "\n".join(lines)


def document(chance):
    def reference():
        return chance.choice(
            ["${A}", "${env:B}", "x${C}y", "${OUTSIDE}", "${AA}", "$A", "${D:-${A}}"]
        )

    local = {
        "command": reference(),
        "args": ["--api-key", secret(chance), f"--password={secret(chance)}", reference()],
        "env": {"MY_TOKEN": secret(chance), "X": f"${{GONE_SECRET:-{plain_secret(chance)}}}"},
        "envFile": chance.choice(["own.env", reference()]),
        "cwd": reference(),
        "timeout": reference(),
        "tools": {"include": [reference()]},
    }
    remote = {
        "url": f"https://u:{plain_secret(chance)}@{reference()}/p?q={plain_secret(chance)}",
        "headers": {"X-Any": secret(chance), "Y": reference()},
        "type": chance.choice(["http", reference()]),
    }
    return json.dumps(
        {"mcpServers": {"local": local, "remote": remote}}, indent=chance.choice([None, 1])
    )


def damaged(chance, text):
    """Breaks the syntax right next to a secret, where a parser's own message would quote it."""
    place = chance.choice([i for i in range(len(text)) if text.startswith(f'"{MARK}', i)])
    return chance.choice(
        [
            text[: place + 5],
            text[:place] + chance.choice(["*", "!", "@", "`", "}}}}"]) + text[place + 1 :],
            text[: place + 5] + chance.choice(["\\q", "\x01", '"']) + text[place + 5 :],
        ]
    )


# One run of each kind is enough for the sanitizers, under which they take long.
RELEASE_ONLY = [pytest.mark.unsanitized, pytest.mark.slow]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=RELEASE_ONLY) for seed in [1, 2])])
def test_a_marked_secret_shows_nowhere_else(world, seed):
    chance = random.Random(seed)
    world.env["OUTSIDE"] = secret(chance)
    world.mount()
    app = world.folder("app")
    session = world.session("a", cwd=app)
    seen, served, failed = [], 0, 0
    for _ in range(30):
        text = document(chance) if chance.random() < 0.6 else damaged(chance, document(chance))
        source = world.write(chance.choice(["s.json", "s.yaml"]), text)
        (session / "sources").write_text(str(source))
        world.write(app / ".mcp.json", text)
        for path in [world.hermes / ".env", app / "own.env"]:
            world.write(path, dotenv(chance)).chmod(chance.choice([0o600, 0o644]))
        try:
            served += MARK in (session / "mcp.json").read_text()
        except OSError:
            failed += 1
        for name in ["explain.txt", "explain.json", "redacted.json"]:
            with suppress(OSError):
                seen.append((session / name).read_text())
        for line in [
            "trust",
            "explain",
            "render --redact --client gemini",
            "doctor",
            "run true",
            "exec local",
            "log",
        ]:
            ran = world.mcpconf(*line.split(), cwd=app, status=None)
            assert ran.returncode in [0, 1, 127], ran
            seen += [ran.stdout, ran.stderr]
        seen.append(world.mcpconf("render", "--source", source, status=None).stderr)

    seen += [Path(f"/proc/{world.daemon.pid}/cmdline").read_text(), world.log.read_text()]
    for path in paths_below(world.state):
        with suppress(OSError):
            seen.append(path.read_text(errors="replace"))
    assert served > 5
    assert failed > 5
    assert [text for text in seen if MARK in text] == []


def test_a_live_runs_environment_is_not_stored(mounted):
    ran = mounted.mcpconf(
        "run", "sh", "-c", 'cat "$0"/sessions/*', mounted.state, env={"OUTSIDE": MARK}
    )
    assert "cwd=" in ran.stdout
    assert MARK not in ran.stdout


HELD, TYPED = f"{MARK}-held", f"{MARK}-typed"


@dataclass
class Use:
    """What follows a command's name. HELD is in the manager, and TYPED is a new secret."""

    words: str = ""
    status: int = 0
    input: str = ""
    mounts: bool = False


# They run in this order. STORE stands for the manager if it can be written, and else for env.
COMMANDS = {
    "mount": [Use(mounts=True)],
    "session set": [Use("s --cwd .")],
    "session ls": [Use(), Use("--json")],
    "path": [Use("s")],
    "trust": [Use("--show"), Use(), Use("--list")],
    "exec": [Use("compares"), Use("--session s compares"), Use("remote"), Use("missing", 127)],
    "run": [Use("-- mcpconf exec compares", mounts=True), Use("claude", mounts=True)],
    "check": [Use("works"), Use("tells missing", 1), Use("--json tells missing", 1)],
    "setup": [Use(status=None), Use("--all", None)],
    "status": [Use(), Use("--json")],
    "ls": [Use(), Use("--json")],
    "explain": [Use(), Use("--json"), Use("--session s")],
    "render": [Use("--redact"), Use("--redact --client codex"), Use("--client claude --launch")],
    "login": [Use("missing", 1), Use("--list")],
    "token": [Use("missing", 1)],
    "logout": [Use("remote")],
    "doctor": [Use(status=1)],
    "import": [Use("--dry-run"), Use(status=1), Use("--yes --clean --store STORE")],
    "add": [
        Use(f"a --store STORE --env A_KEY={TYPED}-1 -- c --token={TYPED}-2"),
        Use(f"b --store STORE --url https://b.example --header 'Authorization: Bearer {TYPED}-3'"),
        Use("c --store STORE -", input=json.dumps({"command": "c", "env": {"C_KEY": TYPED}})),
        Use(f"a --env A_KEY={TYPED}-4 -- other", 1),
        Use("d -", 1, input='{"command": "c", "env": {"D_KEY": "%s' % TYPED),
    ],
    "set": [Use(f"a A_KEY={TYPED}-5"), Use(f"nowhere A_KEY={TYPED}-6", 1), Use(f"a ={TYPED}", 2)],
    "disable": [Use("a")],
    "enable": [Use("a")],
    "show": [Use("a"), Use("--json b"), Use("missing"), Use("remote")],
    "edit": [Use()],
    "tools": [Use("works"), Use("tells", 1), Use("a --exclude x"), Use("a --all")],
    "rename": [Use("a z"), Use("z b", 1)],
    "rm": [Use("z")],
    "secret set": [Use("NEW --store STORE", input=TYPED), Use("--missing")],
    "secret link": [Use("OTHER file:///nonexistent")],
    "secret ls": [Use(), Use("--json")],
    "secret refresh": [Use("TOKEN")],
    "secret cp": [Use("NEW OTHER --to spare"), Use("NEW --to spare", 1)],
    "secret mv": [Use("B_TOKEN --store STORE"), Use("C_KEY --to spare")],
    "secret rm": [Use("NEW")],
    "profile ls": [Use(), Use("--json")],
    "profile rm": [Use("spare", 1), Use("spare --yes")],
    "use": [Use("default"), Use(), Use("--clear")],
    "shims": [Use(), Use("--remove")],
    "link": [
        *[Use("vscode", mounts=True), Use("--remove vscode", mounts=True)],
        *[Use("--user codex"), Use("--list"), Use("--list --json")],
    ],
    "eject": [Use("--dry-run"), Use(status=1), Use("--yes codex")],
    "hook bash": [Use()],
    "hook zsh": [Use()],
    "hook fish": [Use()],
    "hook event": [Use(input=json.dumps({"session_id": "h", "cwd": "/", "prompt": TYPED}))],
    "log": [Use(), Use("--json")],
    "session rm": [Use("s")],
    "unmount": [Use(mounts=True)],
}


def test_every_command_is_in_the_table(world):
    assert set(world.commands()) == set(COMMANDS)


def in_env(world):
    world.write(world.hermes / ".env", f"TOKEN={HELD}\n")


def in_a_file(world):
    return f"file://{world.write('token', HELD)}"


def in_pass(world):
    start_pass(world)("token", HELD)
    return "pass://token"


def in_the_keyring(world):
    start_keyring(world)
    item = ["service", "mcpconf", "name", "TOKEN"]
    world.execute("secret-tool", "store", "--label=t", *item, input=HELD)
    return "keyring://TOKEN"


def in_sops(world):
    return f"sops://{start_sops(world)(world.root / 's.yaml', f'token: {HELD}')}#token"


PRINT_HELD = f"printf %s%s {HELD[:2]} {HELD[2:]}"


def behind_a_command(_):
    return {"command": PRINT_HELD.split()}


def in_a_stand_in_for_op(world):
    world.program("op", PRINT_HELD)
    world.env["OP_SERVICE_ACCOUNT_TOKEN"] = "t"
    return "op://Work/item/token"


# Each puts HELD in its manager, and gives what mcpconf.yaml says of it.
MANAGERS = {
    "env": in_env,
    "file": in_a_file,
    "pass": in_pass,
    "keyring": in_the_keyring,
    "sops": in_sops,
    "command": behind_a_command,
    "op": in_a_stand_in_for_op,
}


def configure(world, address):
    rogue, env = str(Path(__file__).with_name("rogue.py")), {"KEY": "${TOKEN}"}
    comparison = f'test "$KEY" = "$({PRINT_HELD})"'
    entries = {
        "compares": {"command": "sh", "args": ["-c", comparison], "env": env},
        "works": {"command": sys.executable, "args": [rogue, "paged"], "env": env},
        "tells": {"command": sys.executable, "args": [rogue, "exits", "-", "${TOKEN}"], "env": env},
        "missing": {"command": "no-such-${TOKEN}"},
        "remote": {"url": "https://r.example/mcp", "headers": {"X-Key": "${TOKEN}"}},
    }
    world.write(world.hermes / "config.yaml", {"mcp_servers": entries})
    if address:
        world.write(world.hermes / "mcpconf.yaml", f"secrets:\n  TOKEN: {json.dumps(address)}\n")
    world.write(".mcp.json", {"team": {"command": "c", "args": ["${TOKEN}"]}})
    world.program("claude", 'echo "$@"; env; cat "${1#*=}"')


@pytest.mark.parametrize(
    "mounts",
    [pytest.param(True, marks=pytest.mark.mounts), pytest.param(False, marks=RELEASE_ONLY)],
)
@pytest.mark.parametrize("manager", MANAGERS)
def test_no_command_shows_or_copies_a_managers_secret(world, manager, mounts):
    configure(world, MANAGERS[manager](world))
    imported = {"mcpServers": {"i": {"command": "c", "env": {"I_KEY": f"{TYPED}-0"}}}}
    cursor = world.write("home/.cursor/mcp.json", imported)
    store = manager if manager in ["keyring", "pass"] else "env"
    stored = [world.hermes / ".env"] if store == "env" else []
    spare = world.folder("home/.hermes/profiles/spare") / ".env"
    copied = [spare] if store == "env" else []
    world.env["EDITOR"] = "true"
    held = world.files_holding(HELD)

    for name, uses in COMMANDS.items():
        for use in (use for use in uses if mounts or not use.mounts):
            words = shlex.split(f"{name} {use.words}".replace("STORE", store))
            ran = world.mcpconf(*words, status=use.status, input=use.input, start_new_session=True)
            assert MARK not in ran.stdout + ran.stderr, words
            assert world.files_holding(HELD) == held, words
            assert set(world.files_holding(TYPED)) <= {cursor, *stored, *copied}, words

    assert world.files_holding(TYPED) == stored
    served = world.render(start_new_session=True)
    assert served["works"]["env"]["KEY"] == HELD
    assert served["i"]["env"]["I_KEY"] == f"{TYPED}-0"


LOGIN_USES = [
    "login wiki",
    "login --list --json",
    "check wiki",
    "exec wiki",
    "ls --json",
    "explain",
    "explain --json",
    "render --redact",
    "render --redact --client claude",
    "render --client codex --launch",
    "run claude",
    "doctor",
    "log --json",
]


@pytest.mark.mounts
@pytest.mark.parametrize("store", ["env", "keyring", "pass"])
def test_no_command_shows_or_copies_a_logins_secrets(world, store):
    start_store(world, store)
    world.program("claude", 'echo "$@"; env; cat "${1#*=}"')
    with wiki_service(world) as service:
        service.token_prefix = MARK
        service.token_fields["expires_in"] = 1
        more = f"store: {store}\nsecrets: {{APP: {json.dumps(behind_a_command(world))}}}\n"
        declare(world, service, more=more, oauth={"client_id": "app", "client_secret": "${APP}"})
        for line in LOGIN_USES:
            ran = world.mcpconf(*line.split(), start_new_session=True)
            assert ran.stdout or line == "exec wiki", line
            assert MARK not in ran.stdout + ran.stderr, line
            assert world.files_holding(MARK) == records(world), line
        assert world.mcpconf("token", "wiki").stdout.strip() in service.access_tokens

        service.routes["/revoke"] = lambda request: (400, {"error": request.fields["token"]})
        assert MARK not in world.mcpconf("logout", "wiki").stderr
        assert world.files_holding(MARK) == []
