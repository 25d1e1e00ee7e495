"""Logins at real servers: oidc-provider, the official Python SDK, and FastMCP.

oidc-provider revokes the grant if it sees a refresh token twice.
"""

import json
import os
import signal
import subprocess
import time
import urllib.request
from types import SimpleNamespace

import pytest

from bridging import error_of
from driving import HERE, ask_claude, launch, node_22, prepare, require_no_network, run
from logins import age_token, bridge, declare, logins, whoami, wiki_service
from managers import start_keyring
from network import free_port, wait_for_port
from oauth_service import BROWSER, oauth_service
from world import wait_until

pytestmark = pytest.mark.slow


class Provider:
    def __init__(self, world):
        node = node_22(world, "oidc-provider")
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        process = world.start(node, HERE / "oidc_server.mjs", **quiet)
        self.url = next(line for line in process.stdout if line.startswith("http")).strip()

    def set(self, **changes):
        """Gives the whole state of oidc_server.mjs."""
        control = self.url.replace("/mcp", "/control")
        return json.load(urllib.request.urlopen(control, json.dumps(changes).encode()))

    def __getitem__(self, key):
        return self.set()[key]


@pytest.fixture
def provider(world):
    require_no_network()
    made = Provider(world)
    world.env["BROWSER"] = BROWSER
    declare(world, made)
    return made


def wait_for_expiry(world):
    [login] = logins(world)
    while time.strftime("%FT%TZ", time.gmtime(time.time() - 1)) < login["expires"]:
        time.sleep(0.1)


def assert_still_the_first_login(provider):
    state = provider.set()
    assert (state["logins"], state["refusals"], state["revoked_grants"]) == (1, 0, 0)


def test_the_provider_does_revoke_a_grant_whose_refresh_token_is_used_twice(world, provider):
    """So the other tests could fail."""
    provider.set(token_seconds=2)
    world.mcpconf("login", "wiki")
    before = world.snapshot()
    wait_until(lambda: world.mcpconf("token", "wiki") and provider["refreshes"], "it refreshes")
    for path, content in before.items():
        path.write_bytes(content)
    assert "its login has ended" in world.mcpconf("token", "wiki", status=1).stderr
    assert provider["revoked_grants"] == 1


@pytest.mark.parametrize("store", ["env", "keyring"])
def test_fifty_bridges_share_one_refresh_each_time(world, provider, store):
    if store == "keyring":
        start_keyring(world)
    provider.set(token_seconds=4)
    world.mcpconf("login", "wiki", "--store", store)
    began = time.time()
    clients = [bridge(world) for _ in range(50)]
    while provider["refreshes"] < 3:
        calls = [(client, client.begin("tools/call", name="whoami")) for client in clients]
        answers = [client.answer(number) for client, number in calls]
        assert [answer for answer in answers if "alice" not in str(answer.get("result"))] == []
        time.sleep(0.5)
    # A token is renewed at half of its life, counted in whole seconds.
    assert provider["refreshes"] <= (time.time() - began) / 2 + 2
    assert_still_the_first_login(provider)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_bridge_that_is_ended_in_mid_refresh_loses_no_login(world, provider, ending):
    provider.set(token_seconds=2)
    world.mcpconf("login", "wiki")
    provider.set(token_seconds=3600, holds_replies=True)
    wait_for_expiry(world)
    doomed = bridge(world, greets=False, start_new_session=True)
    doomed.begin("tools/list")
    wait_until(lambda: provider["held"], "the refresh token is rotated")
    os.killpg(doomed.process.pid, ending)
    if ending == signal.SIGKILL:
        doomed.process.communicate()
    provider.set(holds_replies=False)
    doomed.process.wait()
    assert whoami(bridge(world)) == "alice"
    assert provider["refreshes"] == 1
    assert_still_the_first_login(provider)


def test_a_login_outlasts_an_outage_of_the_token_endpoint(world, provider):
    provider.set(token_seconds=2)
    world.mcpconf("login", "wiki")
    client = bridge(world)
    provider.set(is_down=True, token_seconds=3600)
    wait_for_expiry(world)
    said = error_of(client.call("whoami"))
    assert "HTTP 503" in said
    assert "mcpconf login" not in said
    provider.set(is_down=False)
    assert whoami(client) == "alice"
    assert_still_the_first_login(provider)


def test_logout_revokes_the_grant_and_the_next_login_needs_no_restart(world, provider):
    world.mcpconf("login", "wiki")
    client, token = bridge(world), world.mcpconf("token", "wiki").stdout.strip()
    assert world.mcpconf("logout", "wiki").stderr == ""
    assert "mcpconf login wiki" in error_of(client.call("whoami"))
    with pytest.raises(urllib.request.HTTPError, match="401"):
        headers = {"Authorization": f"Bearer {token}"}
        urllib.request.urlopen(urllib.request.Request(provider.url, headers=headers))
    provider.set(account="bob")
    world.mcpconf("login", "wiki")
    assert whoami(client) == "bob"


