"""`exec --for`, as the entries in clients' own files call it."""

import json
import shutil
import sys

import pytest
from bridging import STATELESS, Client
from world import PROGRAM, REPOSITORY, command_of, mounts, servers

RECORDER = REPOSITORY / "tests/clients/recorder.py"
SHOW = {"command": "sh", "args": ["-c", 'echo "$T $PWD"'], "env": {"T": "${TOKEN}"}}


@pytest.fixture
def configure(world):
    world.write("home/.config/mcpconf/.env", "TOKEN=personal\n")
    world.write("home/.config/mcpconf/profiles/work/.env", "TOKEN=work\n")
    world.folder("home/work/api")

    def write(entry, **more):
        rules = {"~/work": {"profile": "work", "enable": ["s"]}}
        config = {"mcp_servers": {"s": entry}, "folders": rules, **more}
        world.write("home/.config/mcpconf/mcpconf.yaml", config)

    write(SHOW)
    return write


def recorder(world, **more):
    return {"command": sys.executable, "args": [str(RECORDER), str(world.root / "seen")], **more}


def linked(world, client="codex", name="s", **options):
    return Client(world.start_piped(PROGRAM, "exec", "--for", client, name, **options))


def test_the_folder_chooses_the_profile_at_each_start(world, configure):
    words = ["exec", "--for", "amp", "--profile", "default", "s"]
    api = world.home / "work/api"
    assert world.mcpconf(*words, cwd=api).stdout == f"work {api}\n"
    assert world.mcpconf(*words).stdout == f"personal {world.root}\n"
    records = world.access_log()
    assert [(r["client"], r["profile"]) for r in records] == [("amp", "work"), ("amp", "default")]


@pytest.mark.parametrize("folder", ["/", "home"])
@pytest.mark.parametrize("flags, token", [([], "personal"), (["--profile", "work"], "work")])
def test_with_no_folder_to_be_had_the_profile_is_the_entrys(world, configure, folder, flags, token):
    configure(recorder(world, env={"T": "${TOKEN}"}))
    words = [PROGRAM, "exec", "--for", "claude-desktop", *flags, "s"]
    client = Client(world.start_piped(*words, cwd=world.root / folder))
    client.greet()
    assert client.tools() == ["kept", "cut"]
    assert json.loads((world.root / "seen").read_text())["env"]["T"] == token


def test_a_client_gets_its_own_filter_under_either_name(world, configure):
    configure(recorder(world, clients={"codex": {"name": "n", "tools": {"exclude": ["cut"]}}}))
    for name, server, tools in [
        ("codex", "s", ["kept"]),
        ("codex", "n", ["kept"]),
        ("claude", "s", ["kept", "cut"]),
    ]:
        client = linked(world, name, server)
        client.greet()
        assert client.tools() == tools


@pytest.mark.parametrize(
    "keys, name",
    [
        ({"enabled": False}, "s"),
        ({"only": ["claude"]}, "s"),
        ({"clients": {"codex": {"enabled": False}}}, "s"),
        ({}, "another-folders"),
    ],
)
def test_a_server_that_is_not_here_has_no_tools(world, configure, keys, name):
    configure(recorder(world, **keys))
    client = linked(world, name=name)
    assert "result" in client.ask("server/discover", _meta=STATELESS)
    client.greet()
    assert client.tools() == []
    assert not (world.root / "seen").exists()


@pytest.mark.parametrize("reference", ["${OTHER_TOKEN}", "${OTHER}"])
@pytest.mark.parametrize("env", [{}, {"OTHER_TOKEN": "", "OTHER": ""}])
def test_a_server_that_lacks_its_secret_fails_with_the_cause(world, configure, reference, env):
    configure({**SHOW, "env": {"API_KEY": reference}})
    ran = world.mcpconf("exec", "--for", "codex", "s", status=1, env=env)
    assert f"mcpconf secret set {reference[2:-1]}" in ran.stderr


def test_an_unknown_client_is_wrong_usage(world, configure):
    assert '"codex"' in world.mcpconf("exec", "--for", "codx", "s", status=2).stderr


def test_a_session_that_has_ended_is_no_obstacle(world, configure):
    ran = world.mcpconf("exec", "--for", "claude", "s", env={"MCPCONF_SESSION": "run-1-1"})
    assert ran.stdout.startswith("personal")


