import pytest

from network import http_server
from recorder import HttpRecorder


@pytest.fixture
def http():
    with http_server(HttpRecorder) as server:
        yield server
