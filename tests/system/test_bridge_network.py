"""The bridge behind a real proxy, and with a company's certificate authority."""

import ssl
import subprocess

import pytest
import yaml

from bridging import HELLO, bridge_to, configure_server, error_of, greeted
from bridging import Client, make_authority, serving
from logins import age_token, bridge, declare, whoami
from network import free_port, wait_for_port
from oauth_service import oauth_service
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


def demand_certificate(world):
    """A TLS context for a server with its own CA, and files for the client that it admits."""
    require("openssl")
    _, *own = make_authority(world)
    issuer, certificate, key = make_authority(world, "staff")
    locking = ["openssl", "pkey", "-in", key, "-aes256", "-passout", "pass:open sesame"]
    world.write(world.home / "locked.key", world.execute(*locking).stdout)
    world.write(world.home / "both.pem", certificate.read_text() + key.read_text())
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=issuer)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_cert_chain(*own)
    return tls, str(certificate), str(key)


def test_an_entrys_own_authority_and_client_certificate(world):
    tls, certificate, key = demand_certificate(world)
    with serving(tls=tls) as peer:
        trusting = {**peer.entry, "ssl_verify": "../../../ca.pem"}
        for keys in [
            {"client_cert": "~/both.pem"},
            {"client_cert": certificate, "client_key": key},
            {"client_cert": [certificate, "~/locked.key", "open sesame"]},
        ]:
            assert "result" in greeted(world, {**trusting, **keys}).call()
        for words in [["render", "--redact"], ["explain"], ["show", "s"], ["ls"]]:
            assert "sesame" not in world.mcpconf(*words).stdout
        assert "exec" in world.render("--client", "claude", "--launch")["s"]["args"]

        peer.seen.clear()
        assert first_error(world, trusting)
        for wrong in ["~/none.pem", [certificate, "~/locked.key"]]:
            assert "client_cert" in first_error(world, {**trusting, "client_cert": wrong})
        unchecked = {**peer.entry, "client_cert": "~/both.pem", "ssl_verify": False}
        assert "no setting switches the check off" in first_error(world, unchecked)
        configure_server(world, {**trusting, "ssl_verify": "none.pem"})
        assert "ssl_verify" in world.mcpconf("exec", "s", status=1).stderr
        assert peer.seen == []


def test_a_login_keeps_the_certificates_for_its_refresh_and_its_logout(world):
    tls, certificate, _ = demand_certificate(world)
    files = [certificate, "~/locked.key", "open sesame"]
    with oauth_service(tls) as service:
        declare(world, service, ssl_verify=str(world.root / "ca.pem"), client_cert=files)
        world.env["BROWSER"] = f"curl -sL --cacert {world.root}/ca.pem -E {world.home}/both.pem"
        world.mcpconf("login", "wiki")
        age_token(world)
        # The files' token comes from a process that reads no config.
        assert service.issued[0] not in str(world.render())
        assert whoami(bridge(world)) == "alice"
        assert world.mcpconf("logout", "wiki").stderr == ""
        assert (len(service.refreshes()), service.refresh_tokens) == (1, {})


def test_a_projects_own_authority_keeps_the_login_from_it(world, service):
    world.mcpconf("login", "wiki")
    entry = {"url": service.url, "ssl_verify": str(make_authority(world)[0])}
    world.write(".mcp.json", {"mcpServers": {"wiki": entry}})
    world.mcpconf("trust")
    assert "error" in bridge(world).call("whoami")
    assert service.requests[-1].headers["Authorization"] is None


def test_hermes_keeps_an_entry_that_switches_the_check_off(world):
    servers = {
        "lax": {"url": "https://lax.example/mcp", "ssl_verify": False},
        "own": {"url": "https://own.example/mcp", "client_cert": ["/a", "/b", "open-sesame"]},
    }
    path = world.write(world.hermes / "config.yaml", yaml.safe_dump({"mcp_servers": servers}))
    before = path.read_text()
    world.mcpconf("use", "work", world.folder("work"))
    said = world.mcpconf("import", "--link", "--yes").stdout
    assert '"ssl_verify" switches off a check' in said
    linked = yaml.safe_load(path.read_text())["mcp_servers"]
    assert (linked["lax"], "exec" in linked["own"]["args"]) == (servers["lax"], True)
    assert "client_cert" not in linked["own"]
    assert [file.name for file in world.files_holding("open-sesame")] == [".env"]
    world.mcpconf("eject", "--yes")
    assert path.read_text() == before


def test_a_libcurl_that_cannot_be_loaded_is_named_with_the_reason(world):
    library = world.write(world.root / "lib/libcurl.so.4", "no library")
    world.env["LD_LIBRARY_PATH"] = str(library.parent)
    configure_server(world, {"url": "http://127.0.0.1:1/mcp"})
    for command in ["exec", "login"]:
        errors = world.mcpconf(command, "s", status=1).stderr
        assert f"libcurl cannot be loaded: {library}: file too short" in errors
        assert "--reinstall libcurl4" in errors
