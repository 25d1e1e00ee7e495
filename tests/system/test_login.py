"""`login`, `logout` and `token`, against the quirks that real services have."""

import base64
import json
import socket
import stat
import urllib.error
import urllib.request
from datetime import datetime, timezone
from urllib.parse import parse_qsl, urlsplit

import pytest

from logins import age_token, bridge, declare, logins, records, whoami
from managers import start_keyring, start_store
from network import free_port
from oauth_service import ISSUER_METADATA, RESOURCE_METADATA, oauth_service
from screen import Screen
from world import PROGRAM, wait_until


def token(world, *words, name="wiki", **options):
    return world.mcpconf("token", name, *words, **options).stdout.strip()


def account(world, service, *words, **options):
    return service.access_tokens[token(world, *words, **options)]["account"]


def refusal(world, *words):
    return world.mcpconf(*words or ["login", "wiki"], status=1).stderr


def begin_login(world, *words):
    """The waiting process, and the address that it has printed."""
    process = world.start_piped(PROGRAM, "login", "wiki", "--no-browser", *words)
    return process, process.stdout.readline().strip()


def asked(address):
    return dict(parse_qsl(urlsplit(address).query))


def browser_end(address):
    """Where a browser on another machine ends: it cannot follow the last redirect."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    return opener.open(address).headers["Location"]


def visit(address):
    try:
        return urllib.request.urlopen(address).status
    except urllib.error.HTTPError as error:
        return error.code


def test_a_login_gives_a_token_and_is_listed(world, service):
    world.mcpconf("login", "wiki")
    assert account(world, service) == "alice"
    [login] = logins(world)
    assert (login["server"], login["profile"]) == ("wiki", "default")
    expires = datetime.strptime(login["expires"], "%Y-%m-%dT%H:%M:%S%z")
    assert 3400 < (expires - datetime.now(timezone.utc)).total_seconds() <= 3600
    assert "wiki" in world.mcpconf("login", "--list").stdout


def test_the_tokens_are_in_one_private_file_of_the_data_folder(world, service):
    world.mcpconf("login", "wiki")
    for issued in service.issued:
        assert world.files_holding(issued) == records(world)
    assert stat.S_IMODE(records(world)[0].stat().st_mode) == 0o600


def test_a_login_belongs_to_a_profile_a_name_a_url_and_a_home(world, service):
    declare(world, service, names=["wiki", "other"])
    for service.account, words in [
        ("alice", ["wiki"]),
        ("bob", ["wiki", "--profile", "work"]),
        ("carol", ["other"]),
    ]:
        world.mcpconf("login", *words)
    assert account(world, service, cwd=world.folder("another/repository")) == "alice"
    assert account(world, service, "--profile", "work") == "bob"
    assert account(world, service, name="other") == "carol"

    second_home = world.write("second/mcpconf.yaml", (world.hermes / "mcpconf.yaml").read_text())
    assert token(world, env={"MCPCONF_HOME": second_home.parent}, status=1) == ""
    declare(world, service, url=f"{service.url}/moved")
    assert "mcpconf login wiki" in refusal(world, "token", "wiki")


def test_login_writes_the_bridge_beside_the_entry_and_tells_of_other_profiles(world, service):
    text = f"# Mine.\nmcp_servers:\n  wiki:\n    url: {service.url}\n"
    path = world.write(world.hermes / "mcpconf.yaml", text)
    assert "Other profiles" in world.mcpconf("login", "wiki", "--profile", "work").stdout
    assert path.read_text() == f"{text}    bridge: true\n"
    assert "bridge" not in world.mcpconf("login", "wiki").stdout


def test_login_leaves_a_file_of_hermes_as_it_is(world, service):
    own = world.hermes / "mcpconf.yaml"
    hermes = own.rename(world.hermes / "config.yaml")
    before = hermes.read_text()
    world.mcpconf("login", "wiki")
    assert hermes.read_text() == before
    assert "bridge: true" in own.read_text()
    assert account(world, service) == "alice"


def test_login_writes_the_bridge_in_the_rule_that_has_the_entry(world, service):
    text = f"folders:\n  {world.root}:\n    mcp_servers:\n      wiki:\n        url: {service.url}\n"
    path = world.write(world.hermes / "mcpconf.yaml", text)
    world.mcpconf("login", "wiki")
    assert path.read_text() == f"{text}        bridge: true\n"


@pytest.mark.parametrize("paste", ["{}\n", "  {}\r\n", "'{}'\n", "{}#_=_", "\nnonsense\n{}\n"])
def test_over_ssh_the_address_is_pasted(world, service, paste):
    process, address = begin_login(world)
    process.communicate(paste.format(browser_end(address)))
    assert process.returncode == 0
    assert account(world, service) == "alice"


def test_a_redirect_that_is_not_local_is_pasted_too(world, service):
    declare(world, service, oauth={"redirect_uri": "https://app.example/done"})
    assert "before an address was pasted" in refusal(world, "login", "wiki", "--no-browser")
    process, address = begin_login(world)
    process.communicate(browser_end(address))
    assert process.returncode == 0


def test_stray_requests_do_not_end_the_wait(world, service):
    process, address = begin_login(world)
    redirect = asked(address)["redirect_uri"]
    with socket.create_connection(("127.0.0.1", urlsplit(redirect).port)):
        assert visit(f"{redirect}/../favicon.ico") == 404
        assert visit(f"{redirect}?code=x&state=of-an-old-tab") == 404
        assert visit(address) == 200
    assert process.wait() == 0


def test_a_denial_is_shown_with_no_power_over_the_terminal(world, service):
    process, address = begin_login(world)
    query = f"state={asked(address)['state']}&error=access_denied&error_description=%1b[2JNot+you"
    _, err = process.communicate(f"?{query}")
    assert process.returncode == 1
    assert r"access_denied (\x1b[2JNot you)" in err


def test_another_issuers_error_is_not_shown(world, service):
    process, address = begin_login(world)
    _, err = process.communicate(f"?state={asked(address)['state']}&iss=other&error=call-us")
    assert "does not name the authorization server" in err
    assert "call-us" not in err


def test_one_login_waits_at_a_time_and_its_verifier_stays_in_memory(world, service):
    first, address = begin_login(world)
    assert "another `mcpconf login`" in refusal(world)
    before = world.snapshot().values()
    visit(address)
    assert first.wait() == 0
    [redeemed] = service.seen("/token")
    assert not any(redeemed["code_verifier"].encode() in content for content in before)


def test_host_port_path_and_client_can_be_stated(world, service):
    redirect = f"http://localhost:{free_port()}"
    del service.metadata["registration_endpoint"]
    service.metadata["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
    world.write(world.hermes / ".env", "APP_SECRET=a b&c\n")
    client = {"client_id": "my-app", "client_secret": "${APP_SECRET}"}
    declare(world, service, oauth={**client, "redirect_uri": redirect, "scopes": ["a", "b"]})
    world.mcpconf("login", "wiki")
    [request] = service.seen("/authorize")
    assert (request["redirect_uri"], request["scope"]) == (redirect, "a b")
    assert service.seen("/token")[0]["client_secret"] == "a b&c"


@pytest.mark.parametrize("is_stated", [False, True])
@pytest.mark.parametrize("listed", [[], ["client_secret_basic", "client_secret_post"]], ids=len)
def test_a_server_that_takes_the_secret_only_in_the_form(world, service, listed, is_stated):
    def token_route(request):
        is_right = request.fields.get("client_secret") and not request.headers["Authorization"]
        return service.token(request) if is_right else (422, {"message": "no client_secret"})

    client = {"client_id": "my-app", "client_secret": "my-secret"}
    service.metadata["token_endpoint_auth_methods_supported"] = listed
    service.routes.update({"/token": token_route, "/register": lambda _: (201, client)})
    declare(world, service, oauth=client if is_stated else {})
    world.mcpconf("login", "wiki")
    age_token(world)
    assert token(world) == service.issued[2]
    assert len(service.seen("/token")) == 2 + is_stated


def test_a_resource_that_is_refused_in_a_refresh_is_left_out_from_then_on(world, service):
    world.mcpconf("login", "wiki")
    refusing = (400, {"error": "invalid_request"})
    service.routes["/token"] = lambda r: refusing if "resource" in r.fields else service.token(r)
    for _ in range(2):
        age_token(world)
        assert token(world) == service.issued[-2]
    assert ["resource" in form for form in service.refreshes()] == [True, False, False]


def test_a_taken_port_is_reported_before_the_browser_opens(world, service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        declare(world, service, oauth={"callbackPort": port})
        done = world.mcpconf("login", "wiki", status=1)
    assert f"cannot listen at localhost:{port}" in done.stderr
    assert done.stdout == ""


def test_a_client_keeps_its_port_and_registers_anew_if_that_is_taken(world, service):
    world.mcpconf("login", "wiki")
    world.mcpconf("login", "wiki")
    first, second = service.seen("/authorize")
    assert second["redirect_uri"] == first["redirect_uri"]
    assert len(service.seen("/register")) == 1
    with socket.create_server(("127.0.0.1", urlsplit(first["redirect_uri"]).port)):
        world.mcpconf("login", "wiki")
    third = service.seen("/authorize")[2]
    assert third["client_id"] == "client-2"
    assert service.seen("/register")[1]["redirect_uris"] == [third["redirect_uri"]]


def test_a_client_that_the_server_has_forgotten_is_not_used_again(world, service):
    world.mcpconf("login", "wiki")
    service.refresh_tokens.clear()
    world.mcpconf("login", "wiki")
    assert service.seen("/authorize")[1]["client_id"] == "client-2"


@pytest.mark.parametrize(
    "reply, reason",
    [
        (None, "lets no client register itself"),
        ((403, "Forbidden"), "HTTP 403 (Forbidden)"),
        ((400, {"error": "invalid_redirect_uri", "error_description": "Unlisted"}), "(Unlisted)"),
    ],
)
def test_a_refused_registration_shows_the_reason_and_the_other_ways(world, service, reply, reason):
    service.routes["/register"] = lambda _: reply
    if not reply:
        del service.metadata["registration_endpoint"]
    said = refusal(world)
    for part in [reason, "oauth.client_id", "bridge: false"]:
        assert part in said
    assert {request["client_name"] for request in service.seen("/register")} <= {"mcpconf"}
    assert "bridge" not in (world.hermes / "mcpconf.yaml").read_text()


def test_metadata_may_name_the_origin_but_no_other_path(world, service):
    service.resource_metadata["resource"] = service.origin
    world.mcpconf("login", "wiki")
    assert service.seen("/token")[0]["resource"] == service.origin
    service.resource_metadata["resource"] = f"{service.origin}/m"
    assert "oauth.resource" in refusal(world)


def test_metadata_may_list_several_resources(world, service):
    service.resource_metadata["resource"] = [f"{service.origin}/other", service.url]
    world.mcpconf("login", "wiki")
    assert service.seen("/token")[0]["resource"] == service.url
    service.resource_metadata["resource"].pop()
    assert "oauth.resource" in refusal(world)


def test_a_stated_issuers_metadata_may_be_served_elsewhere_but_not_its_tokens(world, service):
    with oauth_service() as issuer:
        del issuer.routes[ISSUER_METADATA]
        service.metadata = issuer.metadata
        assert "state that name as oauth.issuer" in refusal(world)
        declare(world, service, oauth={"issuer": issuer.origin})
        world.mcpconf("login", "wiki")
        assert token(world) == issuer.issued[0]
        for key in ["token_endpoint", "revocation_endpoint"]:
            service.metadata = {**issuer.metadata, key: f"{service.origin}/token"}
            assert f"a {key} that is not at oauth.issuer" in refusal(world)
    assert service.seen("/token") == []


def test_an_issuer_may_differ_by_a_slash_or_as_the_entry_states(world, service):
    service.resource_metadata["authorization_servers"] = [f"{service.origin}/"]
    world.mcpconf("login", "wiki")
    service.resource_metadata["authorization_servers"] = [f"{service.origin}/tenant"]
    service.routes[f"{ISSUER_METADATA}/tenant"] = service.routes.pop(ISSUER_METADATA)
    assert "oauth.issuer" in refusal(world)
    declare(world, service, oauth={"issuer": service.origin})
    world.mcpconf("login", "wiki")


def test_a_stated_client_does_not_follow_the_server_to_another_issuer(world, service):
    declare(world, service, oauth={"client_id": "my-app", "client_secret": "my-secret"})
    world.mcpconf("login", "wiki")
    with oauth_service() as other:
        service.resource_metadata["authorization_servers"] = [other.origin]
        assert "oauth.issuer" in refusal(world)
        assert [request.path for request in other.requests] == [ISSUER_METADATA]


def test_an_empty_list_of_scopes_asks_for_none(world, service):
    service.resource_metadata["scopes_supported"] = []
    service.metadata["scopes_supported"] = ["openid", "offline_access"]
    _, address = begin_login(world)
    assert "scope" not in address


def test_pkce_must_be_announced_or_assumed(world, service):
    del service.metadata["code_challenge_methods_supported"]
    assert "assume_pkce" in refusal(world)
    declare(world, service, oauth={"assume_pkce": True})
    world.mcpconf("login", "wiki")


@pytest.mark.parametrize("endpoint", ["a:$(touch x)", "file:///x", "{}/$(x)", "{}/a b", "--help"])
def test_an_address_that_is_unfit_for_a_browser_is_never_opened(world, service, endpoint):
    service.metadata["authorization_endpoint"] = endpoint.format(service.origin)
    done = world.mcpconf("login", "wiki", status=1)
    assert "authorization_endpoint is refused" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    "browser, name, before",
    [
        ("", "xdg-open", []),
        ("missing:viewer --new 'a b' $HOME;", "viewer", ["--new", "a b", "$HOME;"]),
        ("viewer -u %s", "viewer", ["-u"]),
        ("{}", "Program Files/viewer", []),
    ],
)
def test_the_browser_gets_the_address_as_one_argument(world, service, browser, name, before):
    got = world.root / "arguments"
    path = world.program(name, f"printf '%s\\n' \"$@\" >{got}.new; mv {got}.new {got}")
    process = world.start_piped(PROGRAM, "login", "wiki", env={"BROWSER": browser.format(path)})
    address = process.stdout.readline().strip()
    wait_until(got.exists, "the browser has started")
    assert got.read_text().splitlines() == [*before, address]


def test_the_entrys_headers_go_to_its_own_origin_only(world, service):
    declare(world, service, headers={"X-Tenant": "acme"})
    with oauth_service() as issuer:
        service.resource_metadata["authorization_servers"] = [issuer.origin]
        issuer.routes["/moved"] = service.routes[RESOURCE_METADATA]
        moved = ("Location", f"{issuer.origin}/moved")
        service.routes[RESOURCE_METADATA] = lambda _: (302, "", moved)
        world.mcpconf("login", "wiki")
    assert {request.headers["X-Tenant"] for request in service.requests} == {"acme"}
    assert {request.headers["X-Tenant"] for request in issuer.requests} == {None}


def test_an_outage_does_not_pass_for_a_server_without_metadata(world, service):
    service.routes[RESOURCE_METADATA] = lambda _: (503, "<html>Down</html>")
    assert "HTTP 503" in refusal(world)
    assert service.seen("/register") == []


@pytest.mark.slow
def test_discovery_has_a_deadline(world, service):
    service.routes[RESOURCE_METADATA] = service.hang
    assert "timed out" in refusal(world)


def test_what_can_have_no_login_is_told_why(world, service):
    assert 'did you mean "wiki"' in refusal(world, "login", "wiky")
    declare(world, service, headers={"authorization": "Bearer x"})
    assert "has an Authorization header" in refusal(world)
    declare(world, service, headers={"X": "a\r\nHost: other.example"})
    assert "line break" in refusal(world)
    declare(world, service, oauth={"grant": "password"})
    assert "oauth.grant must be" in refusal(world)
    declare(world, service)
    service.routes.clear()
    assert "offers no OAuth login" in refusal(world)
    world.write(world.hermes / "mcpconf.yaml", "mcp_servers: {wiki: {command: x}}")
    assert "local server" in refusal(world)
    for words in [[], ["--list", "wiki"], ["wiki", "--json"], ["wiki", "--store", "drawer"]]:
        world.mcpconf("login", *words, status=2)


def test_a_refresh_uses_the_stored_client_and_asks_for_no_metadata(world, service):
    world.mcpconf("login", "wiki")
    age_token(world)
    service.requests.clear()
    assert token(world) == service.issued[2]
    assert token(world) == service.issued[2]
    [request] = service.requests
    assert (request.fields["client_id"], request.fields["resource"]) == ("client-1", service.url)


def test_resource_can_be_switched_off_even_after_the_login(world, service):
    world.mcpconf("login", "wiki")
    declare(world, service, oauth={"resource": False})
    age_token(world)
    token(world)
    world.mcpconf("login", "wiki")
    for request in [*service.seen("/token")[1:], service.seen("/authorize")[1]]:
        assert "resource" not in request


@pytest.mark.parametrize("fields, expires", [({}, False), ({"expires_in": "3600"}, True)])
def test_a_lifetime_may_be_missing_or_a_string(world, service, fields, expires):
    service.token_fields = fields
    world.mcpconf("login", "wiki")
    assert token(world) == service.issued[0]
    assert bool(logins(world)[0]["expires"]) == expires


def test_a_refresh_token_that_is_not_rotated_is_kept(world, service):
    world.mcpconf("login", "wiki")
    service.routes["/token"] = lambda _: (200, {"access_token": "newer"})
    for _ in range(2):
        age_token(world)
        assert token(world) == "newer"
    assert [form["refresh_token"] for form in service.refreshes()] == [service.issued[1]] * 2


@pytest.mark.parametrize(
    "reply",
    [
        (503, ""),
        (200, "<html>Accept the hotel's terms</html>"),
        (400, "<html>Bad request</html>"),
        (401, {"message": "the gateway is confused"}),
        (400, {"error": "temporarily_unavailable"}),
        (400, {"error": "invalid_request"}),
        (429, {"error": "invalid_client"}),
        (500, {"error": "invalid_grant"}),
        (200, {"access_token": "two\r\nlines"}),
    ],
    ids=str,
)
def test_a_login_outlasts_all_but_a_refusal(world, service, reply):
    world.mcpconf("login", "wiki")
    service.routes["/token"] = lambda _: reply
    age_token(world, expires=2**40)
    assert token(world) == service.issued[0]
    age_token(world)
    assert "its login stays" in refusal(world, "token", "wiki")
    service.routes["/token"] = service.token
    assert token(world) == service.issued[2]


@pytest.mark.parametrize(
    "status, error",
    [
        (400, "invalid_grant"),
        (200, "bad_refresh_token"),
        (400, "interaction_required"),
        (400, "invalid_request"),
    ],
)
def test_a_refusal_ends_the_login_and_quotes_no_token(world, service, status, error):
    world.mcpconf("login", "wiki")
    refusing = {
        "error": error,
        "error_description": f"{service.issued[1]}, a refresh token is invalid",
    }
    service.routes["/token"] = lambda _: (status, refusing)
    age_token(world)
    said = refusal(world, "token", "wiki")
    assert "is invalid); run: mcpconf login wiki" in said
    assert service.issued[1] not in said
    assert (logins(world), records(world)) == ([], [])


def test_the_log_says_why_a_login_failed_but_not_in_the_servers_words(world, service):
    refusal(world, "token", "wiki")
    service.routes["/token"] = lambda _: (400, {"error": "no", "error_description": "open sesame"})
    assert "open sesame" in refusal(world)
    host = urlsplit(service.origin).netloc
    assert [record["reason"] for record in world.access_log()] == [
        "it needs a login; run: mcpconf login wiki --profile default",
        f"the token endpoint at {host} failed; run: mcpconf login wiki --profile default",
    ]


def test_a_login_without_a_refresh_token_just_expires(world, service):
    service.token_fields["refresh_token"] = None
    world.mcpconf("login", "wiki")
    age_token(world)
    assert "expired; run: mcpconf login wiki" in refusal(world, "token", "wiki")


def test_a_damaged_record_is_replaced_and_a_later_one_is_left_alone(world, service):
    world.mcpconf("login", "wiki")
    [record] = records(world)
    record.write_text("{")
    assert "damaged; run: mcpconf login wiki" in refusal(world, "token", "wiki")
    world.mcpconf("login", "wiki")
    assert account(world, service) == "alice"
    record.with_suffix(".json").write_text('{"version": 2}')
    assert "later version" in refusal(world)


def test_logout_revokes_even_after_the_entry_is_gone(world, service):
    world.mcpconf("login", "wiki")
    world.mcpconf("login", "wiki", "--profile", "work")
    world.mcpconf("logout", "wiki")
    assert [login["profile"] for login in logins(world)] == ["work"]
    assert "has no login" in world.mcpconf("logout", "wiki").stdout
    world.mcpconf("rm", "wiki")
    world.mcpconf("logout", "wiki", "--profile", "work")
    assert (service.access_tokens, service.refresh_tokens, records(world)) == ({}, {}, [])


def test_logout_works_while_the_server_is_down_and_says_what_is_left(world, service):
    world.mcpconf("login", "wiki")
    service.routes["/revoke"] = lambda _: (503, "")
    assert "not revoked: HTTP 503" in world.mcpconf("logout", "wiki").stderr
    assert records(world) == []


def test_client_credentials_need_no_login_and_store_nothing(world, service):
    client = {"grant": "client_credentials", "client_id": "robot", "client_secret": "s"}
    declare(world, service, oauth=client)
    assert account(world, service) == "robot"
    assert world.files_holding(service.issued[0]) == []


def test_a_token_can_be_another_servers_secret(world, service):
    world.mcpconf("login", "wiki")
    secret = f"secrets: {{WIKI_TOKEN: {{command: [{PROGRAM}, token, wiki]}}}}\n"
    path = declare(world, service, more=secret)
    path.write_text(path.read_text() + '  local: {command: echo, args: ["${WIKI_TOKEN}"]}\n')
    assert world.mcpconf("exec", "local").stdout.strip() == service.issued[0]


def stored_items(world, store):
    if store == "pass":
        return len(list(world.home.glob(".password-store/**/*.gpg")))
    found = world.execute("secret-tool", "search", "--all", "service", "mcpconf")
    return found.stdout.count("label = ")


@pytest.mark.parametrize(
    "store, token_bytes, items", [("keyring", 16, 1), ("keyring", 5000, 3), ("pass", 5000, 1)]
)
def test_a_manager_keeps_a_login_and_nothing_after_it(world, service, store, token_bytes, items):
    start_store(world, store)
    service.token_bytes = token_bytes
    service.token_fields["expires_in"] = 1
    declare(world, service, more=f"store: {store}\n")
    assert f"kept in {store}" in world.mcpconf("login", "wiki").stdout
    wait_until(lambda: token(world) and len(service.refreshes()) > 1, "it has refreshed twice")
    assert stored_items(world, store) == items
    assert world.files_holding(service.issued[-1]) == []
    world.mcpconf("logout", "wiki")
    assert stored_items(world, store) == 0


def test_pass_makes_no_commit_for_a_refresh(world, service):
    def git(*words):
        return world.execute("pass", "git", *words).stdout

    def refresh(**changes):
        [path] = world.home.glob(".local/share/mcpconf/logins/*/*.json")
        path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))
        service.access_tokens.clear()
        assert whoami(bridge(world)) == "alice"
        return git("rev-parse", "HEAD")

    start_store(world, "pass")
    world.write(world.home / ".gitconfig", "[user]\nname = A\nemail = a@example.invalid\n")
    git("init")
    before = git("rev-parse", "HEAD")
    world.mcpconf("login", "wiki", "--store", "pass")
    assert (refresh(), git("status", "--porcelain")) == (before, "")
    # 0.3.0 left its item under git, and had no issuer in the entry.
    git("add", "--force", "*.gpg")
    git("commit", "--message", "Add a login")
    assert refresh(issuer=None) == refresh()
    assert (git("ls-files", "mcpconf"), git("status", "--porcelain")) == ("", "")
    assert (len(service.refreshes()), stored_items(world, "pass")) == (3, 1)


def test_a_login_is_in_one_store_and_stays_there(world, service):
    start_keyring(world)
    world.mcpconf("login", "wiki")
    world.mcpconf("login", "wiki", "--store", "keyring")
    world.mcpconf("login", "wiki")
    assert (records(world), stored_items(world, "keyring")) == ([], 1)
    world.mcpconf("login", "wiki", "--store", "env")
    assert (len(records(world)), stored_items(world, "keyring")) == (1, 0)


@pytest.mark.parametrize(
    "script, cause",
    [
        ("cat >/dev/null; echo other", "does not read back"),
        pytest.param("exec sleep 60", "no answer in 10 seconds", marks=pytest.mark.slow),
    ],
)
def test_a_keyring_that_forgets_or_hangs_fails_before_the_browser(world, service, script, cause):
    world.program("secret-tool", f'[ "$1" = clear ] && exit; {script}')
    words = ["login", "wiki", "--store", "keyring"]
    said = world.mcpconf(*words, status=1, start_new_session=True).stderr
    assert cause in said
    assert "--store env" in said
    assert (service.requests, records(world)) == ([], [])


def test_a_login_outlasts_a_store_that_is_away(world, service):
    start_keyring(world)
    world.mcpconf("login", "wiki", "--store", "keyring")
    away = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={world.root}/none"}
    said = world.mcpconf("token", "wiki", env=away, status=1).stderr
    assert "cannot read the login from keyring" in said
    assert account(world, service) == "alice"


def test_in_a_terminal_a_long_address_is_pasted(world, service):
    screen = Screen(world, "sh", "-c", '"$0" login wiki --no-browser >address; read -r _', PROGRAM)
    screen.expect("Paste that page")
    address = (world.root / "address").read_text().strip()
    screen.press(f"{browser_end(address)}&session_state={'x' * 2000}", "Enter")
    wait_until(lambda: logins(world), "the login is saved")
    assert account(world, service) == "alice"


@pytest.mark.parametrize(
    "metadata, prompt",
    [
        ({}, None),
        ({"prompt_values_supported": ["none", "consent"]}, None),
        ({"prompt_values_supported": ["login", "select_account"]}, "select_account"),
        ({"id_token_signing_alg_values_supported": ["RS256"]}, "login"),
    ],
)
def test_the_account_chooser_is_asked_for_in_words_that_the_server_knows(
    world, service, metadata, prompt
):
    service.metadata.update(metadata)
    declare(world, service, names=["wiki", "second"])
    lines = ["wiki", "wiki", "second", "wiki --profile work"]
    said = [world.mcpconf("login", *line.split()).stderr for line in lines]
    assert [form.get("prompt") for form in service.seen("/authorize")] == [None] * 2 + [prompt] * 2
    assert ["private window" in text for text in said] == [False] * 2 + [not prompt] * 2


def printed_query(world, *words):
    """No browser opens the address, so its host is never contacted."""
    process, address = begin_login(world, *words)
    process.kill()
    process.communicate()
    return asked(address)


@pytest.mark.parametrize(
    "host, prompts, more",
    [
        ("accounts.google.com", ["consent", "select_account consent"], {"access_type": "offline"}),
        ("www.dropbox.com", [None, None], {"token_access_type": "offline"}),
        ("login.microsoftonline.com", [None, "select_account"], {"resource": None}),
        ("login.salesforce.com", [None, None], {}),
    ],
)
def test_a_known_providers_address_has_what_it_needs(world, service, host, prompts, more):
    service.metadata["authorization_endpoint"] = f"https://{host}/authorize"
    if host.startswith("login."):
        del service.metadata["code_challenge_methods_supported"]
    if "microsoft" in host:
        service.resource_metadata["scopes_supported"] = ["read", "offline_access"]
    for profile, prompt in zip(["default", "work"], prompts):
        query = printed_query(world, "--profile", profile)
        expected = {"prompt": prompt, "resource": service.url, **more}
        assert {name: query.get(name) for name in expected} == expected


def test_the_entry_adds_and_removes_parameters_but_not_the_logins_own(world, service):
    oauth = {"scopes": ["read", "offline_access"]}
    declare(world, service, oauth=oauth)
    assert printed_query(world)["prompt"] == "consent"
    declare(world, service, oauth={**oauth, "parameters": {"prompt": "", "a&b": "c d", "age": 0}})
    query = printed_query(world)
    assert (query.get("prompt"), query["a&b"], query["age"]) == (None, "c d", "0")
    for wrong in [{"redirect_uri": "https://other.example"}, {"state": ""}, ["a"], {"a": ["b"]}]:
        declare(world, service, oauth={"parameters": wrong})
        assert "oauth.parameters" in refusal(world)


@pytest.mark.parametrize(
    "oauth",
    [{key: None} for key in ["grant", "issuer", "resource", "parameters"]]
    + [{"parameters": {"prompt": None}}, {"scopes": ["read", None]}],
    ids=str,
)
def test_a_null_is_no_word(world, service, oauth):
    declare(world, service, oauth=oauth)
    query = printed_query(world)
    assert query["resource"] == service.url and "null" not in str(query)


@pytest.mark.parametrize(
    "error, key", [("invalid_scope", "scopes"), ("invalid_target", "resource")]
)
def test_an_error_names_the_setting_that_cures_it(world, service, error, key):
    process, address = begin_login(world)
    assert (
        f"oauth.{key}" in process.communicate(f"?state={asked(address)['state']}&error={error}")[1]
    )


def test_an_endpoints_own_query_is_kept_but_repeats_none_of_ours(world, service):
    service.metadata["authorization_endpoint"] += "?resource=https://other.example&tenant=a%20b"
    query = parse_qsl(urlsplit(begin_login(world)[1]).query)
    assert [pair for pair in query if pair[0] in ["resource", "tenant"]] == [
        ("tenant", "a b"),
        ("resource", service.url),
    ]


def test_a_registered_redirect_has_no_ip_address_for_a_firewall_to_refuse(world, service):
    world.mcpconf("login", "wiki")
    assert urlsplit(service.seen("/register")[0]["redirect_uris"][0]).hostname == "localhost"


def test_the_account_is_read_from_a_jwt_and_outlasts_a_refresh(world, service):
    claims = json.dumps({"sub": "17", "email": "al\u00efce\x1b@example.invalid"}).encode()
    service.token_prefix = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}."
    assert "as al\u00efce\\x1b@example.invalid in" in world.mcpconf("login", "wiki").stdout
    service.token_prefix = ""
    age_token(world)
    world.mcpconf("token", "wiki")
    assert "al\u00efce\\x1b@" in world.mcpconf("login", "--list").stdout
