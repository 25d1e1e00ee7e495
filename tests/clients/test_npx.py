"""`exec` becomes what npx would run. Real npm installs from a registry on loopback."""

import base64
import hashlib
import io
import json
import os
import tarfile
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

import pytest

from bridging import configure_server
from driving import HERE
from network import http_server
from world import PROGRAM

# It tells how it was started. Its parent is the test only if no npx stands between them.
SCRIPT = """#!/bin/sh
printf '%s\\n' "$PPID" "{version} {file}" "$0" "$(pwd -P)" "$PATH" "$INIT_CWD" "$@"
"""
BINS = {
    "plain": "main",
    "@acme/scoped": {"other-name": "main"},
    "@acme/several": {"first": "helper", "several": "main"},
    "unclear": {"one": "main", "two": "helper"},
}
ARGUMENTS = ["-y", "two words", "--version", "$HOME", "it's", ""]


def tarball(manifest):
    files = {file: SCRIPT.format(file=file, **manifest) for file in ["main", "helper"]}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in {**files, "package.json": json.dumps(manifest)}.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


class Registry(BaseHTTPRequestHandler):
    def manifest(self, name, version):
        bins = BINS[name] if isinstance(BINS[name], dict) else {name: BINS[name]}
        return {"name": name, "version": version, "bin": bins}

    def release(self, name, version):
        manifest = self.manifest(name, version)
        digest = base64.b64encode(hashlib.sha512(tarball(manifest)).digest()).decode()
        address = f"{self.server.url}/{name}/-/{version}"
        return {**manifest, "dist": {"tarball": address, "integrity": f"sha512-{digest}"}}

    def do_GET(self):
        name, _, version = unquote(self.path[1:]).partition("/-/")
        self.server.requests.append(name)
        if version:
            body = tarball(self.manifest(name, version))
        else:
            releases = {version: self.release(name, version) for version in self.server.versions}
            tags = {"latest": self.server.versions[-1], "old": "1.0.0"}
            body = json.dumps({"name": name, "dist-tags": tags, "versions": releases}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(params=["npm10", "npm11"])
def registry(world, request):
    npx = HERE / "node_modules" / request.param / "bin/npx-cli.js"
    if not npx.exists():
        pytest.skip(f"{request.param} is not installed; tests/run does that where there is npm")
    (world.folder("bin") / "npx").symlink_to(npx)
    world.env["PATH"] = f"{world.root / 'bin'}:{world.env['PATH']}"
    with http_server(Registry) as server:
        server.versions = ["1.0.0", "1.1.0"]
        settings = f"registry={server.url}\nupdate-notifier=false\naudit=false\nprefix = ~/global\n"
        world.write(world.home / ".npmrc", settings)
        yield server


def configure(world, *words, **more):
    configure_server(world, {"command": "npx", "args": [*words, *ARGUMENTS], **more})


def report_of(output):
    parent, *report = output.splitlines()
    return parent == str(os.getpid()), report


def start(world, **options):
    """Whether `exec` became the program, and what that says of itself."""
    return report_of(world.mcpconf("exec", "s", cwd=world.folder("home/a/b"), **options).stdout)


def age_by_a_day(world):
    then = time.time() - 25 * 3600
    for path in [*world.state.glob("npx/*"), *world.home.glob(".npm/_npx/**/*")]:
        os.utime(path, (then, then), follow_symlinks=False)


@pytest.mark.parametrize(
    "words, runs",
    [
        (["plain"], "1.1.0 main"),
        (["-y", "@acme/scoped@old"], "1.0.0 main"),
        (["--yes", "@acme/several@^1.0"], "1.1.0 main"),
    ],
)
def test_the_second_start_is_the_same_program_without_npx(world, registry, words, runs):
    configure(world, *words)
    is_direct, by_npx = start(world)
    assert not is_direct
    assert by_npx[0] == runs and by_npx[5:] == ARGUMENTS
    registry.requests.clear()
    assert start(world) == (True, by_npx)
    assert registry.requests == []


def test_after_a_day_npx_looks_for_a_newer_version_unless_it_is_exact(world, registry):
    for spec in ["plain@1.1.0", "plain@latest"]:
        configure(world, "-y", spec)
        start(world)
    registry.versions.append("1.2.0")
    assert start(world)[1][0] == "1.1.0 main"
    age_by_a_day(world)
    is_direct, by_npx = start(world)
    assert (is_direct, by_npx[0]) == (False, "1.2.0 main")
    assert start(world) == (True, by_npx)
    configure(world, "-y", "plain@1.1.0")
    assert start(world)[0]


def test_in_any_doubt_npx_runs(world, registry):
    configure(world, "-y", "plain@1.0.0")
    start(world)
    (modules,) = world.home.glob(".npm/_npx/*/node_modules")
    # From here on, a Node.js that only says what it was given shows that npx was chosen.
    world.program("node", 'echo not-the-test; echo "$1"')

    def runs_npx(**options):
        is_direct, report = start(world, **options)
        assert is_direct != report[0].endswith("/npx")
        return not is_direct

    for name, content in {
        "a/node_modules/plain": "",
        "a/b/node_modules/.bin/plain@1.0.0": "",
        "a/.npmrc": "",
        "a/package.json": {"workspaces": ["b"]},
        "a/b/package.json": {"name": "plain"},
        "global/lib/node_modules/plain": "",
        "global/etc/npmrc": "node-options = --trace-warnings\r\n",
    }.items():
        path = world.write(world.home / name, content)
        assert runs_npx(), name
        path.unlink()
    world.write(world.home / "a/package.json", {"name": "mine"})
    assert not runs_npx()
    assert runs_npx(env={"NPM_CONFIG_CACHE": world.root / "other"})
    configure(world, "--prefer-online", "plain@1.0.0")
    assert runs_npx()
    configure(world, "-y", "plain@1.0.0")
    assert "message: not-the-test" in world.mcpconf("check", status=1).stdout

    # An upgrade that was killed has moved the package, and a first install lacks its last file.
    (modules / "plain").rename(modules / ".plain-retired")
    assert runs_npx()
    (modules / ".plain-retired").rename(modules / "plain")
    assert runs_npx()
    (modules / ".package-lock.json").touch()
    assert not runs_npx()
    (modules / ".package-lock.json").unlink()
    assert runs_npx()


def test_a_package_with_no_clear_program_fails_each_time_as_npx_does(world, registry):
    configure(world, "-y", "unclear")
    world.execute("npx", "-y", "--package", "unclear", "one")
    assert "could not determine executable" in world.mcpconf("exec", "s", status=1).stderr


def test_twenty_first_starts_at_once_make_one_install(world, registry):
    configure(world, "-y", "@acme/scoped")
    processes = [world.start_piped(PROGRAM, "exec", "s") for _ in range(20)]
    reports = [report_of(process.communicate()[0]) for process in processes]
    assert [is_direct for is_direct, _ in reports].count(False) == 1
    assert all(report == reports[0][1] for _, report in reports)
