"""Secrets from password managers."""

import json
import os
import re
import signal
import subprocess
import time

import pytest

from managers import start_pass, start_sops, start_store
from screen import Screen
from terminal import Terminal
from world import PROGRAM, codes, explanation, is_gone, require, servers, wait_until

UNTIL_GO = "until [ -e ../../go ]; do sleep 0.02; done"

pytestmark = pytest.mark.usefixtures("no_default_secret")


@pytest.fixture
def no_default_secret(world):
    world.write("home/.hermes/.env", "A=from-the-env-file\n")


def declare(world, **secrets):
    """One server for each secret, named after it."""
    entries = {
        name: {"command": "printenv", "args": ["V"], "env": {"V": f"${{{name}:-default}}"}}
        for name in secrets
    }
    world.write("home/.hermes/mcpconf.yaml", {"mcp_servers": entries, "secrets": secrets})


def values(entries):
    return {name: entry["env"]["V"] for name, entry in entries.items()}


def rendered(world, *words, **options):
    return values(world.render(*words, start_new_session=True, **options))


def counted(world, name, script, **more):
    return {"command": ["sh", "-c", f"echo {name} >>{world.root}/calls; {script}"], **more}


def calls(world):
    path = world.root / "calls"
    return sorted(path.read_text().split()) if path.exists() else []


def test_only_a_read_fetches_and_only_once(world):
    declare(
        world,
        A=counted(world, "A", "sleep 0.2; echo fetched-$((6*7))"),
        B=counted(world, "B", "echo b"),
    )
    world.mount()
    session = world.session("s")
    world.execute("ls", "-lR", session)
    for name in ["explain.txt", "redacted.json", "launch/claude.json"]:
        (session / name).read_text()
    for line in ["explain", "ls", "secret ls", "doctor", "render --redact"]:
        said = world.mcpconf(*line.split()).stdout
        assert ("home folder" if line == "doctor" else "B") in said, line
    assert calls(world) == []
    starts = [world.start_piped(PROGRAM, "exec", "--session", "s", "A") for _ in range(6)]
    assert {process.communicate()[0] for process in starts} == {"fetched-42\n"}
    assert calls(world) == ["A"]
    assert values(servers(session / "mcp.json")) == rendered(world) == {"A": "fetched-42", "B": "b"}
    assert calls(world) == ["A", "B"]
    assert world.files_holding("fetched-42") == []
    world.mcpconf("secret", "refresh", "B", start_new_session=True)
    servers(session / "mcp.json")
    assert calls(world) == ["A", "B", "B"]


def test_a_value_expires_and_is_no_other_profiles(world):
    declare(world, A=counted(world, "A", "echo a", ttl="200ms"))
    world.folder("home/.hermes/profiles/work")
    world.mount()
    session = world.session("s")
    assert values(servers(session / "mcp.json")) == {"A": "a"}
    assert rendered(world, "--profile", "work") == {"A": "default"}
    fetched = len(calls(world))
    time.sleep(0.25)
    servers(session / "mcp.json")
    assert len(calls(world)) > fetched


def test_env_files_win_and_a_file_is_followed(world):
    declare(world, A="file://token")
    world.mount()
    session = world.session("s")
    for text in ["one", "two\n"]:
        world.write("home/.hermes/token", text + "\n")
        assert values(servers(session / "mcp.json")) == {"A": text}
    assert rendered(world, "--env-file", world.write("e", "A=wins")) == {"A": "wins"}


BROKEN = {
    "hangs": (["sh", "-c", "sleep 600 & echo $! >../../pid; wait"], "no answer"),
    "floods": (["yes"], "does not stop"),
    "dies": (
        ["sh", "-c", "echo hush-$((1+1)) | tee /dev/stderr; echo locked >&2; kill $$"],
        "<redacted> | locked",
    ),
    "is silent": (["true"], "empty"),
    "is missing": (["no-such-manager"], "not installed"),
}


