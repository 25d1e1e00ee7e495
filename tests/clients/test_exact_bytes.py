"""Through `mcpconf run`, each client's servers receive exactly what was resolved."""

import pytest

from driving import STARTS_SERVERS, prepare, recorder, run, starts

pytestmark = [pytest.mark.all_clients, pytest.mark.parametrize("client", STARTS_SERVERS)]

ONE_LINE = [
    "pa$word",
    "$HOME$$ $ $1 $",
    "a{env:HOME}b{file:/etc/passwd}",
    'it\'s "quoted" `so`',
    "back\\slash\\\\ \\$HOME \\n \\$ \\",
    "%HOME% ~ #",
]
BRACED = ["${HOME}", "a${HOME:-d}b${GONE:-d}${GONE}", "$${HOME} \\${HOME}", "${", "${env:HOME}"]
NOT_FOR_HEADERS = ["two\nlines\r\n\ttab", "é 日本 😀 \u2028\x7f", " padded "]


def numbered(prefix, values):
    return {f"{prefix}{number}": value for number, value in enumerate(values)}


def references(variables):
    return {name: f"${{{name}}}" for name in variables}


def serve(world, client, variables, **entries):
    prepare(world, client, **entries)
    quoted = {n: v.replace("\\", "\\\\").replace("'", "\\'") for n, v in variables.items()}
    lines = [f"{name}='{value}'" for name, value in quoted.items() if "\r" not in value]
    world.write(world.hermes / ".env", "\n".join(lines))
    # No .env can hold a carriage return in single quotes.
    return run(world, client, env={n: v for n, v in variables.items() if "\r" in v})


def query_and_headers(client):
    query = "a=pa$word&b=%20$HOME&c={env:HOME}&d=${HOME}"
    values = [query, *ONE_LINE, *(BRACED if client != "mcporter" else [])]
    if client == "copilot":  # it expands $NAME, and has no escape
        values = [value.replace("$", "").strip() for value in values]
    return values[0], numbered("H", values[1:])


def test_args_env_url_and_headers_and_no_disabled_server(mounted, client, http):
    local = numbered("V", ONE_LINE + NOT_FOR_HEADERS + BRACED)
    query, headers = query_and_headers(client)
    written = references(local)
    hermes_only = {"timeout": 120, "tools": {"exclude": ["cut"]}, "auth": "none", "trust": "full"}
    serve(
        mounted,
        client,
        {**local, **headers, "QUERY": query},
        on=recorder(mounted, "on", *written.values(), 8080, env=written, **hermes_only),
        off=recorder(mounted, "off", enabled=False),
        remote={"url": f"{http.url}/mcp?${{QUERY}}", "headers": references(headers)},
        direct={
            "url": f"{http.url}/mcp2?${{QUERY}}",
            "headers": references(headers),
            "bridge": False,
        },
    )
    seen = starts(mounted, "on")[0]
    assert seen["args"] == [*local.values(), "8080"]
    assert {name: seen["env"].get(name) for name in local} == local
    assert starts(mounted, "off") == []
    assert {path for path, _ in http.requests} == {f"/mcp?{query}", f"/mcp2?{query}"}
    for _, received in http.requests:
        assert {name: received[name] for name in headers} == headers
