"""self and procs/<pid>."""

import json
import os
import sys

import pytest

from world import PROGRAM, codes, probe, probe_in, wait_until

GUARDED_READER = """
import ctypes, os, sys
ctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE
os.chdir("/")
print(open(sys.argv[1]).read())
"""


def test_many_readers_at_once_each_get_their_own(mounted):
    script = 'for i in 1 2 3 4 5; do cat "$MCPCONF_MOUNT/self/mcp.json" | tr -d "\\n"; echo; done'
    readers = [
        mounted.start_piped("sh", "-c", script, cwd=mounted.folder(f"w{n}"), env={"OUTSIDE": n})
        for n in range(24)
    ]
    for number, reader in enumerate(readers):
        seen = [probe_in(line) for line in reader.communicate()[0].splitlines()]
        assert seen == [(f"{mounted.root}/w{number}", "default-secret", str(number))] * 5


def test_any_thread_is_its_process_and_follows_chdir(mounted):
    script = """
import os, sys, threading
def look():
    config = open(sys.argv[1] + "/mcp.json").read()
    print(os.readlink(sys.argv[1]) == f"procs/{os.getpid()}", '"/usr"' in config)
look(); os.chdir("/usr"); threading.Thread(target=look).start()
"""
    ran = mounted.execute(sys.executable, "-c", script, mounted.point / "self")
    assert ran.stdout == "True False\nTrue True\n"


def test_self_is_the_session_that_the_environment_names(mounted):
    mounted.session("a")
    for name, target in [("a", "sessions/a"), ("gone", "procs/"), ("../procs/1", "procs/")]:
        link = mounted.execute("readlink", mounted.point / "self", env={"MCPCONF_SESSION": name})
        assert link.stdout.startswith(target)


def test_a_vanished_process_is_gone(mounted):
    process = mounted.start("sleep", "60", cwd=mounted.folder("app"))
    folder = mounted.point / "procs" / str(process.pid)
    wait_until(lambda: probe(folder)[0] == f"{mounted.root}/app", "it has started")
    assert "cwd" not in os.listdir(folder)
    process.kill()
    process.wait()
    assert not (folder / "mcp.json").exists()
    assert not folder.exists()
    for name in ["0", "01", "-1", "x", "99999999999999999999"]:
        assert not (mounted.point / "procs" / name).exists()


@pytest.mark.root
@pytest.mark.mounts
def test_a_reused_pid_gets_nothing_of_its_predecessor(world):
    world.write_home()
    script = """
        mcpconf mount
        echo 499 >/proc/sys/kernel/ns_last_pid
        OUTSIDE=first mcpconf run --session old -- sleep 60 &
        until grep -q sleep /proc/500/comm; do sleep 0.01; done
        cat mount/sessions/old/mcp.json mount/procs/500/mcp.json | grep -c first
        keeper=$(tr '\\0' '\\n' <"$0/sessions/old" | sed -n 's/keeper=\\(.*\\) .*/\\1/p')
        kill -9 "$keeper" 500; wait
        sleep 0.05; echo 499 >/proc/sys/kernel/ns_last_pid
        OUTSIDE=second sleep 60 &
        until grep -q sleep /proc/500/comm; do sleep 0.01; done
        grep -c second mount/procs/500/mcp.json
        test ! -e mount/sessions/old/mcp.json
    """
    ran = world.execute(
        "unshare", "--pid", "--kill-child", "--mount-proc", "bash", "-ec", script, world.state
    )
    assert ran.stdout == "2\n1\n"


@pytest.mark.root
def test_a_reader_outside_the_mounts_pid_namespace_gets_no_self(world):
    world.write_home()
    world.serve(
        world.point, "unshare", "--pid", "--kill-child", "sh", "-c", "exec mcpconf mount -f"
    )
    assert not (world.point / "self/mcp.json").exists()


@pytest.mark.not_root
@pytest.mark.skipif(os.stat("/proc/1").st_uid == os.geteuid(), reason="process 1 is our own")
def test_another_users_process_is_not_there(mounted):
    assert not (mounted.point / "procs/1").exists()


@pytest.mark.not_root
def test_an_ancestor_stands_in_for_a_guarded_process(mounted):
    words = ["sh", "-c", '"$@"; true', "-", sys.executable, "-c", GUARDED_READER]
    ran = mounted.execute(*words, mounted.point / "self/explain.json", cwd=mounted.folder("app"))
    explained = json.loads(ran.stdout)
    assert explained["workspace"]["path"] == f"{mounted.root}/app"
    assert codes(explained) == ["stand-in"]


@pytest.mark.not_root
def test_a_guarded_command_of_run_still_finds_its_session(mounted):
    reader = [sys.executable, "-c", GUARDED_READER, mounted.point / "self/mcp.json"]
    ran = mounted.execute(PROGRAM, "run", "--profile", "work", *reader, env={"OUTSIDE": "run"})
    assert probe_in(ran.stdout) == (str(mounted.root), "work-secret", "run")


def test_a_named_session_that_is_gone_gives_no_other_profiles_secrets(mounted):
    gone = {"env": {"MCPCONF_SESSION": "gone"}, "status": 1}
    assert "Input/output" in mounted.execute("cat", mounted.point / "self/mcp.json", **gone).stderr
    for words in [["render"], ["explain", "--strict"], ["run", "--", "cat", "{mcp}"]]:
        ran = mounted.mcpconf(*words, **gone)
        assert "gone" in ran.stdout + ran.stderr
        assert "default-secret" not in ran.stdout
    assert "work-secret" in mounted.mcpconf("render", "--profile", "work", env=gone["env"]).stdout
