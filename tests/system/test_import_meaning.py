"""An imported entry means what it meant to its client."""

import json

import pytest

from homes import DIALECTS, OWN, document, entries_of, local_entry

LINK = ["import", "--link", "--yes"]


def give(world, client, **entries):
    return world.write(world.home / DIALECTS[client].path, document(client, entries))


def own_text(world, name="mcpconf.yaml"):
    path = world.home / OWN / name
    return path.read_text() if path.exists() else ""


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "cmd", "args": ["/c", "echo", "a b"]},
        {"command": "echo 'a b'"},
        {"command": "MODE=x echo 'a b'"},
    ],
)
def test_a_command_line_starts_here_and_goes_back_as_it_was(world, entry):
    file = give(world, "cursor", s=entry)
    before = file.read_bytes()
    world.mcpconf(*LINK)
    assert world.mcpconf("exec", "s").stdout == "a b\n"
    world.mcpconf("eject", "--yes")
    assert file.read_bytes() == before


@pytest.mark.parametrize("way", [[], ["--link"], ["--clean"]])
def test_a_project_of_windows_is_left_alone(world, way):
    project = {"mcpServers": {"db": {"command": "db-mcp"}}, "disabledMcpServers": ["docs"]}
    projects = {"C:\\Users\\someone\\app": project}
    content = {"mcpServers": {"docs": {"command": "docs-mcp"}}, "projects": projects}
    file = world.write("home/.claude.json", content)
    assert "not one of this system" in world.mcpconf("import", "--yes", *way).stderr
    assert "docs-mcp" in own_text(world) and "C:" not in own_text(world)
    assert json.loads(file.read_text())["projects"] == projects


@pytest.mark.parametrize("code", ["$(cat token)", '"$(cat token)"', "`cat token`"])
def test_shell_code_that_fetches_a_token_is_no_secret(world, code):
    world.write("token", "fetched-5512\n")
    script = f"FORGE_TOKEN={code} exec printenv FORGE_TOKEN"
    give(world, "claude", forge={"command": "sh", "args": ["-c", script]})
    world.mcpconf(*LINK)
    assert own_text(world, ".env") == ""
    assert world.mcpconf("exec", "--for", "claude", "forge").stdout == "fetched-5512\n"


def test_a_time_out_of_a_login_is_no_secret(world):
    give(world, "claude", s={"command": "mcp-remote", "args": ["--auth-timeout", "120"]})
    world.mcpconf(*LINK)
    assert own_text(world, ".env") == ""


def test_an_argument_that_names_the_entrys_own_variable_stays_text_in_one_server(world):
    entry = local_entry(
        "cursor", ["echo", "Authorization:${AUTH_HEADER}"], {"AUTH_HEADER": "Bearer hush-4471"}
    )
    for client in ["cursor", "claude-desktop"]:
        give(world, client, s=entry)
    world.mcpconf(*LINK)
    assert [*world.render()] == ["s"]
    started = world.mcpconf(*entries_of(world.home, "cursor")["s"]["args"], cwd=world.folder("app"))
    assert started.stdout == "Authorization:${AUTH_HEADER}\n"
    world.mcpconf("eject", "--yes")
    assert entries_of(world.home, "cursor")["s"] == entry


@pytest.mark.parametrize("client", ["opencode", "kilo", "gemini", "crush", "vscode", "cursor"])
@pytest.mark.parametrize("name", ["DOCS_REGION", "DOCS_API_KEY"])
def test_a_reference_that_its_client_made_empty_is_empty(world, client, name):
    env = {"GIVEN": DIALECTS[client].reference % name}
    give(world, client, docs=local_entry(client, ["printenv", "GIVEN"], env))
    give(
        world,
        "claude",
        docs=local_entry("claude", ["printenv", "GIVEN"], {"GIVEN": f"${{{name}}}"}),
    )
    world.mcpconf(*LINK)
    assert [*world.render()] == ["docs"]
    for shell in [{}, {name: "set"}]:
        started = world.mcpconf("exec", "--for", client, "--cwd", world.root, "docs", env=shell)
        assert started.stdout == f"{shell.get(name, '')}\n"


