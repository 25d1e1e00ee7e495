"""Beside versions 0.2.0 and 0.3.0, which tests/run builds from the repository's history."""

import os
import shutil

import pytest

from logins import bridge, logins, whoami
from managers import start_store
from world import PROGRAM, REPOSITORY, mounts, probe, probe_in, servers

VERSIONS = {name: REPOSITORY / "build/released" / name / "mcpconf" for name in ["0.2.0", "0.3.0"]}
LAST = VERSIONS["0.3.0"]

pytestmark = pytest.mark.skipif(not LAST.exists(), reason="the released versions are not built")


def protocol(world):
    return os.getxattr(world.point / ".keep", "user.protocol")[0]


@pytest.mark.mounts
@pytest.mark.parametrize("old", VERSIONS.values(), ids=VERSIONS)
def test_a_command_replaces_the_released_daemon_and_loses_no_session(world, old):
    world.write_home()
    world.execute(old, "mount", "--profile", "work", "--env-file", world.write("e", "OUTSIDE=file"))
    session = world.session("named", cwd="/named")
    live = world.start_piped(old, "run", "sh", "-c", 'echo; read _; cat "$MCPCONF_FILE"')
    live.stdout.readline()
    assert probe_in(world.mcpconf("run", "cat", "{mcp}").stdout)[1:] == ("work-secret", "file")
    assert probe(session) == ("/named", "work-secret", "file")
    assert servers(session / "launch/claude.json")
    assert protocol(world) > 3
    assert probe_in(live.communicate("\n")[0])[1] == "work-secret"
    assert [path for path, _ in mounts()].count(world.point) == 1


@pytest.mark.mounts
def test_a_daemon_whose_flags_are_unknown_is_left_alone(world):
    world.write_home()
    world.execute(LAST, "mount", "--profile", "work")
    session = world.session("named")
    shutil.rmtree(world.state / "mounts")
    assert "another version of mcpconf has the mount" in world.mcpconf("run", "true").stderr
    assert (protocol(world), probe(session)[1]) == (3, "work-secret")


@pytest.mark.parametrize("store", ["env", "keyring"])
def test_a_login_of_version_0_3_opens_whole(world, service, store):
    start_store(world, store)
    world.execute(LAST, "login", "wiki", "--profile", "work", "--store", store)
    assert logins(world)[0]["account"] is None
    service.access_tokens.clear()
    assert whoami(bridge(world, words=["exec", "--profile", "work", "wiki"])) == "alice"
    assert "private window" in world.mcpconf("login", "wiki").stderr


SCRIPT = """
mcpconf session set app --cwd app --profile work; mcpconf session ls; mcpconf session ls --json
echo '{"mcpServers": {"t": {"url": "https://t.example/sse", "headers": {"A": "${TOKEN}"}}}}' \
    >app/.mcp.json
mcpconf trust app; mcpconf mount; mcpconf path app; cd "$MCPCONF_MOUNT/sessions/app"
ls clients; cat cwd mcp.json redacted.json clients/*
sed '/cannot express/,$d;/^ *ready: /d' explain.txt; cd
mcpconf render --session app --client codex; mcpconf explain --strict >/dev/null; echo $?
mcpconf run --profile work -- cat {mcp}; mcpconf session rm none; echo $?
mcpconf render -x; echo $?
mcpconf unmount
"""


@pytest.mark.mounts
@pytest.mark.parametrize("version", VERSIONS)
def test_a_script_for_the_released_version_prints_the_same(world, version):
    world.write_home()
    world.folder("app")
    paths = [f"{program.parent}:/usr/bin:/bin" for program in [VERSIONS[version], PROGRAM]]
    old, new = [world.execute("sh", "-c", SCRIPT, env={"PATH": path}).stdout for path in paths]
    assert old == new
    assert "work-secret" in old


@pytest.mark.parametrize("store", ["env", "keyring", "pass"])
def test_what_version_0_2_stored_opens_whole(world, store):
    start_store(world, store)
    app = world.folder("home/work/app")
    world.write(app / ".mcp.json", {"mcpServers": {"team": {"command": "t", "args": ["${A_KEY}"]}}})
    for line in [
        f"add a --store {store} --env A_KEY=personal -- c",
        f"use work {app.parent}",
        f"secret set A_KEY --store {store} --profile work",
        f"trust {app}",
        f"session set app --cwd {app}",
    ]:
        world.execute(VERSIONS["0.2.0"], *line.split(), input="at-work")
    assert world.render()["a"]["env"] == {"A_KEY": "personal"}
    assert world.render("--session", "app") == {
        "a": {"command": "c", "env": {"A_KEY": "at-work"}},
        "team": {"command": "t", "args": ["at-work"]},
    }