@pytest.mark.parametrize("way", BROKEN)
def test_a_broken_manager_costs_only_its_servers(world, way):
    command, complaint = BROKEN[way]
    declare(
        world,
        A={"command": command, "timeout": 1 if way == "hangs" else 20},
        B={"command": ["echo", "b"]},
    )
    world.mount()
    session = world.session("s")
    assert values(servers(session / "mcp.json")) == {"B": "b"}
    assert codes(explanation(session)) == ["fetch-failed"]
    text = (session / "explain.txt").read_text()
    assert complaint in text
    assert "hush-2" not in text
    if way == "hangs":
        wait_until(lambda: is_gone((world.root / "pid").read_text()), "its child is gone")


def test_a_slow_manager_stalls_no_other_reader(world):
    declare(
        world,
        A=counted(world, "A", f"{UNTIL_GO}; echo a", timeout=100),
        B=counted(world, "B", "echo b"),
    )
    world.mount()
    session = world.session("s")
    slow = world.start_piped("cat", session / "mcp.json")
    wait_until(lambda: calls(world) == ["A", "B"], "both are asked")
    assert world.mcpconf("exec", "--session", "s", "B").stdout == "b\n"
    assert explanation(session)["readable"]
    world.write("go", "")
    assert values(json.loads(slow.communicate()[0])["mcpServers"]) == {"A": "a", "B": "b"}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_hanging_manager_ends_with_the_command_that_called_it(world, ending):
    pids = world.root / "pids"
    declare(world, A={"command": ["sh", "-c", f"sleep 600 & sleep 0.1; echo $$ $! >{pids}; wait"]})
    command = world.start(PROGRAM, "exec", "A", start_new_session=True)
    wait_until(lambda: pids.exists() and pids.read_text(), "the manager runs")
    command.send_signal(ending)
    wait_until(lambda: all(map(is_gone, pids.read_text().split())), "the manager is gone")


def test_an_agent_that_a_manager_starts_lives_on(world):
    declare(world, A={"command": ["sh", "-c", "sleep 20 >/dev/null 2>&1 & echo $!"]})
    agent = int(rendered(world)["A"])
    assert not is_gone(agent)
    os.kill(agent, signal.SIGKILL)


def test_a_manager_sees_no_other_secret_and_a_project_runs_nothing(world):
    declare(
        world,
        A={
            "command": ["sh", "-c", "echo ${OTHER_TOKEN:-none} $VAULT_TOKEN"],
            "env": ["VAULT_TOKEN"],
        },
    )
    ran = {"B": {"command": ["touch", f"{world.root}/ran"]}}
    world.write(
        ".mcp.json", {"mcpServers": {"p": {"command": "c", "env": {"V": "${B}"}}}, "secrets": ran}
    )
    world.write("mcpconf.yaml", {"secrets": ran})
    world.write(".env", "B=pass://work/token")
    world.mcpconf("trust")
    assert rendered(world, env={"OTHER_TOKEN": "t", "VAULT_TOKEN": "own"}) == {
        "A": "none own",
        "p": "pass://work/token",
    }
    assert not (world.root / "ran").exists()


def test_pass_asks_once_in_the_terminal(world):
    insert = start_pass(world, "open sesame")
    for name in "ABC":
        insert(f"work/{name}", f"hush-{name}\nlogin: me\n")
    declare(world, **{name: f"pass://work/{name}" for name in "ABC"}, FOLDER="pass://work")
    world.mount()
    screen = Screen(
        world,
        PROGRAM,
        "run",
        "sh",
        "-c",
        "gpg-connect-agent reloadagent /bye; for s in A B C; do mcpconf exec $s; done",
    )
    screen.expect("Passphrase:")
    screen.press("open sesame", "Enter")
    screen.expect("hush-A\nhush-B\nhush-C\nended with 0")
    assert screen.text().count("Passphrase:") == 1
    assert "a folder in the store" in screen.text()
    assert world.files_holding("hush-") == []


def items_in(world, store):
    if store == "keyring":
        found = world.execute("secret-tool", "search", "--all", "service", "mcpconf")
        return re.findall(r"^attribute.name = (.*)", found.stdout + found.stderr, re.M)
    folder = world.home / ".password-store"
    return [str(path.relative_to(folder))[: -len(".gpg")] for path in folder.rglob("*.gpg")]


