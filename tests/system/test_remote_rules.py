"""Rules by git remote, in repositories that the real git has made."""

import json

import pytest

OWN = "home/.config/mcpconf/mcpconf.yaml"
SERVERS = {"s": {"command": "c"}}
ORIGINS = {
    "https://github.com/acme/api.git": "acme",
    "git@github.com:acme/api": "acme",
    "ssh://git@GitHub.com:22/Acme/group/api.git/": "acme",
    "https://user:p%40ss@github.com/acme/api": "acme",
    "gh:acme/api": "acme",
    "ssh://git@ssh.github.com:443/acme/api.git": "acme",
    "https://acme@dev.azure.com/acme/shop/_git/api": "azure",
    "git@ssh.dev.azure.com:v3/acme/shop/api": "azure",
    "git@ssh.dev.azure.com:v3/acme/shop/other": "default",
    "https://github.com/acme/secret.git": "inner",
    "https://github.com/acme/secret-too": "acme",
    "https://github.com/acme-labs/api": "default",
    "https://github.com.evil.example/acme/api": "default",
    "https://notgithub.com/acme/api": "default",
    "https://github.com@evil.example/acme/api": "default",
    "https://evil.example/github.com/acme/api": "default",
    "https://evil.example#@github.com/acme/api": "default",
    "https://github.com/acme/../other/api": "default",
    "github.com/acme/a-local-folder": "default",
}


@pytest.fixture
def api(world):
    world.write(OWN, {"mcp_servers": SERVERS})
    world.mcpconf("use", "acme", "--remote", "github.com/acme/*")
    folder = world.folder("home/code/api")
    world.git(folder, "init", "-q")
    world.git(folder, "commit", "-q", "--allow-empty", "-m", "first")
    world.git(folder, "remote", "add", "origin", "git@github.com:acme/api.git")
    return folder


def profile(world, folder):
    return world.mcpconf("use", cwd=folder).stdout.split()[0]


def test_a_pattern_matches_whole_names_by_any_transport(world, api):
    world.mcpconf("use", "inner", "--remote", "https://github.com/acme/secret.git")
    world.mcpconf("use", "azure", "--remote", "https://dev.azure.com/acme/shop/_git/api")
    world.git(api, "config", "--global", "url.git@github.com:.insteadOf", "gh:")
    for origin, expected in ORIGINS.items():
        world.git(api, "remote", "set-url", "origin", origin)
        assert profile(world, api) == expected, origin


@pytest.mark.parametrize("pattern", ["acme/*", "acme/api", "acme"])
def test_a_pattern_with_no_host_does_not_leave_the_personal_account(world, api, pattern):
    assert "its host" in world.mcpconf("use", "acme", "--remote", pattern, status=2).stderr
    world.write(OWN, {"mcp_servers": SERVERS, "remotes": {pattern: {"profile": "acme"}}})
    assert "its host" in world.mcpconf("exec", "s", cwd=api, status=1).stderr
    world.git(api, "remote", "set-url", "origin", "git@github.com:other/api.git")
    assert profile(world, api) == "default"


@pytest.mark.parametrize("pattern", ["forge:acme/*", "https://forge/acme", "alias/acme/*"])
def test_a_host_need_not_have_a_dot(world, api, pattern):
    world.write("home/.ssh/config", "Host alias\nHostName forge")
    world.mcpconf("use", "inside", "--remote", pattern)
    world.git(api, "remote", "set-url", "origin", "git@alias:acme/api.git")
    assert profile(world, api) == "inside"


SSH_CONFIG = """\
Include config.d/* ~/missing/*
# Host work
Host home "work" # other
\tIdentityFile ~/.ssh/work
\thostname = github.com\r
Host github
  HostName %h.com
Host hub-* !hub-own
  HostName "ssh.github.com"
Host work
  HostName too-late.example
Match exec false
  HostName github.com
Host empty
  HostName ""
Host circle
  Include config
"""


