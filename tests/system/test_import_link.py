"""import --link: each client keeps the servers and tools that it had, under their names."""

import json
import random
import tomllib

import pytest

from managers import start_pass

OWN = "home/.config/mcpconf"
LINK = ["import", "--link", "--yes"]
SHOW_TOKEN = {"command": "printenv", "args": ["GITHUB_TOKEN"]}
GITHUB = {**SHOW_TOKEN, "env": {"GITHUB_TOKEN": "ghp_first"}}
FILES = {"claude": ".claude.json", "gemini": ".gemini/settings.json", "codex": ".codex/config.toml"}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def give(world, client, **servers):
    tables = [
        f"[mcp_servers.{name}]\n" + "".join(f"{key} = {toml(it)}\n" for key, it in entry.items())
        for name, entry in servers.items()
    ]
    content = "\n".join(tables) if client == "codex" else {"mcpServers": servers}
    return world.write(f"home/{FILES[client]}", content)


def parsed(client, text):
    if client == "codex":
        return tomllib.loads(text).get("mcp_servers", {})
    return json.loads(text)["mcpServers"]


def entries_of(world, client):
    return parsed(client, (world.home / FILES[client]).read_text())


def rendered(world, client, *words):
    return parsed(client, world.mcpconf("render", "--client", client, *words).stdout)


def output_of(world, entry, **options):
    return world.execute(entry["command"], *entry["args"], **options).stdout.strip()


@pytest.fixture
def app(world):
    return world.folder("home/app")


def test_each_client_keeps_its_own_servers_under_its_own_names(world, app):
    give(world, "claude", github=GITHUB, slack={"command": "slack-mcp"})
    give(world, "codex", gh={**GITHUB, "enabled_tools": ["get_issue"]})
    give(world, "gemini", github={**SHOW_TOKEN, "env": {"GITHUB_TOKEN": "ghp_second"}})
    assert "ghp_" not in world.mcpconf(*LINK).stdout
    for client, names in [
        ("claude", ["github", "slack"]),
        ("codex", ["gh"]),
        ("gemini", ["github"]),
    ]:
        assert list(entries_of(world, client)) == names
        assert list(rendered(world, client)) == names
    assert entries_of(world, "codex")["gh"]["enabled_tools"] == ["get_issue"]
    assert output_of(world, entries_of(world, "claude")["github"], cwd=app) == "ghp_first"
    assert output_of(world, entries_of(world, "gemini")["github"], cwd=app) == "ghp_second"
    assert world.files_holding("ghp_") == [world.root / OWN / ".env"]


def test_a_second_run_passes_by_what_is_linked_and_takes_what_is_new(world):
    give(world, "claude", github=GITHUB)
    world.mcpconf(*LINK)
    once = world.snapshot()
    assert "nothing new" in world.mcpconf(*LINK).stdout
    assert world.snapshot() == once
    give(world, "gemini", gh=GITHUB)
    world.mcpconf(*LINK)
    assert list(world.render()) == ["github"]
    assert list(rendered(world, "gemini")) == ["gh"]
    assert rendered(world, "codex") == {}


def test_it_links_what_a_plain_import_took_earlier_and_adds_nothing(world, app):
    give(world, "claude", github=GITHUB)
    give(world, "gemini", notes={"command": "notes-mcp"})
    world.mcpconf("import", "--yes")
    world.mcpconf("secret", "set", "GITHUB_TOKEN", input="ghp_rotated")
    world.mcpconf(*LINK)
    assert list(entries_of(world, "gemini")) == ["notes"]
    assert output_of(world, entries_of(world, "claude")["github"], cwd=app) == "ghp_rotated"
    assert world.files_holding("ghp_first") == []


def test_share_gives_all_to_all(world):
    give(world, "claude", github=GITHUB, notes={"command": "one"})
    give(world, "gemini", slack={"command": "slack-mcp"}, notes={"command": "other"})
    assert "will be added" in world.mcpconf(*LINK, "--share").stdout
    assert set(entries_of(world, "claude")) == {"github", "notes", "slack", "notes-gemini"}
    assert set(entries_of(world, "gemini")) == {"github", "notes", "slack", "notes-shared"}
    assert rendered(world, "gemini")["notes"]["command"] == "other"


def test_share_gives_the_others_a_server_whose_entry_must_stay(world):
    helped = {"type": "http", "url": "https://h.example/${TEAM}", "headersHelper": "helper"}
    give(world, "claude", github=GITHUB, wiki=helped)
    give(world, "codex", github=GITHUB)
    assert "of its own" not in world.mcpconf(*LINK, "--share").stderr
    assert entries_of(world, "claude")["wiki"] == helped
    assert "wiki" in rendered(world, "codex")


def test_from_leaves_the_other_clients_files_alone(world):
    claude = give(world, "claude", github=GITHUB)
    give(world, "gemini", notes={"command": "notes-mcp"})
    before = claude.read_bytes()
    world.mcpconf(*LINK, "--share", "--from", "gemini")
    assert claude.read_bytes() == before


