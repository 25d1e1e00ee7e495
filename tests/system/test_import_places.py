"""Where import looks for each client's servers."""

import os
import threading
import time

import pytest

PLAIN = {"mcpServers": {"s": {"command": "c"}}}
EDITOR = {"servers": {"s": {"command": "c"}}}
OPENCODE = {"mcp": {"s": {"type": "local", "command": ["c"]}}}
CODEX = "[mcp_servers.s]\ncommand = 'c'\n"
CLINE = "globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"


@pytest.mark.parametrize(
    "client, path, content",
    [
        ("vscode", ".config/Code/User/profiles/-1a2b/mcp.json", EDITOR),
        ("vscode", ".config/Code - OSS/User/mcp.json", EDITOR),
        ("vscode", ".var/app/com.visualstudio.code/config/Code/User/mcp.json", EDITOR),
        ("vscode", ".local/share/code-server/User/mcp.json", EDITOR),
        ("vscode", ".vscode-server-insiders/data/User/mcp.json", EDITOR),
        ("cline", f".vscode-server/data/User/{CLINE}", PLAIN),
        ("codex", ".codex/work.config.toml", CODEX),
        ("mcporter", ".config/mcporter/mcporter.json", PLAIN),
        ("opencode", ".opencode/opencode.json", OPENCODE),
        ("kilo", ".config/kilo/config.json", OPENCODE),
    ],
)
def test_a_less_usual_place_is_found(world, client, path, content):
    world.write(f"home/{path}", content)
    assert f"s  from {client}" in world.mcpconf("import", "--dry-run").stdout


@pytest.mark.parametrize(
    "client, variable, inside, content",
    [
        ("cline", "CLINE_DATA_DIR", "settings/cline_mcp_settings.json", PLAIN),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "", PLAIN),
        ("opencode", "OPENCODE_CONFIG_DIR", "opencode.json", OPENCODE),
        ("opencode", "OPENCODE_CONFIG", "", OPENCODE),
        ("kilo", "KILO_CONFIG", "", OPENCODE),
        ("mcporter", "MCPORTER_CONFIG", "", PLAIN),
        ("amp", "AMP_SETTINGS_FILE", "", {"amp.mcpServers": PLAIN["mcpServers"]}),
    ],
)
def test_a_place_that_a_variable_names_is_found(world, client, variable, inside, content):
    env = {variable: world.root / "named"}
    assert world.mcpconf("import", "--dry-run", env=env).stderr == ""
    world.write(world.root / "named" / inside, content)
    assert f"s  from {client}" in world.mcpconf("import", "--dry-run", env=env).stdout


def test_a_file_is_read_as_its_client_reads_it_whatever_its_name(world):
    file = world.write("any.json", {"mcpServers": {"s": {"url": "https://h.example/mcp"}}})
    world.mcpconf("import", "--yes", env={"CLINE_MCP_SETTINGS_PATH": file})
    assert world.render()["s"]["type"] == "sse"


def test_the_file_that_a_run_gives_its_client_is_not_imported(world):
    with world.write("given.toml", CODEX).open() as given:
        link = world.folder("home/.codex") / "mcpconf-1.config.toml"
        link.symlink_to(f"/proc/{os.getpid()}/fd/{given.fileno()}")
        assert "nothing new" in world.mcpconf("import", "--dry-run").stdout


def test_a_file_that_is_being_saved_is_waited_for(world):
    file = world.write("home/.claude.json", "")

    def finish_saving():
        time.sleep(0.1)
        world.write(file, PLAIN)

    editor = threading.Thread(target=finish_saving)
    editor.start()
    said = world.mcpconf("import", "--dry-run").stdout
    editor.join()
    assert "s  from claude" in said
