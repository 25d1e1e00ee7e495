"""What a client had before an import reaches it again, or its entry stays and the plan says why."""

import json
import tomllib

import pytest
from screen import Screen
from world import PROGRAM

OWN = "home/.config/mcpconf"
IMPORT = ["import", "--yes"]
CLEAN = [*IMPORT, "--clean"]
GITHUB = {"command": "gh-mcp", "env": {"GITHUB_TOKEN": "ghp_first"}}
CODEX_GITHUB = '[mcp_servers.github]\ncommand = "gh-mcp"\nenv = {GITHUB_TOKEN = "ghp_first"}\n'
CLINE = "globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"


def claude_has(world, **servers):
    return world.write("home/.claude.json", {"mcpServers": servers})


def gemini_has(world, **servers):
    return world.write("home/.gemini/settings.json", {"mcpServers": servers})


def codex_has(world, text):
    return world.write("home/.codex/config.toml", text)


def given_to(world, client, **options):
    text = world.mcpconf("render", "--client", client, **options).stdout
    file = tomllib.loads(text) if client == "codex" else json.loads(text)
    return next((file[key] for key in ["mcp_servers", "mcpServers", "mcp"] if key in file), {})


@pytest.mark.parametrize("place", ["mcpconf.yaml", "mcp.json"])
def test_a_server_that_is_there_already_gains_the_clients_settings(world, place):
    world.write(f"{OWN}/{place}", {"mcp_servers": {"github": GITHUB}})
    approval = "[mcp_servers.github.tools.merge]\napproval_mode = 'prompt'\n"
    codex = codex_has(
        world, f"{CODEX_GITHUB}tool_timeout_sec = 900\nenabled_tools = ['a']\n{approval}"
    )
    assert "there already" in world.mcpconf(*CLEAN).stdout
    assert "github" not in codex.read_text()
    entry = given_to(world, "codex")["github"]
    assert entry["tool_timeout_sec"] == 900
    assert entry["enabled_tools"] == ["a"]
    assert entry["tools"] == {"merge": {"approval_mode": "prompt"}}
    assert given_to(world, "gemini")["github"].keys() == {"command", "env", "cwd"}


def test_a_setting_that_mcpconf_has_otherwise_keeps_its_entry_in_place(world):
    own = {"command": "c", "clients": {"codex": {"timeout": 5}}}
    world.write(f"{OWN}/mcpconf.yaml", {"mcp_servers": {"s": own}})
    codex = codex_has(world, "[mcp_servers.s]\ncommand = 'c'\ntool_timeout_sec = 900\n")
    assert "clients.codex.timeout" in world.mcpconf(*CLEAN).stdout
    assert "900" in codex.read_text()


def test_a_filter_in_one_client_makes_no_second_server_for_the_others(world):
    claude_has(world, github=GITHUB)
    codex_has(world, CODEX_GITHUB + "enabled_tools = ['get_issue']\n")
    world.mcpconf(*CLEAN)
    assert list(world.render()) == ["github"]
    assert given_to(world, "codex")["github"]["enabled_tools"] == ["get_issue"]
    assert "includeTools" not in given_to(world, "gemini")["github"]


def test_a_filter_of_the_users_own_does_not_narrow_what_a_client_had(world):
    own = {"command": "c", "tools": {"include": ["a"]}}
    world.write(f"{OWN}/mcpconf.yaml", {"mcp_servers": {"s": own}})
    gemini_has(world, s={"command": "c"})
    world.mcpconf(*CLEAN)
    assert "includeTools" not in given_to(world, "gemini")["s"]
    assert given_to(world, "codex")["s"]["enabled_tools"] == ["a"]


def test_a_merged_server_keeps_its_name_in_each_client(world):
    claude_has(world, postgres={"command": "pg"})
    entry = {"type": "local", "command": ["pg"]}
    world.write("home/.config/opencode/opencode.json", {"mcp": {"db": entry}})
    world.mcpconf(*CLEAN)
    assert list(world.render()) == ["postgres"]
    assert list(given_to(world, "opencode")) == ["db"]