def test_a_projects_entry_is_wrapped_in_place_and_hides_nothing_from_other_clients(world, app):
    own = {"mcpServers": {"github": {**SHOW_TOKEN, "env": {"GITHUB_TOKEN": "ghp_project"}}}}
    claude = world.write("home/.claude.json", {"projects": {str(app): own}})
    give(world, "gemini", github=GITHUB)
    world.mcpconf(*LINK)
    wrapped = json.loads(claude.read_text())["projects"][str(app)]["mcpServers"]["github"]
    assert output_of(world, wrapped, cwd=app) == "ghp_project"
    assert output_of(world, entries_of(world, "gemini")["github"], cwd=app) == "ghp_first"


@pytest.mark.parametrize("is_first_import", [True, False])
def test_a_projects_token_goes_to_its_folders_profile(world, is_first_import):
    app = world.folder("home/work/app")
    claude = give(world, "claude", github=GITHUB)
    give(world, "gemini", github=GITHUB)
    if not is_first_import:
        world.mcpconf(*LINK)
    world.mcpconf("use", "work", app.parent)
    own = {"github": {**SHOW_TOKEN, "env": {"GITHUB_TOKEN": "ghp_work"}}}
    world.write(
        claude, json.loads(claude.read_text()) | {"projects": {str(app): {"mcpServers": own}}}
    )
    assert "profile work" in world.mcpconf(*LINK).stdout
    assert (world.root / OWN / "profiles/work/.env").read_text() == "GITHUB_TOKEN=ghp_work\n"
    assert world.files_holding("ghp_work") == [world.root / OWN / "profiles/work/.env"]
    wrapped = json.loads(claude.read_text())["projects"][str(app)]["mcpServers"]["github"]
    assert wrapped["args"][-1] == "github"
    for entry in [wrapped, entries_of(world, "gemini")["github"]]:
        assert output_of(world, entry, cwd=app) == "ghp_work"
        assert output_of(world, entry, cwd=world.folder("home/hobby")) == "ghp_first"
    world.mcpconf("eject", "--yes")
    assert json.loads(claude.read_text())["projects"][str(app)]["mcpServers"] == own
    assert entries_of(world, "claude") == {"github": GITHUB}


@pytest.mark.parametrize("flag", ["--link", "--clean"])
def test_a_projects_other_data_survives_moving_in_a_rewrite_and_moving_out(world, app, flag):
    history = [{"display": 'a "b"', "pasted": {}}]
    content = {"projects": {str(app): {"history": history, "mcpServers": {"db": GITHUB}}}}
    claude = world.write("home/.claude.json", content)
    world.mcpconf("import", "--yes", flag)
    rewritten = json.loads(claude.read_text())
    for file in [rewritten, content]:
        file["projects"][str(app)]["history"].append({"display": "later"})
    claude.write_text(json.dumps(rewritten, indent=2))
    world.mcpconf("eject", "--yes")
    assert json.loads(claude.read_text()) == content


def test_a_projects_switch_holds_for_its_own_client_only(world, app):
    projects = {str(app): {"disabledMcpServers": ["github"]}}
    claude = world.write(
        "home/.claude.json", {"mcpServers": {"github": GITHUB}, "projects": projects}
    )
    give(world, "gemini", github=GITHUB)
    world.mcpconf(*LINK)
    assert json.loads(claude.read_text())["projects"] == projects
    assert output_of(world, entries_of(world, "gemini")["github"], cwd=app) == "ghp_first"


def test_the_shells_variables_still_reach_a_server(world, app):
    give(world, "claude", github=GITHUB)
    world.mcpconf(*LINK)
    give(world, "codex", mine={**SHOW_TOKEN, "env_vars": ["GITHUB_TOKEN"]})
    give(world, "gemini", mine={**SHOW_TOKEN, "env": {"GITHUB_TOKEN": "$GITHUB_TOKEN"}})
    world.mcpconf(*LINK)
    codex = entries_of(world, "codex")["mine"]
    assert "GITHUB_TOKEN" in codex["env_vars"]
    assert "GITHUB_TOKEN" in entries_of(world, "gemini")["mine"]["env"]
    assert output_of(world, codex, cwd=app, env={"GITHUB_TOKEN": "shells"}) == "shells"


