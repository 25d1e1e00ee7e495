"""The files of a real mount carry a login's access token."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from logins import age_token, declare
from managers import start_keyring, start_pass
from world import PROGRAM, codes, explanation, servers, wait_until


@pytest.fixture
def session(world, service):
    world.mount()
    return world.session("a", cwd=world.folder("app"))


def token_in(folder):
    header = servers(folder / "mcp.json")["wiki"].get("headers", {}).get("Authorization")
    return header and header.removeprefix("Bearer ")


def login_state(folder):
    return explanation(folder)["servers"][0]["login"]


def test_the_header_comes_with_a_login_and_goes_with_a_logout(world, service, session):
    before = (session / "mcp.json").read_text()
    assert (login_state(session), codes(explanation(session))) == ("missing", [])
    for service.account in ["alice", "bob"]:
        world.mcpconf("login", "wiki")
        assert service.access_tokens[token_in(session)]["account"] == service.account
    assert (login_state(session), codes(explanation(session))) == ("present", [])
    assert "    logged in\n" in (session / "explain.txt").read_text()

    world.mcpconf("logout", "wiki")
    assert (session / "mcp.json").read_text() == before
    [finding] = explanation(session)["findings"]
    assert finding["code"] == "no-login"
    assert "mcpconf login wiki" in finding["cure"]
    assert "    not logged in\n" in (session / "explain.txt").read_text()


def test_only_the_access_token_is_served_and_only_in_the_resolved_configs(world, service, session):
    declare(world, service, headers={"X-Tenant": "acme"})
    world.mcpconf("login", "wiki")
    access, refresh = service.issued
    paths = [path for path in [*session.iterdir(), *session.glob("[cl]*/*")] if path.is_file()]
    texts = {str(path.relative_to(session)): path.read_text() for path in paths}
    assert {name for name, text in texts.items() if access in text} == {
        name for name in texts if name == "mcp.json" or name.startswith("clients/")
    }
    assert [name for name, text in texts.items() if refresh in text] == []
    assert servers(session / "mcp.json")["wiki"]["headers"]["X-Tenant"] == "acme"
    masked = servers(session / "redacted.json")["wiki"]["headers"]["Authorization"]
    assert masked == "Bearer <redacted:login:wiki>"


@pytest.mark.root
def test_the_daemon_does_not_load_libcurl_for_a_refresh(world, service, session):
    """Only root can look at the daemon's memory."""
    world.mcpconf("login", "wiki")
    age_token(world)
    assert token_in(session) == service.issued[2]
    assert "libcurl" not in Path(f"/proc/{world.daemon.pid}/maps").read_text()


def test_each_session_and_sandbox_has_its_own_profiles_account(world, service, session):
    work = world.session("b", profile="work")
    world.mount("--session", "b", point=world.root / "sandbox")
    world.mcpconf("login", "wiki")
    assert token_in(work) is None
    service.account = "bob"
    world.mcpconf("login", "wiki", "--profile", "work")
    folders = [session, work, world.root / "sandbox"]
    accounts = [service.access_tokens[token_in(folder)]["account"] for folder in folders]
    assert accounts == ["alice", "bob", "bob"]
    world.mcpconf("logout", "wiki", "--profile", "work")
    assert [bool(token_in(folder)) for folder in folders] == [True, False, False]


@pytest.mark.slow
def test_the_token_is_valid_at_each_read(world, service, session):
    service.token_fields["expires_in"] = 4
    world.mcpconf("login", "wiki")
    while len(service.refreshes()) < 2:
        token = token_in(session)
        assert time.time() < service.issue_times[token] + 4
        time.sleep(0.05)


def test_readers_at_once_share_one_refresh(world, service, session):
    world.mcpconf("login", "wiki")
    age_token(world)
    folders = [world.session(f"s{number}") for number in range(12)]
    with ThreadPoolExecutor(len(folders)) as pool:
        assert set(pool.map(token_in, folders)) == {service.issued[2]}
    assert len(service.refreshes()) == 1


def test_only_a_read_of_a_config_asks_for_a_token(world, service, session):
    world.mcpconf("login", "wiki")
    age_token(world)
    world.execute("ls", "-lR", session)
    for name in ["explain.txt", "redacted.json", "launch/claude.json"]:
        (session / name).read_text()
    assert service.refreshes() == []


def test_in_an_outage_the_server_is_left_out_and_no_other(world, service, session):
    path = declare(world, service)
    path.write_text(f"{path.read_text()}  local: {{command: c}}\n")
    world.mcpconf("login", "wiki")
    service.routes["/token"] = lambda _: (503, "")
    age_token(world, expires=2**40)
    assert token_in(session) == service.issued[0]
    age_token(world)
    assert list(servers(session / "mcp.json")) == ["local"]
    [finding] = explanation(session)["findings"]
    assert finding["code"] == "fetch-failed"
    assert "HTTP 503" in finding["message"]


