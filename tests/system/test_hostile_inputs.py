"""Nothing that a session names may hang the mount or take it down."""

import errno
import json
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from world import BUILD, CONFIG, explanation, fails_with, probe, wait_until

MEBIBYTE = 1 << 20


def assert_refused(session, cause):
    with fails_with(errno.EIO):
        (session / "mcp.json").read_bytes()
    assert cause in explanation(session)["findings"][0]["message"]


@pytest.mark.parametrize("setting", ["sources", "env_files"])
@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda path: None, "no such file"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
        (lambda path: socket.socket(socket.AF_UNIX).bind(str(path)), "not a regular file"),
        (lambda path: path.symlink_to("/dev/zero"), "not a regular file"),
        (lambda path: path.symlink_to(path), "loop"),
        (lambda path: path.symlink_to("mount/sessions/a/mcp.json"), "into an mcpconf mount"),
        (lambda path: path.symlink_to("mount/self/../self/mcp.json"), "into an mcpconf mount"),
        (lambda path: path.write_text("{}", encoding="utf-16"), "UTF-16"),
    ],
)
def test_an_input_that_is_no_file(mounted, setting, make, cause):
    make(mounted.root / "input")
    assert_refused(mounted.session("a", **{setting: mounted.root / "input"}), cause)
    assert probe(mounted.session("b"))[1] == "default-secret"


@pytest.mark.not_root
def test_an_unreadable_secret_file_is_no_empty_one(mounted):
    session = mounted.session("a")
    (mounted.hermes / ".env").chmod(0)
    assert_refused(session, "permission")
    (mounted.hermes / ".env").chmod(0o600)
    assert probe(session)[1] == "default-secret"


def test_a_workspace_inside_the_mount(mounted):
    session = mounted.session("a", cwd=mounted.point / "sessions/a")
    assert probe(session)[0] == str(session)


def test_a_folder_swapped_for_a_link_into_the_mount(mounted):
    source = mounted.write("folder/mcp.json", {"s": {"command": "c"}})
    session = mounted.session("a", sources=source)
    time.sleep(0.06)
    (session / "mcp.json").read_bytes()
    source.parent.rename(mounted.root / "away")
    source.parent.symlink_to(session)
    assert_refused(session, "into an mcpconf mount")


@pytest.fixture
def slow(mounted):
    """Another FUSE filesystem with one secret file, which the test can stop."""
    point = mounted.folder("slow")
    daemon = mounted.serve(
        point, BUILD / "tests/bare_fuse", mounted.write("x", "TOKEN=slow"), point
    )
    session = mounted.session("stuck", env_files=point / "file")
    assert probe(session)[1] == "slow"
    daemon.send_signal(signal.SIGSTOP)
    # Until it has stopped it can still take a request, whose caller the kernel then never lets go.
    os.waitpid(daemon.pid, os.WUNTRACED)
    return daemon, session


def test_a_filesystem_that_stops_answering_harms_only_its_session(mounted, slow):
    daemon, session = slow
    others = [mounted.session(f"s{n}", env_files=mounted.root / "slow/file") for n in range(40)]
    healthy = mounted.session("healthy")
    with ThreadPoolExecutor(41) as pool:
        refusals = [
            pool.submit(assert_refused, one, "stopped answering") for one in [session, *others]
        ]
        assert probe(healthy)[1] == "default-secret"
        assert not all(refusal.done() for refusal in refusals)
        for refusal in refusals:
            refusal.result()
    daemon.send_signal(signal.SIGCONT)
    wait_until(lambda: explanation(session)["readable"], "it recovers")
    assert probe(session)[1] == "slow"


@pytest.mark.parametrize("way", ["unmount", "signal"])
def test_the_daemon_ends_though_a_call_is_stuck(mounted, slow, way):
    assert_refused(slow[1], "stopped answering")
    if way == "unmount":
        mounted.mcpconf("unmount")
    else:
        mounted.daemon.terminate()
    assert mounted.daemon.wait() == 0


def laughs(leaf, levels):
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, levels + 1)]
    return "\n".join([f"a0: &a0 {leaf}", *rows, f"servers: {{s: {{command: c, x: *a{levels}}}}}"])


PAST_A_LIMIT = {
    "big source": lambda: ("s.yaml", "#" * (16 * MEBIBYTE + 1), ""),
    "big secrets": lambda: ("s.yaml", CONFIG, "#" * (16 * MEBIBYTE + 1)),
    "deep json": lambda: ("s.json", "[" * MEBIBYTE, ""),
    "deep yaml": lambda: ("s.yaml", "[" * MEBIBYTE, ""),
    "deep defaults": lambda: ("s.json", json.dumps({"s": {"command": "${A:-" * MEBIBYTE}}), ""),
    "many json values": lambda: ("s.json", "[" + "{}," * 4 * MEBIBYTE, ""),
    "many yaml values": lambda: ("s.yaml", "- a\n" * 2 * MEBIBYTE, ""),
    "aliases": lambda: ("s.yaml", laughs("x", 12), ""),
    "aliased text": lambda: ("s.yaml", laughs("x" * MEBIBYTE, 5), ""),
    "aliased keys": lambda: ("s.yaml", laughs(f"{{? {'k' * MEBIBYTE} : 1}}", 5), ""),
    "aliased empty references": lambda: ("s.yaml", laughs(f"'{'${A}' * 250000}'", 5), "A="),
    "repeated secret": lambda: (
        "s.json",
        json.dumps({"s": {"command": "${A}" * 9999}}),
        "A=" + "x" * MEBIBYTE,
    ),
    "escaped secret": lambda: (
        "s.json",
        json.dumps({"s": {"command": "${A}" * 60}}),
        "A=" + "\1" * MEBIBYTE,
    ),
    "doubling secrets": lambda: ("s.yaml", CONFIG, "A=xx\n" + "A=${A}${A}\n" * 99),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("case", PAST_A_LIMIT)
@pytest.mark.slow
def test_past_a_limit_is_refused_within_the_budget(world, case):
    name, source, secrets = PAST_A_LIMIT[case]()
    inputs = {"sources": world.write(name, source), "env_files": world.write("e", secrets)}
    # Processor time swells on a busy host, so its limit only tells bounded work from unbounded.
    budget = ["prlimit", f"--as={512 * MEBIBYTE}"]
    words = ["mcpconf", "render", "--source", inputs["sources"], "--env-file", inputs["env_files"]]
    assert "limit" in world.execute(*budget, "--cpu=10", *words, status=1).stderr
    world.mount(wrapper=budget)
    assert_refused(world.session("a", **inputs), "limit")
    assert (world.session("b") / "mcp.json").read_bytes()


@pytest.mark.unsanitized
@pytest.mark.slow
def test_just_below_the_limits_is_served(world):
    entries = {
        f"s{n}": {"command": f"${{V{n}}}", "args": ["${UNSET%d}" % n]} for n in range(100000)
    }
    source = world.write("s.json", json.dumps(entries).ljust(16 * MEBIBYTE))
    secrets = world.write("e", "".join(f"V{n}={n}\n" for n in range(100000)))
    words = ["prlimit", f"--as={512 * MEBIBYTE}", "mcpconf"]
    inputs = ["--source", source, "--env-file", secrets]
    rendered = json.loads(world.execute(*words, "render", *inputs).stdout)["mcpServers"]
    assert len(rendered) == 100000
    assert rendered["s99999"]["command"] == "99999"
    assert "not listed" in world.execute(*words, "explain", "--strict", *inputs, status=1).stdout
