"""The client scenarios of the official MCP conformance suite."""

import json
import re
import sys

import pytest

from driving import HERE, node_22, require_no_network
from oauth_service import BROWSER

SUITE = "@modelcontextprotocol/conformance"

# In these a client must refuse to log in, or give up.
REFUSALS = {
    "auth/iss-normalized",
    "auth/iss-supported-missing",
    "auth/iss-unexpected",
    "auth/iss-wrong-issuer",
    "auth/metadata-issuer-mismatch",
    "auth/resource-mismatch",
    "auth/scope-retry-limit",
}
OPTIONAL = ["auth/client-credentials-basic", "json-schema-2020-12-preservation"]

pytestmark = pytest.mark.slow


def run_suite(world, *selection):
    """It starts all its clients at once. They take turns, since one scenario measures a delay."""
    require_no_network()
    node, homes = node_22(world, SUITE), world.folder("homes")
    client = f"flock {homes} {sys.executable} {HERE / 'conformance_client.py'} {homes}"
    words = ["client", "--command", client, "--timeout", "110000", "-o", "results", *selection]
    script = HERE / "node_modules" / SUITE / "dist/index.js"
    return world.execute(node, script, *words, env={"BROWSER": BROWSER}, status=None)


def required_by(version):
    text = (HERE / "node_modules" / SUITE / f"requirements/{version}.yaml").read_text()
    return re.findall(r"- (\S+)", re.search(r"^client:\n((?: .*\n)+)", text, re.M)[1])


def faults_in(world, scenario):
    """A run of several scenarios does not look at how each client ended, so that is done here."""
    [folder] = (world.root / "results").glob(f"{scenario}-????-??-??T*")
    checks = json.loads((folder / "checks.json").read_text())
    faults = [check for check in checks if check["status"] in ["FAILURE", "WARNING"]]
    if not any(check["status"] == "SUCCESS" for check in checks):
        faults.append("no check was made")
    ending = "no login\n" if scenario in REFUSALS else "the bridge ended with 0\n"
    if not (folder / "stdout.txt").read_text().endswith(ending):
        faults.append((folder / "stderr.txt").read_text())
    return faults


def assert_passed(world, scenarios):
    faults = {scenario: faults_in(world, scenario) for scenario in scenarios}
    assert not any(faults.values()), json.dumps({s: f for s, f in faults.items() if f}, indent=1)


@pytest.mark.parametrize("version, count", [("2025-11-25", 18), ("2026-07-28", 32)])
def test_every_scenario_that_a_version_requires(world, version, count):
    ran = run_suite(world, "--requirements", version)
    assert len(required_by(version)) == count
    assert_passed(world, [*required_by(version), *OPTIONAL])
    assert ran.returncode == 0, ran.stdout


def test_servers_from_before_resource_metadata(world):
    run_suite(world, "--suite", "backcompat")
    endings = ["metadata-backcompat", "endpoint-fallback"]
    assert_passed(world, [f"auth/2025-03-26-oauth-{ending}" for ending in endings])
