import tempfile

import pytest

from network import http_server
from recorder import HttpRecorder


@pytest.fixture
def http():
    with http_server(HttpRecorder) as server:
        yield server


@pytest.fixture(scope="session")
def copilots_code():
    with tempfile.TemporaryDirectory() as folder:
        yield folder


@pytest.fixture(autouse=True)
def unpack_copilot_once(world, copilots_code):
    """It would otherwise unpack 235 MB of its own code into each test's home."""
    world.env["COPILOT_PKG_CACHE_HOME"] = copilots_code
