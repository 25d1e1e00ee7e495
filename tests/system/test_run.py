"""mcpconf run."""

import os
import signal
import sys
from pathlib import Path

import pytest

from managers import start_sops
from terminal import Terminal
from world import PROGRAM, mounts, probe, probe_in, wait_until

WAIT = ["sh", "-c", 'echo "$MCPCONF_FILE"; exec env -i cat']


def start_waiting(world, *flags, **options):
    process = world.start_piped(PROGRAM, "run", *flags, "--", *WAIT, **options)
    return process, Path(process.stdout.readline().strip()).parent


def test_the_session_has_the_runs_directory_and_environment(mounted):
    app = mounted.folder("app")
    ran = mounted.mcpconf("run", "--", "cat", "{mcp}", cwd=app, env={"OUTSIDE": "run"})
    assert (probe_in(ran.stdout), ran.stderr) == ((str(app), "default-secret", "run"), "")
    assert mounted.sessions() == []
    wait_until(lambda: not os.listdir(mounted.state / "sessions"), "the record is deleted")


def test_cwd_changes_no_directory(mounted):
    ran = mounted.mcpconf("run", "--cwd", "/x", "sh", "-c", 'pwd >&2; cat "${0#=}"', "={mcp}")
    assert (probe_in(ran.stdout)[0], ran.stderr) == ("/x", f"{mounted.root}\n")


@pytest.mark.mounts
def test_eight_at_once_make_one_mount_that_has_none_of_their_secrets(world):
    world.write_home()
    runs = [
        world.start_piped(
            *[PROGRAM, "run", "--profile", "work", "--", "cat", "{mcp}"],
            cwd=world.folder(f"w{number}"),
            env={"OUTSIDE": number},
        )
        for number in range(8)
    ]
    for number, run in enumerate(runs):
        out, err = run.communicate()
        assert (probe_in(out), err) == ((f"{world.root}/w{number}", "work-secret", f"{number}"), "")
    assert [path for path, _ in mounts()].count(world.point) == 1
    assert probe(world.session("plain")) == ("/", "default-secret", "none")


def test_run_clears_a_dead_mount(mounted):
    mounted.kill_daemon()
    assert probe_in(mounted.mcpconf("run", "cat", "{mcp}").stdout)[1] == "default-secret"


def test_the_session_ends_with_kill_9(mounted):
    process, session = start_waiting(mounted)
    probe(session)
    process.kill()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert not (session / "mcp.json").exists()
    assert not session.exists()
    assert mounted.sessions() == []


def test_the_session_outlives_a_restart_of_the_daemon(mounted):
    _, session = start_waiting(mounted, env={"OUTSIDE": "from-run"})
    mounted.kill_daemon()
    mounted.mount()
    assert probe(session)[2] == "from-run"


def test_the_profile_is_fixed_at_the_start(mounted):
    active = mounted.write(mounted.hermes / "active_profile", "work\n")
    _, session = start_waiting(mounted)
    active.unlink()
    assert probe(session)[1] == "work-secret"


def test_a_nested_run_copies_the_inputs_that_it_does_not_replace(mounted):
    outer = ["run", "--profile", "work", "--env-file", mounted.write("e", "OUTSIDE=file"), "--"]
    copied = mounted.mcpconf(*outer, "sh", "-c", "cd /; mcpconf run cat $0}; true", "{mcp")
    assert probe_in(copied.stdout) == ("/", "work-secret", "file")
    replaced = mounted.mcpconf(*outer, PROGRAM, "run", "--profile", "default", PROGRAM, "render")
    assert probe_in(replaced.stdout)[1:] == ("default-secret", "file")


def test_an_existing_session_is_joined_and_left(mounted):
    session = mounted.session("kept", cwd="/kept")
    assert (
        probe_in(mounted.mcpconf("run", "--session", "kept", "cat", "{mcp}").stdout)[0] == "/kept"
    )
    mounted.mcpconf("run", "--session", "kept", "--no-env", "true", status=2)
    mounted.mcpconf("run", "--session", "passing", "true")
    assert mounted.sessions() == [session.name]


def test_findings_come_first_and_an_unusable_source_stops_it(mounted):
    (mounted.hermes / ".env").unlink()
    assert "${TOKEN} is not set" in mounted.mcpconf("run", "true").stderr
    stopped = mounted.mcpconf("run", "--source", "gone.json", "echo", "ran", status=1)
    assert stopped.stdout == ""
    assert "gone.json" in stopped.stderr
    assert mounted.sessions() == []


@pytest.mark.parametrize(
    "command, status",
    [
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill $$"], -signal.SIGTERM),
        (["gone"], 127),
        (["/"], 126),
    ],
)
def test_the_exit_status_passes_through(mounted, command, status):
    mounted.mcpconf("run", "--", *command, status=status)


def test_the_command_meets_no_strange_child_descriptor_or_limit(mounted):
    look = [
        "sh",
        "-c",
        "ls /proc/$$/fd; grep Sig[BI] /proc/self/status; ulimit -Hc; ps -o comm= --ppid $$",
    ]
    assert mounted.mcpconf("run", *look).stdout == mounted.execute(*look).stdout


def test_ctrl_c_ctrl_z_and_window_size(mounted):
    script = mounted.write(
        "child.py",
        "import os\n"
        "from signal import *\n"
        "signal(SIGINT, SIG_DFL)\n"
        "pthread_sigmask(SIG_BLOCK, [SIGWINCH, SIGCONT])\n"
        "print('started', flush=True)\n"
        "sigwait([SIGWINCH])\n"
        "print('size %d %d' % os.get_terminal_size(), flush=True)\n"
        "sigwait([SIGCONT])\n"
        "print('continued', flush=True)\n"
        "pause()\n",
    )
    shell = Terminal(mounted, "bash", "--norc", env={"PS1": Terminal.PROMPT})
    shell.expect(shell.PROMPT)
    shell.type(f"mcpconf run -- {sys.executable} {script}\n")
    shell.expect("started")
    shell.resize(31, 111)
    shell.expect("size 111 31")
    shell.type("\x1a")
    assert "Stopped" in shell.expect(shell.PROMPT)
    assert len(mounted.sessions()) == 1
    shell.type("fg\n")
    shell.expect("continued")
    shell.type("\x03")
    shell.expect(shell.PROMPT)
    assert "status 130" in shell.enter("echo status $?")
    assert mounted.sessions() == []


def test_sops_in_front_feeds_secrets_with_no_env_file(mounted):
    (mounted.hermes / ".env").unlink()
    sealed = start_sops(mounted)(mounted.root / "s.env", "TOKEN=from-sops\n")
    ran = mounted.execute("sops", "exec-env", sealed, "mcpconf run -- cat {mcp}")
    assert probe_in(ran.stdout)[1] == "from-sops"
