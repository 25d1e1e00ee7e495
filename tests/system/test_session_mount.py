"""mcpconf mount --session, alone and inside bubblewrap."""

import errno
import os
import subprocess

import pytest

from world import PROGRAM, codes, explanation, fails_with, probe, probe_in, servers


@pytest.fixture
def app(mounted):
    folder = mounted.folder("app")
    mounted.session("a", cwd=folder)
    mounted.session("b", cwd="/b", profile="work")
    mounted.mount("--session", "a", point=mounted.root / "one", env={"OUTSIDE": "host-only"})
    return folder


def test_it_holds_one_sessions_generated_files_read_only_and_fresh(mounted, app):
    one = mounted.root / "one"
    assert sorted(os.listdir(one)) == [
        "clients",
        "explain.json",
        "explain.txt",
        "mcp.json",
        "redacted.json",
    ]
    with fails_with(errno.EROFS):
        (one / "cwd").write_text("/b")
    probe(one)
    (mounted.point / "sessions/a/profile").write_text("work")
    assert probe(one)[:2] == (str(app), "work-secret")
    (mounted.point / "sessions/a").rmdir()
    assert not (one / "mcp.json").exists()
    mounted.mcpconf("mount", "--session", "a", "two", status=1)


def test_a_run_refuses_it_as_its_mount(mounted, app):
    env = {"MCPCONF_MOUNT": str(mounted.root / "one")}
    ran = mounted.mcpconf("run", "--", "true", env=env, status=1)
    assert "is a per-session mount" in ran.stderr


def test_a_sandbox_sees_its_config_and_nothing_else(mounted, app):
    trial = subprocess.run(
        ["bwrap", "--unshare-all", "--bind", "/", "/", "true"], capture_output=True
    )
    if trial.returncode != 0:
        pytest.skip(f"no sandbox can be made here: {trial.stderr.decode()}")
    system = [
        word
        for name in ["/usr", "/bin", "/lib", "/lib64"]
        for word in ["--ro-bind-try", name, name]
    ]
    script = """
        cat /mcp/mcp.json | tr -d '\\n'; echo; read -r go
        cat /mcp/mcp.json | tr -d '\\n'; echo
        ls -d "$0/.env" "$1" /mcp/../b /mcp/sessions /mcp/self /mcp/profile 2>/dev/null
    """
    sandbox = mounted.start_piped(
        *["bwrap", "--unshare-all", "--die-with-parent", *system, "--bind", app, app],
        *[
            "--ro-bind",
            mounted.root / "one",
            "/mcp",
            "sh",
            "-c",
            script,
            mounted.hermes,
            mounted.point,
        ],
    )
    assert probe_in(sandbox.stdout.readline())[1] == "default-secret"
    mounted.write(mounted.hermes / ".env", "TOKEN=rotated")
    (line,) = sandbox.communicate("go\n")[0].splitlines()
    assert probe_in(line)[1] == "rotated"


def test_a_sandbox_cannot_draw_secrets_in_through_the_workspace(mounted, app):
    entry = {"command": "${TOKEN} ${STOLEN:-}", "envFile": "${workspaceFolder}/sub/.env"}
    mounted.write(app / ".mcp.json", {"mcpServers": {"p": entry}})
    mounted.execute(PROGRAM, "trust", app)
    mounted.write("elsewhere/.env", "STOLEN=other-project")
    (app / ".env").symlink_to("../elsewhere/.env")
    (app / "sub").symlink_to(mounted.root / "elsewhere")
    one = mounted.root / "one"
    assert "other-project" in (mounted.point / "sessions/a/mcp.json").read_text()
    assert "other-project" not in (one / "mcp.json").read_text()
    assert "unusable-env-file" in codes(explanation(one))

    (app / ".env").unlink()
    (app / ".env").symlink_to(mounted.write(app / "inside.env", "STOLEN=inside-${OUTSIDE}"))
    assert servers(one / "mcp.json")["p"]["command"] == "default-secret inside-${OUTSIDE}"


def test_a_source_in_the_workspace_cannot_name_an_env_file_outside(mounted, app):
    entry = {"command": "c", "envFile": str(mounted.hermes / "profiles/work/.env")}
    mounted.mcpconf("session", "set", "a", "--source", mounted.write(app / "s.json", {"s": entry}))
    assert servers(mounted.root / "one/mcp.json") == {"s": entry}
