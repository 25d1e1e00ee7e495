"""What one profile or repository changes: `set`, `secret set --here` and profile://."""

import json

import pytest

from managers import start_store

HOME = "home/.config/mcpconf"
SERVERS = {
    "forge": {"command": "c", "env": {"FORGE_TOKEN": "${FORGE_TOKEN}"}},
    "aws": {"command": "c", "args": ["--x"], "env": {"AWS_PROFILE": "personal", "TEAM": "mine"}},
    "wiki": {"url": "https://w.example", "headers": {"X-Team": "mine", "X-Key": "${WIKI_KEY}"}},
}


@pytest.fixture
def home(world):
    rules = {"~/acme": {"profile": "acme"}}
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": SERVERS, "folders": rules})
    world.acme, world.api = world.folder("home/acme"), world.folder("home/acme/api")
    world.git(world.api, "init", "-q")
    return world


def token(world, folder):
    return world.render(cwd=folder).get("forge", {}).get("env", {}).get("FORGE_TOKEN")


def store(world, value, *words, cwd=None, name="FORGE_TOKEN"):
    return world.mcpconf("secret", "set", name, *words, input=value, cwd=cwd).stdout


def test_a_repository_has_its_own_secret_and_never_falls_back(home):
    store(home, "of-acme", cwd=home.acme)
    assert "used by forge" in store(home, "of-api", "--here", cwd=home.folder(home.api / "src"))
    assert [token(home, folder) for folder in [home.api, home.acme]] == ["of-api", "of-acme"]
    assert "--here sets" in store(home, "rotated", cwd=home.api)
    home.write(f"{HOME}/profiles/acme/.env", "FORGE_TOKEN=of-acme\n")
    assert token(home, home.api) is None
    store(home, "api-hush", "--here", cwd=home.api)
    assert token(home, home.api) == "api-hush"
    home.mcpconf("secret", "rm", "FORGE_TOKEN", "--here", cwd=home.api)
    assert token(home, home.api) == "of-acme" and home.files_holding("api-hush") == []


@pytest.mark.parametrize("kept_in", ["env", "keyring"])
def test_a_shared_secret_follows_its_rotation_and_outlasts_its_borrower(home, kept_in):
    start_store(home, kept_in)
    home.mcpconf("secret", "link", "FORGE_TOKEN", "profile://default", cwd=home.acme)
    assert token(home, home.acme) is None
    for value in ["first", "second"]:
        store(home, value, "--store", kept_in)
        assert token(home, home.acme) == value
    assert "(shared with default)" in home.mcpconf("status", cwd=home.acme).stdout
    store(home, "own", "--store", kept_in, cwd=home.acme)
    assert [token(home, home.acme), token(home, home.home)] == ["own", "second"]
    home.mcpconf("secret", "link", "FORGE_TOKEN", "profile://default", cwd=home.acme)
    home.mcpconf("profile", "rm", "acme", "--yes")
    assert token(home, home.home) == "second"


def test_sharing_keeps_a_binding_and_ends_in_a_circle(home):
    own = {"mcp_servers": SERVERS, "secrets": {"FORGE_TOKEN": {"servers": ["other"]}}}
    home.write(f"{HOME}/mcpconf.yaml", own)
    home.write(f"{HOME}/.env", "FORGE_TOKEN=bound\n")
    home.mcpconf("secret", "link", "FORGE_TOKEN", "profile://default", "--profile", "a")
    assert "only for" in home.mcpconf("exec", "--profile", "a", "forge", status=1).stderr
    for name, other in ["ab", "ba"]:
        shared = {"extends": "default", "secrets": {"FORGE_TOKEN": f"profile://{other}"}}
        home.write(f"{HOME}/profiles/{name}/mcpconf.yaml", shared)
    assert "circle" in home.mcpconf("exec", "--profile", "a", "forge", status=1).stderr


def test_a_name_that_no_server_uses_is_pointed_out(home):
    assert 'did you mean "FORGE_TOKEN"' in store(home, "x", name="FORGE_TOKN")
    store(home, "x")
    listed = json.loads(home.mcpconf("secret", "ls", "--json").stdout)
    assert [item["name"] for item in listed if item.get("unused")] == ["FORGE_TOKN"]


