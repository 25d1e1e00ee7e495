"""Real password managers, each set up inside a test's world."""

import shutil
import subprocess

from world import require, wait_until


def start_keyring(world):
    """gnome-keyring, unlocked, on a D-Bus of its own. Gives a function that stores an item."""
    require("dbus-daemon", "gnome-keyring-daemon", "secret-tool")
    socket = world.root / "bus"
    config = world.write(
        "bus.conf",
        f"<busconfig><type>session</type><listen>unix:path={socket}</listen>"
        "<policy context='default'><allow own='*'/><allow send_destination='*'/>"
        "<allow receive_sender='*'/></policy></busconfig>",
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    world.start("dbus-daemon", "--nofork", f"--config-file={config}", **quiet)
    wait_until(socket.exists, "D-Bus listens")
    world.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={socket}"
    words = [
        "--foreground",
        "--unlock",
        "--components=secrets",
        f"--control-directory={world.folder('keyring')}",
    ]
    daemon = world.start("gnome-keyring-daemon", *words, stdin=subprocess.PIPE, **quiet)
    daemon.stdin.write(b"password")
    daemon.stdin.close()
    store = ["secret-tool", "store", "--label=ready", "is", "ready"]
    wait_until(
        lambda: world.execute(*store, input="x", status=None).returncode == 0, "the keyring is open"
    )
    ours = ["secret-tool", "store", "--label=test", "service", "mcpconf", "name"]
    return lambda name, text: world.execute(*ours, name, input=text)


def start_pass(world, passphrase=""):
    """Gives a function that stores an entry. Its agent has not been told the passphrase."""
    require("pass", "gpg", "gpg-agent", "pinentry-tty")
    folder = world.write(
        "home/.gnupg/gpg-agent.conf",
        f"pinentry-program {shutil.which('pinentry-tty')}\ns2k-count 65536\n",
    ).parent
    folder.chmod(0o700)
    # It lives for as long as its command, and so ends with the test.
    world.start("gpg-agent", "--daemon", "sleep", "600", stderr=subprocess.DEVNULL)
    wait_until(
        lambda: world.execute("gpg-connect-agent", "--no-autostart", "/bye").stderr == "",
        "the agent listens",
    )
    making = [
        "--batch",
        "--pinentry-mode=loopback",
        "--passphrase",
        passphrase,
        "--quick-generate-key",
    ]
    world.execute("gpg", *making, "test@example.invalid", "future-default", "default", "never")
    world.execute("pass", "init", "test@example.invalid")
    world.execute("gpg-connect-agent", "reloadagent", "/bye")
    return lambda name, text: world.execute("pass", "insert", "-m", name, input=text)


def start_store(world, store):
    """Starts what a value of --store needs. Gives what that manager's own function gives."""
    return {"env": lambda _: None, "keyring": start_keyring, "pass": start_pass}[store](world)


def start_sops(world):
    """Gives a function that writes an encrypted file. The key is where sops looks for it."""
    require("sops", "age-keygen")
    key = world.folder("home/.config/sops/age") / "keys.txt"
    world.execute("age-keygen", "-o", key)
    recipient = world.execute("age-keygen", "-y", key).stdout.strip()

    def encrypt(path, text):
        plain = world.write(f"plain{path.suffix}", text)
        sealed = world.execute("sops", "encrypt", "--age", recipient, plain).stdout
        plain.unlink()
        return world.write(path, sealed)

    return encrypt
