"""Watchers, saves in progress, and mounts that come back."""

import json
import threading
import time

import pytest

from watching import CHANGES, Inotify, watched_session
from world import (
    CONFIG,
    answers,
    probe,
    probe_in,
    proc_status,
    servers,
    wait_until,
)


@pytest.mark.parametrize("change", CHANGES)
def test_watchers_of_the_file_and_of_its_folder_wake(mounted, change):
    session = watched_session(mounted)
    before = (session / "mcp.json").read_bytes()
    watchers = [Inotify(session / "mcp.json"), Inotify(session)]
    CHANGES[change](mounted)
    assert all(watcher.hears() for watcher in watchers)
    assert (session / "mcp.json").read_bytes() != before


def test_the_same_content_wakes_nobody_and_a_watch_keeps_no_mount_busy(mounted):
    watcher = Inotify(watched_session(mounted) / "mcp.json")
    mounted.write(mounted.hermes / "config.yaml", CONFIG + "# a comment\n")
    assert not watcher.hears(1)
    mounted.execute("fusermount3", "-u", mounted.point)


def truncate_and_write(path, text):
    with open(path, "w") as file:
        time.sleep(0.002)
        file.write(text)


def rename_away_and_create(path, text):
    path.replace(f"{path}~")
    time.sleep(0.002)
    truncate_and_write(path, text)


def read_during(session, thread):
    seen = set()
    thread.start()
    while thread.is_alive() or not seen:
        try:
            seen.add(probe(session))
        except (OSError, KeyError) as error:
            seen.add(repr(error))
    return seen


@pytest.mark.parametrize("save", [truncate_and_write, rename_away_and_create])
@pytest.mark.parametrize("name", ["config.yaml", "profiles/work/.env", "active_profile"])
def test_a_save_in_progress_is_not_a_config(mounted, save, name):
    mounted.write(mounted.hermes / "active_profile", "work")
    session, path = mounted.session("a", cwd="/a"), mounted.hermes / name
    text, expected, quick_saves = path.read_text(), probe(session), 0
    assert expected == ("/a", "work-secret", "none")
    while quick_saves < 60:
        began = time.monotonic()
        seen = read_during(session, threading.Thread(target=save, args=[path, text]))
        # The promise is for half a second, which a busy machine can make the save overstay.
        if time.monotonic() - began < 0.4:
            assert seen == {expected}
            quick_saves += 1
        assert probe(session) == expected


@pytest.mark.unsanitized
def test_waiting_for_a_save_takes_no_more_memory_than_one_render(world):
    source = world.write("s.json", json.dumps({f"s{n}": {"command": "c"} for n in range(5000)}))
    words = ["prlimit", f"--as={48 << 20}", "mcpconf", "render", "--source", source]
    rendered = world.execute(*words, "--env-file", world.write("just-emptied", "")).stdout
    assert len(json.loads(rendered)["mcpServers"]) == 5000


@pytest.mark.parametrize("line", ["run true", "session ls"])
def test_the_next_command_brings_a_killed_mount_back_with_its_flags(world, line):
    world.write_home()
    world.mount("--profile", "work")
    session = world.session("a")
    world.kill_daemon()
    world.mcpconf(*line.split())
    assert probe(session)[1] == "work-secret"
    world.mcpconf("unmount")
    world.mcpconf("mount")
    assert probe(session)[1] == "default-secret"


@pytest.mark.mounts
def test_two_homes_with_one_runtime_folder_share_nothing(world):
    world.write_home()
    world.write("second/.hermes/config.yaml", CONFIG)
    world.write("second/.hermes/.env", "TOKEN=second")
    del world.env["MCPCONF_MOUNT"]
    world.env["XDG_RUNTIME_DIR"] = str(world.folder("run"))
    second = {"HOME": world.root / "second"}
    world.mcpconf("mount")
    world.mcpconf("session", "set", "s", env=second)
    assert world.mcpconf("session", "ls").stdout == ""
    assert (
        probe_in(world.mcpconf("run", "--session", "s", "cat", "{mcp}", env=second).stdout)[1]
        == "second"
    )


@pytest.mark.mounts
def test_without_a_runtime_folder_the_mount_is_outside_the_home(world):
    world.write_home()
    del world.env["MCPCONF_MOUNT"]
    world.mcpconf("mount")
    point = (world.state / "mount").resolve()
    try:
        world.mcpconf("session", "set", "a")
        assert probe(world.state / "mount/sessions/a")[1] == "default-secret"
        assert world.execute("tar", "c", "home").stdout.count("default-secret") == 1
    finally:
        world.mcpconf("unmount")
    assert not answers(point)
    point.rmdir()


