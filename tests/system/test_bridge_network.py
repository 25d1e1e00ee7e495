"""The bridge behind a real proxy, and with a company's certificate authority."""

import ssl
import subprocess

import pytest

from bridging import HELLO, bridge_to, configure_server, error_of, greeted
from bridging import Client, make_authority, serving
from network import free_port, wait_for_port
from world import PROGRAM, require


def distant(peer):
    """Linux takes 0.0.0.0 for this machine, but it is no loopback address, so proxies apply."""
    return {"url": peer.url.replace("127.0.0.1", "0.0.0.0")}


@pytest.fixture
def secure_peer(world):
    require("openssl")
    authority, *own = make_authority(world)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*own)
    with serving(tls=tls) as peer:
        peer.trust = {"SSL_CERT_FILE": authority}
        yield peer


def start_proxy(world, *settings):
    require("tinyproxy")
    port = free_port()
    lines = [f"Port {port}", "Listen 127.0.0.1", "Timeout 60", "LogLevel Connect", *settings]
    config = world.write("proxy.conf", "\n".join([*lines, f'LogFile "{world.root}/proxy.log"\n']))
    world.start("tinyproxy", "-d", "-c", config, stderr=subprocess.DEVNULL)
    wait_for_port(port)
    return f"127.0.0.1:{port}"


def proxy_log(world):
    return (world.root / "proxy.log").read_text()


def first_error(world, entry, **options):
    return error_of(bridge_to(world, entry, **options).ask("initialize", **HELLO))


@pytest.mark.parametrize("name", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
def test_plain_http_goes_through_the_proxy(world, name):
    with serving() as peer:
        client = greeted(world, distant(peer), env={name: f"http://{start_proxy(world)}"})
        for _ in range(30):
            assert "result" in client.call()
        assert "tinyproxy" in peer.headers_of("tools/call")[0]["Via"]


@pytest.mark.parametrize("name", ["https_proxy", "HTTPS_PROXY"])
def test_https_goes_through_a_tunnel_with_the_proxys_password(world, secure_peer, name):
    proxy = f"http://ann:hush@{start_proxy(world, 'BasicAuth ann hush')}"
    client = greeted(world, distant(secure_peer), env={name: proxy, **secure_peer.trust})
    assert "result" in client.call()
    assert "CONNECT 0.0.0.0:" in proxy_log(world)
    assert secure_peer.headers_of("tools/call")[0]["Proxy-Authorization"] is None


def test_a_proxys_refusal_is_named_without_its_password(world, secure_peer):
    proxy = f"http://ann:hush@{start_proxy(world, 'BasicAuth ann other')}"
    error = first_error(world, distant(secure_peer), env={"https_proxy": proxy})
    assert "the proxy answers HTTP 40" in error
    assert "hush" not in error


def test_loopback_and_no_proxy_go_directly(world):
    dead = {"http_proxy": f"http://127.0.0.1:{free_port()}"}
    with serving() as peer:
        assert "the proxy" in first_error(world, distant(peer), env=dead)
        assert "result" in greeted(world, peer.entry, env=dead).call()
        assert "result" in greeted(world, distant(peer), env={**dead, "NO_PROXY": "0.0.0.0"}).call()


@pytest.mark.mounts
def test_a_run_keeps_the_proxy_and_the_authority_that_its_client_strips(world, secure_peer):
    configure_server(world, distant(secure_peer))
    variables = {"https_proxy": f"http://{start_proxy(world)}", **secure_peer.trust}
    stripped = ["env", "-u", "https_proxy", "-u", "SSL_CERT_FILE", PROGRAM, "exec", "s"]
    Client(world.start_piped(PROGRAM, "run", "--", *stripped, env=variables)).greet()
    assert "CONNECT 0.0.0.0:" in proxy_log(world)


@pytest.mark.parametrize("name", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"])
def test_an_added_authority_is_trusted(world, secure_peer, name):
    variables = {"SSL_CERT_FILE": "", name: world.root / "ca.pem"}
    assert "result" in greeted(world, secure_peer.entry, env=variables).call()


def test_a_folder_of_authorities_is_trusted(world, secure_peer):
    folder = world.write("certificates/ca.pem", (world.root / "ca.pem").read_text()).parent
    world.execute("openssl", "rehash", folder)
    assert "result" in greeted(world, secure_peer.entry, env={"SSL_CERT_DIR": folder}).call()


@pytest.mark.parametrize("place", ["authority.pem", "ca-certificates.crt"])
@pytest.mark.parametrize("adds_another", [False, True])
def test_the_systems_folder_and_its_bundle_are_both_trusted(
    world, secure_peer, place, adds_another
):
    require("bwrap")
    other = make_authority(world, "other")[0]
    folder = world.write("certs/ca-certificates.crt", other.read_text()).parent
    world.write(folder / place, (world.root / "ca.pem").read_text())
    if place == "authority.pem":
        world.execute("openssl", "rehash", folder)
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--bind", folder, "/etc/ssl/certs"]
    if world.execute(*sandbox, "true", status=None).returncode != 0:
        pytest.skip("bwrap cannot make a namespace here")
    configure_server(world, secure_peer.entry)
    variables = {"SSL_CERT_FILE": other if adds_another else ""}
    client = Client(world.start_piped(*sandbox, PROGRAM, "exec", "s", env=variables))
    client.greet()
    assert "result" in client.call()
    client.close()


def test_no_request_goes_to_a_server_that_is_not_trusted(world, secure_peer):
    other = {"SSL_CERT_FILE": make_authority(world, "other")[0]}
    missing = {"NODE_EXTRA_CA_CERTS": world.root / "missing.pem"}
    misnamed = {"url": secure_peer.url.replace("127.0.0.1", "localhost")}
    assert "not trusted" in first_error(world, secure_peer.entry)
    assert "not trusted" in first_error(world, secure_peer.entry, env=other)
    assert "NODE_EXTRA_CA_CERTS names" in first_error(world, secure_peer.entry, env=missing)
    assert "another name" in first_error(world, misnamed, env=secure_peer.trust)
    assert secure_peer.seen == []


def test_https_is_not_redirected_to_http(world, secure_peer):
    plain = secure_peer.url.replace("https:", "http:")
    secure_peer.scripts["initialize"] = lambda request: request.reply(307, Location=plain)
    assert "redirects to http://" in first_error(world, secure_peer.entry, env=secure_peer.trust)
    assert len(secure_peer.seen) == 1


def test_a_call_is_not_lost_to_a_connection_that_was_closed_while_idle(world, secure_peer):
    client = greeted(world, secure_peer.entry, env=secure_peer.trust)
    for calls in [1, 2, 3]:
        assert "result" in client.call()
        assert secure_peer.count("tools/call") == calls
        secure_peer.drop_connections()
