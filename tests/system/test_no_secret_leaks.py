"""A seeded property: a marked secret shows in the resolved configs, and nowhere else."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from world import paths_below

MARK = "zQ7s"


def secret(chance):
    noise = chance.choice(["", " ", '"', "'", "\\", "$x", "#", ": ", "é", "\n", "/@"])
    return f"{MARK}{chance.randrange(999)}{noise}{MARK}"


def plain_secret(chance):
    return f"{MARK}{chance.randrange(999)}"


def dotenv(chance):
    lines = [
        f"{name}={chance.choice(['{}', '{!r}', ' {} # x']).format(secret(chance))}"
        for name in "ABC"
    ]
    broken = [
        plain_secret(chance),
        f'D="{secret(chance)}',
        f"{plain_secret(chance)}==",
        f"E='a'{MARK}",
    ]
    lines += chance.sample(broken, 2)
    chance.shuffle(lines)
    return "\n".join(lines)


def document(chance):
    def reference():
        return chance.choice(
            ["${A}", "${env:B}", "x${C}y", "${OUTSIDE}", "${AA}", "$A", "${D:-${A}}"]
        )

    local = {
        "command": reference(),
        "args": ["--api-key", secret(chance), f"--password={secret(chance)}", reference()],
        "env": {"MY_TOKEN": secret(chance), "X": f"${{GONE_SECRET:-{plain_secret(chance)}}}"},
        "envFile": chance.choice(["own.env", reference()]),
        "cwd": reference(),
        "timeout": reference(),
        "tools": {"include": [reference()]},
    }
    remote = {
        "url": f"https://u:{plain_secret(chance)}@{reference()}/p?q={plain_secret(chance)}",
        "headers": {"X-Any": secret(chance), "Y": reference()},
        "type": chance.choice(["http", reference()]),
    }
    return json.dumps(
        {"mcpServers": {"local": local, "remote": remote}}, indent=chance.choice([None, 1])
    )


def damaged(chance, text):
    """Breaks the syntax right next to a secret, where a parser's own message would quote it."""
    place = chance.choice([i for i in range(len(text)) if text.startswith(f'"{MARK}', i)])
    return chance.choice(
        [
            text[: place + 5],
            text[:place] + chance.choice(["*", "!", "@", "`", "}}}}"]) + text[place + 1 :],
            text[: place + 5] + chance.choice(["\\q", "\x01", '"']) + text[place + 5 :],
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_marked_secret_shows_nowhere_else(world, seed):
    chance = random.Random(seed)
    world.env["OUTSIDE"] = secret(chance)
    world.mount()
    app = world.folder("app")
    session = world.session("a", cwd=app)
    seen, served, failed = [], 0, 0
    for _ in range(30):
        text = document(chance) if chance.random() < 0.6 else damaged(chance, document(chance))
        source = world.write(chance.choice(["s.json", "s.yaml"]), text)
        (session / "sources").write_text(str(source))
        world.write(app / ".mcp.json", text)
        for path in [world.hermes / ".env", app / "own.env"]:
            world.write(path, dotenv(chance)).chmod(chance.choice([0o600, 0o644]))
        try:
            served += MARK in (session / "mcp.json").read_text()
        except OSError:
            failed += 1
        for name in ["explain.txt", "explain.json", "redacted.json"]:
            with suppress(OSError):
                seen.append((session / name).read_text())
        for line in ["trust", "explain", "render --redact --client gemini", "doctor", "run true"]:
            ran = world.mcpconf(*line.split(), cwd=app, status=None)
            seen += [ran.stdout, ran.stderr]
        seen.append(world.mcpconf("render", "--source", source, status=None).stderr)

    seen += [Path(f"/proc/{world.daemon.pid}/cmdline").read_text(), world.log.read_text()]
    for path in paths_below(world.state):
        with suppress(OSError):
            seen.append(path.read_text(errors="replace"))
    assert served > 5
    assert failed > 5
    assert [text for text in seen if MARK in text] == []


def test_a_live_runs_environment_is_not_stored(mounted):
    ran = mounted.mcpconf(
        "run", "sh", "-c", 'cat "$0"/sessions/*', mounted.state, env={"OUTSIDE": MARK}
    )
    assert "cwd=" in ran.stdout
    assert MARK not in ran.stdout
