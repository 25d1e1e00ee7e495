"""A server with a login, on the official Python SDK or on FastMCP, with their defaults.

Usage: python_server.py sdk|fastmcp|proxy PORT UPSTREAM
The kind `proxy` is FastMCP's OAuth proxy, in front of the authorization server at UPSTREAM.
"""

import sys

import fastmcp
from fastmcp.server.auth import OAuthProxy
from fastmcp.server.auth.providers.debug import DebugTokenVerifier
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from mcp.server import fastmcp as sdk
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions

kind, port, upstream = sys.argv[1:]
origin = f"http://127.0.0.1:{port}"
options = {
    "client_registration_options": ClientRegistrationOptions(enabled=True),
    "revocation_options": RevocationOptions(enabled=True),
}
provider = InMemoryOAuthProvider(base_url=origin, **options)


def whoami() -> str:
    return kind


if kind == "proxy":
    provider = OAuthProxy(
        upstream_authorization_endpoint=f"{upstream}/authorize",
        upstream_token_endpoint=f"{upstream}/token",
        upstream_revocation_endpoint=f"{upstream}/revoke",
        upstream_client_id="proxy",
        upstream_client_secret="the-proxys-secret",
        token_verifier=DebugTokenVerifier(),
        base_url=origin,
        require_authorization_consent=False,
    )

if kind == "sdk":
    # The SDK has all of the endpoints, but leaves the storage of clients and tokens to its user.
    auth = AuthSettings(issuer_url=origin, resource_server_url=f"{origin}/mcp", **options)
    server = sdk.FastMCP(auth_server_provider=provider, auth=auth, port=int(port))
    server.add_tool(whoami)
    server.run("streamable-http")
else:
    fastmcp.FastMCP(auth=provider, tools=[whoami]).run("http", port=int(port), show_banner=False)