def test_an_ssh_alias_counts_as_its_host(mounted, api):
    mounted.write("home/.ssh/config", SSH_CONFIG)
    mounted.write(
        "home/.ssh/config.d/a", "Host included\nHostName github.com\nHost home\nHostName h"
    )
    others = ["home", "hub-own", "empty", "circle", "other"]
    for host in ["work", "github", "hub-acme", "included", *others]:
        mounted.git(api, "remote", "set-url", "origin", f"git@{host}:acme/api.git")
        assert profile(mounted, api) == ("default" if host in others else "acme"), host
    explanation = mounted.session("s", cwd=api) / "explain.json"
    assert json.loads(explanation.read_text())["profile"]["name"] == "default"
    mounted.write("home/.ssh/config.d/b", "\ufeffHost other\nHostName github.com")
    assert json.loads(explanation.read_text())["profile"]["name"] == "acme"
    for origin in ["https://work/acme/api.git", "git@unlisted:acme/api.git"]:
        mounted.git(api, "remote", "set-url", "origin", origin)
        assert profile(mounted, api) == "default", origin


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff[Remote "origin"]\r\n\tURL="git@github.com:acme/api" ; mine\r\n',
        "[remote.origin] url = https://github.com/\\\nacme/api # mine\n",
        '[remote "upstream"]\nurl = h:x\n[remote "origin"]\n# url = h:x\n[include]\npath = ../more',
    ],
)
def test_the_config_is_read_as_git_reads_it(world, api, text):
    world.write(api / "more", '[remote "origin"]\nurl = https://github.com/acme/api\nurl = h:x\n')
    world.write(api / ".git/config", text)
    assert "acme/api" in world.git(api, "remote", "get-url", "origin")
    assert profile(world, api) == "acme"


def test_it_holds_in_worktrees_and_submodules_and_loses_to_a_folder(world, api):
    tree = world.root / "tree"
    world.git(api, "worktree", "add", "-q", tree)
    world.git(tree, "-c", "protocol.file.allow=always", "submodule", "add", "-q", api, "sub")
    assert [profile(world, at) for at in [tree, tree / "sub", api.parent]] == ["acme"] * 2 + [
        "default"
    ]
    world.mcpconf("use", "lib", "--remote", "lib.example")
    world.git(tree / "sub", "remote", "set-url", "origin", "https://lib.example/a/b")
    assert profile(world, tree / "sub") == "lib"
    world.mcpconf("use", "mine", api.parent)
    assert profile(world, api) == "mine"
    world.mcpconf("use", "--clear", api.parent)
    world.mcpconf("use", "--clear", "--remote", "git@github.com:acme/*")
    assert profile(world, api) == "default"


def test_it_isolates_and_an_outer_rules_server_is_inherited(world, api):
    entry = {"command": "c", "env": {"TEAM": "mine"}}
    own = {
        "mcp_servers": {"wiki": {"url": "https://w.example"}},
        "remotes": {"github.com/acme": {"profile": "acme"}},
        "folders": {
            "~": {"mcp_servers": {"outer": entry}},
            str(api): {"mcp_servers": {"own": entry}},
        },
    }
    world.write(OWN, own)
    status = json.loads(world.mcpconf("status", "--json", cwd=api).stdout)
    states = {server["name"]: server["state"] for server in status["servers"]}
    assert states == {"wiki": "needs-login", "outer": "needs-review", "own": "ready"}
    world.mcpconf("profile", "rm", "acme", "--yes")
    assert profile(world, api) == "default"


@pytest.mark.mounts
def test_a_mount_follows_the_remote_but_a_sandbox_cannot_choose_by_it(world, api):
    world.mount()
    explained = world.session("s", cwd=api) / "explain.json"
    assert json.loads(explained.read_text())["profile"]["name"] == "acme"
    world.git(api, "remote", "remove", "origin")
    assert json.loads(explained.read_text())["profile"]["name"] == "default"
    world.mount("--session", "s", point=world.root / "box")
    assert "a sandbox can change" in (world.root / "box/explain.txt").read_text()
