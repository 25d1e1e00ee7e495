"""The manual's links lead somewhere, its configs are valid, and it has every command and flag."""

import re

import pytest

from world import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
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
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []


@pytest.mark.parametrize("text", CONFIGS)
def test_an_example_is_a_valid_config(world, text):
    world.write("home/.config/mcpconf/mcpconf.yaml", "mcp_servers: {}")
    is_profiles = "extends:" in text
    world.write(f"home/.config/mcpconf/{'profiles/work' * is_profiles}/mcpconf.yaml", text)
    findings = world.explain(*["--profile", "work"] * is_profiles)["findings"]
    assert [found for found in findings if found["code"] not in EXPECTED_FINDINGS] == []


@pytest.mark.parametrize("page", ["reference.md", "man/mcpconf.1"])
def test_every_command_and_flag_is_described(world, page):
    usage = re.findall(r"^  mcpconf ([a-z].*)", world.mcpconf("--help").stdout, re.M)
    words = set(re.findall(r"(?<![\w-])-*[a-z][a-z-]*", " ".join(usage)))
    text = re.sub(r"\\f.", " ", (REPOSITORY / "docs" / page).read_text()).replace("\\-", "-")
    assert "--isolated" in words
    assert words - set(re.findall(r"[\w-]+", text)) == set()