def test_each_client_keeps_its_own_host_under_a_name_that_two_use(world):
    claude_has(world, wiki={"type": "http", "url": "https://a.example/mcp"})
    gemini_has(world, wiki={"type": "http", "url": "https://b.example/mcp"})
    assert "(as wiki)  differs from wiki in its url" in world.mcpconf(*CLEAN).stdout
    for client, host in [("claude", "a"), ("gemini", "b"), ("codex", "a")]:
        urls = {name: entry["url"] for name, entry in given_to(world, client).items()}
        assert urls == {"wiki": f"https://{host}.example/mcp"}


def test_a_server_that_was_off_in_one_client_stays_off_there(world):
    claude_has(world, github=GITHUB)
    codex_has(world, CODEX_GITHUB + "enabled = false\n")
    assert "disabled for codex" in world.mcpconf(*CLEAN).stdout
    assert given_to(world, "codex") == {}
    assert list(given_to(world, "claude")) == ["github"]


def test_an_equal_server_under_a_shorter_name_is_merged_and_cleaned(world):
    claude_has(world, github=GITHUB)
    gemini = gemini_has(world, g=GITHUB)
    assert world.mcpconf(*CLEAN).stderr == ""
    assert "ghp_" not in gemini.read_text()


def test_npx_with_and_without_yes_is_one_server(world):
    claude_has(world, s={"command": "npx", "args": ["tool"]})
    gemini_has(world, s={"command": "npx", "args": ["-y", "tool"]})
    assert "but for npx's -y" in world.mcpconf(*IMPORT).stdout
    assert list(world.render()) == ["s"]


def test_no_client_gets_a_server_both_by_its_url_and_through_mcp_remote(world):
    url = "https://wiki.example/mcp"
    claude = claude_has(world, wiki={"command": "npx", "args": ["-y", "mcp-remote@latest", url]})
    gemini_has(world, wiki={"type": "http", "url": url})
    assert "through mcp-remote" in world.mcpconf(*CLEAN).stdout
    assert "mcp-remote" in claude.read_text()
    assert given_to(world, "claude") == {}
    assert list(world.render()) == ["wiki"]


@pytest.mark.parametrize(
    "path, entry, reason",
    [
        (f".config/Code/User/{CLINE}", GITHUB, "no shim reaches"),
        (
            ".cline/data/settings/cline_mcp_settings.json",
            {"url": "https://h.example/sse", "oauth": {"tokens": {"access_token": "t"}}},
            "its client's login",
        ),
        (".gemini/settings.json", {"url": "https://h.example/mcp"}, "both HTTP and SSE"),
        (".claude.json", {"command": "c", "novelty": 1}, 'give its "novelty" back'),
    ],
)
def test_an_entry_stays_where_cleaning_would_lose_something(world, path, entry, reason):
    file = world.write(f"home/{path}", {"mcpServers": {"s": entry}})
    before = file.read_bytes()
    assert reason in world.mcpconf(*CLEAN).stdout
    assert file.read_bytes() == before


def test_an_entry_stays_while_a_profile_of_codex_changes_it(world):
    codex = codex_has(world, CODEX_GITHUB)
    world.write("home/.codex/quiet.config.toml", "[mcp_servers.github]\nenabled = false\n")
    assert "quiet.config.toml changes it" in world.mcpconf(*CLEAN).stdout
    assert codex.read_text() == CODEX_GITHUB


def test_a_file_that_only_looks_like_a_clients_is_not_cleaned(world):
    file = world.write("app/.ruler/ruler.toml", CODEX_GITHUB)
    world.mcpconf(*CLEAN, file)
    assert file.read_text() == CODEX_GITHUB
    assert list(world.render()) == ["github"]


