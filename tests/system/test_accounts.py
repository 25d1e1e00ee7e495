"""What a manager is asked and shown, and who may share its answer."""

import pytest

from managers import start_keyring, start_pass
from screen import Screen
from world import PROGRAM, require, wait_until, writable_memory

HOME = "home/.config/mcpconf"


def declare(world, **secrets):
    entries = {
        n: {"command": "printenv", "args": ["V"], "env": {"V": f"${{{n}}}"}} for n in secrets
    }
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": entries, "secrets": secrets})


def given(world, name="A", **variables):
    return world.mcpconf("exec", name, env=variables, start_new_session=True).stdout.strip()


def test_a_cached_value_goes_to_no_other_account(world):
    script = world.write("whoami", "#!/bin/sh\necho >>calls; echo of-$AWS_PROFILE$TEAM\n")
    declare(world, A={"command": [str(script)]})
    world.mount()
    for variables in [{"AWS_PROFILE": "a"}, {"AWS_PROFILE": "b"}, {"TEAM": "c"}, {}]:
        ran = world.mcpconf("run", PROGRAM, "exec", "A", env=variables)
        assert ran.stdout == f"of-{''.join(variables.values())}\n"
    elsewhere = {"TERM": "xterm", "TMUX_PANE": "%7", "SHLVL": "3", "CLAUDECODE": "1", "PWD": "/"}
    longer_path = f"{world.root}/venv:{world.env['PATH']}"
    assert given(world, AWS_PROFILE="a", PATH=longer_path, **elsewhere) == "of-a"
    assert (world.root / HOME / "calls").read_text().count("\n") == 4


def test_each_password_store_gives_its_own_value(world):
    insert = start_pass(world)
    insert("token", "first")
    other = {"PASSWORD_STORE_DIR": world.folder("other")}
    world.execute("pass", "init", "test@example.invalid", env=other)
    world.execute("pass", "insert", "-m", "token", input="second", env=other)
    declare(world, A="pass://token")
    world.mount()
    assert [given(world), given(world, **other), given(world)] == ["first", "second", "first"]


def test_op_is_told_the_account_and_asked_for_every_secret(world):
    world.program("op", 'sleep 0.3; echo "$OP_ACCOUNT $*"')
    declare(world, A={"from": "op://V/i/f", "account": "acme"}, B="op://V/i/f")
    world.mount()
    assert given(world) == "read --no-newline --account acme op://V/i/f"
    assert given(world, "B", OP_ACCOUNT="one").startswith("one ")
    assert given(world, "B", OP_ACCOUNT="two").startswith("two ")
    # Together these take longer than the limit of each.
    declare(world, **{f"S{n}": {"from": f"op://V/i/{n}", "timeout": "1.5s"} for n in range(24)})
    assert len(world.render(start_new_session=True)) == 24


def test_a_manager_that_hangs_while_locked_is_asked_once(world):
    world.program("op", f"echo >>{world.root}/calls; exec sleep 600")
    declare(world, **{f"S{n}": {"from": f"op://V/i/{n}", "timeout": "1s"} for n in range(5)})
    assert world.render(start_new_session=True) == {}
    assert (world.root / "calls").read_text() == "\n"


def test_a_session_key_goes_only_to_its_own_program(world):
    world.program("bw", "echo $BW_SESSION-$OP_SESSION_me")
    shows = ["sh", "-c", "echo $BW_SESSION-$OP_SESSION_me"]
    declare(world, A={"command": shows}, B={"command": ["sh", "-c", "bw get password x"]})
    keys = {"BW_SESSION": "bitwarden", "OP_SESSION_me": "1password"}
    assert [given(world, name, **keys) for name in "AB"] == ["-", "bitwarden-"]


