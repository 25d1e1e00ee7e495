"""A running bridge follows its login. tests/clients/test_logins.py has many bridges at once."""

import select
import socket
import ssl
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from bridging import HELLO, STATELESS, OldPeer, Peer, error_of, make_authority, rpc, serving
from logins import age_token, bridge, declare, logins, whoami
from managers import start_keyring, start_pass
from network import http_server
from oauth_service import BROWSER, oauth_service
from world import PROGRAM, wait_until, wake_ups


@pytest.mark.parametrize("opens", [[], ["initialize", "notifications/initialized"]], ids=len)
def test_before_the_login_a_tool_names_the_command_and_then_the_real_ones_come(
    world, service, opens
):
    def mcp(request):
        method = request.fields.get("method")
        if method in opens:
            return 200, rpc(
                id=request.fields.get("id"), result={**HELLO, "capabilities": {"tools": {}}}
            )
        if method == "prompts/list" and request.headers["Authorization"]:
            return 200, rpc(id=request.fields["id"], error={"code": -32601, "message": "No"})
        return service.mcp(request)

    service.routes["/mcp"] = mcp
    client = bridge(world)
    [tool] = client.ask("tools/list")["result"]["tools"]
    assert "mcpconf login wiki" in tool["description"]
    assert "mcpconf login wiki" in error_of(client.call(tool["name"]))
    assert client.ask("prompts/list")["result"] == {"prompts": []}
    assert {request.path for request in service.requests} == {"/mcp"}
    assert world.mcpconf("check", status=None).stdout.startswith("login")

    world.mcpconf("login", "wiki")
    client.hear("notifications/tools/list_changed")
    service.requests.clear()
    assert client.tools() == ["whoami"]
    sent = [form for form in service.seen("/mcp") if form]
    assert [form["method"] for form in sent[:2]] == ["initialize", "notifications/initialized"]
    assert sent[0]["params"] == HELLO
    assert client.ask("prompts/list")["result"] == {"prompts": []}
    assert whoami(client) == "alice"
    assert world.mcpconf("check").stdout.startswith("ok")
    rest, errors = client.close()
    assert (rest, errors.count("\n")) == ([], 0 if opens else 1)


def test_a_filter_hides_login_needed_only_if_it_is_the_servers_own(world, trusting):
    def listing(request):
        return trusting.usual(request) if request.headers["Authorization"] else request.reply(401)

    if isinstance(trusting, OldPeer):
        trusting.scripts["stream"] = listing
    trusting.tools.append({"name": "login_needed"})
    trusting.scripts.update({"tools/list": listing, "tools/call": listing})
    kind = "sse" if isinstance(trusting, OldPeer) else "http"
    declare(world, trusting, type=kind, tools={"include": ["echo"]})
    world.mcpconf("logout", "wiki")
    client = bridge(world)
    assert client.tools() == ["login_needed"]
    assert "mcpconf login wiki" in error_of(client.call("login_needed"))
    assert "filter" in error_of(client.call("delete"))
    world.mcpconf("login", "wiki")
    assert client.tools() == ["echo"]
    assert "filter" in error_of(client.call("login_needed"))


@pytest.mark.parametrize("is_older", [False, True], ids=["stateless", "older"])
def test_a_stateless_client_is_told_the_command_and_then_gets_the_tools(world, service, is_older):
    """Before the login, nothing tells which protocol the server speaks."""

    def mcp(request):
        if is_older and request.headers["Authorization"] and request.headers["Mcp-Method"]:
            return 400, rpc(id=None, error={"code": -32000, "message": "Unsupported version"})
        return service.mcp(request)

    service.routes["/mcp"] = mcp
    client = bridge(world, greets=False)
    greeting = client.ask("server/discover", _meta=STATELESS)["result"]
    assert greeting["supportedVersions"] == ["2026-07-28"]
    wanted = {"toolsListChanged": True}
    listening = client.begin("subscriptions/listen", notifications=wanted, _meta=STATELESS)
    client.hear("notifications/subscriptions/acknowledged")
    [tool] = client.ask("tools/list", _meta=STATELESS)["result"]["tools"]
    assert "mcpconf login wiki" in tool["description"]
    assert "mcpconf login wiki" in error_of(client.call(tool["name"], _meta=STATELESS))

    world.mcpconf("login", "wiki")
    news = client.hear("notifications/tools/list_changed")
    assert list(news["params"]["_meta"].values()) == [listening]
    assert client.tools(_meta=STATELESS) == ["whoami"]
    result = client.call("whoami", _meta=STATELESS)["result"]
    assert (result["resultType"], result["content"][0]["text"]) == ("complete", "alice")
    sent = [form.get("method") for form in service.seen("/mcp")]
    assert sent.count("initialize") == is_older


def test_it_stops_at_a_logout_even_if_the_token_is_not_revoked(world, service):
    del service.metadata["revocation_endpoint"]
    world.mcpconf("login", "wiki")
    client = bridge(world)
    assert whoami(client) == "alice"
    world.mcpconf("logout", "wiki")
    assert "mcpconf login wiki" in error_of(client.call("whoami"))
    assert service.requests[-1].headers["Authorization"] is None


