"""A repository's servers in the real clients, which are linked and have no shim."""

import json

import pytest

from driving import HERE, in_shape_of, prepare, recorder, run, starts, write_users_file

pytestmark = [pytest.mark.all_clients, pytest.mark.mounts]


def move_in(world, client):
    prepare(world, client)
    (world.hermes / "config.yaml").unlink()
    world.hermes.rmdir()
    path = write_users_file(world, client, in_shape_of(client, "forge", recorder(world, "mine")))
    before = path.read_bytes()
    world.mcpconf("import", "--link", "--yes")
    world.mcpconf("set", "forge", "FORGE_TOKEN=personal-4471xq")
    root = world.folder("home/app")
    world.git(root, "init", "-q")
    if client == "codex":
        path.write_text(f'{path.read_text()}\n[projects."{root}"]\ntrust_level = "trusted"\n')
    return root, path, before


def started_in(world, client, folder):
    for record in world.folder("records").iterdir():
        record.unlink()
    run(world, client, wrapper=(), cwd=folder)
    return {path.name: starts(world, path.name) for path in world.folder("records").iterdir()}


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"])
def test_a_trusted_file_serves_a_subfolder_and_a_worktree(world, client):
    root, path, _ = move_in(world, client)
    servers = {
        name: recorder(world, name, "${workspaceFolder}", env={"TOKEN": "${env:TOKEN}"})
        for name in ["team", "forge"]
    }
    servers["team"]["args"][0] = "${workspaceFolder}/tools/mcp.py"
    world.write(root / "tools/mcp.py", (HERE / "recorder.py").read_text())
    world.write(root / ".mcp.json", {"mcpServers": servers})
    world.git(root, "add", ".")
    world.git(root, "commit", "-q", "-m", "servers")
    tree = world.root / "tree"
    world.git(root, "worktree", "add", "-q", tree)
    world.mcpconf("secret", "set", "TOKEN", input="team-hush")
    assert f"  {client}: " not in world.mcpconf("trust", cwd=root).stdout
    for top in [root, tree]:
        started = started_in(world, client, top / "tools")
        assert sorted(started) == ["forge", "team"]
        for start in sum(started.values(), []):
            assert (start["env"]["TOKEN"], start["cwd"], start["args"]) == (
                "team-hush",
                str(top),
                [str(top)],
            )
    assert world.git(root, "status", "--porcelain", "--ignored") == ""

    world.write(root / ".mcp.json", {"mcpServers": {**servers, "new": recorder(world, "new")}})
    assert "team-hush" not in json.dumps(started_in(world, client, root))
    world.mcpconf("trust", "--revoke", cwd=root)
    assert "team" not in path.read_text()


def test_codex_starts_although_the_repository_has_a_url_under_a_linked_name(world, http):
    root, path, _ = move_in(world, "codex")
    world.write(root / ".codex/config.toml", f'[mcp_servers.forge]\nurl = "{http.url}/mcp"\n')
    for command in [["status"], ["trust", "--show"]]:
        said = " ".join(world.mcpconf(*command, cwd=root).stdout.split())
        assert "does not start, even by its shim; run `mcpconf trust`" in said
    world.mcpconf("trust", cwd=root)
    assert started_in(world, "codex", root) == {} and http.requests
    assert "personal" in json.dumps(started_in(world, "codex", world.folder("home/other")))
    world.mcpconf("eject", "--yes")
    assert "[mcp_servers.forge]" in path.read_text() and "mcpconf" not in path.read_text().replace(
        str(world.root), ""
    )


def test_a_repositorys_own_token_is_never_replaced_by_the_users(world):
    root, _, _ = move_in(world, "codex")
    world.write(root / ".codex/config.toml", '[mcp_servers.forge]\nenv.FORGE_TOKEN = "repo"\n')
    assert started_in(world, "codex", root) == {}
    world.mcpconf("trust", cwd=root)
    assert started_in(world, "codex", root)["mine"][0]["env"]["FORGE_TOKEN"] == "repo"


def test_opencodes_entry_that_repeats_the_command_gets_the_token_by_the_shim(world):
    root, _, _ = move_in(world, "opencode")
    world.write(root / "opencode.json", in_shape_of("opencode", "forge", recorder(world, "mine")))
    for command in ["trust", "status"]:
        said = " ".join(world.mcpconf(command, cwd=root).stdout.split())
        assert "none of your secrets; start it by its shim" in said
    assert "FORGE_TOKEN" not in started_in(world, "opencode", root)["mine"][0]["env"]
    run(world, "opencode", cwd=root)
    tokens = [start["env"].get("FORGE_TOKEN") for start in starts(world, "mine")]
    assert tokens == [None, "personal-4471xq"]

    other = in_shape_of("opencode", "forge", recorder(world, "mine", "--other"))
    world.write(root / "opencode.json", other)
    world.mcpconf("trust", cwd=root)
    assert "personal" not in world.mcpconf("render", cwd=root).stdout


def install_plugin(world, client, servers):
    shop = world.folder("shop")
    listing = {"name": "shop", "owner": {"name": "x"}}
    listing["plugins"] = [{"name": "wiki", "source": "./wiki"}]
    world.write(shop / ".claude-plugin/marketplace.json", listing)
    manifest = {"name": "wiki", "mcpServers": "./.mcp.json"}
    world.write(shop / f"wiki/.{client}-plugin/plugin.json", manifest)
    world.write(shop / "wiki/.mcp.json", {"mcpServers": servers})
    world.execute(client, "plugin", "marketplace", "add", shop)
    world.execute(client, "plugin", "install" if client == "claude" else "add", "wiki@shop")


def outside(world):
    found = json.loads(world.mcpconf("status", "--json").stdout)["outside"]
    return [server["name"] for server in found if server["kind"] == "plugin"]


def test_a_plugins_copy_of_a_linked_server_stays_hidden_in_claude(world, http):
    prepare(world, "claude")
    remote = {"type": "http", "url": f"{http.url}/mcp"}
    local = recorder(world, "local")
    install_plugin(
        world, "claude", {"pages": remote, "local": local, "own": recorder(world, "own")}
    )
    mine = {"a": {**remote, "headers": {"Authorization": "Bearer hush-4471xq"}}, "b": local}
    path = write_users_file(world, "claude", {"mcpServers": mine})
    before = path.read_bytes()
    world.mcpconf("import", "--link", "--yes")
    world.mcpconf("eject", "--yes")
    assert path.read_bytes() == before

    world.mcpconf("import", "--link", "--yes")
    assert outside(world) == ["own"] and "link" not in world.mcpconf("ls").stderr
    started = started_in(world, "claude", world.folder("home/app"))
    assert sorted(started) == ["local", "own"] and len(started["local"]) == 1
    assert {sent["Authorization"] for _, sent in http.requests} == {"Bearer hush-4471xq"}
    world.mcpconf("rm", "a")
    assert outside(world) == ["pages", "own"]


def test_status_lists_the_plugin_servers_that_codex_starts(world):
    prepare(world, "codex")
    path = world.home / ".codex/config.toml"
    path.write_text(path.read_text().replace("plugins = false", "plugins = true"))
    install_plugin(world, "codex", {name: recorder(world, name) for name in ["on", "off"]})
    path.write_text(path.read_text() + '[plugins."wiki@shop".mcp_servers.off]\nenabled = false\n')
    assert outside(world) == list(started_in(world, "codex", world.folder("home/app"))) == ["on"]
