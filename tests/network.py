"""Servers on the loopback interface."""

import socket
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

from world import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def wait_for_port(port):
    def is_open():
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    wait_until(is_open, f"port {port} is open")


@contextmanager
def http_server(handler, tls=None):
    """Serves from a thread. The server has a `url`, and a list `requests` for its handler."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests = []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