def test_gopass_is_told_to_show_the_password_beside_the_users_settings(world):
    world.program("pass", "echo $GOPASS_CONFIG_COUNT $GOPASS_CONFIG_KEY_0 $GOPASS_CONFIG_KEY_1")
    declare(world, A="pass://token")
    own = {"GOPASS_CONFIG_COUNT": "1", "GOPASS_CONFIG_KEY_0": "mounts.path"}
    assert given(world, **own) == "2 mounts.path show.safecontent"


def test_the_keyrings_own_complaint_is_shown(world):
    require("secret-tool")
    no_bus = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={world.root}/no-bus"}
    words = ["secret", "set", "A", "--store", "keyring"]
    said = world.mcpconf(*words, input="hush", env=no_bus, status=1, start_new_session=True).stderr
    assert "Could not connect" in said


def test_a_locked_keyring_is_not_blamed_on_the_desktop(world):
    start_keyring(world)
    lock = (
        "org.freedesktop.Secret.Service.Lock array:objpath:/org/freedesktop/secrets/aliases/default"
    )
    service = ["--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"]
    world.execute("dbus-send", "--session", "--print-reply", *service, *lock.split())
    words = ["secret", "set", "A", "--store", "keyring"]
    said = world.mcpconf(*words, input="hush", status=1, start_new_session=True).stderr
    assert "Unlock the keyring" in said
    assert "<redacted>" not in said


def test_the_terminal_gets_a_prompt_and_none_of_the_chatter(world):
    script = "printf 'debug: got hush-%s\\nYour PIN: ' $((6*7)) >&2; read pin; echo $pin"
    declare(world, A={"command": ["sh", "-c", script]})
    screen = Screen(world, PROGRAM, "secret", "refresh")
    screen.expect("Your PIN:")
    screen.press("1234", "Enter")
    screen.expect("ended with 0")
    assert "hush-42" not in screen.text()


@pytest.mark.mounts
def test_the_cure_of_a_locked_manager_unlocks_it_for_the_day(world):
    start_pass(world, "open sesame")("token", "hush-one")
    declare(world, A="pass://token")
    said = world.mcpconf("exec", "A", status=1, start_new_session=True).stderr
    cure = said.split("once for the day: mcpconf ")[1].split()
    screen = Screen(world, PROGRAM, *cure)
    screen.expect("Passphrase:")
    screen.press("open sesame", "Enter")
    screen.expect("ended with 0")
    world.execute("gpg-connect-agent", "reloadagent", "/bye")
    assert given(world) == "hush-one"


@pytest.mark.mounts
def test_for_says_how_long_a_value_is_cached(world):
    declare(world, A={"command": ["sh", "-c", "echo >>calls; wc -l <calls"]})
    world.mcpconf("secret", "refresh", "--for", "1h", start_new_session=True)
    assert given(world) == "1"
    world.mcpconf("secret", "refresh", "--for", "100ms", start_new_session=True)
    wait_until(lambda: given(world) == "3", "the value has expired")
    world.mcpconf("secret", "refresh", "--for", "soon", status=2)


@pytest.mark.root
@pytest.mark.unsanitized
@pytest.mark.parametrize("file", ["mcp.json", "clients/codex.toml"])
@pytest.mark.parametrize("ending", ["expiry", "removal"])
def test_no_old_version_of_a_file_outlives_its_secret(world, ending, file):
    ttl = "2s" if ending == "expiry" else "1h"
    declare(world, A={"command": ["sh", "-c", "echo fetched-$((6*7))"], "ttl": ttl})
    daemon = world.mount()
    assert "fetched-42" in (world.session("s") / file).read_text()
    if ending == "removal":
        world.mcpconf("secret", "rm", "A")
    wait_until(lambda: b"fetched-42" not in b"".join(writable_memory(daemon.pid)), "it is wiped")


def test_an_unset_name_is_not_sent_to_a_file_once_a_store_is_chosen(world):
    entries = {"a": {"command": "c", "args": ["${A_TOKEN}"]}}
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": entries, "store": "pass"})
    assert "run: mcpconf secret set A_TOKEN --profile default" in world.mcpconf("explain").stdout