def set_secret(world, value, *words, **options):
    return world.mcpconf(
        "secret", "set", "A", *words, input=value, start_new_session=True, **options
    )


@pytest.mark.parametrize("store", ["env", "keyring", "pass"])
def test_set_rotate_and_remove(world, store):
    start_store(world, store)
    world.write("home/.hermes/config.yaml", {"A": {"command": "c", "env": {"V": "${A}"}}})
    world.mount()
    session = world.session("s")
    for value, words in [("hush 'one' ${X} \\", ["--store", store]), ("hush-two", [])]:
        world.mcpconf("secret", "set", "A", *words, input=value + "\n", start_new_session=True)
        assert values(servers(session / "mcp.json")) == {"A": value}
    assert [
        item["store"] for item in json.loads(world.mcpconf("secret", "ls", "--json").stdout)
    ] == [store]
    assert world.files_holding("hush") == ([world.hermes / ".env"] if store == "env" else [])
    world.mcpconf("secret", "rm", "A")
    assert values(servers(session / "mcp.json")) == {"A": "${A}"}
    assert items_in(world, store) == []


@pytest.mark.parametrize("store", ["keyring", "pass"])
def test_each_home_folder_has_items_of_its_own(world, store):
    start_store(world, store)
    homes = [{"MCPCONF_HOME": world.folder(name)} for name in ["one", "two"]]
    for home in homes:
        folder = home["MCPCONF_HOME"]
        world.write(folder / "config.yaml", {"A": {"command": "c", "env": {"V": "${A}"}}})
        set_secret(world, folder.name, "--store", store, "--profile", "new", env=home)
    found = [rendered(world, "--profile", "new", env=home)["A"] for home in homes]
    assert found == ["one", "two"]
    set_secret(world, "moved", "--store", "env", "--profile", "new", env=homes[0])
    assert len(items_in(world, store)) == 1
    assert rendered(world, "--profile", "new", env=homes[1]) == {"A": "two"}


@pytest.mark.parametrize("store", ["keyring", "pass"])
def test_an_item_of_version_0_2_keeps_its_name_until_it_is_removed(world, store):
    insert = start_store(world, store)
    name = {"keyring": "A", "pass": "mcpconf/default/A"}[store]
    insert(name, "old")
    declare(world, A=f"{store}://{name}")
    assert rendered(world) == {"A": "old"}
    set_secret(world, "new")
    assert rendered(world) == {"A": "new"}
    assert items_in(world, store) == [name]
    world.mcpconf("secret", "rm", "A")
    assert items_in(world, store) == []


def test_the_store_key_stands_in_for_the_flag(world):
    start_pass(world)
    world.write("home/.hermes/mcpconf.yaml", "store: pass\n")
    work = world.write("home/.hermes/profiles/work/mcpconf.yaml", "store: env\n")
    world.write("home/.cursor/mcp.json", {"i": {"command": "c", "env": {"I_KEY": "hush-1"}}})
    world.mcpconf("import", "--yes", start_new_session=True)
    world.mcpconf("add", "a", "--env", "A_KEY=hush-2", "--", "c", start_new_session=True)
    assert len(items_in(world, "pass")) == 2
    assert "is in pass" in set_secret(world, "v", "--profile", "new").stdout
    assert "work/.env" in set_secret(world, "v", "--profile", "work").stdout
    assert ".hermes/.env" in set_secret(world, "v", "--store", "env").stdout
    assert "unknown-key" not in codes(world.explain())
    work.write_text("store: kyring\n")
    said = set_secret(world, "v", "--profile", "work", status=1).stderr
    assert f'{work}:1: there is no store "kyring"' in said


@pytest.mark.parametrize("key", ["stor", "Store", "storage"])
@pytest.mark.parametrize("folder", ["", "profiles/work"])
def test_a_store_under_a_misspelt_key_puts_no_value_in_a_file(world, key, folder):
    world.write_home()
    world.write(world.hermes / folder / "mcpconf.yaml", f"{key}: keyring\n")
    said = set_secret(world, "hush", "--profile", "work", status=1).stderr
    assert f'"{key}" means nothing here; did you mean "store"?' in said
    assert world.files_holding("hush") == []


