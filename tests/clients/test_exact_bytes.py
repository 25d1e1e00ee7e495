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


def numbered(values):
    return {f"V{number}": value for number, value in enumerate(values)}


def references(values):
    return {name: f"${{{name}}}" for name in numbered(values)}


def serve(world, client, values, **entries):
    prepare(world, client, **entries)
    quoted = {n: v.replace("\\", "\\\\").replace("'", "\\'") for n, v in numbered(values).items()}
    lines = [f"{name}='{value}'" for name, value in quoted.items() if "\r" not in value]
    world.write(world.hermes / ".env", "\n".join(lines))
    # No .env can hold a carriage return in single quotes.
    return run(world, client, env={n: v for n, v in numbered(values).items() if "\r" in v})


def test_args_and_env_and_no_disabled_server(mounted, client):
    values = ONE_LINE + NOT_FOR_HEADERS + BRACED
    written = references(values)
    hermes_only = {"timeout": 120, "tools": {"exclude": ["cut"]}, "auth": "none", "trust": "full"}
    serve(
        mounted,
        client,
        values,
        on=recorder(mounted, "on", *written.values(), 8080, env=written, **hermes_only),
        off=recorder(mounted, "off", enabled=False),
    )
    seen = starts(mounted, "on")[0]
    assert seen["args"] == [*values, "8080"]
    assert {name: seen["env"].get(name) for name in written} == numbered(values)
    assert starts(mounted, "off") == []


def test_url_and_headers(mounted, client, http):
    query = "a=pa$word&b=%20$HOME&c={env:HOME}&d=${HOME}"
    values = [query, *ONE_LINE, *(BRACED if client != "mcporter" else [])]
    if client == "copilot":  # it expands $NAME, and has no escape
        values = [value.replace("$", "") for value in values]
    headers = dict(list(references(values).items())[1:])
    url = f"{http.url}/mcp?${{V0}}"
    serve(mounted, client, values, remote={"url": url, "headers": headers})
    assert http.requests
    for path, received in http.requests:
        assert path == f"/mcp?{values[0]}"
        assert [received[name] for name in headers] == values[1:]