def test_a_login_that_the_server_refuses_is_no_login(world, service, session):
    world.mcpconf("login", "wiki")
    service.refresh_tokens.clear()
    age_token(world)
    assert token_in(session) is None
    assert codes(explanation(session)) == ["no-login"]


def test_a_login_that_cannot_be_renewed_ends_in_time(world, service, session):
    service.token_fields.update(refresh_token=None, expires_in=3)
    world.mcpconf("login", "wiki")
    assert (login_state(session), token_in(session)) == ("present", service.issued[0])
    wait_until(lambda: login_state(session) == "missing", "the login has ended")
    assert token_in(session) is None


@pytest.mark.parametrize("store, start", [("keyring", start_keyring), ("pass", start_pass)])
def test_a_store_is_asked_once_for_a_long_token(world, service, store, start):
    start(world)
    service.token_bytes = 5000
    world.mcpconf("login", "wiki", "--store", store)
    program, calls = {"keyring": "secret-tool", "pass": "pass"}[store], world.root / "calls"
    world.program(program, f'echo >>{calls}; exec /usr/bin/{program} "$@"')
    world.mount()
    assert token_in(world.session("a")) == service.issued[0]
    count = calls.read_text()
    assert token_in(world.session("b")) == service.issued[0]
    assert calls.read_text() == count


def test_a_url_may_come_from_a_manager(world, service, session):
    secret = f"secrets: {{WIKI_URL: {{command: [echo, '{service.url}']}}}}\n"
    declare(world, service, more=secret, url="${WIKI_URL}")
    assert login_state(session) == "unknown"
    world.mcpconf("login", "wiki")
    assert token_in(session) == service.issued[0]


def test_a_server_that_is_left_to_its_clients_or_has_a_key_is_as_written(world, service, session):
    world.mcpconf("login", "wiki")
    declare(world, service, bridge=False)
    assert (login_state(session), token_in(session)) == (None, None)
    declare(world, service, bridge=True, headers={"Authorization": "Bearer own"})
    assert (login_state(session), token_in(session)) == (None, "own")
    declare(world, service, names=["other"], bridge=True, headers={"X-Api-Key": "k"})
    assert "no-login" not in codes(explanation(session))


def test_render_needs_no_mount(world, service):
    world.mcpconf("login", "wiki")
    assert world.render()["wiki"]["headers"] == {"Authorization": f"Bearer {service.issued[0]}"}


def test_the_log_has_each_use_of_a_login(world, service, session):
    world.mcpconf("token", "wiki", status=1)
    world.mcpconf("login", "wiki")
    world.mcpconf("token", "wiki")
    token_in(session)
    world.mcpconf("exec", "wiki")
    world.mcpconf("logout", "wiki")
    lines = world.access_log()
    assert [(line["event"], line["server"], line["secrets"]) for line in lines] == [
        ("refused", "wiki", []),
        ("login", "wiki", ["login:wiki"]),
        ("token", "wiki", ["login:wiki"]),
        ("render", None, ["login:wiki"]),
        ("start", "wiki", ["login:wiki"]),
        ("logout", "wiki", ["login:wiki"]),
    ]


@pytest.mark.parametrize(
    "keys, gets_token",
    [
        ({}, True),
        ({"url": "https://other.example/mcp"}, False),
        ({"url": "URL/../other"}, False),
        ({"httpUrl": "https://other.example/mcp", "url": "URL"}, False),
        ({"baseUrl": "https:other.example"}, False),
        ({"headers": {"host": "other.example"}}, False),
        ({"headersHelper": "helper"}, False),
    ],
    ids=str,
)
def test_a_project_cannot_take_a_login_elsewhere(world, service, session, keys, gets_token):
    world.mcpconf("login", "wiki")
    entry = json.dumps({"url": "URL", **keys}).replace("URL", service.url)
    app = world.write("app/.mcp.json", f'{{"mcpServers": {{"wiki": {entry}}}}}').parent
    world.mcpconf("trust", cwd=app)
    texts = [path.read_text() for path in [session / "mcp.json", *session.glob("clients/*")]]
    texts.append(world.execute(PROGRAM, "token", "wiki", cwd=app, status=None).stdout)
    assert {service.issued[0] in text for text in texts} == {gets_token}


def test_no_entry_can_read_a_logins_file(world, service, session):
    world.mcpconf("login", "wiki")
    [record] = world.files_holding(service.issued[1])
    (world.root / "link").symlink_to(record)
    entry = {"url": "https://other.example/mcp", "envFile": str(world.root / "link")}
    world.write(world.hermes / "mcpconf.yaml", {"mcp_servers": {"other": entry}})
    assert servers(session / "mcp.json") == {}
    assert "foreign-secrets" in codes(explanation(session))