@pytest.mark.unsanitized
@pytest.mark.slow
def test_the_cache_is_bounded(mounted):
    mounted.write(mounted.hermes / ".env", "TOKEN=" + "x" * (1 << 20))
    for number in range(300):
        assert probe(mounted.session(str(number), cwd=f"/{number}"))[0] == f"/{number}"
    wait_until(lambda: proc_status(mounted.daemon, "VmRSS") < 128 << 10, "it is under 128 MiB")
    assert probe(mounted.point / "sessions/0")[0] == "/0"


@pytest.mark.unsanitized
@pytest.mark.slow
def test_one_change_to_many_watched_files_keeps_the_bound_and_wakes_all(mounted):
    sessions = [mounted.session(str(number), cwd=f"/{number}") for number in range(300)]
    watcher = Inotify(sessions[0])
    assert {probe(session)[1] for session in sessions} == {"default-secret"}
    mounted.write(mounted.hermes / ".env", "TOKEN=" + "x" * (1 << 20))
    assert watcher.hears()
    assert proc_status(mounted.daemon, "VmHWM") < 128 << 10


def test_a_file_that_is_evicted_just_after_a_change_wakes_its_watcher(mounted):
    mounted.write(mounted.hermes / ".env", "TOKEN=" + "x" * (1 << 20))
    sessions = [mounted.session(str(number), cwd=f"/{number}") for number in range(32)]
    watcher = Inotify(sessions[0])
    # These just fit in the cache, and the last one does not.
    for session in sessions[:-1]:
        probe(session)
    assert not watcher.hears(1)
    mounted.write(mounted.hermes / ".env", "TOKEN=" + "y" * (1 << 20))
    probe(sessions[-1])
    assert watcher.hears()


def test_link(mounted):
    app = mounted.folder("app")
    mounted.execute("git", "init", app)
    real = mounted.write("app/.cursor/mcp.json", "{}")
    assert "exists" in mounted.mcpconf("link", "cursor", app, status=1).stderr
    assert real.read_text() == "{}"
    assert "reboot" in mounted.mcpconf("link", "vscode", cwd=app).stdout
    assert ".vscode" not in mounted.execute("git", "status", "--short", cwd=app).stdout
    link = app / ".vscode/mcp.json"
    assert list(json.loads(link.read_text())["servers"]) == ["probe"]
    made = link.lstat().st_ctime_ns
    mounted.mcpconf("add", "new", "--", "c")
    wait_until(lambda: link.lstat().st_ctime_ns != made, "the link is renewed")
    mounted.mcpconf("link", "--remove", "vscode", app)
    assert not link.is_symlink()
    assert mounted.sessions() == []
    assert "vscode" not in (app / ".git/info/exclude").read_text()


@pytest.mark.parametrize("save", ["emptied", "renamed away"])
def test_a_save_in_progress_is_waited_for_at_the_first_read(mounted, save):
    path = mounted.hermes / ".env"
    text, overstayed = path.read_text(), True
    # The promise is for half a second, which a busy machine can make the save overstay.
    while overstayed:
        session = mounted.session(f"first-read-{time.monotonic()}")
        began, ended = time.monotonic(), []
        path.write_text("") if save == "emptied" else path.replace(f"{path}~")
        saver = threading.Timer(
            0.1, lambda: (path.write_text(text), ended.append(time.monotonic()))
        )
        saver.start()
        seen = probe(session)[1]
        saver.join()
        overstayed = ended[0] - began > 0.4
    assert seen == "default-secret"


def test_a_new_profiles_bound_file_is_withheld_at_the_next_open(mounted):
    token = mounted.write("token", "the-customers-token")
    entry = {"type": "local", "command": ["c"], "environment": {"V": f"{{file:{token}}}"}}
    source = mounted.write("opencode.json", {"mcp": {"reader": entry}})
    bound = {"secrets": {"T": {"from": f"file://{token}", "servers": ["other"]}}}
    draft = mounted.write("draft/mcpconf.yaml", bound).parent
    session = mounted.session("a", sources=source)
    # So many reads of a settled file make the daemon cache it, and trust inotify for its folders.
    for _ in range(100):
        assert servers(session / "mcp.json")["reader"]["env"]["V"] == "the-customers-token"
        time.sleep(0.002)
    watcher = Inotify(session / "mcp.json")
    draft.rename(mounted.hermes / "profiles/customer")
    assert watcher.hears()
    assert servers(session / "mcp.json") == mounted.render("--session", "a") == {}
