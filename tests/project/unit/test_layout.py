"""Rules of the tree. import-linter checks its layers: see pyproject.toml."""

import re

import pytest
import yaml

from condorbox import __version__
from condorbox.images.sources import VERSIONS
from condorbox.rules import layout
from entrypoint import profiles
from tests.support.parts import PARTS
from tests.support.shell import REPO

SOURCE = [
    path
    for folder in ("src", "entrypoint", "config.d", "images")
    for path in sorted((REPO / folder).rglob("*"))
    if path.is_file() and "__pycache__" not in path.parts
]
WORKAROUNDS = [path for path in SOURCE if "workaround" in path.name or "Fault of:" in path.read_text()]


@pytest.mark.parametrize("path", WORKAROUNDS, ids=lambda path: path.name)
def test_a_workaround_is_called_one_and_names_our_htcondor_and_a_test(path):
    text = path.read_text()
    assert "workaround" in path.name and f"Fault of: HTCondor {VERSIONS['htcondor_tested']}\n" in text
    file, test = re.search(r"Shown by: (\S+)::(\w+)", text).groups()
    assert f"\ndef {test}(" in (REPO / file).read_text()


def test_a_file_that_the_source_names_exists():
    paths = "\n".join(map(str, (*SOURCE, *REPO.glob("tests/**/*"), *REPO.glob("benchmarks/*"))))
    comments = [path.read_text() for path in SOURCE if path.suffix not in (".sh", ".j2")]
    named = set(re.findall(r"\b[\w./-]+/\w+\.py\b|\b\d\d-[\w-]+\.conf", "\n".join(comments)))
    assert len(named) > 40 and [name for name in named if f"/{name}" not in paths] == []


def test_each_profiles_folders_are_reserved():
    folders = (*profiles.SECRET_FOLDERS, profiles.official.CONFIG, profiles.prp.CONFIG, *profiles.HOOKS)
    assert [folder for folder in folders if not layout.reserved_around(folder)] == []


def test_the_chart_has_our_version():
    chart = yaml.safe_load((REPO / "charts/condorbox/Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == __version__


@pytest.mark.parametrize("page", [REPO / "README.md", REPO / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    """The site's build checks the pages in docs/."""
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_manual_maps_every_part_to_folders_that_exist():
    page = (REPO / "docs/development/contributing.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| .* \| (`.*`) \|$", page, re.MULTILINE)
    assert tuple(part for part, _ in rows) == PARTS
    assert [path for _, covers in rows for path in re.findall("`(.*?)`", covers) if not (REPO / path).exists()] == []
