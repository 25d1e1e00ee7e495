"""Gives each test a world of its own, a time limit, and an unmount on every way out."""

import os
import signal
import threading

import pytest

from bridging import serving
from logins import wiki_service
from world import World


def pytest_collection_modifyitems(config, items):
    unfit = "not_root" if os.geteuid() == 0 else "root"
    config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker(unfit)])
    items[:] = [item for item in items if not item.get_closest_marker(unfit)]
    # No worker should start a long test when the others are nearly done.
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a test may not be skipped in CI: {report.longrepr}"


@pytest.fixture
def world(request):
    """An empty home. It needs no /dev/fuse until the test mounts, or has the marker `mounts`."""
    made = World()

    def give_up():
        # A reader that waits for a daemon hears no signal until that daemon is gone.
        made.kill_processes()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGALRM)

    patience = request.node.get_closest_marker("patience")
    timer = threading.Timer(patience.args[0] if patience else 120, give_up)
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hung"))
    timer.start()
    try:
        if request.node.get_closest_marker("mounts"):
            made.require_mount()
        yield made
    finally:
        try:
            made.close()
        finally:
            timer.cancel()


@pytest.fixture
def unmounted(world):
    """A Hermes home with two profiles."""
    world.write_home()
    return world


@pytest.fixture
def mounted(unmounted):
    """A live mount of that home."""
    unmounted.mount()
    return unmounted


@pytest.fixture
def peer():
    """A remote server that follows the test's script."""
    with serving() as server:
        yield server


@pytest.fixture
def service(world):
    """The server "wiki", which needs a login."""
    with wiki_service(world) as made:
        yield made
