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


def commit(world, entries):
    world.write("origin/.mcp.json", {"mcpServers": entries})
    world.git(world.root / "origin", "add", ".")
    world.git(world.root / "origin", "commit", "-m", "change")


@pytest.fixture
def clone(unmounted):
    unmounted.git(unmounted.write("origin/deep/er/file", "").parents[2], "init")
    commit(unmounted, TEAM)
    unmounted.git(unmounted.root, "clone", "origin", "clone")
    return unmounted.root / "clone"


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


def test_a_worktree_shares_approvals_and_falls_back_to_the_main_checkout(unmounted, clone):
    unmounted.write(clone / ".env", "OUTSIDE=main")
    unmounted.mcpconf("trust", clone)
    tree = unmounted.root / "tree"
    unmounted.git(clone, "worktree", "add", tree)
    assert unmounted.render(cwd=tree / "deep")["team"]["args"][::2] == [str(tree), "main"]
    unmounted.write(tree / ".env", "OUTSIDE=tree")
    (tree / ".mcp.json").unlink()
    assert unmounted.render(cwd=tree)["team"]["args"][2] == "tree"

    unmounted.write(tree / ".mcp.json", {"branch": {"command": "b"}})
    assert list(unmounted.render(cwd=tree)) == ["probe"]
    unmounted.mcpconf("trust", tree)
    assert "branch" in unmounted.render(cwd=tree)
    assert "team" in unmounted.render(cwd=clone)


def test_worktrees_of_a_bare_repository_share_approvals(unmounted, clone):
    unmounted.git(unmounted.root, "clone", "--bare", "origin", "bare.git")
    for name in ["one", "two"]:
        unmounted.git(unmounted.root / "bare.git", "worktree", "add", f"../{name}")
    unmounted.mcpconf("trust", "one")
    assert "team" in unmounted.render(cwd=unmounted.root / "two")


def test_a_worktree_of_a_submodule_shares_its_approval(unmounted, clone):
    outer = unmounted.folder("outer")
    unmounted.git(outer, "init")
    unmounted.git(outer, "-c", "protocol.file.allow=always", "submodule", "add", clone, "sub")
    unmounted.git(outer / "sub", "worktree", "add", unmounted.root / "tree")
    for approved, other in [("outer/sub", "tree"), ("tree", "outer/sub")]:
        unmounted.mcpconf("trust", approved)
        assert "team" in unmounted.render(cwd=unmounted.root / other)
        unmounted.mcpconf("trust", "--revoke", other)
        assert "team" not in unmounted.render(cwd=unmounted.root / approved)


def test_a_worktree_of_a_separate_git_folder_shares_its_approval(unmounted, clone):
    unmounted.git(unmounted.root, "clone", "--separate-git-dir", "apart.git", clone, "apart")
    unmounted.git(unmounted.root / "apart", "worktree", "add", "../tree")
    unmounted.mcpconf("trust", "apart")
    assert "team" in unmounted.render(cwd=unmounted.root / "tree")
    forged = shutil.copytree(unmounted.root / "apart", unmounted.root / "forged")
    assert "team" not in unmounted.render(cwd=forged)


def test_show_approves_nothing_and_marks_what_has_changed(unmounted, clone):
    assert "not trusted" in unmounted.mcpconf("trust", "--show", clone).stdout
    assert "team" not in unmounted.render(cwd=clone)
    assert not unmounted.mcpconf("trust", "--list").stdout
    unmounted.mcpconf("trust", clone)
    assert unmounted.mcpconf("trust", "--list").stdout == f"trusted  {clone}/.mcp.json\n"
    unmounted.write(
        clone / ".mcp.json", {"team": {**TEAM["team"], "env": {"A": "b"}}, "new": {"url": "u"}}
    )
    lines = unmounted.mcpconf("trust", "--show", clone).stdout.splitlines()
    marked = [" ".join(line.split()) for line in lines if line[0] in "+-"]
    assert marked == ["+ env A=b", "+ new", "+ url u", "+ host u", "- api"]
    assert unmounted.mcpconf("trust", "--list").stdout.startswith("changed")
    unmounted.mcpconf("trust", "--revoke", clone)
    assert not unmounted.mcpconf("trust", "--list").stdout


def test_an_approval_outlives_a_switch_of_branch(unmounted, clone):
    first = (clone / ".mcp.json").read_text()
    unmounted.mcpconf("trust", clone)
    unmounted.write(clone / ".mcp.json", {"branch": {"command": "b"}})
    unmounted.mcpconf("trust", clone)
    unmounted.write(clone / ".mcp.json", first)
    assert "team" in unmounted.render(cwd=clone)


