"""The manual's page on performance. It has a marked block for each part's table, which `--write` fills in."""

import os
import platform
import re
import time

from condorbox.images.sources import VERSIONS
from docs.generate.markdown import table
from tests.support.shell import REPO, docker

PATH = REPO / "docs/explanation/performance.md"


def _block(name: str, text: str) -> re.Match[str]:
    found = re.search(rf"<!-- bench: {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
    assert found, f"{PATH} has no block for {name}"
    return found


def put(name: str, content: str) -> None:
    start, end = _block(name, text := PATH.read_text()).span(1)
    PATH.write_text(f"{text[:start]}\n{content}\n\n{text[end:]}")


def put_table(part: str, header: list[str], rows: list[list[str]]) -> None:
    """Targets are for developers, so their column or row is left out."""
    width = len(header) - (header[-1] == "Target")
    put(part, table(header[:width], [row[:width] for row in rows if row[0] != "Target"]))


def read_table(part: str) -> list[dict[str, str]]:
    lines = _block(part, PATH.read_text())[1].strip().splitlines()
    header, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def put_machine(rounds: int) -> None:
    engine = docker("info", "--format=Docker {{.ServerVersion}} on {{.Driver}}, cgroup v{{.CgroupVersion}}")
    put(
        "machine",
        f"The figures were measured in {time.strftime('%B %Y')}, on one {platform.machine()} machine with "
        f"{os.cpu_count()} cores, {engine} and HTCondor {VERSIONS['htcondor_tested']}.\n"
        f"A cell with a range gives the median of {rounds} rounds, and then the lowest and highest sample.",
    )
