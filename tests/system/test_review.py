"""An isolated profile starts no inherited server whose written settings could choose an account."""

import json

import pytest

from world import codes, servers

HOME = "home/.config/mcpconf"


def inherit(world, entries, **rule):
    """The default profile has the entries, and ~/work has the profile `work`."""
    work = world.folder("home/work")
    world.write(
        f"{HOME}/mcpconf.yaml",
        {"mcp_servers": entries, "folders": {"~/work": {"profile": "work", **rule}}},
    )
    world.write(f"{HOME}/profiles/work/.env", "X=work-value\n")
    return work


def line(words):
    command, *args = words.split()
    return {"command": command, "args": args}


def env(**variables):
    return {"command": "c", "env": variables}


def states(world, folder):
    listed = json.loads(world.mcpconf("ls", "--json", cwd=folder).stdout)
    return {server["name"]: server["status"] for server in listed}


COUNTS = [
    env(AWS_PROFILE="personal"),
    env(TEAM="${UNSET:-T0123}"),
    env(PGPORT=5433),
    env(REDIS_DB="1"),
    env(DATABASE_URL="postgres://me:${X}@db.home.example/mine"),
    env(XDG_CONFIG_HOME="${userHome}/personal"),
    env(NOTES="${HOME}"),
    env(DATA="${workspaceFolder}/../personal"),
    {"url": "https://a.example/mcp", "headers": {"X-Team": "mine"}},
    {"url": "https://a.example/mcp?project_ref=mine&key=${X}"},
    {"url": "https://me:${X}@a.example/mcp"},
    {"url": "https://a.example/s/ghp_Zx81kQp02LmN7vTr45WsYe39UbHc6JdAo1Fg/mcp"},
    {"url": "https://a.example/mcp", "headersHelper": "my-token"},
    {"command": "c", "cwd": "~/personal"},
    {"command": "c", "envFile": "~/personal.env"},
    {"command": "sh", "args": ["-c", "TEAM=mine exec server"]},
    {"command": "bash", "args": ["-lc", "server"]},
    {"command": "npx", "args": ["mcp-remote", "--header", "X-Team: mine"]},
    line("server --profile personal"),
    line("server --org=mine"),
    line("server ghp_Zx81kQp02LmN7vTr45WsYe39UbHc6JdAo1Fg"),
    line("server me@host"),
    line("npx -y @scope/files ${userHome}/Documents"),
    line("npx -y postgres-server postgresql://localhost/mine"),
    line("npx -y mcp-remote https://a.example/mcp"),
    line("node --inspect /usr/lib/server.js ~/notes"),
    line("uv --directory ${userHome}/server run main.py"),
    line("env AWS_PROFILE=personal uvx server"),
    line("docker run -i --rm -e AWS_PROFILE=personal image"),
    line("docker run -i -v ${userHome}/.aws:/root/.aws image"),
    line("docker run --env-file ${userHome}/personal.env image"),
    line("sudo docker run -i image --team mine"),
    line("server -hpersonal.example"),
    line("server --project 1"),
    line("java -Dorg.example.user=me -jar server.jar"),
    line("docker run -ieTEAM=mine image"),
]

HARMLESS = [
    env(TOKEN="${X}", LOG_LEVEL="verbose", LEVEL="error", READ_ONLY="true", HEADLESS=1, EMPTY=""),
    env(AWS_REGION="eu-west-1", PATH="/opt/bin", TIMEOUT_MS=5000, TEAM="${X:-mine}"),
    env(DATA="${workspaceFolder}/data.json"),
    {"url": "https://a.example/team/mcp", "headers": {"Authorization": "Bearer ${X}"}},
    {"url": "https://a.example/mcp?key=${X}&read_only=true", "timeout": 30},
    {"command": "c", "cwd": "tools", "envFile": "own.env", "description": "my own"},
    {"command": "npx", "args": ["proxy", "${X}", "--header", "Authorization: Bearer ${X}"]},
    line("${userHome}/bin/server stdio --read-only --transport stdio --token ${X}"),
    line("npx -y @scope/files@1.2.3 ${workspaceFolder} /usr/share/dict"),
    line("npx --yes --package=@scope/server server --headless"),
    line("uvx --from git+https://git.example/server server"),
    line("uv run --with mcp python ${userHome}/server.py"),
    line("python3 -m server"),
    line("server -read-only -p${X}"),
    line("docker run -dit -eX -ie X -e=X -eLOG_LEVEL=debug image"),
    line("node ${userHome}/server/index.js"),
    line("java -XX:+UseG1GC -jar ${userHome}/server.jar"),
    line(
        "docker run -i --rm -e X -e LOG_LEVEL=debug -v ${workspaceFolder}:/work a.example/image:1"
    ),
]


@pytest.mark.parametrize("entries, state", [(COUNTS, "needs-review"), (HARMLESS, "served")])
def test_which_settings_count(world, entries, state):
    named = {json.dumps(entry): entry for entry in entries}
    work = inherit(world, named)
    world.write("home/personal.env", "TOKEN=personal\n")
    world.write("home/work/own.env", "TOKEN=work\n")
    assert states(world, work) == dict.fromkeys(named, state)
    assert set(states(world, world.home).values()) == {"served"}


