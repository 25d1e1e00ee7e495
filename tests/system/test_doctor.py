"""mcpconf doctor."""

import json

import pytest

from logins import declare, wiki_service
from world import PROGRAM, probe, servers


def problems(world, *wrapper, **options):
    lines = world.execute(*wrapper, PROGRAM, "doctor", status=1, **options).stdout.splitlines()
    return "\n".join(line for line in lines if not line.startswith("ok"))


def test_a_sound_setup_passes(mounted):
    assert "problem" not in mounted.mcpconf("doctor").stdout


def test_no_fusermount(mounted):
    assert "apt install fuse3" in problems(mounted, env={"PATH": "/nonexistent"})


def test_fuse_is_no_problem_for_a_user_who_needs_no_mount(world):
    world.write_home()
    said = world.mcpconf("doctor", env={"PATH": "/nonexistent"}).stdout
    assert "note     nothing can be mounted" in said
    assert "apt install fuse3" in said


@pytest.mark.root
@pytest.mark.parametrize(
    "setup, cure",
    [("true", "modprobe fuse"), ("mknod -m 0 /dev/fuse c 10 229", "chmod 666 /dev/fuse")],
)
def test_no_fuse_device_or_no_permission(world, setup, cure):
    script = f'mount -t tmpfs none /dev; {setup}; exec setpriv --bounding-set=-dac_override "$@"'
    wrapper = ["unshare", "--mount", "sh", "-ec", script, "-"]
    world.write_home()
    assert cure in world.execute(*wrapper, PROGRAM, "doctor").stdout
    world.mcpconf("session", "set", "a")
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


OWN = "home/.config/mcpconf/mcpconf.yaml"
TOKEN = "Zq7Fake9Lm2Xv8Rt4Kp6Wd1Hs3Nb5Yc0"


def cure(world, fault, status=1, input="", **options):
    """Applies the cures as they are printed, and expects a clean bill in the same shell."""
    ran = world.mcpconf("doctor", status=status, **options)
    found = ran.stdout + ran.stderr
    assert fault in found
    cures = {line.split("run: ")[1]: 0 for line in found.splitlines() if " fix: " in line}
    lines = [f"{line} --yes" if "import" in line else line for line in cures]
    script = "\n".join([*lines, "mcpconf doctor"])
    after = world.execute("sh", "-ec", script, input=input, **options)
    assert " fix: " not in after.stdout + after.stderr


@pytest.fixture
def sound(world):
    world.mcpconf("add", "s", "-e", f"S_KEY={TOKEN}", "true")
    world.mcpconf("doctor")
    return world


@pytest.mark.parametrize("isolated, status", [(False, 0), (True, 1)])
def test_an_unset_secret(sound, isolated, status):
    work = sound.folder("home/work")
    sound.mcpconf("use", "work", work)
    own = {"extends": "default", "isolated": isolated}
    sound.write("home/.config/mcpconf/profiles/work/mcpconf.yaml", own)
    cure(sound, "S_KEY is not set in the profile work", status, input="hush", cwd=work)


@pytest.mark.parametrize("words", [["no-such-program"], ["--here", "./gone"]])
def test_a_missing_command(sound, words):
    sound.mcpconf("add", "a b", *words)
    cure(sound, f"is not installed: {words[-1]}", status=0)


def test_a_command_is_looked_for_as_it_would_be_started(sound):
    program = sound.write("own/bin/server", "#!/bin/sh\n")
    entries = {
        "by-path": {"command": "server", "env": {"PATH": str(program.parent)}},
        "by-cwd": {"command": "bin/server", "cwd": str(sound.root / "own")},
    }
    sound.mcpconf("add", json.dumps(entries))
    assert sound.mcpconf("doctor").stderr == ""


@pytest.mark.parametrize("way", ["would add", "tracks"])
def test_a_secret_file_in_a_dotfiles_repository(sound, way):
    dotfiles = sound.folder("dotfiles")
    link = sound.home / ".config/mcpconf/.env"
    link.symlink_to(link.rename(dotfiles / "my secrets"))
    sound.write(dotfiles / ".gitignore", "no-final-newline")
    sound.git(dotfiles, "init", "-q")
    if way == "tracks":
        sound.git(dotfiles, "add", "-A")
    cure(sound, f"git {way} it")
    sound.git(dotfiles, "add", "-A")
    assert sound.git(dotfiles, "ls-files") == ".gitignore\n"


