"""How to make each real client start its servers with no login, no network and no prompt."""

import json
import shutil
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from world import PROGRAM, wait_until

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "node_modules/.bin"

OFFLINE = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_FORCE_FILE_STORAGE": "true",
    "GEMINI_TELEMETRY_ENABLED": "false",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_PURE": "1",
    "KILO_DISABLE_AUTOUPDATE": "1",
    "KILO_DISABLE_DEFAULT_PLUGINS": "1",
    "KILO_DISABLE_MODELS_FETCH": "1",
    "KILO_PURE": "1",
    # A model of one's own needs no login. Nothing listens there, and no prompt is sent.
    "COPILOT_OFFLINE": "true",
    "COPILOT_MODEL": "none",
    "COPILOT_PROVIDER_BASE_URL": "http://127.0.0.1:39999/v1",
    "OPENAI_API_KEY": "none",
    "OPENAI_BASE_URL": "http://127.0.0.1:39999/v1",
    "OPENAI_MODEL": "none",
    "npm_config_offline": "true",
}
CODEX_SETTINGS = """\
check_for_update_on_startup = false
mcp_oauth_credentials_store = "file"
cli_auth_credentials_store = "file"
model_provider = "none"
model_providers.none = {name = "none", base_url = "http://127.0.0.1:39999/v1"}
analytics.enabled = false
features.plugins = false
features.apps = false
"""
GEMINI_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
}
STARTS_SERVERS = {
    "claude": "-p --input-format stream-json --output-format stream-json --verbose".split(),
    "codex": ["debug", "prompt-input"],
    "gemini": ["mcp", "list"],
    "opencode": ["mcp", "list"],
    "mcporter": ["list"],
    "kilo": ["mcp", "list"],
    "copilot": ["--acp"],
    "qwen": ["--acp"],
}


def require_no_network():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("clients run only without a network, as tests/run arranges")


def node_22(world, package):
    """Node.js 22 or later, for a package that needs it. Debian's is older."""
    if not (HERE / "node_modules" / package).exists():
        pytest.skip(f"{package} is not installed; tests/run does that where there is npm")
    for node in (shutil.which("node", path=folder) for folder in world.env["PATH"].split(":")):
        if node and int(world.execute(node, "-v").stdout[1:].split(".")[0]) >= 22:
            return node
    pytest.skip(f"{package} needs Node.js 22; tests/run installs that where there is micromamba")


def prepare(world, client, **entries):
    require_no_network()
    if not (PROGRAMS / client).exists():
        pytest.skip(f"{client} is not installed; tests/run does that where there is npm")
    world.env.update(OFFLINE, PATH=f"{PROGRAMS}:{world.env['PATH']}")
    world.write(world.home / ".codex/config.toml", CODEX_SETTINGS)
    world.write(world.home / ".gemini/settings.json", GEMINI_SETTINGS)
    world.write(world.hermes / "config.yaml", {"mcp_servers": entries})


def ask_claude(process, **request):
    message = {"type": "control_request", "request_id": "1", "request": request}
    print(json.dumps(message), file=process.stdin, flush=True)
    return json.loads(next(line for line in process.stdout if "control_response" in line))[
        "response"
    ]


def wait_for_claude(process):
    """It connects in the background, and would exit before that if its input ended."""

    def has_connected():
        time.sleep(0.1)
        servers = ask_claude(process, subtype="mcp_status")["response"]["mcpServers"]
        return all(server["status"] != "pending" for server in servers)

    wait_until(has_connected, "Claude Code has connected")


def open_agent_session(process, folder):
    """Over the Agent Client Protocol, a new session starts the servers."""
    requests = [
        ("initialize", {"protocolVersion": 1, "clientCapabilities": {}}),
        ("session/new", {"cwd": str(folder), "mcpServers": []}),
    ]
    for number, (method, params) in enumerate(requests):
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        print(json.dumps(request), file=process.stdin, flush=True)
        next(line for line in process.stdout if json.loads(line).get("id") == number)
    wait_until_idle(process)


def busy_seconds(pid):
    """How long the threads of a process and of its descendants have run, or waited for a core."""
    total = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        total += sum(map(int, (task / "schedstat").read_text().split()[:2])) / 1e9
        total += sum(map(busy_seconds, (task / "children").read_text().split()))
    return total


def wait_until_idle(process):
    """They connect in the background and do not say when they are done, but then they rest."""

    def rests():
        with suppress(FileNotFoundError, ProcessLookupError):
            before = busy_seconds(process.pid)
            time.sleep(0.5)
            return 0 <= busy_seconds(process.pid) - before < 0.02
        return False

    wait_until(rests, "the client is idle")


def launch(world, client, *arguments, wrapper=(PROGRAM, "run", "--"), words=None, **options):
    words = words or STARTS_SERVERS[client]
    process = world.start_piped(*wrapper, client, *arguments, *words, **options)
    if "--acp" in process.args:
        open_agent_session(process, options.get("cwd", world.root))
    return process


def finish(process):
    if "claude" in process.args:
        wait_for_claude(process)
    out, err = process.communicate()
    assert process.returncode == 0, out + err
    return out + err


def run(world, client, *arguments, **options):
    return finish(launch(world, client, *arguments, **options))


def recorder(world, name, *arguments, **more):
    """An entry for a stdio server whose starts `starts(world, name)` tells."""
    words = [str(HERE / "recorder.py"), str(world.folder("records") / name), *arguments]
    return {"command": sys.executable, "args": words, **more}


def configure(world, client, **more):
    """Prepares the client with a server "ours", which gets the workspace and a secret."""
    ours = recorder(world, "ours", "${workspaceFolder}", "${TOKEN}", env={"GIVEN": "${TOKEN}"})
    prepare(world, client, ours=ours, **more)


def starts(world, name):
    record = world.root / "records" / name
    return [json.loads(line) for line in record.read_text().splitlines()] if record.exists() else []


def in_shape_of(client, name, entry):
    """A config of the client's own, with one server."""
    if client == "codex":
        pairs = [f"{key} = {json.dumps(value)}\n" for key, value in entry.items()]
        return f"[mcp_servers.{name}]\n{''.join(pairs)}"
    if client in ["opencode", "kilo"]:
        local = {"type": "local", "command": [entry["command"], *entry["args"]]}
        return {"$schema": "https://opencode.ai/config.json", "mcp": {name: local}}
    return {"mcpServers": {name: entry}}


def write_users_file(world, client, config):
    if client in ["codex", "gemini"]:
        config = CODEX_SETTINGS + config if client == "codex" else {**GEMINI_SETTINGS, **config}
    places = {
        "claude": ".claude.json",
        "codex": ".codex/config.toml",
        "gemini": ".gemini/settings.json",
        "opencode": ".config/opencode/opencode.json",
        "mcporter": ".mcporter/mcporter.json",
        "kilo": ".config/kilo/kilo.json",
        "copilot": ".copilot/mcp-config.json",
        "qwen": ".qwen/settings.json",
    }
    return world.write(world.home / places[client], config)
