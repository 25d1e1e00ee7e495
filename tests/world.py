"""A throw-away home with its own mount, and the ways in which tests use it."""

import errno
import functools
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MCPCONF_BUILD", REPOSITORY / "build/release")).resolve()
PROGRAM = BUILD / "mcpconf"

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]

CONFIG = """\
model: not-a-server
mcp_servers:
  probe:
    command: probe
    args: ["${workspaceFolder}"]
    env:
      TOKEN: ${TOKEN}
      OUTSIDE: ${OUTSIDE:-none}
"""


@functools.cache
def why_no_mount():
    try:
        os.close(os.open("/dev/fuse", os.O_RDWR))
    except OSError as error:
        return f"/dev/fuse: {error.strerror}"
    return None if shutil.which("fusermount3") else "there is no fusermount3"


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.002)


def has_crashed(status, stderr):
    """A shell reports a signal as 128 + N, and a sanitizer exits with 1 as a plain failure does."""
    fatal = [signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL, signal.SIGFPE]
    if any(status in [-number, 128 + number] for number in fatal):
        return True
    return bool(
        re.search(r"^SUMMARY: \w+Sanitizer|\.[ch]:\d+:\d+: runtime error", stderr or "", re.M)
    )


def paths_below(top):
    """Unlike rglob(), this tolerates a folder that another process removes meanwhile."""
    return [Path(at, name) for at, folders, files in os.walk(top) for name in folders + files]


@contextmanager
def fails_with(*codes):
    with pytest.raises(OSError) as caught:
        yield
    assert caught.value.errno in codes, errno.errorcode[caught.value.errno]


def command_of(entry):
    """The words that start an entry with no variables but its own, as a strict client would."""
    variables = [f"{name}={value}" for name, value in entry.get("env", {}).items()]
    return ["env", "-i", *variables, entry["command"], *entry["args"]]


def servers(path):
    return json.loads(Path(path).read_bytes())["mcpServers"]


def probe_in(text):
    """The workspace, the profile's secret and the environment's, from CONFIG resolved."""
    probe = json.loads(text)["mcpServers"]["probe"]
    return probe["args"][0], probe["env"]["TOKEN"], probe["env"]["OUTSIDE"]


def probe(folder):
    return probe_in((folder / "mcp.json").read_bytes())


def explanation(folder):
    return json.loads((folder / "explain.json").read_bytes())


def codes(explained):
    return [finding["code"] for finding in explained["findings"]]


def mounts(of=Path("/")):
    """The folder and type of each mount that is in `of`, or serves a state folder there."""
    rows = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    unescape = functools.partial(re.sub, r"\\(\d{3})", lambda match: chr(int(match[1], 8)))
    return [
        (Path(unescape(row[1])), row[2])
        for row in rows
        if any(Path(unescape(place)).is_relative_to(of) for place in row[:2])
    ]


