"""A running bridge follows its login. tests/clients/test_logins.py has many bridges at once."""

import select
import socket
import ssl
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import pytest

from bridging import OldPeer, Peer, error_of, make_authority, serving
from logins import age_token, bridge, declare, logins, whoami
from managers import start_keyring, start_pass
from network import http_server
from oauth_service import BROWSER, oauth_service
from world import PROGRAM


def test_with_no_login_it_names_the_command_and_opens_no_browser(world, service):
    client = bridge(world, greets=False)
    assert "mcpconf login wiki" in error_of(client.ask("initialize"))
    assert [request.path for request in service.requests] == ["/mcp"]
    assert world.mcpconf("check", status=None).stdout.startswith("login")
    world.mcpconf("login", "wiki")
    client.greet()
    assert whoami(client) == "alice"
    assert world.mcpconf("check").stdout.startswith("ok")


def test_it_stops_at_a_logout_even_if_the_token_is_not_revoked(world, service):
    del service.metadata["revocation_endpoint"]
    world.mcpconf("login", "wiki")
    client = bridge(world)
    assert whoami(client) == "alice"
    world.mcpconf("logout", "wiki")
    assert "mcpconf login wiki" in error_of(client.call("whoami"))
    assert service.requests[-1].headers["Authorization"] is None


@pytest.mark.parametrize("kind, transport", [(Peer, "http"), (OldPeer, "sse")])
def test_a_session_outlasts_a_refresh_but_no_login_or_logout(world, service, kind, transport):
    """This server looks at no token, as one that trusts its sessions would."""

    def discovery(request):
        if not request.path.startswith("/.well-known/"):
            return peer.usual(request)
        request.reply(200, {"resource": peer.url, "authorization_servers": [service.origin]})

    with serving(kind) as peer:
        peer.scripts["GET"] = discovery
        peer.scripts["tools/list"] = lambda request: request.reply(401)
        declare(world, peer, type=transport)
        world.mcpconf("login", "wiki")
        client = bridge(world)
        sessions = []
        for command in ["token", "login", "logout"]:
            age_token(world)
            world.mcpconf(command, "wiki")
            assert "result" in client.call()
            sessions.append(len(peer.sessions))
        assert sessions == [1, 2, 3]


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
    assert "error" in bridge(world, greets=False).ask("initialize")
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