def test_set_changes_one_variable_in_one_profile_and_says_what_comes_along(home):
    said = home.mcpconf("set", "aws", "AWS_PROFILE=acme", cwd=home.acme).stdout
    assert 'env.TEAM: "mine"' in said and "personal" not in said
    home.mcpconf("set", "TEAM=api", "--here", cwd=home.api)
    seen = [home.render(cwd=folder)["aws"] for folder in [home.home, home.acme, home.api]]
    assert [(*entry["env"].values(), *entry["args"]) for entry in seen] == [
        ("personal", "mine", "--x"),
        ("acme", "mine", "--x"),
        ("acme", "api", "--x"),
    ]
    assert "add --here" in home.mcpconf("set", "aws", "TEAM=b", cwd=home.api, status=1).stderr


def test_set_puts_a_secret_in_the_store_and_changes_no_other_server(home):
    home.mcpconf("set", "forge", "FORGE_TOKEN=hush-1", cwd=home.acme)
    pairs = ["FORGE_TOKEN=hush-2", "DB=postgres://u:hush-3@h/d", "REF_TOKEN=${FORGE_TOKEN}"]
    home.mcpconf("set", "aws", *pairs, cwd=home.acme)
    home.mcpconf("set", "forge", "FORGE_TOKEN=hush-4", "--here", cwd=home.api)
    home.mcpconf("set", "wiki", "WIKI_KEY=hush-5", "x-team=acme", cwd=home.acme)
    servers = home.render(cwd=home.acme)
    assert list(servers["aws"]["env"].values())[2:] == [
        "hush-2",
        "postgres://u:hush-3@h/d",
        "hush-1",
    ]
    assert servers["wiki"]["headers"] == {"X-Team": "acme", "X-Key": "hush-5"}
    assert [token(home, home.acme), token(home, home.api)] == ["hush-1", "hush-4"]
    assert home.files_holding("hush-") == [home.root / HOME / "profiles/acme/.env"]


@pytest.mark.parametrize(
    "words, status",
    [("", 2), ("aws", 2), ("aws A", 2), ("aws --lazy --no-lazy", 2), ("A=b", 1), ("wiki A=b", 1)],
)
def test_set_refuses_what_it_cannot_place(home, words, status):
    before = home.snapshot()
    home.mcpconf("set", *words.split(), status=status)
    assert home.snapshot() == before


def test_lazy_is_written_and_is_no_review(home):
    home.mcpconf("set", "aws", "--lazy", cwd=home.acme)
    home.mcpconf("set", "--no-lazy", cwd=home.acme)
    written = (home.root / HOME / "profiles/acme/mcpconf.yaml").read_text()
    assert "    lazy: true\n" in written and "\nlazy: false\n" in written
    assert "mcpconf setup" in home.mcpconf("exec", "aws", cwd=home.acme, status=1).stderr


@pytest.mark.parametrize("where", [[], ["--here"]])
@pytest.mark.parametrize("personal", [{"env": {"CLOUD": "${MINE}"}}, {"envFile": "cloud.env"}])
def test_a_value_replaces_an_inherited_reference_that_the_profile_lacks(world, personal, where):
    entry = {"command": "printenv", "args": ["CLOUD"], **personal}
    rules = {"~/acme": {"profile": "acme"}}
    world.write(
        "home/.config/mcpconf/mcpconf.yaml", {"mcp_servers": {"s": entry}, "folders": rules}
    )
    acme = world.write("home/acme/cloud.env", "CLOUD=${MINE}\n").parent
    here = {"cwd": acme, "env": {"MINE": "personal"}}
    refusal = world.mcpconf("exec", "s", status=1, **here).stderr
    assert ("set s CLOUD=VALUE" if "envFile" in personal else "secret set MINE") in refusal
    world.mcpconf("set", "s", "CLOUD=acme", *where, **here)
    assert world.mcpconf("exec", "s", **here).stdout == "acme\n"
    assert "MINE" not in world.mcpconf("status", **here).stdout