def test_a_binding_outlasts_every_change_of_the_value(world):
    start_pass(world)
    bound = {"servers": ["A"], "hosts": ["*.acme.example"]}
    text = """\
mcp_servers:
  A: {command: c, env: {V: "${A}"}}
  other: {command: c, env: {V: "${A}"}}
secrets:
  A:
    from: op://Work/a/token
    account: acme
    ttl: 5m
    servers: [A]  # no other
    hosts: ["*.acme.example"]
"""
    own = world.write("home/.hermes/mcpconf.yaml", text)

    def listed():
        (item,) = json.loads(world.mcpconf("secret", "ls", "--json").stdout)
        return {key: value for key, value in item.items() if key not in ["name", "address"]}

    world.mcpconf("secret", "link", "A", "op://Work/b/token")
    assert listed() == {"store": "op", "account": "acme", **bound}
    assert "account acme, only for" in world.mcpconf("secret", "ls").stdout
    for store in ["pass", "env", "pass"]:
        assert "stays bound" in set_secret(world, store, "--store", store).stdout
        assert listed() == {"store": store, **bound}
        assert rendered(world) == {"A": store}
    world.mcpconf("secret", "rm", "A")
    assert listed() == {"store": "none", "needed_by": ["A", "other"], **bound}
    assert "to unbind it" in world.mcpconf("secret", "rm", "A", status=1).stderr
    set_secret(world, "again")
    assert rendered(world) == {"A": "again"}
    assert "# no other" in own.read_text()


def test_an_item_that_the_user_made_is_never_deleted(world):
    start_pass(world)("web/tracker", "theirs")
    declare(world, A="pass://web/tracker")
    set_secret(world, "ours")
    assert "still in pass" in world.mcpconf("secret", "link", "A", "pass://web/tracker").stdout
    world.mcpconf("secret", "rm", "A")
    assert world.execute("pass", "show", "web/tracker").stdout == "theirs"


def test_the_prompt_does_not_echo(world):
    screen = Screen(world, PROGRAM, "secret", "set", "A")
    screen.expect("Value of A")
    screen.press("typed-hush", "Enter")
    screen.expect("ended with 0")
    assert "hush" not in screen.text()
    assert (world.hermes / ".env").read_text() == "A=typed-hush\n"


PEM = "-----BEGIN KEY-----\nhush+one\nhush/two\n-----END KEY-----"
TYPED = {
    "long": (["h" * 5000 + "\r"], "h" * 5000),
    "lines": (['{\r  "a": 1\r}\r'], '{\n  "a": 1\n}'),
    "crlf": ([PEM.replace("\n", "\r\n") + "\r\n\r"], PEM),
    "slow": ([PEM[:20], PEM[20:] + "\r"], PEM),
    "corrected": (["slip\x15hu\u00e9\x7fsh\r"], "hush"),
    "too-long": (["h" * 70000 + "\r"], "from-the-env-file"),
    "interrupted": (["hush\x03"], "from-the-env-file"),
}


@pytest.mark.parametrize("way", TYPED)
def test_the_prompt_takes_a_value_whole_or_not_at_all(world, way):
    bursts, stored = TYPED[way]
    world.write("home/.hermes/config.yaml", {"A": {"command": "c", "env": {"V": "${A}"}}})
    script = "trap : INT; stty -g; mcpconf secret set A; echo ended; stty -g; read _"
    terminal = Terminal(world, "sh", "-c", script)
    modes = terminal.expect("Value of A: ").split()[0]
    for burst in bursts:
        terminal.type(burst)
        time.sleep(0.3 if burst != bursts[-1] else 0)
    assert "hu" not in terminal.expect("ended")
    terminal.expect(modes)
    assert rendered(world) == {"A": stored}