@pytest.mark.mounts
def test_a_server_that_needs_an_editors_input_troubles_no_other_client(world):
    asks = {"command": "c", "env": {"KEY": "${input:key}"}}
    world.write("home/.config/Code/User/mcp.json", {"servers": {"asks": asks}})
    world.mcpconf(*IMPORT)
    claude = world.write("bin/claude", "#!/bin/sh\n")
    assert world.mcpconf("run", "--", claude).stderr == ""


def test_only_a_finished_cleaning_says_that_it_took_something_out(world):
    claude_has(world, github=GITHUB)
    assert "Taken out" not in world.mcpconf(*CLEAN, "--dry-run").stdout
    assert "Taken out of ~/.claude.json" in world.mcpconf(*CLEAN).stdout


@pytest.mark.parametrize("way", ["import", "add"])
@pytest.mark.parametrize(
    "around, connection",
    [
        ("%s", "postgres://postgres:postgres@h/d"),
        ("--dsn=%s", "postgresql://me:p%40ss@h:5432/d?sslmode=require"),
        ("DATABASE_URL=%s", "mongodb+srv://me:hunter2@h/d"),
        ("%s", "redis://:hunter2@h:6379"),
        ("%s", "me:hunter2@tcp(h:3306)/d"),
        ("%s", "scott/tiger@h.example:1521/orcl"),
        ("%s", "scott/tiger@orcl"),
        ("%s", "jdbc:postgresql://h/d?user=me&password=hunter2"),
        ("%s", "Server=h;User Id=me;Password=hunter2;Database=d"),
        ("--connection=%s", "Data Source=h;Password=hunter2"),
        ("%s", "host=h user=me password=hunter2 dbname=d"),
        ("exec db-mcp '%s' --verbose", "postgres://me:hunter2@h/d"),
    ],
)
def test_a_connection_string_with_a_password_is_one_secret(world, way, around, connection):
    entry = {"command": "server-postgres", "args": [around % connection]}
    entry["env"] = {"DB": around % connection}
    claude_has(world, db=entry)
    world.mcpconf(*(IMPORT if way == "import" else ["add", "db", json.dumps(entry)]))
    assert world.render()["db"] == entry
    (line,) = (world.root / OWN / ".env").read_text().splitlines()
    world.mcpconf("secret", "set", line.split("=")[0], input="another")
    rotated = around % "another"
    assert world.render()["db"] == {**entry, "args": [rotated], "env": {"DB": rotated}}


@pytest.mark.parametrize(
    "word", ["@scope/tool@beta", "owner/tool@v2", "owner/tool@1f2e3d4", "h.example/a/b@next"]
)
def test_a_package_is_no_connection_string(world, word):
    claude_has(world, s={"command": "npx", "args": [word]})
    world.mcpconf(*IMPORT)
    assert word in (world.root / OWN / "mcpconf.yaml").read_text()


def test_a_fault_in_a_projects_history_is_still_found(world):
    world.write("home/.claude.json", '{"projects": {"/a": {"history": [{"x": 1}\n{}]}}}')
    assert ".claude.json:2:1" in world.mcpconf(*IMPORT).stderr


def test_from_chooses_the_clients(world):
    claude_has(world, a={"command": "a"})
    gemini_has(world, b={"command": "b"})
    assert "no client" in world.mcpconf(*IMPORT, "--from", "gemni", status=2).stderr
    world.mcpconf(*IMPORT, "--from", "gemini")
    assert list(world.render()) == ["b"]


def test_a_second_import_does_not_bring_back_what_the_user_removed(world):
    claude = claude_has(world, github=GITHUB)
    world.mcpconf(*IMPORT)
    world.mcpconf("rm", "github")
    assert "--again" in world.mcpconf(*CLEAN).stdout
    assert world.render() == {}
    assert "ghp_first" in claude.read_text()
    world.mcpconf(*IMPORT, "--again")
    assert list(world.render()) == ["github"]


