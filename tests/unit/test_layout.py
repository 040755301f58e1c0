"""Rules of the tree."""

import ast
import re

import pytest
import yaml

from condorbox import __version__
from tests.support.shell import REPO


def imported(folder):
    nodes = [node for path in (REPO / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {name.partition(".")[0] for name in names}


def test_the_host_and_container_sides_do_not_import_each_other():
    assert {"condorbox", "entrypoint"} & imported("src") == {"condorbox"}
    assert {"condorbox", "entrypoint"} & imported("entrypoint") == {"entrypoint"}


def test_one_module_talks_to_docker():
    assert [p.name for p in (REPO / "src").rglob("*.py") if "import docker" in p.read_text()] == ["engine.py"]


def test_the_chart_has_our_version():
    chart = yaml.safe_load((REPO / "charts/condorbox/Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == __version__


@pytest.mark.parametrize(
    "page", [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