@pytest.mark.parametrize("forgery", ["no .git", "copied .git", "linked .git", "own back-pointer"])
def test_a_forged_git_file_gets_nothing(unmounted, clone, forgery):
    unmounted.mcpconf("trust", clone)
    unmounted.git(clone, "worktree", "add", "../tree")
    forged = unmounted.folder("forged")
    shutil.copy(clone / ".mcp.json", forged)
    if forgery == "copied .git":
        shutil.copy(unmounted.root / "tree/.git", forged)
    elif forgery == "linked .git":
        (forged / ".git").symlink_to(unmounted.root / "tree/.git")
    elif forgery == "own back-pointer":
        unmounted.write(forged / ".git", "gitdir: fake/worktrees/x\n")
        unmounted.write(forged / "fake/worktrees/x/gitdir", f"{forged}/.git\n")
        unmounted.write(forged / "fake/worktrees/x/commondir", f"{clone}/.git\n")
    assert list(unmounted.render(cwd=forged)) == ["probe"]


def test_the_search_stops_at_the_git_root_and_outside_git_at_the_workspace(unmounted):
    unmounted.write("outer/.cursor/mcp.json", {"outer": {"command": "c"}})
    unmounted.mcpconf("trust", "outer")
    inner = unmounted.folder("outer/inner")
    assert "outer" in unmounted.render(cwd=inner.parent)
    assert "outer" not in unmounted.render(cwd=inner)
    unmounted.git(inner.parent, "init")
    assert "outer" in unmounted.render(cwd=inner)
    unmounted.git(inner, "init")
    assert "outer" not in unmounted.render(cwd=inner)


def test_a_link_into_the_mount_is_skipped(mounted):
    app = mounted.write("app/.vscode/mcp.json", {"servers": {"next": {"command": "c"}}}).parents[1]
    (app / ".mcp.json").symlink_to(mounted.point / "self/mcp.json")
    mounted.mcpconf("trust", app)
    assert '"next"' in mounted.execute("cat", ".mcp.json", cwd=app).stdout


def test_an_untrusted_file_cannot_break_a_session_and_a_broken_one_is_not_trusted(unmounted):
    app = unmounted.write("app/.mcp.json", "{broken").parent
    assert list(unmounted.render(cwd=app)) == ["probe"]
    assert ".mcp.json:1:2" in unmounted.mcpconf("trust", app, status=1).stderr
    unmounted.mcpconf("trust", unmounted.folder("empty"), status=1)


@pytest.mark.parametrize("name", [".cursor/mcp.json", ".gemini/settings.json", ".mcp.json"])
def test_a_clients_own_file_is_not_taken_for_a_project_in_the_home(world, name):
    world.write(f"home/{name}", {"mcpServers": {"own": {"command": "c"}}})
    asks_for_trust = "not trusted" in world.mcpconf("explain", cwd=world.home).stdout
    assert asks_for_trust == (name == ".mcp.json")
    world.mcpconf("trust", cwd=world.home)
    assert "own" in world.render(cwd=world.home)


def test_trust_links_the_servers_shows_an_edit_and_eject_undoes_it(world):
    projects = {str(world.home / "app"): {"allowedTools": [], "mcpServers": {}}}
    paths = [
        world.write(
            "home/.claude.json", {"mcpServers": {"s": {"command": "c"}}, "projects": projects}
        ),
        world.write("home/.codex/config.toml", '[mcp_servers.s]\ncommand = "c"\n'),
    ]
    before = [path.read_bytes() for path in paths]
    world.mcpconf("import", "--link", "--yes")
    app = world.write("home/app/.mcp.json", {"mcpServers": {"old": {"command": "a"}}}).parent
    world.mcpconf("trust", app)
    assert all('"old"' in path.read_text() for path in paths)
    world.write(app / ".mcp.json", {"mcpServers": {"new": {"command": "b"}}})
    world.mcpconf("link", "--user", "claude", "codex")
    assert all('"old"' in path.read_text() and '"new"' not in path.read_text() for path in paths)
    said = world.mcpconf("trust", app).stdout
    assert "+ new" in said and "- old" in said
    assert all('"new"' in path.read_text() and '"old"' not in path.read_text() for path in paths)
    assert "out of date" not in world.mcpconf("ls", cwd=app).stderr
    world.mcpconf("eject", "--yes")
    assert paths[1].read_bytes() == before[1]
    assert json.loads(paths[0].read_text()) == json.loads(before[0])
