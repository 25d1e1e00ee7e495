"""The home folder moves while its usual path still leads to it, as with GNU stow."""

import shutil

import pytest
from logins import bridge, logins, whoami
from managers import start_store


def move(world, to):
    """Moves the home folder into `to`, or with None back to its usual path."""
    real = world.hermes.resolve().rename(world.folder(f"home/{to or 'aside'}") / "mcpconf")
    world.hermes.unlink(missing_ok=True)
    if to:
        world.hermes.symlink_to(real)
    else:
        real.rename(world.hermes)


@pytest.fixture(params=[(None, "dotfiles"), ("dotfiles", "src"), ("dotfiles", None)], ids=str)
def places(request):
    """Where the home folder is when something is stored, and where it goes after that."""
    return request.param


def test_logins_stay(world, service, places):
    move(world, places[0])
    world.mcpconf("login", "wiki")
    move(world, places[1])
    assert whoami(bridge(world, words=["exec", "wiki"])) == "alice"
    world.mcpconf("logout", "wiki")
    assert logins(world) == []


def test_a_link_that_is_turned_to_another_home_takes_no_login_along(world, service):
    move(world, "first")
    world.mcpconf("login", "wiki")
    first = world.hermes.resolve()
    second = shutil.copytree(first, world.home / "second")
    for home, count in (second, 0), (first, 1):
        world.hermes.unlink()
        world.hermes.symlink_to(home)
        assert len(logins(world)) == count


def test_an_item_in_a_store_is_still_ours_to_delete(world, places):
    start_store(world, "pass")
    world.write_home()
    move(world, places[0])
    world.mcpconf("secret", "set", "A_KEY", "--store", "pass", input="value")
    (item,) = world.home.rglob("A_KEY*.gpg")
    move(world, places[1])
    world.mcpconf("secret", "rm", "A_KEY")
    assert not item.exists()


def test_eject_gives_the_tokens_back(world, places):
    world.write_home()
    move(world, places[0])
    entry = {"command": "c", "env": {"API_TOKEN": "hush-Zq81x7"}}
    path = world.write("home/.claude.json", {"mcpServers": {"own": entry}})
    before = path.read_text()
    world.mcpconf("import", "--link", "--yes", "--from", "claude")
    assert "hush" not in path.read_text()
    move(world, places[1])
    world.mcpconf("eject", "--yes")
    assert path.read_text() == before