@pytest.fixture(params=[(Peer, "http"), (OldPeer, "sse")], ids=["http", "sse"])
def trusting(request, world, service):
    """A server with a login that looks at no token, as one that trusts its sessions would."""

    def discovery(request):
        if not request.path.startswith("/.well-known/"):
            return peer.scripts.get("stream", peer.usual)(request)
        request.reply(200, {"resource": peer.url, "authorization_servers": [service.origin]})

    kind, transport = request.param
    with serving(kind) as peer:
        peer.scripts["GET"] = discovery
        peer.scripts["tools/list"] = lambda request: request.reply(401)
        declare(world, peer, type=transport)
        world.mcpconf("login", "wiki")
        yield peer


def test_either_transport_is_reached_after_the_login(world, trusting):
    def refuse(request):
        return trusting.usual(request) if request.headers["Authorization"] else request.reply(401)

    world.mcpconf("logout", "wiki")
    trusting.scripts.update({"stream": refuse, "initialize": refuse})
    client = bridge(world)
    assert client.tools() == ["login_needed"]
    world.mcpconf("login", "wiki")
    client.hear("notifications/tools/list_changed")
    assert "result" in client.call()


def test_a_session_outlasts_a_refresh_but_no_login_or_logout(world, trusting):
    client = bridge(world)
    sessions = []
    for command in ["token", "login", "logout"]:
        age_token(world)
        world.mcpconf(command, "wiki")
        assert "result" in client.call()
        sessions.append(len(trusting.sessions))
    assert sessions == [1, 2, 3]


def test_cookies_outlast_a_refresh_but_no_login(world, service):
    service.routes["/mcp"] = lambda r: (*service.mcp(r), ("Set-Cookie", f"user={service.account}"))
    world.mcpconf("login", "wiki")
    client = bridge(world)
    age_token(world)
    whoami(client)
    assert service.requests[-1].headers["Cookie"] == "user=alice"
    service.account = "bob"
    world.mcpconf("login", "wiki")
    service.requests.clear()
    assert whoami(client) == "bob"
    assert {request.headers["Cookie"] for request in service.requests} == {None, "user=bob"}


@pytest.mark.parametrize("command", ["logout", "login"])
def test_silent_streams_close_when_their_login_ends(world, trusting, command):
    still_open = []

    def stay_open(request):
        still_open.append(request)
        if request.command == "GET" and isinstance(trusting, OldPeer):
            trusting.usual(request)
        else:
            request.stream()
            request.wait_for_close()
        still_open.remove(request)

    trusting.scripts["stream"] = trusting.scripts["tools/call"] = stay_open
    clients = [bridge(world), bridge(world)]
    calls = [client.begin("tools/call", name="slow") for client in clients]
    wait_until(lambda: len(still_open) == 4, "each bridge listens, and has a call open")
    world.mcpconf(command, "wiki")
    wait_until(lambda: not still_open, "all are closed")
    for client, call in zip(clients, calls):
        assert "its login ended" in error_of(client.answer(call))
    before = wake_ups(clients[0].process), processor_ticks(clients[0].process)
    time.sleep(0.3)
    assert wake_ups(clients[0].process) < before[0] + 5
    assert processor_ticks(clients[0].process) < before[1] + 5


def processor_ticks(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))


def test_a_projects_server_can_have_a_login_of_its_own(world, service):
    project = world.write(".mcp.json", {"mcpServers": {"team": {"url": service.url}}})
    before = project.read_text()
    world.mcpconf("trust")
    assert "once they restart" in world.mcpconf("login", "team").stdout
    assert project.read_text() == before
    assert "exec" in world.render("--client", "claude", "--launch")["team"]["args"]
    assert whoami(bridge(world, words=["exec", "team"])) == "alice"


def test_calls_that_are_refused_together_share_one_refresh(world, service):
    world.mcpconf("login", "wiki")
    client = bridge(world)
    whoami(client)
    service.access_tokens.clear()
    numbers = [client.begin("tools/call", name="whoami") for _ in range(4)]
    assert ["result" in client.answer(number) for number in numbers] == [True] * 4
    assert len(service.refreshes()) == 1


def test_a_bridge_with_an_old_token_takes_the_one_that_another_has_saved(world, service):
    world.mcpconf("login", "wiki")
    clients = [bridge(world), bridge(world)]
    service.access_tokens.clear()
    assert [whoami(client) for client in clients] == ["alice", "alice"]
    assert len(service.refreshes()) == 1


def test_a_server_that_takes_no_token_causes_no_loop(world, service):
    world.mcpconf("login", "wiki")
    client = bridge(world)
    whoami(client)
    service.routes["/mcp"] = lambda _: (401, "")
    assert "mcpconf login wiki" in error_of(client.call("whoami"))
    assert len(service.refreshes()) == 1
    assert len(logins(world)) == 1


