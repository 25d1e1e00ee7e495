"""The manual's links lead somewhere, and its configs are valid."""

import re

import pytest

from world import REPOSITORY

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CHANGELOG.md",
    *sorted(REPOSITORY.glob("docs/*.md")),
]
CONFIGS = [
    pytest.param(text, id=page.stem)
    for page in PAGES
    for text in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S)
    if re.search(r"^(mcp_servers|secrets):", text, re.M)
]
# An example comes with no secrets, files or logins.
EXPECTED_FINDINGS = {"unset", "no-login", "no-servers", "unusable-env-file", "client-limit"}


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_link_leads_to_a_page_or_heading(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), (name, anchor)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(REPOSITORY)})" not in readme] == []


@pytest.mark.parametrize("text", CONFIGS)
def test_an_example_is_a_valid_config(world, text):
    world.write("home/.config/mcpconf/mcpconf.yaml", "mcp_servers: {aws: {command: c}}")
    is_profiles = "extends:" in text
    world.write(f"home/.config/mcpconf/{'profiles/work' * is_profiles}/mcpconf.yaml", text)
    findings = world.explain(*["--profile", "work"] * is_profiles)["findings"]
    assert [found for found in findings if found["code"] not in EXPECTED_FINDINGS] == []
