"""The parts of `make test-all`. A test is put in one by the mark of that name; the rest are `make test`."""

import pytest

PARTS = (
    *("kubernetes", "science", "bases", "outages", "neighbours", "daily", "lab", "web", "packaging", "engines"),
    *("cgroups", "nfs", "nodes", "tutorials"),
)


def in_part(part, *values):
    """Parameters that only this part runs."""
    return [pytest.param(value, marks=getattr(pytest.mark, part)) for value in values]