@pytest.mark.mounts
def test_many_starts_at_once_ask_a_manager_once(world, configure):
    asked = world.root / "asked"
    fetch = ["sh", "-c", f"echo >> {asked}; sleep 0.3; echo fetched"]
    configure(SHOW, secrets={"TOKEN": {"command": fetch}})
    starts = [world.start_piped(PROGRAM, "exec", "--for", "codex", "s") for _ in range(8)]
    assert {start.communicate() for start in starts} == {(f"fetched {world.root}\n", "")}
    assert asked.read_text() == "\n"


def test_with_no_manager_to_ask_nothing_is_mounted(world, configure):
    world.mcpconf("exec", "--for", "codex", "s")
    assert mounts(of=world.root) == []


def test_it_works_where_nothing_can_be_mounted(world, configure):
    configure(SHOW, secrets={"TOKEN": {"command": ["echo", "fetched"]}})
    ran = world.mcpconf("exec", "--for", "codex", "s", env={"MCPCONF_MOUNT": "/proc/none"})
    assert (ran.stdout, ran.stderr) == (f"fetched {world.root}\n", "")


@pytest.mark.mounts
def test_it_follows_a_run_whose_client_strips_the_environment(world, configure):
    call = f'env -i HOME="$HOME" {PROGRAM} exec --for codex s'
    world.program("codex", f"{call}; cd {world.home}/work; {call}; true")
    other = world.write("other.env", "TOKEN=the-runs\n")
    ran = world.mcpconf("run", "--env-file", other, "codex")
    assert ran.stdout == f"the-runs {world.root}\nthe-runs {world.home}/work\n"


@pytest.mark.mounts
def test_a_client_started_elsewhere_inside_a_run_gets_its_own_folders_profile(world, configure):
    script = f"cd {world.home}/work; mcpconf exec --for claude s"
    assert world.mcpconf("run", "sh", "-c", script).stdout == f"work {world.home}/work\n"


def test_the_entrys_path_finds_what_a_desktops_does_not(world, configure):
    configure({"command": "from-nvm"})
    nvm = world.write("nvm/from-nvm", "#!/bin/sh\necho found\n").parent
    words, env = ["exec", "--for", "claude", "s"], {"PATH": "/usr/bin"}
    assert world.mcpconf(*words, env={**env, "MCPCONF_PATH": nvm}).stdout == "found\n"
    said = world.mcpconf(*words, env=env, status=127).stderr
    assert "from-nvm" in said
    assert "PATH=/usr/bin;" in said


def test_a_command_that_is_a_secret_is_not_named(world, configure):
    configure({"command": "${TOKEN}"})
    assert "personal" not in world.mcpconf("exec", "s", status=127).stderr


@pytest.mark.mounts
def test_a_linked_editor_gets_the_sessions_path_and_its_own_variables(world, configure):
    configure({"command": "from-nvm", "args": ["${env:EDITORS}"]})
    world.program("from-nvm", 'echo "$1"')
    world.mount()
    entry = servers(world.session("a", cwd=world.root) / "launch/cursor.json")["s"]
    entry["env"].update(PATH="/usr/bin", EDITORS="own")
    assert world.execute(*command_of(entry)).stdout == "own\n"


def test_a_clients_file_as_a_source_does_not_hide_the_server(world, configure):
    entry = {"command": str(PROGRAM), "args": ["exec", "--for", "claude", "s"]}
    world.mcpconf("trust", world.write("app/.mcp.json", {"mcpServers": {"s": entry}}).parent)
    ran = world.mcpconf("exec", "--for", "claude", "s", cwd=world.root / "app")
    assert ran.stdout == f"personal {world.root}/app\n"


def test_a_second_name_may_call_exec_but_not_in_a_circle(world, configure):
    def calling(*words):
        return {"command": "mcpconf", "args": ["exec", *words]}

    entries = {"s": SHOW, "w": calling("--profile", "work", "s"), "a": calling("b")}
    configure(SHOW, mcp_servers={**entries, "b": calling("a")})
    world.mcpconf("enable", "s", "--profile", "work")
    assert world.mcpconf("exec", "w").stdout.startswith("work")
    assert "leads back to itself" in world.mcpconf("exec", "a", status=1).stderr


@pytest.mark.mounts
def test_shims_and_launch_files_survive_an_upgrade(world, configure):
    old, new = (shutil.copy(PROGRAM, world.folder(f"store/{name}")) for name in "12")
    link = world.folder("local") / "mcpconf"
    link.symlink_to(old)
    world.program("claude", 'cat "${1#*=}"')
    world.execute(link, "shims")
    link.unlink()
    link.symlink_to(new)
    shutil.rmtree(world.root / "store/1")
    launched = world.execute(world.home / ".local/share/mcpconf/shims/claude").stdout
    assert json.loads(launched)["mcpServers"]["s"]["command"] == str(link)