def test_the_prompt_takes_a_paste_in_tmux(world):
    world.write("home/.hermes/config.yaml", {"A": {"command": "c", "env": {"V": "${A}"}}})
    value = PEM.replace("hush+one", "\n".join(["h" * 64] * 100))
    screen = Screen(world, PROGRAM, "secret", "set", "A")
    screen.expect("Value of A")
    screen.tmux("load-buffer", "-", input=value)
    screen.tmux("paste-buffer", "-p")
    screen.press("Enter")
    screen.expect("ended with 0")
    assert rendered(world) == {"A": value}


def test_a_command_that_changes_nothing_makes_no_profile(world):
    world.program("secret-tool", "exit 1")
    new = ["--profile", "wrok"]
    world.mcpconf("import", "--yes", *new)
    world.write("home/.cursor/mcp.json", {"a": {"command": "c", "env": {"KEY": "hush"}}})
    world.mcpconf("import", *new, input="n\n", status=None)
    world.mcpconf("import", "--dry-run", *new)
    world.mcpconf("secret", "set", "A", "--store", "keyring", *new, input="hush", status=1)
    assert not (world.hermes / "profiles").exists()
    world.mcpconf("import", "--yes", *new)
    assert world.render(*new)["a"]["env"] == {"KEY": "hush"}


def test_an_import_with_no_keyring_changes_nothing(world):
    require("secret-tool")
    theirs = world.write("home/.cursor/mcp.json", {"a": {"command": "c", "env": {"KEY": "hush"}}})
    nowhere = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={world.root}/none"}
    said = world.mcpconf(
        "import", "--yes", "--clean", "--store", "keyring", env=nowhere, status=1
    ).stderr
    assert "--store pass" in said
    assert world.files_holding("hush") == [theirs]


def test_sops_decrypts_a_file_once_and_follows_it(world):
    encrypt = start_sops(world)
    declare(world, A="sops://s.enc.yaml#github.token", B="sops://s.enc.yaml#list.1")
    world.mount()
    session = world.session("s")
    for token in ["one", "two"]:
        encrypt(world.hermes / "s.enc.yaml", f"github: {{token: {token}}}\nlist: [x, 'y z']")
        assert values(servers(session / "mcp.json")) == {"A": token, "B": "y z"}


def test_the_daemon_asks_op_only_with_a_service_account(world):
    """With a stand-in, which shows only that the call is the documented one."""
    world.program("op", 'printf %s "$*"')
    declare(world, A="op://Work/Git Hub/token")
    expected = {"A": "read --no-newline op://Work/Git Hub/token"}
    assert rendered(world) == expected
    world.mount()
    session = world.session("s")
    assert servers(session / "mcp.json") == {}
    assert "terminal" in (session / "explain.txt").read_text()
    world.kill_daemon()
    world.mount(env={"OP_SERVICE_ACCOUNT_TOKEN": "t"}, stdin=subprocess.DEVNULL)
    assert values(servers(session / "mcp.json")) == expected


def test_a_fetch_that_is_under_way_does_not_outlast_a_refresh(world):
    value = world.write("value", "old")
    script = f"cat {value}; echo read >>{world.root}/calls; {UNTIL_GO}"
    declare(world, A=counted(world, "A", script, timeout=100))
    world.mount()
    config = world.session("a") / "mcp.json"
    reader = world.start("cat", config, stdout=subprocess.DEVNULL)
    wait_until(lambda: "read" in calls(world), "the old value is read")
    value.write_text("new")
    world.mcpconf("secret", "refresh", start_new_session=True)
    world.write("go", "")
    assert reader.wait() == 0
    assert values(servers(config)) == {"A": "new"}


@pytest.mark.unsanitized
def test_starts_that_waited_through_a_refresh_share_one_fetch(world):
    declare(world, A=counted(world, "A", f"{UNTIL_GO}; echo value", timeout=100))
    world.mount()
    starts = []
    for number in range(4):
        trace = world.write(f"trace{number}", "")
        starts += [world.start_piped("strace", "-o", trace, "-e", "flock", PROGRAM, "exec", "A")]
        wait_until(lambda: "EAGAIN" in trace.read_text() if number else calls(world), "it waits")
        world.mcpconf("secret", "refresh", start_new_session=True)
    world.write("go", "")
    assert {start.communicate()[0] for start in starts} == {"value\n"}
    assert calls(world) == ["A", "A"]
