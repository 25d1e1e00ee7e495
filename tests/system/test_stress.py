"""32 threads over 1,000 sessions while inputs change, checked against a model.

Every value carries its owner and a counter. The model is, for each input, the counter of the last
finished write and of the last started one; a read must show a counter between the two.
The profiles keep their secret in a .env, behind file:// and in pass. Watchers read when woken.
MCPCONF_STRESS_STEPS makes the run longer.
"""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest

from managers import start_pass
from watching import Inotify
from world import probe_in

THREADS, SESSIONS, PROFILES, CROWDED = 32, 1000, 4, 8
BEHIND_A_FILE, IN_PASS = 2, 3
OWN_FILE = "extends: default\n"
STEPS = int(os.environ.get("MCPCONF_STRESS_STEPS", 400))


@dataclass
class Input:
    lock: threading.Lock = field(default_factory=threading.Lock)
    started: int = 0
    finished: int = 0
    exists: bool = False
    lives: int = 0  # odd while a mkdir or rmdir is under way


class Model:
    def __init__(self, world):
        self.world = world
        self.sessions = [Input() for _ in range(SESSIONS)]
        self.profiles = [Input() for _ in range(PROFILES)]
        self.checked = self.woken = 0
        self.is_over = False

    def folder(self, number):
        return self.world.point / "sessions" / str(number)

    def store(self, profile, value):
        folder = self.world.hermes / f"profiles/p{profile}"
        if profile == IN_PASS:
            words = ["TOKEN", "--store", "pass", "--profile", folder.name]
            self.world.mcpconf("secret", "set", *words, input=value)
        elif profile == BEHIND_A_FILE:
            self.world.write(folder / "draft", value).replace(folder / "token")
        else:
            self.world.write(folder / "draft", f"TOKEN={value}").replace(folder / ".env")

    def rotate_secret(self, number):
        profile = self.profiles[number % PROFILES]
        with profile.lock:
            profile.started += 1
            padding = "x" * (profile.started % 5 * 2000)
            self.store(number % PROFILES, f"{number % PROFILES}/{profile.started}/{padding}")
            profile.finished = profile.started

    def write_cwd(self, number):
        session = self.sessions[number]
        session.started += 1
        (self.folder(number) / "cwd").write_text(f"/{number}/{session.started}\n")
        session.finished = session.started

    def move(self, number):
        with self.sessions[number].lock:
            if self.sessions[number].exists:
                self.write_cwd(number)

    def make_or_remove(self, number):
        session = self.sessions[number]
        with session.lock:
            session.lives += 1
            if session.exists:
                self.folder(number).rmdir()
            else:
                self.world.session(str(number), profile=f"p{number % PROFILES}")
                self.write_cwd(number)
            session.exists = not session.exists
            session.lives += 1

    def read(self, number):
        session, profile = self.sessions[number], self.profiles[number % PROFILES]
        lives, existed, oldest = session.lives, session.exists, (session.finished, profile.finished)
        try:
            with open(self.folder(number) / "mcp.json", "rb", buffering=0) as file:
                # A file whose secret is yet to be fetched has no size.
                size = os.fstat(file.fileno()).st_size
                text = file.read(size) if size else file.readall()
            assert b"probe" in text, (self.folder(number) / "explain.txt").read_text()
            workspace, token, _ = probe_in(text)
        except FileNotFoundError:
            workspace = None
        if lives % 2 or lives != session.lives:
            return
        assert (workspace is not None) == existed
        if existed:
            _, owner, moves = workspace.split("/")
            profile_owner, rotations, padding = token.split("/")
            assert (int(owner), int(profile_owner)) == (number, number % PROFILES)
            assert oldest[0] <= int(moves) <= session.started
            assert oldest[1] <= int(rotations) <= profile.started
            assert padding == "x" * (int(rotations) % 5 * 2000)
            self.checked += 1

    def watch(self, number):
        while not self.is_over:
            with self.sessions[number].lock:
                watcher = self.sessions[number].exists and Inotify(self.folder(number))
            self.read(number)
            if not watcher:
                time.sleep(0.1)
            elif watcher.hears(0.5):
                self.woken += 1
                self.read(number)

    def work(self, seed):
        chance = random.Random(seed)
        actions = [self.read, self.move, self.make_or_remove, self.rotate_secret]
        for action in chance.choices(actions, [80, 12, 7, 1], k=STEPS):
            # Half of the steps crowd onto a few sessions, so that they collide.
            action(chance.randrange(chance.choice([CROWDED, SESSIONS])))


@pytest.mark.patience(300 + STEPS)
@pytest.mark.slow
def test_no_stale_torn_or_cross_session_result(mounted):
    start_pass(mounted)
    profiles = mounted.hermes / "profiles"
    mounted.write(
        profiles / f"p{BEHIND_A_FILE}/mcpconf.yaml", OWN_FILE + "secrets: {TOKEN: 'file://token'}"
    )
    mounted.write(profiles / f"p{IN_PASS}/mcpconf.yaml", OWN_FILE)
    model = Model(mounted)
    for number in range(PROFILES):
        model.rotate_secret(number)
    for number in range(SESSIONS):
        model.make_or_remove(number)
    with ThreadPoolExecutor(THREADS + CROWDED) as pool:
        watchers = pool.map(model.watch, range(CROWDED))
        try:
            list(pool.map(model.work, range(THREADS)))
        finally:
            model.is_over = True
        list(watchers)
    assert model.checked > THREADS * STEPS / 5
    assert model.woken > 0
    assert mounted.sessions() == sorted(
        str(n) for n, one in enumerate(model.sessions) if one.exists
    )