def test_a_second_import_keeps_the_token_that_the_user_replaced(world):
    claude_has(world, github=GITHUB)
    world.mcpconf(*IMPORT)
    world.mcpconf("secret", "set", "GITHUB_TOKEN", input="ghp_rotated")
    assert "nothing new" in world.mcpconf(*IMPORT).stdout
    world.mcpconf(*CLEAN)
    assert [entry["env"] for entry in world.render().values()] == [{"GITHUB_TOKEN": "ghp_rotated"}]
    assert world.files_holding("ghp_first") == []


def test_a_token_that_is_no_longer_stored_is_not_cleaned_away(world):
    claude = claude_has(world, github=GITHUB)
    world.mcpconf(*IMPORT)
    (world.root / OWN / ".env").unlink()
    assert "no longer has its secret GITHUB_TOKEN" in world.mcpconf(*CLEAN).stdout
    assert "ghp_first" in claude.read_text()


@pytest.mark.parametrize("edited", [f"{OWN}/mcpconf.yaml", "home/.claude.json"])
def test_a_second_import_does_not_double_what_the_user_edited(world, edited):
    claude_has(world, files={"command": "reader", "args": ["/srv/a"]})
    world.mcpconf(*IMPORT)
    world.write(edited, (world.root / edited).read_text().replace("/srv/a", "/srv/b"))
    assert "changed" in world.mcpconf(*IMPORT).stdout
    assert list(world.render()) == ["files"]


def test_deleting_mcpconf_yaml_starts_afresh(world):
    claude_has(world, github=GITHUB)
    world.mcpconf(*IMPORT)
    (world.root / OWN / "mcpconf.yaml").unlink()
    world.mcpconf(*IMPORT)
    assert list(world.render()) == ["github"]


def test_a_second_run_writes_the_switches_that_a_failed_one_did_not(world):
    projects = {f"{world.home}/app": {"disabledMcpServers": ["github"]}}
    world.write("home/.claude.json", {"mcpServers": {"github": GITHUB}, "projects": projects})
    world.write(f"{OWN}/profiles/work/mcpconf.yaml", {"mcp_servers": {"github": GITHUB}})
    world.mcpconf(*CLEAN, "--profile", "work")
    assert world.render("--profile", "work", cwd=world.folder("home/app")) == {}


def test_a_second_run_cleans_a_backup_that_was_read_only(world):
    claude_has(world, github=GITHUB)
    backup = world.write("home/.claude.json.backup", {"mcpServers": {"github": GITHUB}})
    backup.chmod(0o400)
    assert "read-only" in world.mcpconf(*CLEAN, status=1).stderr
    backup.chmod(0o600)
    world.mcpconf(*CLEAN)
    assert world.files_holding("ghp_") == [world.root / OWN / ".env"]


def test_a_question_blocks_no_other_edit_and_loses_none(world):
    claude_has(world, github=GITHUB)
    screen = Screen(world, PROGRAM, "import")
    screen.expect("Go ahead?")
    world.mcpconf("add", "other", "--", "other-mcp")
    screen.press("y", "Enter")
    screen.expect("edited meanwhile")
    assert list(world.render()) == ["other"]


def test_many_servers_and_projects_fit_in_memory(world):
    servers = {f"s{n}": {"command": "c", "env": {"API_TOKEN": f"token{n:020}"}} for n in range(400)}
    project = {"mcpServers": {"db": GITHUB}, "disabledMcpServers": ["s0"], "history": ["x" * 999]}
    projects = {f"{world.home}/{n}": project for n in range(400)}
    claude = world.write("home/.claude.json", {"mcpServers": servers, "projects": projects})
    world.mcpconf(*CLEAN)
    assert "TOKEN" not in claude.read_text()
    assert len(world.render(cwd=world.folder("home/7"))) == 400
