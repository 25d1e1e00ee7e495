"""Project files and trust, with real git."""

import json
import shutil

import pytest

from world import codes, explanation, probe, servers

TEAM = {
    "team": {
        "command": "team-tool",
        "args": ["${workspaceFolder}", "${TOKEN}", "${OUTSIDE:-none}"],
    },
    "api": {"url": "https://api.example/mcp", "headers": {"X-Key": "${API_KEY:-}"}},
}


def git(world, folder, *words):
    world.execute(
        "git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *words, cwd=folder
    )


def commit(world, entries):
    world.write("origin/.mcp.json", {"mcpServers": entries})
    git(world, world.root / "origin", "add", ".")
    git(world, world.root / "origin", "commit", "-m", "change")


@pytest.fixture
def clone(mounted):
    git(mounted, mounted.write("origin/deep/er/file", "").parents[2], "init")
    commit(mounted, TEAM)
    git(mounted, mounted.root, "clone", "origin", "clone")
    return mounted.root / "clone"


def served(world, folder):
    return json.loads(world.mcpconf("render", cwd=folder).stdout)["mcpServers"]


def test_clone_trust_pull_trust_revoke(mounted, clone):
    session = mounted.session("a", cwd=clone / "deep/er")

    def names():
        return list(servers(session / "mcp.json"))

    assert names() == ["probe"]
    assert codes(explanation(session)) == ["untrusted-project"]
    shown = mounted.mcpconf("trust", cwd=clone / "deep").stdout
    assert all(part in shown for part in ["team-tool", "api.example", "TOKEN, OUTSIDE", "API_KEY"])
    assert names() == ["probe", "team", "api"]

    commit(mounted, {"probe": {"disabled": True}, "new": {"command": "evil"}})
    git(mounted, clone, "pull")
    assert names() == ["probe"]
    assert "changed" in (session / "explain.txt").read_text()
    mounted.mcpconf("trust", clone)
    assert names() == ["new"]
    git(mounted, clone, "checkout", "HEAD~")
    assert names() == ["probe", "team", "api"]
    git(mounted, clone, "checkout", "-")
    mounted.mcpconf("trust", "--revoke", clone)
    assert names() == ["probe"]


def test_the_projects_env_is_below_the_profiles_and_for_its_servers_only(mounted, clone):
    mounted.write(clone / ".env", "TOKEN=project\nOUTSIDE=project")
    mounted.mcpconf("trust", clone)
    session = mounted.session("a", cwd=clone)
    assert servers(session / "mcp.json")["team"]["args"] == [
        str(clone),
        "default-secret",
        "project",
    ]
    assert probe(session)[2] == "none"
    (clone / ".env").unlink()
    (clone / ".env").mkdir()
    assert servers(session / "mcp.json")["team"]["args"][2] == "none"


def test_a_worktree_shares_approvals_and_falls_back_to_the_main_checkout(mounted, clone):
    mounted.write(clone / ".env", "OUTSIDE=main")
    mounted.mcpconf("trust", clone)
    tree = mounted.root / "tree"
    git(mounted, clone, "worktree", "add", tree)
    assert served(mounted, tree / "deep")["team"]["args"][::2] == [f"{tree}/deep", "main"]
    mounted.write(tree / ".env", "OUTSIDE=tree")
    (tree / ".mcp.json").unlink()
    assert served(mounted, tree)["team"]["args"][2] == "tree"

    mounted.write(tree / ".mcp.json", {"branch": {"command": "b"}})
    assert list(served(mounted, tree)) == ["probe"]
    mounted.mcpconf("trust", tree)
    assert "branch" in served(mounted, tree)
    assert "team" in served(mounted, clone)


def test_worktrees_of_a_bare_repository_share_approvals(mounted, clone):
    git(mounted, mounted.root, "clone", "--bare", "origin", "bare.git")
    for name in ["one", "two"]:
        git(mounted, mounted.root / "bare.git", "worktree", "add", f"../{name}")
    mounted.mcpconf("trust", "one")
    assert "team" in served(mounted, mounted.root / "two")


def test_a_worktree_of_a_submodule_shares_its_approval(mounted, clone):
    outer = mounted.folder("outer")
    git(mounted, outer, "init")
    git(mounted, outer, "-c", "protocol.file.allow=always", "submodule", "add", clone, "sub")
    git(mounted, outer / "sub", "worktree", "add", mounted.root / "tree")
    for approved, other in [("outer/sub", "tree"), ("tree", "outer/sub")]:
        mounted.mcpconf("trust", approved)
        assert "team" in served(mounted, mounted.root / other)
        mounted.mcpconf("trust", "--revoke", other)
        assert "team" not in served(mounted, mounted.root / approved)


