"""The daemon as a process that runs for months."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import pytest

from watching import Inotify
from world import BUILD, probe, proc_status, wait_until, wake_ups


def test_a_signal_does_not_cut_its_ending_short(mounted):
    while mounted.daemon.poll() is None:
        mounted.daemon.terminate()
    assert mounted.daemon.returncode == 0


def test_it_dumps_no_core(mounted):
    limits = Path(f"/proc/{mounted.daemon.pid}/limits").read_text()
    assert re.search(r"Max core file size\s+0\s+0", limits)


@pytest.mark.not_root
def test_the_users_other_processes_cannot_read_its_memory(mounted):
    with pytest.raises(PermissionError):
        Path(f"/proc/{mounted.daemon.pid}/mem").open("rb")


@pytest.mark.unsanitized
def test_generated_files_are_locked_in_memory(unmounted):
    # A daemon that may lift the limit locks all of its memory, which would prove nothing here.
    limited = ["prlimit", f"--memlock={1 << 20}"]
    if os.geteuid() == 0:
        limited += ["setpriv", "--bounding-set=-sys_resource"]
    unmounted.write(unmounted.hermes / ".env", "TOKEN=" + "x" * (256 << 10))
    daemon = unmounted.mount(wrapper=limited)
    assert proc_status(daemon, "VmLck") < 256
    probe(unmounted.session("a"))
    assert proc_status(daemon, "VmLck") >= 256


@pytest.mark.unsanitized
def test_an_idle_daemon_does_not_wake(mounted):
    def sleeps_for_a_second():
        before = wake_ups(mounted.daemon)
        time.sleep(1)
        return wake_ups(mounted.daemon) == before

    probe(mounted.session("a"))
    wait_until(sleeps_for_a_second, "it has finished its work and stays asleep")


@pytest.mark.unsanitized
def test_a_crowd_of_readers_keeps_the_daemon_small(mounted):
    reading = [BUILD / "tests/stopwatch", "read", 2000, mounted.session("a") / "mcp.json"]
    crowd = [mounted.start_piped(*reading) for _ in range(48)]
    assert all(reader.communicate()[0] for reader in crowd)
    assert proc_status(mounted.daemon, "VmHWM") < 16 << 10


@pytest.mark.unsanitized
@pytest.mark.slow
def test_finished_readers_of_self_leave_no_memory_behind(mounted):
    mounted.write(mounted.hermes / ".env", "TOKEN=" + "x" * 50000)

    def memory_after_readers():
        mounted.execute("sh", "-c", "for i in $(seq 700); do cat mount/self/mcp.json; done | wc -c")
        return proc_status(mounted.daemon, "VmRSS")

    warm = memory_after_readers()
    assert memory_after_readers() - warm < 700 * 50 / 4


def inotify_watches(daemon):
    infos = Path(f"/proc/{daemon.pid}/fdinfo").iterdir()
    with suppress(FileNotFoundError):
        return sum(info.read_text().count("inotify wd:") for info in infos)
    return inotify_watches(daemon)


@pytest.mark.root
def test_the_watches_of_ended_sessions_are_removed(mounted):
    """Only root can look at the daemon's descriptors."""
    kept = mounted.session("kept")
    probe(kept)
    ended = [mounted.session(f"s{n}", cwd=mounted.folder(f"app{n}/src")) for n in range(100)]
    for session in ended:
        probe(session)
    wait_until(lambda: inotify_watches(mounted.daemon) > 200, "their folders are watched")
    for number, session in enumerate(ended):
        session.rmdir() if number % 2 else mounted.mcpconf("session", "rm", session.name)
    wait_until(lambda: inotify_watches(mounted.daemon) < 30, "only one session's are left")
    watcher = Inotify(kept / "mcp.json")
    mounted.write(mounted.hermes / ".env", "TOKEN=rotated")
    assert watcher.hears()
    kept.rmdir()
    wait_until(lambda: inotify_watches(mounted.daemon) == 0, "none is left")
