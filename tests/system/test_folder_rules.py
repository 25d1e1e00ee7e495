"""A folder rule holds however its folder is reached."""

import pytest

from world import PROGRAM, servers

HOME = "home/.config/mcpconf"


@pytest.fixture
def home(world):
    """~/work has the profile `work`, and ~/work/big is a link to another disk."""
    entry = {"command": "printenv", "args": ["TOKEN"], "env": {"TOKEN": "${TOKEN}"}}
    rules = {"~/work": {"profile": "work"}, "~/acme": {"profile": "acme"}}
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": {"a": entry}, "folders": rules})
    world.write(f"{HOME}/.env", "TOKEN=personal\n")
    for name in ["work", "acme"]:
        world.write(f"{HOME}/profiles/{name}/.env", f"TOKEN={name}\n")
        world.folder(f"home/{name}")
    world.folder("disk/big/src")
    (world.home / "work/big").symlink_to(world.root / "disk/big")
    return world


def token(world, script):
    return world.execute("sh", "-c", script.replace("EXEC", f"{PROGRAM} exec")).stdout.strip()


def test_through_a_link_that_leads_out_of_it(home):
    assert token(home, "cd ~/work/big && EXEC a") == "work"
    assert token(home, "cd ~/work/big && EXEC --for claude a") == "work"
    assert token(home, "cd ~/work/big && env -C src EXEC a") == "work"
    assert token(home, "EXEC --cwd ~/work/big/src a") == "work"
    assert token(home, "cd -P ~/work/big && EXEC a") == "personal"
    assert token(home, "cd ~/work/big && env -C ~ EXEC a") == "personal"


def test_also_for_a_client_that_keeps_pwd_from_its_servers(home):
    assert token(home, "cd ~/work/big && sh -c 'env -u PWD EXEC --for codex a; true'") == "work"


def test_also_in_the_mount(home):
    home.mount()
    session = home.session("s", cwd=home.home / "work/big")
    assert servers(session / "mcp.json")["a"]["env"] == {"TOKEN": "work"}
    assert token(home, f"cd ~/work/big && {PROGRAM} run EXEC a") == "work"


def test_a_link_into_another_rules_folder_has_that_rule(home):
    (home.home / "work/other").symlink_to(home.home / "acme")
    assert token(home, "cd ~/work/other && EXEC a") == "acme"


def test_in_a_submodule_of_a_worktree(home):
    library, main, tree = home.folder("library"), home.folder("home/work/app"), home.root / "tree"
    local = ["-c", "protocol.file.allow=always"]
    for folder in [library, main]:
        home.git(folder, "init", "-q")
        home.git(folder, "commit", "-qm", "first", "--allow-empty")
    home.git(main, *local, "submodule", "add", "-q", library, "lib")
    home.git(main, "commit", "-qm", "second")
    home.git(main, "worktree", "add", "-q", tree)
    home.git(tree, *local, "submodule", "update", "-q", "--init")
    assert (tree / "lib/.git").is_file()
    assert home.mcpconf("exec", "a", cwd=tree / "lib").stdout == "work\n"


def test_doctor_reports_a_rule_whose_folder_is_gone(home):
    assert "is not there" not in home.mcpconf("doctor", status=None).stderr
    (home.home / "acme").rename(home.home / "acme-old")
    said = " ".join(home.mcpconf("doctor", status=None).stderr.split())
    assert f"{home.home}/acme names a folder that is not there" in said
    assert "mcpconf use acme NEW_FOLDER" in said


@pytest.mark.parametrize(
    "rules, stops_everywhere",
    [
        ("folders: {~/acme: acme}", False),
        ("folders: {~/acme: {profle: acme}}", False),
        ("folders: {~/acme: {Profile: acme}}", False),
        ("folders: {~/acme: [profile: acme]}", False),
        ("folders: {~/ac*: {profile: acme}}", False),
        ("folders: {'/**/acme': {profile: acme}}", False),
        ("folders: {~/Acme: {profile: acme}}", False),
        ("folders: {'~/acme ': {profile: acme}}", False),
        ("folders: {/$ROOT/acme: {profile: acme}}", False),
        ("folders: {'~/${CUSTOMER}/src': {profile: acme}}", False),
        ("folders: {acme: {profile: acme}}", True),
        ("folder: {~/acme: {profile: acme}}", True),
        ("folders: [~/acme: {profile: acme}]", True),
        ("folders:\n~/acme: {profile: acme}", True),
        ("folders: {~/acme: {profile: acme}, ~/acme: {disable: [b]}}", False),
        ("folders: {~/acme: {profile: acme}}\nfolders: {~/work: {profile: work}}", True),
        ("  folders: {~/acme: {profile: acme}}", True),
        ("remote: {github.com/acme: {profile: acme}}", True),
        ("remotes: {github.com/acme: acme}", True),
    ],
)
def test_a_mistyped_rule_never_leaves_a_folder_with_the_personal_account(
    home, rules, stops_everywhere
):
    entry = "{command: printenv, args: [TOKEN], env: {TOKEN: '${TOKEN}'}}"
    home.write(f"{HOME}/mcpconf.yaml", f"mcp_servers:\n  a: {entry}\n{rules}\n")
    refusal = home.mcpconf("exec", "a", cwd=home.folder("home/acme/src"), status=1).stderr
    assert "mcpconf.yaml:" in refusal and "meant to choose a profile" in refusal
    elsewhere = home.mcpconf("exec", "a", cwd=home.home, status=int(stops_everywhere))
    assert elsewhere.stdout == ("" if stops_everywhere else "personal\n")


@pytest.mark.parametrize("name", ["Acme", "$acme", "[a]cme"])
def test_a_rule_for_a_folder_that_only_looks_alike_is_no_slip(home, name):
    home.mcpconf("use", "work", home.folder(f"home/{name}"))
    assert home.mcpconf("use", cwd=home.home / name).stdout.startswith("work ")
    assert home.mcpconf("use", cwd=home.home / "acme").stdout.startswith("acme ")


def test_use_says_that_a_folder_is_not_there(home):
    assert home.mcpconf("use", "acme", home.home / "acme").stderr == ""
    said = home.mcpconf("use", "acme", home.home / "acem").stderr
    assert said == f'There is no folder {home.home}/acem yet; did you mean "acme"?\n'