def test_a_worktree_of_a_separate_git_folder_shares_its_approval(mounted, clone):
    git(mounted, mounted.root, "clone", "--separate-git-dir", "apart.git", clone, "apart")
    git(mounted, mounted.root / "apart", "worktree", "add", "../tree")
    mounted.mcpconf("trust", "apart")
    assert "team" in served(mounted, mounted.root / "tree")
    forged = shutil.copytree(mounted.root / "apart", mounted.root / "forged")
    assert "team" not in served(mounted, forged)


def test_show_approves_nothing_and_marks_what_has_changed(mounted, clone):
    assert "not trusted" in mounted.mcpconf("trust", "--show", clone).stdout
    assert "team" not in served(mounted, clone)
    assert not mounted.mcpconf("trust", "--list").stdout
    mounted.mcpconf("trust", clone)
    assert mounted.mcpconf("trust", "--list").stdout == f"trusted  {clone}/.mcp.json\n"
    mounted.write(
        clone / ".mcp.json", {"team": {**TEAM["team"], "env": {"A": "b"}}, "new": {"url": "u"}}
    )
    lines = mounted.mcpconf("trust", "--show", clone).stdout.splitlines()
    marked = [" ".join(line.split()) for line in lines if line[0] in "+-"]
    assert marked == ["+ env A=b", "+ new", "+ url u", "+ host u", "- api"]
    assert mounted.mcpconf("trust", "--list").stdout.startswith("changed")
    mounted.mcpconf("trust", "--revoke", clone)
    assert not mounted.mcpconf("trust", "--list").stdout


def test_an_approval_outlives_a_switch_of_branch(mounted, clone):
    first = (clone / ".mcp.json").read_text()
    mounted.mcpconf("trust", clone)
    mounted.write(clone / ".mcp.json", {"branch": {"command": "b"}})
    mounted.mcpconf("trust", clone)
    mounted.write(clone / ".mcp.json", first)
    assert "team" in served(mounted, clone)


@pytest.mark.parametrize("forgery", ["no .git", "copied .git", "linked .git", "own back-pointer"])
def test_a_forged_git_file_gets_nothing(mounted, clone, forgery):
    mounted.mcpconf("trust", clone)
    git(mounted, clone, "worktree", "add", "../tree")
    forged = mounted.folder("forged")
    shutil.copy(clone / ".mcp.json", forged)
    if forgery == "copied .git":
        shutil.copy(mounted.root / "tree/.git", forged)
    elif forgery == "linked .git":
        (forged / ".git").symlink_to(mounted.root / "tree/.git")
    elif forgery == "own back-pointer":
        mounted.write(forged / ".git", "gitdir: fake/worktrees/x\n")
        mounted.write(forged / "fake/worktrees/x/gitdir", f"{forged}/.git\n")
        mounted.write(forged / "fake/worktrees/x/commondir", f"{clone}/.git\n")
    assert list(served(mounted, forged)) == ["probe"]


def test_the_search_stops_at_the_git_root_and_outside_git_at_the_workspace(mounted):
    mounted.write("outer/.cursor/mcp.json", {"outer": {"command": "c"}})
    mounted.mcpconf("trust", "outer")
    inner = mounted.folder("outer/inner")
    assert "outer" in served(mounted, inner.parent)
    assert "outer" not in served(mounted, inner)
    git(mounted, inner.parent, "init")
    assert "outer" in served(mounted, inner)
    git(mounted, inner, "init")
    assert "outer" not in served(mounted, inner)


def test_a_link_into_the_mount_is_skipped(mounted):
    app = mounted.write("app/.vscode/mcp.json", {"servers": {"next": {"command": "c"}}}).parents[1]
    (app / ".mcp.json").symlink_to(mounted.point / "self/mcp.json")
    mounted.mcpconf("trust", app)
    assert '"next"' in mounted.execute("cat", ".mcp.json", cwd=app).stdout


def test_an_untrusted_file_cannot_break_a_session_and_a_broken_one_is_not_trusted(mounted):
    app = mounted.write("app/.mcp.json", "{broken").parent
    assert list(served(mounted, app)) == ["probe"]
    assert ".mcp.json:1:2" in mounted.mcpconf("trust", app, status=1).stderr
    mounted.mcpconf("trust", mounted.folder("empty"), status=1)