def test_a_token_that_the_shell_has_stays_a_need(world):
    give(
        world, "opencode", docs=local_entry("opencode", ["true"], {"API_KEY": "{env:DOCS_API_KEY}"})
    )
    world.mcpconf(*LINK, env={"DOCS_API_KEY": "at-the-time"})
    assert "DOCS_API_KEY" in world.mcpconf("exec", "--for", "opencode", "docs", status=1).stderr


@pytest.mark.parametrize("imports", [["box", "other"], ["other", "box"], ["box other"]])
@pytest.mark.parametrize("shell", [{"FORGE_TOKEN": "of-the-shell"}, {}])
def test_a_container_does_not_get_another_entrys_variable(world, shell, imports):
    engine = world.write("bin/docker", '#!/bin/sh\nprintf %s "$FORGE_TOKEN"\n')
    engine.chmod(0o755)
    entries = {
        "box": {"command": str(engine), "args": ["run", "-i", "-e", "FORGE_TOKEN", "image"]},
        "other": {"command": str(engine), "env": {"FORGE_TOKEN": "hush-Zq81x7"}},
    }
    for names in imports:
        give(world, "claude", **{name: entries[name] for name in names.split()})
        world.mcpconf("import", "--yes", env=shell)
    assert world.mcpconf("exec", "box", env=shell).stdout == shell.get("FORGE_TOKEN", "")
    assert world.mcpconf("exec", "other", env=shell).stdout == "hush-Zq81x7"


@pytest.mark.parametrize("way", ["--link", "--clean"])
def test_the_plan_does_not_promise_to_change_a_read_only_file(world, way):
    """Nix's home-manager makes such a link."""
    stored = world.write("store/config.toml", '[mcp_servers.notes]\ncommand = "notes-mcp"\n')
    stored.chmod(0o444)
    (world.folder("home/.codex") / "config.toml").symlink_to(stored)
    plan = world.mcpconf("import", way, "--dry-run").stdout
    assert "read-only" in plan and "will" not in plan


NOTES = {"command": "notes-mcp", "env": {"NOTES_TOKEN": "tok_Zq81mmAbc9921xyz"}}


@pytest.mark.parametrize(
    "name",
    [
        ".claude.json.corrupted.1751000000000",
        ".claude/backups/.claude.json.corrupted.1",
        ".claude.json.backup",
        ".claude.json.bak",
    ],
)
def test_a_copy_that_keeps_a_token_is_named(world, name):
    file = give(world, "claude", notes=NOTES)
    world.write(world.home / name, file.read_text()[:-1] + ', "numStart')
    world.write(world.home / ".claude.json.harmless", "{}")
    said = world.mcpconf(*LINK)
    assert name in said.stdout + said.stderr
    assert "harmless" not in said.stdout + said.stderr


def test_a_backup_past_the_limit_is_named(world):
    give(world, "claude", notes=NOTES)
    with world.write("home/.claude.json.backup", "{").open("r+") as file:
        file.truncate(257 << 20)
    assert ".claude.json.backup keeps its tokens" in world.mcpconf(*LINK).stderr


def test_a_token_in_an_extensions_settings_is_named(world):
    give(
        world,
        "zed",
        hub={"settings": {"github_personal_access_token": "ghp_first"}},
        plain={"settings": {"region": "eu"}},
    )
    said = world.mcpconf(*LINK).stderr
    assert '"hub" keep a secret' in said and '"plain" keep' not in said


def test_a_draft_that_a_kill_has_left_goes_with_the_next_command(world):
    give(world, "claude", notes=NOTES)
    world.mcpconf(*LINK)
    draft = world.write(world.home / OWN / "..env.mcpconf-draft", own_text(world, ".env"))
    world.git(draft.parent, "init", "-q")
    assert "draft" not in world.git(draft.parent, "status", "--short")
    world.mcpconf("disable", "notes")
    assert not draft.exists()


def test_an_env_file_that_is_not_there_is_named_in_the_servers_log(world):
    give(world, "vscode", notes={"command": "true", "envFile": "${workspaceFolder}/.env"})
    world.mcpconf(*LINK)
    started = world.mcpconf("exec", "--for", "vscode", "--cwd", world.folder("app"), "notes")
    assert "app/.env is not merged" in started.stderr
