"""mcpconf doctor."""

import pytest

from world import PROGRAM, probe


def problems(world, *wrapper, **options):
    lines = world.execute(*wrapper, PROGRAM, "doctor", status=1, **options).stdout.splitlines()
    return "\n".join(line for line in lines if not line.startswith("ok"))


def test_a_sound_setup_passes(mounted):
    assert "problem" not in mounted.mcpconf("doctor").stdout


def test_no_fusermount(mounted):
    assert "apt install fuse3" in problems(mounted, env={"PATH": "/nonexistent"})


@pytest.mark.root
@pytest.mark.parametrize(
    "setup, cure",
    [("true", "modprobe fuse"), ("mknod -m 0 /dev/fuse c 10 229", "chmod 666 /dev/fuse")],
)
def test_no_fuse_device_or_no_permission(world, setup, cure):
    script = f'mount -t tmpfs none /dev; {setup}; exec setpriv --bounding-set=-dac_override "$@"'
    wrapper = ["unshare", "--mount", "sh", "-ec", script, "-"]
    assert cure in problems(world, *wrapper)
    assert cure in world.execute(*wrapper, PROGRAM, "mount", status=1).stderr


@pytest.mark.not_root
def test_no_new_privileges_and_another_users_folder(mounted):
    assert "NoNewPrivileges" in problems(mounted, "setpriv", "--no-new-privs")
    assert "another user" in problems(mounted, env={"MCPCONF_MOUNT": "/usr"})


def test_a_dead_mount_and_its_cure(mounted):
    mounted.kill_daemon()
    cure = problems(mounted).split("run: ")[1]
    mounted.execute("sh", "-c", cure)
    mounted.mcpconf("doctor")


def test_unsafe_folders_and_modes(mounted):
    unsafe = {
        mounted.root: 0o777,
        mounted.hermes: 0o777,
        mounted.state: 0o755,
        mounted.hermes / ".env": 0o644,
    }
    for path, mode in unsafe.items():
        path.chmod(mode)
    cures = [line.split("run: ")[1] for line in problems(mounted).splitlines() if "run: " in line]
    assert len(cures) == len(unsafe)
    mounted.execute("sh", "-ec", "\n".join(cures))
    mounted.mcpconf("doctor")


def test_a_plain_copy_of_resolved_secrets(mounted):
    session = mounted.session("a", profile="work")
    assert probe(session)[1] == "work-secret"
    settings = mounted.folder("app/.gemini") / "settings.json"
    settings.symlink_to(session / "clients/gemini.json")
    mounted.mcpconf("doctor", cwd=mounted.root / "app")
    copy = settings.read_bytes()
    settings.unlink()
    settings.write_bytes(copy)
    found = problems(mounted, cwd=mounted.root / "app")
    assert str(settings) in found
    assert "TOKEN" in found
    assert "work-secret" not in found


def test_a_variable_with_a_very_long_name(world):
    name = "TOKEN" + "X" * 300
    world.write(world.hermes / "config.yaml", {"a": {"command": "${%s}" % name}})
    world.write(".mcp.json", {"a": {"command": "long-secret"}})
    assert "plain copy" in world.mcpconf("doctor", env={name: "long-secret"}, status=1).stdout