def test_an_idle_bridge_does_not_refresh(world, service):
    service.token_fields["expires_in"] = 2
    world.mcpconf("login", "wiki")
    client = bridge(world)
    whoami(client)
    count = len(service.refreshes())
    time.sleep(2)
    assert len(service.refreshes()) == count
    whoami(client)
    assert len(service.refreshes()) == count + 1


@pytest.mark.slow
def test_while_a_refresh_hangs_the_old_token_serves(world, service):
    world.mcpconf("login", "wiki")
    service.routes["/token"] = service.hang
    age_token(world, expires=2**40)
    assert world.mcpconf("token", "wiki").stdout.strip() == service.issued[0]
    assert whoami(bridge(world)) == "alice"
    assert len(service.refreshes()) == 1


def test_after_a_403_for_scope_the_next_login_asks_for_old_and_new(world, service):
    service.resource_metadata["scopes_supported"] = ["read"]
    service.scope_for_calls = "write"
    world.mcpconf("login", "wiki")
    client = bridge(world)
    assert 'the scope "write"; run: mcpconf login wiki' in error_of(client.call("whoami"))
    assert client.tools() == ["whoami"]
    world.mcpconf("login", "wiki")
    assert service.seen("/authorize")[1]["scope"] == "read write"
    assert whoami(client) == "alice"


def test_client_credentials_are_used_and_stepped_up_with_no_login(world, service):
    client = {"grant": "client_credentials", "client_id": "robot", "client_secret": "s"}
    declare(world, service, oauth={**client, "scopes": ["read"]})
    service.scope_for_calls = "write"
    assert whoami(bridge(world)) == "robot"
    assert [form["scope"] for form in service.seen("/token")] == ["read", "read write"]
    assert world.explain()["servers"][0]["login"] == "automatic"


@pytest.mark.parametrize("is_supported", [True, False])
def test_a_metadata_document_is_the_client_where_the_server_reads_one(world, service, is_supported):
    document = "https://app.example/client.json"
    declare(world, service, oauth={"client_id": document})
    service.metadata["client_id_metadata_document_supported"] = is_supported
    world.mcpconf("login", "wiki")
    assert service.seen("/token")[0]["client_id"] == (document if is_supported else "client-1")


def test_an_empty_authorization_header_is_none(world, service):
    declare(world, service, headers={"authorization": "${WIKI_HEADER:-}"})
    world.mcpconf("login", "wiki")
    assert whoami(bridge(world)) == "alice"
    assert world.render()["wiki"]["headers"] == {"authorization": f"Bearer {service.issued[0]}"}


def test_a_projects_host_header_keeps_the_login_from_the_bridge(world, service):
    world.mcpconf("login", "wiki")
    entry = {"url": service.url, "headers": {"Host": "other.example"}}
    world.write(".mcp.json", {"mcpServers": {"wiki": entry}})
    world.mcpconf("trust")
    assert "error" in bridge(world).call("whoami")
    assert service.requests[-1].headers["Authorization"] is None
    assert "your own config" in world.mcpconf("login", "wiki", status=1).stderr


@pytest.mark.mounts
@pytest.mark.parametrize("store, start", [("keyring", start_keyring), ("pass", start_pass)])
def test_the_store_is_found_although_the_client_strips_the_environment(
    world, service, store, start
):
    world.env["XDG_DATA_HOME"] = str(world.folder("data"))
    world.env["PASSWORD_STORE_DIR"] = str(world.folder("passwords"))
    start(world)
    world.mcpconf("login", "wiki", "--store", store)
    service.access_tokens.clear()
    stripped = 'exec env -i HOME="$HOME" MCPCONF_MOUNT="$MCPCONF_MOUNT" "$@"'
    line = [PROGRAM, "exec", "--session", "s", "wiki"]
    client = bridge(world, words=["run", "--session", "s", "--", "sh", "-c", stripped, "-", *line])
    assert whoami(client) == "alice"
    assert len(service.refreshes()) == 1


class Tunnel(BaseHTTPRequestHandler):
    """A proxy, and the only one who knows that mcp.test is this machine."""

    def do_CONNECT(self):
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as server:
            self.send_response_only(200)
            self.end_headers()
            other = {server: self.connection, self.connection: server}
            with suppress(OSError):
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)


def test_oauth_goes_through_the_proxy_and_trusts_the_companys_authority(world):
    authority, certificate, key = make_authority(world)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with oauth_service(tls) as service, http_server(Tunnel) as proxy:
        service.move_to(service.origin.replace("127.0.0.1", "mcp.test"))
        declare(world, service)
        world.env.update(BROWSER=BROWSER, https_proxy=proxy.url)
        assert "certificate" in world.mcpconf("login", "wiki", status=1).stderr
        world.env["SSL_CERT_FILE"] = str(authority)
        world.mcpconf("login", "wiki")
        age_token(world)
        assert service.issued[0] not in str(world.render())
        service.access_tokens.clear()
        assert whoami(bridge(world)) == "alice"
        assert len(service.refreshes()) == 2
