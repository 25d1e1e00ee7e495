"""mount, unmount, render, session, path, and wrong usage."""

import errno
import json
import os

import pytest

from world import answers, fails_with, mounts, probe, probe_in, wait_until


@pytest.mark.mounts
def test_the_main_job_with_a_daemon_in_the_background(world):
    world.write_home()
    script = """
        mcpconf mount ~/mcp
        mkdir ~/mcp/sessions/a ~/mcp/sessions/b
        echo ~/app > ~/mcp/sessions/a/cwd; echo ~/api > ~/mcp/sessions/b/cwd
        echo work > ~/mcp/sessions/b/profile
    """
    assert world.execute("sh", "-ec", script).stderr == ""
    sessions = world.home / "mcp/sessions"
    assert probe(sessions / "a") == (f"{world.home}/app", "default-secret", "none")
    assert probe(sessions / "b") == (f"{world.home}/api", "work-secret", "none")
    assert world.state.stat().st_mode & 0o777 == 0o700

    world.write(world.hermes / "config.yaml", "a: [")
    with fails_with(errno.EIO):
        probe(sessions / "a")
    assert "config.yaml:1:5: " in (world.state / "log").read_text()
    world.mcpconf("unmount", world.home / "mcp")
    assert os.listdir(world.home / "mcp") == []
    world.mcpconf("unmount", world.home / "mcp", status=1)


def test_mounting_again_clears_a_dead_mount_and_keeps_the_settings(mounted):
    session = mounted.session("a", cwd="/a", profile="work")
    mounted.kill_daemon()
    assert not answers(mounted.point)
    mounted.mcpconf("mount", f"{mounted.point}/")
    assert probe(session) == ("/a", "work-secret", "none")
    assert [path for path, _ in mounts()].count(mounted.point) == 1


def test_mounting_over_a_live_mount_changes_nothing(mounted):
    assert "already mounted" in mounted.mcpconf("mount").stderr
    mounted.mcpconf("mount", "--profile", "work", status=1)
    assert probe(mounted.session("a"))[1] == "default-secret"


def test_unmount_works_while_a_shell_stands_in_the_mount(mounted):
    squatter = mounted.start("sleep", "60", cwd=mounted.session("a"))
    mounted.mcpconf("unmount")
    assert not answers(mounted.point)
    squatter.kill()
    wait_until(lambda: mounted.daemon.poll() is not None, "the daemon ends")


def test_a_mount_hides_none_of_the_users_files(world):
    assert "not empty" in world.mcpconf("mount", world.write("full/x", "").parent, status=1).stderr
    assert "state folder" in world.mcpconf("mount", world.home, status=1).stderr


@pytest.mark.mounts
def test_awkward_folder_names(world):
    world.write_home()
    odd = {"XDG_STATE_HOME": world.root / "a, b\\c", "MCPCONF_MOUNT": world.root / "m n,o"}
    world.mcpconf("mount", env=odd)
    world.mcpconf("session", "set", "a", "--cwd", "/a", env=odd)
    assert probe(world.root / "m n,o/sessions/a")[0] == "/a"
    world.mcpconf("unmount", env=odd)


@pytest.mark.mounts
def test_the_default_mount_folder(world):
    unset = {"MCPCONF_MOUNT": ""}
    assert world.mcpconf("path", "a").stdout == f"{world.point}/sessions/a/mcp.json\n"
    runtime = world.mcpconf("path", env={**unset, "XDG_RUNTIME_DIR": "/run/x"})
    assert runtime.stdout == "/run/x/mcpconf/self/mcp.json\n"
    world.mcpconf("mount", env=unset)
    assert json.loads(open(world.mcpconf("path", env=unset).stdout.strip()).read())


def test_sessions_are_managed_without_a_mount(world):
    world.write_home()
    world.mcpconf("session", "set", "b", "--cwd", "app/", "--source", "1", "--source", "/2")
    world.mcpconf("session", "set", "b", "--profile", "work", "--override", "~/o")
    world.mcpconf("session", "set", "a")
    assert world.mcpconf("session", "ls").stdout == "a\nb\n"
    assert json.loads(world.mcpconf("session", "ls", "--json").stdout)[1] == {
        "id": "b",
        "cwd": f"{world.root}/app",
        "override": "~/o",
        "profile": "work",
        "sources": [f"{world.root}/1", "/2"],
        "env_files": [],
        "pid": None,
        "damaged": False,
    }
    world.mcpconf("session", "set", "b", "--source", "", "--cwd", "")
    rendered = world.mcpconf("render", "--session", "b", env={"OUTSIDE": "own"})
    assert probe_in(rendered.stdout) == (f"{world.home}/o", "work-secret", "own")
    world.mcpconf("session", "rm", "b")
    world.mcpconf("session", "rm", "b", status=1)
    world.mcpconf("render", "--session", "b", status=1)


def test_a_session_removed_by_command_is_gone_from_the_mount(mounted):
    session = mounted.session("a")
    probe(session)
    mounted.mcpconf("session", "rm", "a", env={"MCPCONF_MOUNT": "/elsewhere"})
    assert not session.exists()
    assert probe(mounted.session("a", cwd="/again"))[0] == "/again"


def test_render_shows_what_the_live_mount_shows(world):
    world.write_home()
    world.mount("--profile", "work", env={"OUTSIDE": "mount"})
    session = world.session("a", cwd="/a")
    assert world.mcpconf("render", "--session", "a").stdout == (session / "mcp.json").read_text()
    assert (
        world.mcpconf("explain", "--session", "a").stdout == (session / "explain.txt").read_text()
    )
    own = world.mcpconf("render", "--session", "a", "--cwd", "/b")
    assert probe_in(own.stdout) == ("/b", "default-secret", "none")


def test_render_prints_nothing_but_the_cause_for_a_broken_source(world):
    failed = world.mcpconf("render", "--source", world.write("s.yml", "a: b: c"), status=1)
    assert failed.stdout == ""
    assert "s.yml:1:5" in failed.stderr


def test_render_reports_a_failed_write(world):
    world.execute("sh", "-c", "mcpconf render >/dev/full", status=1)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "nonsense",
        "session",
        "session set",
        "session set a/b",
        "render extra",
        "render --json",
        "render --cwd",
        "render --client nobody",
        "render --profile Bad",
        "run",
        "hook csh",
        "mount --session a",
    ],
)
def test_wrong_usage_exits_2(world, line):
    failed = world.mcpconf(*line.split(), status=2)
    assert failed.stdout == ""
    assert failed.stderr != ""


@pytest.mark.parametrize("client", ["claude", "codex", "mcporter"])
def test_a_redacted_client_file_is_the_mounts_with_its_secrets_masked(world, client):
    world.write_home()
    world.mount("--profile", "work", env={"OUTSIDE": "of-the-mount"})
    world.session("a", cwd=world.root)
    words = ["render", "--session", "a", "--client", client]
    plain = world.mcpconf(*words).stdout.replace("work-secret", "<redacted:TOKEN>")
    assert world.mcpconf(*words, "--redact").stdout == plain.replace(
        "of-the-mount", "<redacted:OUTSIDE>"
    )


@pytest.mark.parametrize(
    "words",
    [["render", "--redact"], ["render", "--redact", "--client", "codex"], ["explain", "--json"]],
)
def test_what_is_meant_for_showing_cannot_steer_a_terminal(world, words):
    text = "\x7f\x9b\u202e"
    source = world.write("s.json", {text: {"command": text}})
    out = world.mcpconf(*words, "--source", source).stdout
    assert not set(text) & set(out)
    assert "\\u202e" in out.lower()
