"""Fresh, Whole and Quiet."""

import json
import mmap
import os
import threading
import time

import pytest

from world import CONFIG, probe, probe_in, servers


def let_stamps_settle(session):
    """Only a render of files that are no longer brand new is kept."""
    time.sleep(0.06)
    for _ in range(200):  # enough for the daemon to rely on events for its folders
        probe(session)


def in_place(path, text):
    path.write_text(text)


def by_rename(path, text):
    path.with_name("draft").write_text(text)
    path.with_name("draft").replace(path)


def at_the_same_size_and_mtime(path, text):
    before = path.stat()
    with path.open("r+") as file:
        file.write(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("edit", [in_place, by_rename, at_the_same_size_and_mtime])
@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_thousand_edits_are_never_read_stale(mounted, edit):
    session = mounted.session("a")
    secrets = mounted.write(mounted.hermes / ".env", "TOKEN=0000\n")
    for number in range(1000):
        if number % 50 == 0:
            let_stamps_settle(session)
        edit(secrets, f"TOKEN={number:04}\n")
        assert probe(session)[1] == f"{number:04}"
        edit(mounted.hermes / "config.yaml", CONFIG.replace("none", f"{number:04}"))
        assert probe(session)[2] == f"{number:04}"


def test_settings_that_change_faster_than_the_clock_are_never_read_stale(mounted):
    session = mounted.session("a")
    time.sleep(0.06)
    for number in range(1000, 2000, 2):
        # Twice, so that the record gets its former inode back.
        for workspace in [f"/{number}", f"/{number + 1}"]:
            (session / "cwd").write_text(workspace)
        assert probe(session)[0] == workspace


def test_absent_files_and_links_are_inputs_too(mounted):
    session = mounted.session("a", cwd="/a")

    def after(change):
        let_stamps_settle(session)
        change()
        return probe(session)[1]

    link = mounted.root / "current"
    link.symlink_to(mounted.write("one/.env", "TOKEN=one").parent)
    mounted.write("two/.env", "TOKEN=two")
    own_home = mounted.home / ".config/mcpconf"
    assert after(lambda: mounted.write(mounted.hermes / "active_profile", "work")) == "work-secret"
    assert after((mounted.hermes / "profiles/work/.env").unlink) == "${TOKEN}"
    assert after(lambda: mounted.write(own_home / "config.yaml", CONFIG)) == "${TOKEN}"
    assert after(lambda: mounted.write(own_home / ".env", "TOKEN=own")) == "own"
    assert (
        after(lambda: mounted.mcpconf("session", "set", "a", "--env-file", link / ".env")) == "one"
    )
    assert after(lambda: mounted.execute("ln", "-sfn", "two", link)) == "two"


def through_mmap(world, path):
    with path.open("r+b") as file:
        world.mapping = mmap.mmap(file.fileno(), 0)
    world.mapping[:] = b"TOKEN=new"


def by_swapping_a_folder_above(world, _):
    (world.root / "above").rename(world.root / "aside")
    (world.root / "other").rename(world.root / "above")


def through_a_hard_link(world, _):
    (world.root / "hard").write_text("TOKEN=new")


@pytest.mark.parametrize("change", [through_mmap, by_swapping_a_folder_above, through_a_hard_link])
def test_a_change_that_its_own_folder_hears_nothing_of(mounted, change):
    path = mounted.write("above/in/.env", "TOKEN=old")
    os.link(path, mounted.root / "hard")
    mounted.write("other/in/.env", "TOKEN=new")
    session = mounted.session("a", env_files=path)
    let_stamps_settle(session)
    change(mounted, path)
    assert probe(session)[1] == "new"


@pytest.mark.parametrize(
    "change",
    [
        "mv above aside; mv other above",
        "rmdir above/in; mv other/in above",
        "cd above; seq 20000 | xargs touch; mv ../other/in/local.env in",
        pytest.param("mount --bind other above", marks=pytest.mark.root),
    ],
)
def test_a_name_that_appears_in_a_roundabout_way(mounted, change):
    mounted.write(mounted.hermes / "config.yaml", CONFIG + "    envFile: local.env\n")
    mounted.write("other/in/local.env", "OUTSIDE=new")
    workspace = mounted.folder("above/in")
    mounted.start("sleep", "600", cwd=workspace)  # a folder in use tells nobody of its removal
    session = mounted.session("a", cwd=workspace)
    let_stamps_settle(session)
    mounted.execute("sh", "-ec", change)
    assert probe(session)[2] == "new"


def test_an_env_file_that_appears_is_merged(mounted):
    source = mounted.write("s.json", {"s": {"command": "c", "envFile": "local.env"}})
    session = mounted.session("a", cwd=mounted.root, sources=source)
    time.sleep(0.06)
    assert "envFile" in servers(session / "mcp.json")["s"]
    mounted.write("local.env", "A=1")
    assert servers(session / "mcp.json")["s"] == {"command": "c", "env": {"A": "1"}}


def test_an_open_file_keeps_its_bytes_and_size(mounted):
    session = mounted.session("a", cwd="/before")
    with (session / "mcp.json").open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        (session / "cwd").write_text("/after/and/longer")
        assert probe(session)[0] == "/after/and/longer"
        session.rmdir()
        content = file.read()
        assert os.fstat(file.fileno()).st_size == len(content) == size
    assert probe_in(content)[0] == "/before"


@pytest.mark.slow
def test_a_reader_that_trusts_fstat_sees_no_torn_file(mounted):
    session = mounted.session("a")
    by_rename(mounted.hermes / ".env", "TOKEN=a")
    done = threading.Event()

    def keep_editing():
        number = 0
        while not done.is_set():
            number += 1
            by_rename(
                mounted.hermes / ".env", f"TOKEN={'abc'[number % 3] * (number % 7 * 3000 + 1)}"
            )

    editor = threading.Thread(target=keep_editing)
    editor.start()
    sizes = set()
    try:
        for _ in range(2000):
            fd = os.open(session / "mcp.json", os.O_RDONLY)
            content = os.read(fd, os.fstat(fd).st_size)
            assert os.read(fd, 1) == b""
            os.close(fd)
            assert len(set(probe_in(content)[1])) == 1
            sizes.add(len(content))
    finally:
        done.set()
        editor.join()
    assert len(sizes) > 1


def test_mtime_changes_with_the_content_and_only_then(mounted):
    session = mounted.session("a", cwd="/a")

    def mtimes():
        return [(session / name).stat().st_mtime_ns for name in ["mcp.json", "redacted.json"]]

    first = mtimes()
    mounted.write(mounted.hermes / "config.yaml", "# a comment\n" + CONFIG)
    (session / "override").write_text("/unused")
    mounted.session("other", cwd="/b")
    assert mtimes() == first
    mounted.write(mounted.hermes / ".env", "TOKEN=rotated")
    second = mtimes()
    assert second[0] > first[0]
    assert second[1] == first[1]
    assert json.loads((session / "mcp.json").read_text())
