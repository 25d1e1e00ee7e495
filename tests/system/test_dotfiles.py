"""The home folder moves while its usual path still leads to it, as with GNU stow."""

import shutil

import pytest
from logins import bridge, logins, whoami
from managers import start_store
from world import probe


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


@pytest.mark.parametrize(
    "name", ["mcpconf.yaml", "config.yaml", "profiles", "profiles/work", "profiles/work/.env", ""]
)
@pytest.mark.mounts
def test_a_broken_link_gives_no_other_account(world, name):
    world.write_home()
    own = shutil.copytree(world.hermes, world.folder("home/.config") / "mcpconf")
    work = world.folder("home/work")
    world.mcpconf("use", "work", work)
    (own / name).symlink_to((own / name).rename(world.folder("home/dotfiles") / "kept"))
    world.mount()
    session = world.session("s", cwd=work)
    assert probe(session)[1] == "work-secret"

    moved = (world.home / "dotfiles").rename(world.home / "moved")
    for words in ["exec", "probe"], ["status"], ["add", "new", "--", "true"]:
        assert "leads nowhere" in world.mcpconf(*words, cwd=work, status=1).stderr
    with pytest.raises(OSError):
        probe(session)

    moved.rename(world.home / "dotfiles")
    assert probe(session)[1] == "work-secret"


def test_other_programs_broken_links_are_passed_over(world):
    project = world.write("app/.mcp.json", {"mcpServers": {"team": {"command": "c"}}}).parent
    for link in world.hermes, project / ".env", world.folder("home/.cursor") / "mcp.json":
        link.symlink_to("gone")
    world.mcpconf("add", "own", "--", "true")
    world.mcpconf("trust", cwd=project)
    assert set(world.render(cwd=project)) == {"own", "team"}
    assert "skipped ~/.cursor/mcp.json" in world.mcpconf("import", "--yes").stderr
