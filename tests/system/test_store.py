"""What is stored stays whole."""

import errno
import hashlib
import json
import os
import random
import shutil
import threading

import pytest

from world import codes, explanation, fails_with, probe


@pytest.mark.patience(300)
@pytest.mark.slow
def test_kill_9_during_writes_loses_nothing_acknowledged(mounted):
    chance = random.Random(1)
    session = mounted.session("a", cwd="/0/", profile="work")

    def value(number):
        return f"/{number}/{'x' * (number % 9 * 300)}\n"

    acknowledged = 0
    for _ in range(200):
        # So each daemon has acknowledged something, however slow the disk is.
        acknowledged += 1
        (session / "cwd").write_text(value(acknowledged))
        killer = threading.Timer(chance.uniform(0, 0.01), mounted.daemon.kill)
        killer.start()
        with fails_with(errno.ENOTCONN, errno.ECONNABORTED):
            while True:
                (session / "cwd").write_text(value(acknowledged + 1))
                acknowledged += 1
        killer.join()
        mounted.kill_daemon()
        mounted.mount()
        stored = (session / "cwd").read_text()
        assert stored in [value(acknowledged), value(acknowledged + 1)]
        acknowledged += stored != value(acknowledged)
        assert (session / "profile").read_text() == "work\n"


@pytest.mark.root
def test_a_full_disk_fails_the_write_and_keeps_the_old_value(world):
    world.write_home()
    disk = world.folder(world.home / ".local")
    world.execute("mount", "-t", "tmpfs", "-o", "size=128k", "none", disk)
    world.mount()
    session = world.session("a", cwd="/old")
    with fails_with(errno.ENOSPC):
        (disk / "filler").write_bytes(bytes(1 << 20))
    with fails_with(errno.ENOSPC):
        (session / "cwd").write_text("/new")
    assert "No space" in world.mcpconf("session", "set", "b", status=1).stderr
    assert probe(session)[0] == "/old"
    assert world.sessions() == ["a"]
    (disk / "filler").unlink()
    (session / "cwd").write_text("/new")
    assert probe(session)[0] == "/new"


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b"work", b"\0" * 4)]
)
def test_a_damaged_record_harms_only_its_session(mounted, damage):
    damaged, other = mounted.session("a", profile="work"), mounted.session("b", cwd="/b")
    record = mounted.state / "sessions/a"
    record.write_bytes(damage(record.read_bytes()))
    with fails_with(errno.EIO):
        probe(damaged)
    with fails_with(errno.EUCLEAN):
        (damaged / "cwd").write_text("/a")
    assert codes(explanation(damaged)) == ["damaged-session"]
    assert probe(other)[0] == "/b"
    assert mounted.sessions() == ["a", "b"]
    damaged.rmdir()
    assert probe(mounted.session("a"))[1] == "default-secret"


def test_a_store_from_a_newer_version_is_refused_and_left_untouched(world):
    def snapshot():
        paths = [world.state, *world.state.rglob("*")]
        return {
            path: (path.stat().st_ctime_ns, path.is_file() and path.read_bytes()) for path in paths
        }

    world.mcpconf("session", "set", "a")
    world.write(".mcp.json", {})
    (world.state / "format").write_text("2\n")
    before = snapshot()
    for line in [
        "mount",
        "run true",
        "session set b",
        "session rm a",
        "session ls",
        "trust",
        "render",
    ]:
        assert "newer version" in world.mcpconf(*line.split(), status=1).stderr
    world.mcpconf("hook", "event", input='{"session_id": "c", "cwd": "/"}')
    assert snapshot() == before


@pytest.mark.unsanitized
@pytest.mark.patience(300)
@pytest.mark.slow
def test_the_limit_of_sessions(mounted):
    mounted.session("0")
    records = mounted.state / "sessions"
    # Links are far cheaper than files, but ext4 allows only 65,000 to each.
    for number in range(1, 99998):
        if number % 50000 == 1:
            original = shutil.copy(records / "0", records / str(number))
        else:
            os.link(original, records / str(number))
    (mounted.state / "tally").unlink()
    mounted.session("a"), mounted.session("b")
    with fails_with(errno.EDQUOT):
        mounted.session("c")
    assert "100000" in mounted.mcpconf("session", "set", "c", status=1).stderr
    os.rmdir(mounted.point / "sessions/a")
    mounted.session("c")
    assert len(mounted.sessions()) == 100000


def test_format_1_opens_whole(world):
    """These bytes are what users have stored. They must open in every later version."""

    def digest(text):
        return hashlib.sha256(str(text).encode()).hexdigest()

    content = '{"team": {"command": "c"}}'
    project = world.write("app/.mcp.json", content)
    entries = ["cwd=/a", "override=~/b", "profile=work", "sources=/s\n/t", "env-files=/e"]
    world.write(world.state / "format", "1\n")
    world.write(world.state / "sessions/s", "\0".join(["mcpconf-session=1", *entries, "end=1", ""]))
    approval = f"{digest(project)} {digest(content)}\n"
    world.write(world.state / "approvals" / digest(project), approval)
    (session,) = json.loads(world.mcpconf("session", "ls", "--json").stdout)
    stored = [session[key] for key in ["id", "cwd", "override", "profile", "sources", "env_files"]]
    assert stored == ["s", "/a", "~/b", "work", ["/s", "/t"], ["/e"]]
    assert world.explain(cwd=project.parent)["servers"][0]["name"] == "team"


@pytest.mark.parametrize("garbled", [b"", b"\0\0", b"1x\n", b"\xff"])
def test_a_garbled_format_file_is_mended(world, garbled):
    world.mcpconf("session", "set", "a")
    (world.state / "format").write_bytes(garbled)
    world.mcpconf("session", "set", "b")
    assert world.mcpconf("session", "ls").stdout == "a\nb\n"
    assert (world.state / "format").read_text() == "1\n"
