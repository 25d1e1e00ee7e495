"""Every mount shows a changed secret at its next open, whichever command changed it."""

import pytest

from managers import start_store
from watching import Inotify
from world import servers, wait_until, writable_memory

pytestmark = pytest.mark.parametrize("store", ["keyring", "pass"])


@pytest.fixture
def folders(world, store):
    """One session of the profile work, in the main mount, a second one and a per-session one."""
    start_store(world, store)
    world.write(world.hermes / "config.yaml", {"s": {"command": "c", "env": {"V": "${A_KEY}"}}})
    secret(world, "set", "A_KEY", "--store", store, input="first-value")
    world.mount()
    session = world.session("s", profile="work")
    world.mount(point=world.root / "second")
    world.mount("--session", "s", point=world.root / "one")
    return [session, world.root / "second/sessions/s", world.root / "one"]


def secret(world, *words, profile="work", **options):
    return world.mcpconf("secret", *words, "--profile", profile, start_new_session=True, **options)


def served(folders):
    return {servers(folder / "mcp.json")["s"]["env"]["V"] for folder in folders}


def address_of(world):
    return secret(world, "ls").stdout.split()[2]


def test_set_move_and_remove(world, store, folders):
    assert served(folders) == {"first-value"}
    watcher = Inotify(folders[1] / "mcp.json")
    secret(world, "set", "A_KEY", input="rotated")
    assert watcher.hears()
    assert served(folders) == {"rotated"}
    secret(world, "mv", "A_KEY", "--to", "default")
    assert served(folders) == {"${A_KEY}"}
    # The item comes back under the address that it had, with another value.
    secret(world, "set", "A_KEY", profile="default", input="copied")
    secret(world, "cp", "A_KEY", "--to", "work", profile="default")
    assert served(folders) == {"copied"}
    secret(world, "rm", "A_KEY")
    assert served(folders) == {"${A_KEY}"}


def test_refresh_after_a_change_in_the_manager(world, store, folders):
    assert served(folders) == {"first-value"}
    item = address_of(world).split("://")[1]
    keyring = ["secret-tool", "store", "--label=a", "service", "mcpconf", "name"]
    words = keyring if store == "keyring" else ["pass", "insert", "-mf"]
    for old, new, names in [("first-value", "second", ["A_KEY"]), ("second", "third", [])]:
        world.execute(*words, item, input=new)
        assert served(folders) == {old}
        secret(world, "refresh", *names)
        assert served(folders) == {new}


def test_a_profile_that_links_the_same_item_follows(world, store, folders):
    secret(world, "link", "A_KEY", address_of(world), profile="other")
    (folders[0] / "profile").write_text("other")
    assert served(folders) == {"first-value"}
    secret(world, "set", "A_KEY", input="rotated")
    assert served(folders) == {"rotated"}
    world.mcpconf("profile", "rm", "work", "--yes")
    assert [servers(folder / "mcp.json") for folder in folders] == [{}] * 3


def test_a_server_that_is_added_again_with_another_token(world, store, folders):
    for token in ["ghp_" + "a" * 36, "ghp_" + "b" * 36]:
        words = ["--profile", "work", "--store", store, "--env", f"B_TOKEN={token}", "--", "c"]
        world.mcpconf("add", "b", *words)
        assert {servers(at / "mcp.json")["b"]["env"]["B_TOKEN"] for at in folders} == {token}
        world.mcpconf("rm", "b", "--profile", "work")
        secret(world, "rm", "B_TOKEN")


@pytest.mark.root
@pytest.mark.unsanitized
def test_the_old_value_is_wiped_with_no_further_read(world, store, folders):
    def holders():
        memories = [b"".join(writable_memory(daemon.pid)) for daemon in world.daemons]
        return sum(b"first-value" in memory for memory in memories)

    assert served(folders) == {"first-value"}
    assert holders() == 3
    secret(world, "set", "A_KEY", input="rotated")
    wait_until(lambda: holders() == 0, "no daemon has the old value")