def test_shims_that_are_off_the_path_or_dangle(sound):
    sound.program("claude", "true")
    sound.mcpconf("shims")
    cure(sound, "start without their shims: claude")
    sound.use_shims()
    shim = sound.home / ".local/share/mcpconf/shims/claude"
    shim.unlink()
    shim.symlink_to(sound.root / "old-version/mcpconf")
    cure(sound, "lead to a program that is gone")


@pytest.mark.mounts
def test_a_dangling_link(sound):
    app = sound.folder("an app")
    sound.mcpconf("link", "vscode", app)
    sound.mcpconf("unmount")
    cure(sound, "mcp.json leads nowhere")
    sound.mcpconf("session", "rm", *sound.sessions())
    cure(sound, "mcp.json leads nowhere", cwd=app)


def test_a_log_that_cannot_be_written(sound):
    sound.write(sound.state / "access-log", "")
    sound.state.chmod(0o700)
    cure(sound, "cannot be written")


def test_a_missing_login(world):
    with wiki_service(world) as service:
        declare(world, service, bridge=True)
        assert "if it needs one" in world.mcpconf("doctor").stdout
        world.mcpconf("login", "wiki", "--profile", "work")
        cure(world, "no login in the profile default")


def test_plain_tokens_and_doubled_servers_in_clients_files(sound):
    entries = {
        "t": {"command": "true", "env": {"T_KEY": f"{TOKEN}-t"}},
        "public": {"url": "https://public.example/mcp"},
    }
    sound.write("home/.cursor/mcp.json", {"mcpServers": entries})
    sound.write("home/.gemini/settings.json", {"mcpServers": {"s": {"command": "true"}}})
    assert "same names" in problems(sound)
    cure(sound, "a token in plain text, for: t")
    assert sound.files_holding(TOKEN) == [sound.home / ".config/mcpconf/.env"]


def test_no_import_is_recommended_for_what_it_would_leave(sound):
    env = {"T_KEY": f"{TOKEN}-t", "WHO": "${command:pickUser}"}
    sound.write("home/.config/Code/User/mcp.json", {"servers": {"s": {"command": "c", "env": env}}})
    assert "An import would leave it there" in sound.mcpconf("doctor").stdout


def test_a_token_that_was_typed_into_a_linked_entry(sound):
    linked = sound.write("home/.cursor/mcp.json", {"mcpServers": {}})
    sound.mcpconf("add", "a8f3k2j9d8s7f6g5h4j3k2l1m0n9b8v7", "true")
    sound.mcpconf("link", "--user", "cursor")
    assert "plain text" not in sound.mcpconf("doctor").stdout
    entry = servers(linked)["s"]
    entry["env"] = {**entry.get("env", {}), "T_KEY": f"{TOKEN}-new"}
    sound.write(linked, {"mcpServers": {"s": entry}})
    said = problems(sound)
    assert "a token in plain text, for: s" in said and "mcpconf secret set" in said


def test_a_linked_file_that_is_out_of_date_or_calls_a_lost_program(sound):
    linked = sound.write("home/.cursor/mcp.json", {"mcpServers": {}})
    sound.mcpconf("link", "--user", "cursor")
    with (sound.root / OWN).open("a") as own:
        own.write("  by-hand: {command: 'true'}\n")
    cure(sound, "mcp.json")
    assert list(servers(linked)) == ["s", "by-hand"]
    linked.write_text(linked.read_text().replace(str(PROGRAM), "/old-version/mcpconf"))
    cure(sound, "mcp.json")
    assert servers(linked)["s"]["command"] == str(PROGRAM)


def test_linking_hermes_leaves_nothing_to_say(world):
    world.write(world.hermes / "config.yaml", "mcp_servers:\n  a: {command: echo}\n")
    world.mcpconf("import", "--link", "--yes")
    assert "--for" in (world.hermes / "config.yaml").read_text()
    listed = world.mcpconf("ls")
    assert (listed.stdout.splitlines()[1].split()[:2], listed.stderr) == (["a", "enabled"], "")
