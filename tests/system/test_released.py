"""Beside versions 0.1.0 and 0.2.0, which tests/run builds from the repository's history."""

import errno
import json
import os

import pytest

from managers import start_store
from world import PROGRAM, REPOSITORY, fails_with, mounts, probe, probe_in, servers

VERSIONS = {name: REPOSITORY / "build/released" / name / "mcpconf" for name in ["0.1.0", "0.2.0"]}
RELEASED, LAST = VERSIONS.values()

pytestmark = pytest.mark.skipif(not LAST.exists(), reason="the released versions are not built")

SERVERS = """
mcp_servers:
  local: {command: sh, args: [-c, 'echo "$T in $PWD"'], env: {T: "${TOKEN}"}}
  shell: {command: sh, args: [-c, 'printenv SHELL_TOKEN || echo none']}
  remote: {url: "https://mcp.example/", headers: {Authorization: "Bearer ${TOKEN}"}}
"""


def protocol(world):
    return os.getxattr(world.point / ".keep", "user.protocol")[0]


def isolate_work(world):
    world.write(world.hermes / "profiles/work/mcpconf.yaml", "extends: default\nisolated: true\n")


def claude_entries(world, program):
    """The entries that `program run claude` hands over, whose session lasts for the test."""
    world.write(world.hermes / "config.yaml", SERVERS)
    world.program("claude", 'tr -d "\\n" <"${1#--mcp-config=}"; echo; read _')
    live = world.start_piped(program, "run", "--profile", "work", "claude")
    return json.loads(live.stdout.readline())["mcpServers"]


def call_entries(world, entries, program):
    """What the entries give once `program` is in the place of the one that they name."""
    local = world.execute(program, *entries["local"]["args"]).stdout
    assert local == f"work-secret in {world.root}\n"
    words = entries["remote"]["headersHelper"].split(" ", 1)[1]
    headers = world.execute("sh", "-c", f"{program} {words}").stdout
    assert json.loads(headers) == {"Authorization": "Bearer work-secret"}


@pytest.mark.mounts
def test_an_upgrade_under_a_running_client_replaces_the_daemon(unmounted):
    call_entries(unmounted, claude_entries(unmounted, LAST), PROGRAM)
    assert protocol(unmounted) > 2
    assert [path for path, _ in mounts()].count(unmounted.point) == 1


@pytest.mark.mounts
def test_an_old_daemon_that_cannot_be_replaced_is_passed_by(unmounted):
    entries = claude_entries(unmounted, LAST)
    # As in a sandbox, where nothing can be mounted.
    lock = unmounted.state / "mount-lock"
    lock.unlink()
    lock.mkdir()
    call_entries(unmounted, entries, PROGRAM)
    isolate_work(unmounted)
    started = unmounted.mcpconf(*entries["shell"]["args"], env={"SHELL_TOKEN": "personal"})
    assert started.stdout == "none\n"
    said = unmounted.mcpconf("run", "cat", "{mcp}")
    assert "another version of mcpconf has the mount" in said.stderr
    assert "default-secret" in said.stdout
    with fails_with(errno.ENODATA):
        protocol(unmounted)


@pytest.mark.mounts
def test_the_last_version_still_works_with_this_daemon(mounted):
    entries = claude_entries(mounted, LAST)
    call_entries(mounted, entries, PROGRAM)
    session = entries["local"]["args"][1]
    assert mounted.execute(LAST, "exec", session, "local").stdout.startswith("work-secret")
    isolate_work(mounted)
    assert "a later mcpconf" in mounted.execute(LAST, "exec", session, "shell", status=1).stderr
    assert (
        'did you mean "local"'
        in mounted.execute(LAST, "run", LAST, "exec", "locl", status=1).stderr
    )
    assert mounted.daemon.poll() is None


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
    assert protocol(world) > 2
    assert probe_in(live.communicate("\n")[0])[1] == "work-secret"
    assert [path for path, _ in mounts()].count(world.point) == 1


SCRIPT = """
mcpconf session set app --cwd app --profile work; mcpconf session ls; mcpconf session ls --json
echo '{"mcpServers": {"t": {"url": "https://t.example/sse", "headers": {"A": "${TOKEN}"}}}}' \
    >app/.mcp.json
mcpconf trust app; mcpconf mount; mcpconf path app; cd "$MCPCONF_MOUNT/sessions/app"
ls clients; cat cwd mcp.json redacted.json clients/*; sed '/cannot express/,$d' explain.txt; cd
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
