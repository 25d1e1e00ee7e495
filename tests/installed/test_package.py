"""mcpconf as installed, for a user who is not root and has no checkout."""

import json
import subprocess

import pytest

pytestmark = [pytest.mark.root, pytest.mark.patience(900)]

MAIN_JOB = """
    rm -rf mcpconf
    mcpconf mount ~/mcp
    mkdir ~/mcp/sessions/a ~/mcp/sessions/b
    echo ~/app > ~/mcp/sessions/a/cwd; echo ~/api > ~/mcp/sessions/b/cwd
    echo work > ~/mcp/sessions/b/profile
    echo "[$(cat ~/mcp/sessions/a/mcp.json), $(cat ~/mcp/sessions/b/mcp.json)]"
    mcpconf unmount ~/mcp
"""


def folder_and_token(config):
    servers = config["mcpServers"]
    return servers["files"]["args"][-1], servers["tracker"]["headers"]["Authorization"]


def assert_complete(machine, prefix, units, zsh):
    assert [folder_and_token(config) for config in json.loads(machine.as_you(MAIN_JOB))] == [
        ("/home/you/app", "Bearer example-personal-token"),
        ("/home/you/api", "Bearer example-work-token"),
    ]
    machine.as_you(
        f"cd {prefix}/share; ls bash-completion/completions/mcpconf zsh/{zsh}/_mcpconf "
        "fish/vendor_completions.d/mcpconf.fish"
    )
    assert "workspaceFolder" in machine.as_you("man 5 mcpconf")
    assert "folders" in machine.as_you("man 5 mcpconf.yaml")
    assert "doctor" in machine.as_you("man 1 mcpconf")
    assert machine.as_you(f"systemd-analyze --user verify {prefix}/{units}/mcpconf.service") == ""


def test_lintian_finds_no_error_and_the_dependencies_are_named(package):
    subprocess.run(["lintian", "--allow-root", "--fail-on", "error", package], check=True)
    depends = subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True)
    names = {item.split()[0] for item in depends.split(",")}
    assert {"fuse3", "libjansson4", "libyaml-0-2", "libmd0", "libcurl4", "ca-certificates"} <= names


def test_from_the_package(installed):
    assert_complete(installed, "/usr", "lib/systemd/user", "vendor-completions")


def test_from_a_clone_into_the_home(machine):
    machine.give_example_config()
    machine.as_you(
        "cd mcpconf; cmake -B build/home; cmake --build build/home -j 4;"
        "cmake --install build/home --prefix ~/.local"
    )
    assert_complete(machine, "~/.local", "share/systemd/user", "site-functions")


def test_the_units_command_clears_the_dead_mount_of_its_last_run(installed):
    script = """
        start=$(sed -n 's/^ExecStart=//p' /usr/lib/systemd/user/mcpconf.service)
        for run in 1 2; do
            eval "exec $start" &
            until stat -f -c %T /run/you/mcpconf 2>/dev/null | grep -q fuse; do sleep 0.01; done
            mkdir /run/you/mcpconf/sessions/$run
            kill -9 $!; wait $! 2>/dev/null || true
        done
        mcpconf session ls; grep -c /run/you/mcpconf /proc/mounts
    """
    assert installed.as_you(script).split()[-3:] == ["1", "2", "1"]


@pytest.mark.parametrize("options", ["setuid=you,nofail", "user,noauto"])
def test_fstab(installed, options):
    generic = "comment=mine,lazytime,nodiratime,strictatime,x-gvfs-hide"
    line = f"mcpconf /home/you/mcp fuse.mcpconf {options},{generic},profile=work 0 0"
    installed.as_root(f"echo '{line}' > /etc/fstab")
    installed.as_you("mkdir mcp")
    mounter = installed.as_root if "setuid" in options else installed.as_you
    assert mounter("mount /home/you/mcp") == ""
    config = json.loads(installed.as_you("cd app; cat ~/mcp/self/mcp.json"))
    assert folder_and_token(config) == ("/home/you/app", "Bearer example-work-token")
    assert "/home/you/mcp" not in mounter("umount /home/you/mcp; cat /proc/mounts")


def test_a_root_that_never_booted_lacks_mtab_and_is_told_the_cure(installed):
    installed.as_root("rm /etc/mtab")
    refusal = installed.as_you("mcpconf mount; ! mcpconf unmount")
    cure = refusal.split("run: ")[1]
    assert cure in installed.as_you("! mcpconf doctor")
    installed.as_you(f"{cure} mcpconf unmount")
