"""The home folder goes into the user's dotfiles and leaves a link behind, as with GNU stow."""

from logins import bridge, logins, whoami
from managers import start_store


def stow(world):
    moved = world.folder("home/dotfiles") / "mcpconf"
    world.hermes.rename(moved)
    world.hermes.symlink_to(moved)


def test_logins_stay(world, service):
    world.mcpconf("login", "wiki")
    stow(world)
    assert whoami(bridge(world, words=["exec", "wiki"])) == "alice"
    world.mcpconf("logout", "wiki")
    assert logins(world) == []


def test_an_item_in_a_store_is_still_ours_to_delete(world):
    start_store(world, "pass")
    world.write_home()
    world.mcpconf("secret", "set", "A_KEY", "--store", "pass", input="value")
    (item,) = world.home.rglob("A_KEY*.gpg")
    stow(world)
    world.mcpconf("secret", "rm", "A_KEY")
    assert not item.exists()


def test_eject_gives_the_tokens_back(world):
    world.write_home()
    entry = {"command": "c", "env": {"API_TOKEN": "hush-Zq81x7"}}
    path = world.write("home/.claude.json", {"mcpServers": {"own": entry}})
    before = path.read_text()
    world.mcpconf("import", "--link", "--yes", "--from", "claude")
    assert "hush" not in path.read_text()
    stow(world)
    world.mcpconf("eject", "--yes")
    assert path.read_text() == before