def is_gone(pid):
    """A zombie counts as gone, since an orphan may never be reaped in a container."""
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rsplit(")", 1)[1].split()[0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def writable_memory(pid):
    """Without the terabytes that a sanitizer reserves."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            start, end = (int(address, 16) for address in line.split()[0].split("-"))
            if " rw" in line and end - start < 1 << 26:
                yield os.pread(memory.fileno(), end - start, start)


def proc_status(process, field, task=""):
    text = Path(f"/proc/{process.pid}/{task}/status").read_text()
    return int(re.search(rf"^{field}:\s*(\d+)", text, re.M)[1])


def wake_ups(process):
    tasks = os.listdir(f"/proc/{process.pid}/task")
    return sum(proc_status(process, "voluntary_ctxt_switches", f"task/{task}") for task in tasks)


def answers(folder):
    with suppress(OSError):
        os.statvfs(folder)
        return any(path == folder for path, _ in mounts())
    return False


class World:
    def __init__(self):
        self.root = Path(tempfile.mkdtemp(prefix="mcpconf-")).resolve()
        self.home = self.folder("home")
        self.hermes = self.home / ".hermes"
        self.state = self.home / ".local/state/mcpconf"
        self.point = self.root / "mount"
        self.log = self.root / "daemon.log"
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "MCPCONF_MOUNT": str(self.point),
        }
        self.daemon = None
        self.daemons = []
        self.processes = []
        self.may_mount = False

    def require_mount(self):
        """Skips the test where nothing can be mounted. The marker `mounts` calls this."""
        if reason := why_no_mount():
            pytest.skip(f"cannot mount: {reason}")
        self.may_mount = True

    def folder(self, name):
        path = self.root / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(0o700 if content[:2] == "#!" else 0o600)
        return path

    def write_home(self):
        self.write(self.hermes / "config.yaml", CONFIG)
        self.write(self.hermes / ".env", "TOKEN=default-secret\n")
        self.write(self.hermes / "profiles/work/.env", "TOKEN=work-secret\n")

    def program(self, name, script):
        """Puts a shell script first on PATH."""
        path = self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
        self.env["PATH"] = f"{path.parent}:{self.env['PATH']}"
        return path

    def snapshot(self):
        """The bytes of each plain file, outside mounts and the records of the test's servers."""
        found = {}
        unread = [path for path, kind in mounts(of=self.root) if kind.startswith("fuse")]
        unread.append(self.root / "records")
        for folder, subfolders, names in os.walk(self.root):
            subfolders[:] = [name for name in subfolders if Path(folder, name) not in unread]
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    if stat.S_ISREG(path.lstat().st_mode):
                        found[path] = path.read_bytes()
        return found

    def files_holding(self, text):
        return sorted(path for path, content in self.snapshot().items() if text.encode() in content)

    def start(self, *words, env=None, cwd=None, **options):
        """Starts a process that is killed, at the latest, when the test ends."""
        process = subprocess.Popen(
            [str(word) for word in words],
            env={**self.env, **{name: str(value) for name, value in (env or {}).items()}},
            cwd=cwd or self.root,
            **{"stdin": subprocess.DEVNULL, **options},
        )
        self.processes.append(process)
        return process

    def start_piped(self, *words, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return self.start(*words, text=True, errors="surrogateescape", **{**pipes, **options})

    def execute(self, *words, status=0, input="", **options):
        process = self.start_piped(*words, **options)
        out, err = process.communicate(input)
        self.processes.remove(process)
        assert not has_crashed(process.returncode, err), f"{words} crashed: {out}{err}"
        assert status is None or process.returncode == status, f"{words}: {out}{err}"
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def mcpconf(self, *words, **options):
        return self.execute(PROGRAM, *words, **options)

    def git(self, folder, *words):
        return self.execute(*GIT, *words, cwd=folder).stdout

    def use_shims(self):
        line = self.mcpconf("shims").stdout
        self.env["PATH"] = self.execute("sh", "-c", f'{line}printf %s "$PATH"').stdout

    def render(self, *words, **options):
        """The servers that `mcpconf render` prints."""
        return json.loads(self.mcpconf("render", *words, **options).stdout)["mcpServers"]

    def completions(self, *words):
        return self.mcpconf("hook", "complete", "--", *words).stdout.split()

    def commands(self):
        """Every command that is not hidden, such as "ls" and "secret ls"."""
        groups = ["profile", "secret", "session", "hook"]
        return [name for name in self.completions("") if name not in groups] + [
            f"{group} {name}" for group in groups for name in self.completions(group, "")
        ]

    def explain(self, *words, **options):
        return json.loads(self.mcpconf("explain", "--json", *words, **options).stdout)

    def access_log(self, *words):
        lines = self.mcpconf("log", "--json", *words).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def serve(self, point, *words, **options):
        self.require_mount()
        with self.log.open("ab") as log:
            daemon = self.start(*words, stdout=log, stderr=log, **options)
        wait_until(lambda: answers(point) or daemon.poll() is not None, "it is mounted")
        assert daemon.poll() is None, self.log.read_text()
        return daemon

    def mount(self, *words, point=None, wrapper=(), **options):
        point = point or self.point
        self.daemon = self.serve(point, *wrapper, PROGRAM, "mount", "-f", point, *words, **options)
        self.daemons.append(self.daemon)
        return self.daemon

    def kill_daemon(self):
        self.daemon.kill()
        self.daemon.wait()
        self.daemons.remove(self.daemon)

    def session(self, name, **settings):
        folder = self.point / "sessions" / name
        folder.mkdir()
        for setting, value in settings.items():
            (folder / setting.replace("_", "-")).write_text(f"{value}\n")
        return folder

    def sessions(self):
        return sorted(os.listdir(self.point / "sessions"))

    def kill_processes(self):
        for process in list(self.processes):
            process.kill()

    def close(self):
        for process in self.processes:
            if process not in self.daemons:
                process.kill()
        for daemon in self.daemons:
            # SIGCONT would cancel the stop by which LeakSanitizer halts a daemon that is exiting.
            stat_file = Path(f"/proc/{daemon.pid}/stat")
            is_stopped = daemon.poll() is None and ") T " in stat_file.read_text()
            # SIGTERM goes first, since libfuse can miss one that comes just as its wait resumes.
            daemon.terminate()
            if is_stopped:
                daemon.send_signal(signal.SIGCONT)
        statuses = [daemon.wait() for daemon in self.daemons]
        left = mounts(of=self.root)
        for path, kind in reversed(left):
            tool = ["fusermount3", "-uz"] if kind.startswith("fuse") else ["umount", "-l"]
            subprocess.run([*tool, path], check=False)
            with suppress(OSError):
                path.rmdir()
        for process in self.processes:
            process.wait()
        logged = self.log.read_text(errors="replace") if self.log.exists() else ""
        shutil.rmtree(self.root, ignore_errors=True)
        unexpected = [line for line in logged.splitlines() if ": cannot serve " not in line]
        assert not unexpected, "\n".join(unexpected)
        assert not any(statuses), statuses
        if any(kind.startswith("fuse") for _, kind in left):
            assert self.may_mount, "the test has mounted, so it needs @pytest.mark.mounts"
