"""Rules of the tree. import-linter checks its layers: see pyproject.toml."""

import re

import pytest
import yaml

from condorbox import __version__
from condorbox.sources import VERSIONS
from tests.support.parts import PARTS
from tests.support.shell import REPO

WORKAROUNDS = sorted(
    path
    for pattern in ("entrypoint/workarounds/[!_]*", "config.d/*workaround*", "images/runtime/workaround*")
    for path in REPO.glob(pattern)
)


@pytest.mark.parametrize("path", WORKAROUNDS, ids=lambda path: path.name)
def test_a_workaround_names_our_htcondor_and_a_test_and_is_in_the_manual(path):
    text = path.read_text()
    assert f"Fault of: HTCondor {VERSIONS['htcondor_tested']}\n" in text
    file, test = re.search(r"Shown by: (\S+)::(\w+)", text).groups()
    assert f"\ndef {test}(" in (REPO / file).read_text()
    assert f"(../{path.relative_to(REPO)})" in (REPO / "docs/architecture.md").read_text()


def test_the_chart_has_our_version():
    chart = yaml.safe_load((REPO / "charts/condorbox/Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == __version__


@pytest.mark.parametrize(
    "page",
    [REPO / "README.md", REPO / "CHANGELOG.md", *sorted((REPO / "docs").glob("*.md"))],
    ids=lambda page: page.name,
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_manual_maps_every_part_to_folders_that_exist():
    rows = re.findall(r"^\| `(\w+)` \| .* \| (`.*`) \|$", (REPO / "docs/contributing.md").read_text(), re.MULTILINE)
    assert tuple(part for part, _ in rows) == PARTS
    assert [path for _, covers in rows for path in re.findall("`(.*?)`", covers) if not (REPO / path).exists()] == []