@pytest.mark.parametrize("flags", [[], ["--profile", "work"]])
@pytest.mark.parametrize(
    "client, variable", [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")]
)
def test_each_config_folder_of_a_client_keeps_its_own_account(world, app, client, variable, flags):
    files = {}
    for account in ["personal", "job"]:
        file = give(world, client, github={**SHOW_TOKEN, "env": {"GITHUB_TOKEN": f"ghp_{account}"}})
        files[account] = file.rename(world.folder(account) / file.name)
        chosen = flags if account == "job" else []
        world.mcpconf(*LINK, *chosen, env={variable: files[account].parent})
    world.mcpconf("link", "--user", client, env={variable: files["job"].parent})
    for account, file in files.items():
        (entry,) = parsed(client, file.read_text()).values()
        assert entry["args"][0] == "exec"
        assert output_of(world, entry, cwd=app, env=entry.get("env")) == f"ghp_{account}"


REMOTE = {"type": "http", "url": "https://h.example/mcp"}
WITH_TOKEN = {**REMOTE, "headers": {"Authorization": "Bearer ghp_first"}}


@pytest.mark.parametrize(
    "path, entry, reason",
    [
        (".claude.json", {**REMOTE, "headers": {"X-Team": "a"}}, "has no secret"),
        (".claude.json", {**WITH_TOKEN, "type": "ws"}, "with its secret: the bridge speaks only"),
        (".claude.json", {**WITH_TOKEN, "headersHelper": "helper"}, "header helper"),
        (".claude.json", {**WITH_TOKEN, "oauth": {"clientId": "id"}}, "logs in"),
        (".config/Code/User/mcp.json", {"command": "c", "args": ["${input:key}"]}, "${input:key}"),
        (".config/Code/User/mcp.json", {**GITHUB, "sandboxEnabled": True}, "sandbox"),
        (".var/app/com.visualstudio.code/config/Code/User/mcp.json", GITHUB, "Flatpak"),
    ],
)
def test_an_entry_that_stays_keeps_every_byte_and_the_plan_says_why(world, path, entry, reason):
    file = world.write(
        f"home/{path}", {"servers" if "Code" in path else "mcpServers": {"s": entry}}
    )
    before = file.read_bytes()
    assert reason in world.mcpconf(*LINK).stdout
    assert file.read_bytes() == before
    assert not (world.root / OWN / ".env").exists()


def test_a_remote_entry_with_a_token_is_bridged(world):
    give(world, "claude", wiki=WITH_TOKEN)
    assert "WIKI_TOKEN to the store" in world.mcpconf(*LINK).stdout
    assert entries_of(world, "claude")["wiki"]["args"] == ["exec", "--for", "claude", "wiki"]


def test_the_plan_warns_of_files_that_travel_and_clients_with_no_workspace(world):
    world.folder("dotfiles/.git")
    settings = world.write("dotfiles/zed.json", {"context_servers": {"s": GITHUB}})
    (world.folder("home/.config/zed") / "settings.json").symlink_to(settings)
    world.write("home/.config/Code/User/mcp.json", {"servers": {"s": GITHUB}})
    before = world.snapshot()
    plan = world.mcpconf("import", "--link", "--dry-run").stdout
    assert "Settings Sync" in plan
    assert plan.count("git repository") == 1
    assert "vscode, zed may start servers outside the project" in plan
    assert world.snapshot() == before


@pytest.mark.parametrize("words", [["--link", "--clean"], ["--share"], ["--from", "claude", "x"]])
def test_flags_that_do_not_go_together_are_refused(world, words):
    assert world.mcpconf("import", *words, status=2).stdout == ""


def random_entry(chance, client):
    """Few choices, so that names and servers collide between clients in every way."""
    entry = {"command": chance.choice("xy"), "env": {"API_TOKEN": chance.choice(["t1", "t2"]) * 8}}
    extras = {
        "claude": {"timeout": 7000},
        "gemini": {"includeTools": ["a"], "excludeTools": ["b"], "timeout": 9000, "trust": True},
        "codex": {"enabled_tools": ["c"], "enabled": False, "tool_timeout_sec": 900},
    }
    return entry | {key: value for key, value in extras[client].items() if chance.random() < 0.3}


def without_timeouts(entries):
    """Those stay in the client's file, and one client's may be the default for a later one."""
    return {
        name: {key: value for key, value in entry.items() if "timeout" not in key}
        for name, entry in entries.items()
    }


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_clients_resolves_as_before(world, seed):
    chance = random.Random(seed)
    expected, names = {}, {}
    for client in chance.sample(list(FILES), 3):
        names[client] = chance.sample("abcd", 3)
        file = give(world, client, **{name: random_entry(chance, client) for name in names[client]})
        expected[client] = rendered(world, client, "--source", file)
        if chance.random() < 0.4:
            world.mcpconf(*LINK)
    world.mcpconf(*LINK)
    for client in FILES:
        assert without_timeouts(rendered(world, client)) == without_timeouts(expected[client])
        assert list(entries_of(world, client)) == names[client]
        assert all(entry["args"][0] == "exec" for entry in entries_of(world, client).values())


@pytest.mark.mounts
def test_the_store_of_the_move_serves_the_next_profile_too(world, app):
    start_pass(world)
    give(world, "claude", github=GITHUB)
    assert "Later secrets" in world.mcpconf(*LINK, "--store", "pass").stdout
    world.mcpconf("use", "work", app)
    world.mcpconf("secret", "set", "GITHUB_TOKEN", input="ghp_work", cwd=app)
    assert world.files_holding("ghp_") == []
    assert output_of(world, entries_of(world, "claude")["github"], cwd=app) == "ghp_work"