@pytest.mark.parametrize("kind", ["sdk", "fastmcp", "proxy"])
def test_login_refresh_and_logout_at_a_python_server(world, kind):
    require_no_network()
    python, port = HERE.parents[1] / "build/python/bin/python", free_port()
    if not python.exists():
        pytest.skip("FastMCP is not installed; tests/run does that where there is micromamba")
    server = SimpleNamespace(url=f"http://127.0.0.1:{port}/mcp")
    declare(world, server)
    world.env["BROWSER"] = BROWSER
    with oauth_service() as upstream:
        world.start(python, HERE / "python_server.py", kind, port, upstream.origin)
        wait_for_port(port)
        world.mcpconf("login", "wiki")
        client, first = bridge(world), world.mcpconf("token", "wiki").stdout.strip()
        assert whoami(client) == kind
        age_token(world)
        assert whoami(client) == kind
        second = world.mcpconf("token", "wiki").stdout.strip()
        assert second != first
        assert world.mcpconf("logout", "wiki").stderr == ""
        assert "mcpconf login wiki" in error_of(client.call("whoami"))
    # The proxy's tokens are signed, and it asks a verifier of ours, which revokes nothing.
    if kind != "proxy":
        with pytest.raises(urllib.request.HTTPError, match="401"):
            headers = {"Authorization": f"Bearer {second}"}
            urllib.request.urlopen(urllib.request.Request(server.url, b"{}", headers))


# It keeps its cookies, and submits the form by which the provider ends the last account's session.
LASTING_BROWSER = """#!/usr/bin/python3
import http.cookiejar, os, re, sys, urllib.parse, urllib.request
jar = http.cookiejar.LWPCookieJar(os.path.expanduser("~/cookies"))
if os.path.exists(jar.filename):
    jar.load(ignore_discard=True)
browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(jar))
page = browser.open(sys.argv[1]).read().decode()
if form := re.search('action="(.*?)"', page):
    fields = re.findall('name="(.*?)" value="(.*?)"', page)
    browser.open(form[1], urllib.parse.urlencode(fields).encode())
jar.save(ignore_discard=True)
os.mkdir(os.path.expanduser("~/visited"))
"""


def test_a_second_profile_chooses_its_account_and_shows_it(world, provider):
    world.env["BROWSER"] = str(world.write("browser", LASTING_BROWSER))
    world.folder("home/.hermes/profiles/work")

    def log_in(account, *words):
        provider.set(account=account, scopes=["openid", "wiki"], prompts=[])
        said = world.mcpconf("login", "wiki", *words)
        wait_until((world.home / "visited").exists, "the browser has saved its cookies")
        (world.home / "visited").rmdir()
        return said

    assert "as alice in the profile default" in log_in("alice").stdout
    # With one login there is no choice to make, so the browser's session decides.
    assert "as alice in the profile default" in log_in("bob").stdout
    assert provider["prompts"] == ["consent"]
    said = log_in("alice", "--profile", "work")
    assert "The profile default has the same account" in said.stderr
    said = log_in("bob", "--profile", "work")
    assert "as bob in the profile work" in said.stdout
    assert "same account" not in said.stderr
    assert whoami(bridge(world, words=["exec", "--profile", "work", "wiki"])) == "bob"
    assert [login["account"] for login in logins(world)] == ["alice", "bob"]


@pytest.mark.mounts
def test_claude_code_starts_before_the_login_and_gets_the_tools_after_it(world):
    def tools():
        time.sleep(0.1)
        [server] = ask_claude(claude, subtype="mcp_status")["response"]["mcpServers"]
        return [tool["name"] for tool in server.get("tools", [])]

    prepare(world, "claude")
    with wiki_service(world) as service:
        declare(world, service, bridge=True)
        claude = launch(world, "claude")
        wait_until(lambda: tools() == ["login_needed"], "it shows what to do")
        world.mcpconf("login", "wiki")
        wait_until(lambda: tools() == ["whoami"], "it has the real tools")


@pytest.mark.all_clients
@pytest.mark.mounts
@pytest.mark.patience(300)
def test_every_client_acts_as_the_account_of_its_folder(world, provider):
    prepare(world, "claude")
    start_keyring(world)
    declare(world, provider, more="store: keyring\n")
    folders = {"alice": world.folder("home/personal"), "bob": world.folder("home/work")}
    world.mcpconf("use", "work", folders["bob"], "--isolated")
    world.use_shims()
    for account, folder in folders.items():
        provider.set(account=account)
        world.mcpconf("login", "wiki", cwd=folder)

    for client in ["claude", "codex", "gemini", "opencode"]:
        for account, folder in folders.items():
            provider.set(accounts_seen=[])
            run(world, client, wrapper=[], cwd=folder)
            assert set(provider["accounts_seen"]) == {account}, client

    files = list(world.snapshot().values())
    for account, folder in folders.items():
        for client in ["claude", "codex", "gemini", "opencode"]:
            launch_file = world.mcpconf("render", "--client", client, "--launch", cwd=folder)
            files.append(launch_file.stdout.encode())
    assert len(provider["tokens"]) == 4
    assert [token for token in provider["tokens"] if token.encode() in b"".join(files)] == []
