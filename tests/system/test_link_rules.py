"""A client's own rules and a company's policy hold after linking, and after a rename."""

import pytest

from homes import DIALECTS, document, entries_of, local_entry

LINK = ["import", "--link", "--yes"]
SETTINGS = ".claude/settings.json"
LOCAL = {"command": "gh-mcp", "args": ["stdio"]}
REMOTE = {"type": "http", "url": "https://wiki.example/mcp"}
WITH_TOKEN = REMOTE | {"headers": {"Authorization": "Bearer hush-4471xq"}}
CODEX = "[mcp_servers.github]\ncommand = 'gh-mcp'\nargs = ['stdio']\ndisabled_tools = ['github']\n"


@pytest.mark.parametrize(
    "client, path, rules",
    [
        ("claude", SETTINGS, {"permissions": {"deny": ["mcp__github__delete_repo"]}}),
        ("claude", SETTINGS, {"deniedMcpServers": [{"serverName": "github"}]}),
        ("claude", "app/.claude/settings.local.json", {"permissions": {"allow": ["mcp__github"]}}),
        ("gemini", ".gemini/policies/mine.toml", "[[rule]]\nmcpName = 'github'\ndecision = 'deny'"),
        ("gemini", None, {"mcp": {"allowed": ["github"]}}),
        ("opencode", None, {"permission": {"github_*": "ask"}}),
        ("cursor", ".cursor/cli-config.json", {"permissions": {"deny": ["Mcp(github:push)"]}}),
    ],
)
def test_rename_keeps_the_name_in_a_client_whose_rules_go_by_it(world, client, path, rules):
    content = document(client, {"github": local_entry(client, ["gh-mcp", "stdio"], {})})
    projects = {"projects": {str(world.home / "app"): {}}} if client == "claude" else {}
    world.write(world.home / DIALECTS[client].path, content | projects | ({} if path else rules))
    world.write("home/.codex/config.toml", CODEX)
    if path:
        world.write(world.home / path, rules)
    world.mcpconf(*LINK)
    assert f'In {client} it stays "github"' in world.mcpconf("rename", "github", "hub").stdout
    assert "'hub'" in str(entries_of(world.home, client)["github"])
    assert [*entries_of(world.home, "codex")] == ["hub"]


def test_rename_leaves_no_profile_of_codex_without_its_entry(world):
    world.write("home/.codex/config.toml", CODEX)
    world.write("home/.codex/quiet.config.toml", "[mcp_servers.github]\nenabled = false\n")
    world.mcpconf(*LINK)
    world.mcpconf("rename", "github", "hub")
    assert [*entries_of(world.home, "codex")] == ["github"]


def test_another_servers_rule_keeps_no_name(world):
    world.write("home/.claude.json", {"mcpServers": {"git": LOCAL}})
    world.write(world.home / SETTINGS, {"permissions": {"deny": ["mcp__github__x", "Bash(git:*)"]}})
    world.mcpconf(*LINK)
    world.mcpconf("rename", "git", "vcs")
    assert [*entries_of(world.home, "claude")] == ["vcs"]


@pytest.mark.parametrize(
    "entry, policy",
    [
        (WITH_TOKEN, {"deniedMcpServers": [{"serverUrl": "https://*.example/*"}]}),
        (REMOTE, {"deniedMcpServers": [{"serverUrl": "https://wiki.example/mcp"}]}),
        (LOCAL, {"deniedMcpServers": [{"serverCommand": ["gh-mcp", "stdio"]}]}),
        (WITH_TOKEN, {"allowedMcpServers": [{"serverUrl": "https://wiki.example/*"}]}),
        (LOCAL, {"allowedMcpServers": [{"serverCommand": ["gh-mcp", "stdio"]}]}),
    ],
)
def test_an_entry_that_a_policy_names_is_not_rewritten(world, entry, policy):
    world.write("home/.claude.json", {"mcpServers": {"s": entry}})
    world.write(world.home / SETTINGS, policy)
    assert "the policy in" in world.mcpconf(*LINK).stdout
    world.mcpconf("use", "work", world.folder("home/work"))
    assert entries_of(world.home, "claude") == {"s": entry}


def test_a_later_policy_is_not_slipped_past(world):
    world.write("home/.claude.json", {"mcpServers": {"wiki": REMOTE, "other": {"command": "x"}}})
    world.mcpconf(*LINK)
    denied = [{"serverUrl": "https://wiki.example/*"}, {"serverCommand": ["gh-mcp"]}]
    world.write(world.home / SETTINGS, {"deniedMcpServers": denied})
    world.mcpconf("use", "work", world.folder("home/work"))
    assert "policy" in world.mcpconf("add", "github", "gh-mcp").stderr
    assert entries_of(world.home, "claude")["wiki"] == REMOTE
    assert [*entries_of(world.home, "claude")] == ["wiki", "other"]


@pytest.mark.root
def test_codexs_requirements_keep_its_entries(world):
    """Only root can put a folder of its own in the place of /etc."""
    file = world.write("home/.codex/config.toml", CODEX)
    world.write("etc/codex/requirements.toml", "[mcp_servers.github.identity]\ncommand = 'gh-mcp'")
    script = f"mount --bind {world.root}/etc /etc && mcpconf import --link --yes"
    assert (
        "the policy in /etc/codex" in world.execute("unshare", "--mount", "sh", "-c", script).stdout
    )
    assert file.read_text() == CODEX


@pytest.mark.parametrize("rule_comes", ["before", "after"])
@pytest.mark.parametrize("more", [{}, {"headers": {"X-Team": "a"}}, {"oauth": {"clientId": "id"}}])
def test_a_folder_rule_sends_every_remote_entry_through_exec(world, rule_comes, more):
    file = world.write("home/.claude.json", {"mcpServers": {"wiki": REMOTE | more}})
    before = file.read_bytes()
    steps = [["use", "work", world.folder("home/work")], LINK]
    for words in steps if rule_comes == "before" else reversed(steps):
        world.mcpconf(*words)
    assert entries_of(world.home, "claude")["wiki"]["args"] == ["exec", "--for", "claude", "wiki"]
    world.mcpconf("eject", "--yes")
    assert file.read_bytes() == before


@pytest.mark.parametrize("more", [{"headersHelper": "echo {}"}, {"oauth": {"clientId": "id"}}])
def test_the_first_rule_links_the_remote_entries_that_were_left(world, more):
    token = "ghp_" + "a1B2" * 9
    entry = REMOTE | {"headers": {"X-Api-Key": token}} | more
    content = {"mcpServers": {"wiki": entry, "local": {"command": "cat"}}}
    file = world.write("home/.claude.json", content)
    backup = world.write("home/.claude.json.backup", content)
    before = file.read_bytes()
    world.mcpconf(*LINK)
    assert entries_of(world.home, "claude")["wiki"] == entry
    unlinked = world.write(world.home / DIALECTS["cursor"].path, {"mcpServers": {"own": REMOTE}})
    work = world.folder("home/work")
    assert "are linked too" in world.mcpconf("use", "work", work).stdout
    assert entries_of(world.home, "claude")["wiki"]["args"] == ["exec", "--for", "claude", "wiki"]
    assert token not in file.read_text() + backup.read_text()
    assert token not in world.mcpconf("render", "--cwd", work).stdout
    assert token in world.mcpconf("render").stdout
    assert "exec" not in unlinked.read_text()
    world.mcpconf("eject", "--yes")
    assert file.read_bytes() == before
