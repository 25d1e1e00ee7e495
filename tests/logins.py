"""A server "wiki" that needs a login, and ways to look at that login."""

import json
from contextlib import contextmanager

from bridging import Client
from oauth_service import BROWSER, oauth_service
from world import PROGRAM


@contextmanager
def wiki_service(world):
    with oauth_service() as service:
        world.env["BROWSER"] = BROWSER
        world.folder("home/.hermes/profiles/work")
        declare(world, service)
        yield service


def declare(world, service, names=("wiki",), more="", **entry):
    text = json.dumps({"url": service.url, **entry})
    entries = "".join(f"  {name}: {text}\n" for name in names)
    return world.write(world.hermes / "mcpconf.yaml", f"{more}mcp_servers:\n{entries}")


def logins(world):
    return json.loads(world.mcpconf("login", "--list", "--json").stdout)


def records(world):
    return list(world.home.glob(".local/share/mcpconf/logins/*/*.tokens"))


def age_token(world, **times):
    """Moves the token's end into the past, as an hour's wait would."""
    [record] = records(world)
    for path in [record, record.with_suffix(".json")]:
        aged = {**json.loads(path.read_text()), "renews": 1, "expires": 1, **times}
        path.write_text(json.dumps({**aged, "revision": f"aged-{aged.get('revision')}"}))


def bridge(world, words=("exec", "wiki"), greets=True, **options):
    client = Client(world.start_piped(PROGRAM, *words, **options))
    if greets:
        client.greet()
    return client


def whoami(client):
    answer = client.call("whoami")
    assert "result" in answer, answer
    return answer["result"]["content"][0]["text"]
