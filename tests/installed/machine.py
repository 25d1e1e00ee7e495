"""This machine as a user "you" sees it, in namespaces whose every change is thrown away."""

import shutil
import subprocess

import pytest

from oauth_service import BROWSER
from terminal import Terminal
from world import GIT, REPOSITORY

SET_UP = """
    mount -t tmpfs none "$0"
    for folder in /etc /usr /var; do
        mkdir -p "$0/upper$folder" "$0/work$folder"
        mount -t overlay -o "lowerdir=$folder,upperdir=$0/upper$folder,workdir=$0/work$folder" \\
            none $folder
    done
    mknod -m 666 "$0/fuse" c 10 229
    mount --bind "$0/fuse" /dev/fuse
    mkdir /usr/local/node_modules
    [ ! -d "$1" ] || mount --bind "$1" /usr/local/node_modules
    for program in claude codex mcp-server-everything mcp-server-filesystem; do
        ln -sf /usr/local/node_modules/.bin/$program /usr/local/bin
    done
    mount -t tmpfs -o mode=755 none /home
    mount -t tmpfs -o mode=755 none /run
    ip link set lo up
    useradd --create-home --shell /bin/bash you
    install -d -m 700 -o you /run/you
    echo 'you ALL=NOPASSWD: ALL' > /etc/sudoers.d/you
    echo ready
    exec sleep infinity
"""
CACHE = "/run/you/ccache"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/usr/sbin"


def make_repository(folder):
    """A git repository of the source as it stands, committed or not."""
    unwanted = shutil.ignore_patterns(".git", "build*", "node_modules")
    shutil.copytree(REPOSITORY, folder, ignore=unwanted)
    for words in [["init", "-q"], ["add", "-Af"], ["commit", "-qm", "source"]]:
        subprocess.run([*GIT, "-C", folder, *words], check=True, env={"PATH": SYSTEM_PATH})
    return folder


def compiler_cache(folder, source):
    """With these variables, a test that builds the source reuses the package's objects."""
    return {
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CCACHE_DIR": str(folder),
        "CCACHE_BASEDIR": str(source),
        "CCACHE_NOHASHDIR": "1",
        "LANG": "C.UTF-8",  # It is part of the cache's key.
    }


BECOME_YOU = [
    *"setpriv --reuid=you --regid=you --init-groups env HOME=/home/you USER=you".split(),
    *map("=".join, compiler_cache(CACHE, "/home/you/mcpconf").items()),
    "XDG_RUNTIME_DIR=/run/you",
    "DBUS_SESSION_BUS_ADDRESS=unix:path=/run/you/bus",
    f"PATH=/home/you/.local/bin:{SYSTEM_PATH}",
]


class Machine:
    def __init__(self, world):
        world.require_mount()
        self.world = world
        namespaces = "--mount --net --pid --fork --kill-child --mount-proc".split()
        places = [world.folder("stage"), REPOSITORY / "tests/clients/node_modules"]
        self.holder = world.start_piped("unshare", *namespaces, "sh", "-ec", SET_UP, *places)
        assert self.holder.stdout.readline() == "ready\n", self.holder.stderr.read()
        world.root.chmod(0o755)

    def entering(self):
        spaces = f"/proc/{self.holder.pid}/ns"
        enter = [f"--mount={spaces}/mnt", f"--net={spaces}/net", f"--pid={spaces}/pid_for_children"]
        return ["nsenter", *enter, "env", "-i", f"PATH={SYSTEM_PATH}", "LANG=C.UTF-8", "HOME=/root"]

    def as_root(self, script, *wrapper):
        """Returns what the script printed, on stdout and stderr."""
        shell = ["bash", "-ec", f"exec 2>&1; cd; {script}"]
        return self.world.execute(*self.entering(), *wrapper, *shell).stdout

    def as_you(self, script):
        return self.as_root(script, *BECOME_YOU)

    def terminal(self):
        return Terminal(self.world, *self.entering(), *BECOME_YOU, "bash", "--norc", "--noediting")

    def clone(self):
        origin = make_repository(self.world.root / "origin")
        self.as_root(f"chown -R you {origin}")
        self.as_you(f"git clone -q file://{origin} mcpconf; rm -rf {origin}/.git")

    def give_compiler_cache(self, folder):
        self.as_root(f"cp -R {folder} {CACHE}; chown -R you {CACHE}")

    def give_example_config(self):
        self.as_you("cp -R mcpconf/docs/example .hermes; chmod -R go= .hermes; mkdir app api")

    def give_desktop(self):
        """An unlocked keyring, and a browser whose user agrees to every login."""
        opener = self.world.write("xdg-open", f'#!/bin/sh\nexec {BROWSER} "$1"\n')
        self.as_root(f"install {opener} /usr/local/bin")
        self.as_you(
            "exec &>/dev/null; dbus-daemon --session --fork --address=$DBUS_SESSION_BUS_ADDRESS;"
            "printf password | gnome-keyring-daemon --unlock --components=secrets"
        )

    def start_oauth_server(self):
        """Gives the URL of an MCP server behind oidc-provider."""
        node = REPOSITORY / "build/conda/bin/node"
        if not node.exists():
            pytest.skip("oidc-provider needs Node.js 22, which tests/run takes from conda-forge")
        network = f"--net=/proc/{self.holder.pid}/ns/net"
        script = REPOSITORY / "tests/clients/oidc_server.mjs"
        server = self.world.start_piped("nsenter", network, node, script)
        return next(line for line in server.stdout if line.startswith("http")).strip()

    def give_clients_servers(self):
        self.give_desktop()
        self.url = self.start_oauth_server()
        tracker = "tracker --env TRACKER_TOKEN=personal-token -- mcp-server-everything"
        self.as_you(
            "claude mcp add --scope user files -- mcp-server-filesystem .;"
            f"claude mcp add --scope user {tracker}; codex mcp add {tracker};"
            f"claude mcp add --scope user --transport http linear {self.url}"
        )