def test_a_reference_to_a_personal_file_counts(world):
    work = inherit(world, {})
    world.write("home/token", "personal-token")
    entry = {"type": "local", "command": ["c"], "environment": {"T": "{file:~/token}"}}
    world.write(f"{HOME}/mcp.json", {"mcp": {"a": entry}})
    assert states(world, work) == {"a": "needs-review"}
    assert "~/token" in world.mcpconf("enable", "a", cwd=work).stdout


AWS = {"command": "printenv", "args": ["AWS_PROFILE"], "env": {"AWS_PROFILE": "personal"}}


def test_it_is_in_no_file_until_its_cure_is_run(world):
    work = inherit(world, {"aws": AWS})
    world.mount()
    session = world.session("s", cwd=work)
    for path in [session / "mcp.json", *session.glob("clients/*"), *session.glob("launch/*")]:
        assert "aws" not in path.read_text()
    for words in [["exec"], ["exec", "--for", "codex"]]:
        refusal = world.mcpconf(*words, "aws", cwd=work, status=1).stderr
        assert "env.AWS_PROFILE" in refusal and "personal" not in refusal
    shown = world.mcpconf(*refusal.split("run: mcpconf ")[1].split()).stdout
    assert 'env.AWS_PROFILE: "personal"' in shown
    assert world.mcpconf("exec", "aws", cwd=work).stdout == "personal\n"
    assert list(servers(session / "mcp.json")) == ["aws"]


def test_enable_shows_the_settings_of_a_server_that_was_off(world):
    work = inherit(world, {"aws": AWS})
    world.mcpconf("disable", "aws", cwd=work)
    assert "env.AWS_PROFILE" in world.mcpconf("enable", "aws", cwd=work).stdout
    assert states(world, work) == {"aws": "served"}


def test_the_profile_may_give_its_own_setting(world):
    work = inherit(world, {"aws": AWS})
    own = {"extends": "default", "mcp_servers": {"aws": {"env": {"AWS_PROFILE": "work"}}}}
    world.write(f"{HOME}/profiles/work/mcpconf.yaml", own)
    assert world.mcpconf("exec", "aws", cwd=work).stdout == "work\n"


@pytest.mark.parametrize(
    "change",
    [
        "env: {AWS_PROFILE: }",
        "env: {AWS_PROFILE=work, A: b}",
        "enabled: ",
        "timeout: 30",
        "environment: {AWS_PROFILE: }",
        "disabled_tools: [rm]",
        "tool_timeout_sec: 30",
        "enabled: flase",
        "disabled: ture",
        "env: {AWS_PROFIL: work}",
        "env: {aws_profile: work}",
    ],
)
def test_a_change_that_leaves_the_setting_unseen_is_no_review(world, change):
    work = inherit(world, {"aws": AWS})
    own = f"extends: default\nmcp_servers:\n  aws: {{{change}}}\n"
    world.write(f"{HOME}/profiles/work/mcpconf.yaml", own)
    refusal = world.mcpconf("exec", "aws", cwd=work, status=1).stderr
    assert "personal" in world.mcpconf(*refusal.split("run: mcpconf ")[1].split()).stdout
    assert states(world, work) == {"aws": "served"}


def test_a_rule_reviews_but_narrowing_and_a_project_do_not(world):
    work = inherit(world, {"aws": AWS})
    world.mcpconf("disable", "aws", "--client", "codex", cwd=work)
    world.write(work / ".mcp.json", {"mcpServers": {"aws": {"enabled": True}, "team": AWS}})
    world.mcpconf("trust", cwd=work)
    assert states(world, work) == {"aws": "needs-review", "team": "served"}
    inherit(world, {"aws": AWS}, enable=["aws"], mcp_servers={"own": AWS})
    assert set(states(world, work).values()) == {"served"}


def test_an_outer_rule_was_written_for_another_profile(world):
    work = world.folder("home/work")
    rules = {"~": {"mcp_servers": {"outer": AWS}, "enable": ["aws"]}, "~/work": {"profile": "work"}}
    world.write(f"{HOME}/mcpconf.yaml", {"mcp_servers": {"aws": AWS}, "folders": rules})
    assert states(world, work) == {"aws": "needs-review", "outer": "needs-review"}
    refusal = world.mcpconf("exec", "outer", cwd=work, status=1).stderr
    world.mcpconf(*refusal.split("run: mcpconf ")[1].split(), cwd=work)
    assert states(world, work) == {"aws": "needs-review", "outer": "served"}


def test_an_open_profile_reviews_nothing(world):
    work = inherit(world, {"aws": AWS})
    world.write(f"{HOME}/profiles/work/mcpconf.yaml", {"extends": "default", "isolated": False})
    assert codes(world.explain(cwd=work)) == []
    assert world.mcpconf("exec", "aws", cwd=work).stdout == "personal\n"
