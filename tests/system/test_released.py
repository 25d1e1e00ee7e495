"""Beside version 0.1.0, which tests/run builds from the repository's history."""

import pytest

from world import PROGRAM, REPOSITORY, mounts, probe, probe_in, servers

RELEASED = REPOSITORY / "build/released/0.1.0/mcpconf"

pytestmark = pytest.mark.skipif(not RELEASED.exists(), reason="version 0.1.0 is not built")


@pytest.mark.mounts
def test_a_command_replaces_the_released_daemon_and_loses_no_session(world):
    world.write_home()
    world.execute(
        RELEASED, "mount", "--profile", "work", "--env-file", world.write("e", "OUTSIDE=file")
    )
    session = world.session("named", cwd="/named")
    live = world.start_piped(RELEASED, "run", "sh", "-c", 'echo; read _; cat "$MCPCONF_FILE"')
    live.stdout.readline()
    assert probe_in(world.mcpconf("run", "cat", "{mcp}").stdout)[1:] == ("work-secret", "file")
    assert probe(session) == ("/named", "work-secret", "file")
    assert servers(session / "launch/claude.json")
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
def test_a_script_for_the_released_version_prints_the_same(world):
    world.write_home()
    world.folder("app")
    paths = [f"{program.parent}:/usr/bin:/bin" for program in [RELEASED, PROGRAM]]
    old, new = [world.execute("sh", "-c", SCRIPT, env={"PATH": path}).stdout for path in paths]
    assert old == new
    assert "work-secret" in old
