"""Project files and trust, with real git."""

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


def commit(world, entries):
    world.write("origin/.mcp.json", {"mcpServers": entries})
    world.git(world.root / "origin", "add", ".")
    world.git(world.root / "origin", "commit", "-m", "change")


@pytest.fixture
def clone(mounted):
    mounted.git(mounted.write("origin/deep/er/file", "").parents[2], "init")
    commit(mounted, TEAM)
    mounted.git(mounted.root, "clone", "origin", "clone")
    return mounted.root / "clone"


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
    mounted.git(clone, "pull")
    assert names() == ["probe"]
    assert "changed" in (session / "explain.txt").read_text()
    mounted.mcpconf("trust", clone)
    assert names() == ["new"]
    mounted.git(clone, "checkout", "HEAD~")
    assert names() == ["probe", "team", "api"]
    mounted.git(clone, "checkout", "-")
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
    mounted.git(clone, "worktree", "add", tree)
    assert mounted.render(cwd=tree / "deep")["team"]["args"][::2] == [f"{tree}/deep", "main"]
    mounted.write(tree / ".env", "OUTSIDE=tree")
    (tree / ".mcp.json").unlink()
    assert mounted.render(cwd=tree)["team"]["args"][2] == "tree"

    mounted.write(tree / ".mcp.json", {"branch": {"command": "b"}})
    assert list(mounted.render(cwd=tree)) == ["probe"]
    mounted.mcpconf("trust", tree)
    assert "branch" in mounted.render(cwd=tree)
    assert "team" in mounted.render(cwd=clone)


def test_worktrees_of_a_bare_repository_share_approvals(mounted, clone):
    mounted.git(mounted.root, "clone", "--bare", "origin", "bare.git")
    for name in ["one", "two"]:
        mounted.git(mounted.root / "bare.git", "worktree", "add", f"../{name}")
    mounted.mcpconf("trust", "one")
    assert "team" in mounted.render(cwd=mounted.root / "two")


def test_a_worktree_of_a_submodule_shares_its_approval(mounted, clone):
    outer = mounted.folder("outer")
    mounted.git(outer, "init")
    mounted.git(outer, "-c", "protocol.file.allow=always", "submodule", "add", clone, "sub")
    mounted.git(outer / "sub", "worktree", "add", mounted.root / "tree")
    for approved, other in [("outer/sub", "tree"), ("tree", "outer/sub")]:
        mounted.mcpconf("trust", approved)
        assert "team" in mounted.render(cwd=mounted.root / other)
        mounted.mcpconf("trust", "--revoke", other)
        assert "team" not in mounted.render(cwd=mounted.root / approved)


def test_a_worktree_of_a_separate_git_folder_shares_its_approval(mounted, clone):
    mounted.git(mounted.root, "clone", "--separate-git-dir", "apart.git", clone, "apart")
    mounted.git(mounted.root / "apart", "worktree", "add", "../tree")
    mounted.mcpconf("trust", "apart")
    assert "team" in mounted.render(cwd=mounted.root / "tree")
    forged = shutil.copytree(mounted.root / "apart", mounted.root / "forged")
    assert "team" not in mounted.render(cwd=forged)


def test_show_approves_nothing_and_marks_what_has_changed(mounted, clone):
    assert "not trusted" in mounted.mcpconf("trust", "--show", clone).stdout
    assert "team" not in mounted.render(cwd=clone)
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
    assert "team" in mounted.render(cwd=clone)


@pytest.mark.parametrize("forgery", ["no .git", "copied .git", "linked .git", "own back-pointer"])
def test_a_forged_git_file_gets_nothing(mounted, clone, forgery):
    mounted.mcpconf("trust", clone)
    mounted.git(clone, "worktree", "add", "../tree")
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
    assert list(mounted.render(cwd=forged)) == ["probe"]


def test_the_search_stops_at_the_git_root_and_outside_git_at_the_workspace(mounted):
    mounted.write("outer/.cursor/mcp.json", {"outer": {"command": "c"}})
    mounted.mcpconf("trust", "outer")
    inner = mounted.folder("outer/inner")
    assert "outer" in mounted.render(cwd=inner.parent)
    assert "outer" not in mounted.render(cwd=inner)
    mounted.git(inner.parent, "init")
    assert "outer" in mounted.render(cwd=inner)
    mounted.git(inner, "init")
    assert "outer" not in mounted.render(cwd=inner)


def test_a_link_into_the_mount_is_skipped(mounted):
    app = mounted.write("app/.vscode/mcp.json", {"servers": {"next": {"command": "c"}}}).parents[1]
    (app / ".mcp.json").symlink_to(mounted.point / "self/mcp.json")
    mounted.mcpconf("trust", app)
    assert '"next"' in mounted.execute("cat", ".mcp.json", cwd=app).stdout


def test_an_untrusted_file_cannot_break_a_session_and_a_broken_one_is_not_trusted(mounted):
    app = mounted.write("app/.mcp.json", "{broken").parent
    assert list(mounted.render(cwd=app)) == ["probe"]
    assert ".mcp.json:1:2" in mounted.mcpconf("trust", app, status=1).stderr
    mounted.mcpconf("trust", mounted.folder("empty"), status=1)
