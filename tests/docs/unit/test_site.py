"""The manual builds as a site, and a broken link stops the build."""

import json
import sys

import pytest

from tests.support.shell import REPO, run


def build(pages, site, **options):
    return run(sys.executable, "-m", "sphinx", "-q", "-W", "--conf-dir", REPO / "docs", pages, site, **options)


def build_tiny_manual(folder, link, **options):
    """Two pages, of which the first has that link, and one file beside the manual."""
    (pages := folder / "docs").mkdir()
    (pages / "index.md").write_text(f"# Manual\n\n[A link]({link})\n\n```{{toctree}}\nother\n```\n")
    (pages / "other.md").write_text("# Other\n\n## After `kubectl scale`\n")
    (folder / "job.sub").write_text("queue\n")
    return build(pages, folder / "site", **options)


def test_the_manual_builds_and_can_be_searched(tmp_path):
    build(REPO / "docs", tmp_path)
    index = json.loads((tmp_path / "searchindex.js").read_text().removeprefix("Search.setIndex(").removesuffix(")"))
    assert "changelog" in index["docnames"]
    assert "reference/chart" in [index["docnames"][page] for page, _ in index["alltitles"]["Chart values"]]
    assert "drain_second" in index["terms"]  # the stem of DRAIN_SECONDS


@pytest.mark.parametrize("link", ["other.md", "other.md#after-kubectl-scale", "#manual"])
def test_a_link_to_a_page_or_a_heading_builds(tmp_path, link):
    build_tiny_manual(tmp_path, link)


def test_a_file_of_the_repository_becomes_a_download(tmp_path):
    build_tiny_manual(tmp_path, "../job.sub")
    [download] = (site := tmp_path / "site").glob("_downloads/*/job.sub")
    assert f'href="{download.relative_to(site)}"' in (site / "index.html").read_text()


@pytest.mark.parametrize("link", ["missing.md", "other.md#missing", "#missing", "../missing.sub"])
def test_a_broken_link_fails_the_build(tmp_path, link):
    done = build_tiny_manual(tmp_path, link, check=False)
    assert done.returncode == 1 and "index.md:3: WARNING" in done.stderr
