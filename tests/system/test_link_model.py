"""Long random days lose nothing. MCPCONF_LINK_STEPS=10000 makes a long run of it."""

import os

import pytest

from link_model import LINK, STEPS, Day

STEPS_A_DAY = 50
DAYS = int(os.environ.get("MCPCONF_LINK_STEPS", 200)) // STEPS_A_DAY
# Each has a client for JSON, for JSON with comments, for TOML and for YAML.
CLIENTS = [["claude", "opencode", "codex", "goose"], ["cursor", "zed", "codex", "continue"]]


@pytest.mark.slow
@pytest.mark.unsanitized
# On day 8, a client writes back its file from before a rename and an eject.
@pytest.mark.parametrize("seed", sorted({*range(DAYS), 8}))
def test_no_day_loses_a_server_or_a_key(world, seed):
    day = Day(world, seed, CLIENTS[seed % 2], lambda tag: ["server", tag], {})
    for kind in day.chance.choices(STEPS, k=STEPS_A_DAY):
        print(kind)
        day.step(kind)
        if kind == "eject":
            day.run(*LINK)
    day.step("eject")
