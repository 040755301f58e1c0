"""What the pages make of output and figures."""

import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entrypoint.web.schema.jobs import Use
from entrypoint.web.schema.pool import Hours, Usage, UserUsage
from entrypoint.web.service import pages
from entrypoint.web.service.pages import plots
from entrypoint.web.service.pages.terminal import readable


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("\x1b[1;31mred\x1b[0m and \x1b(Bplain\n", "red and plain"),
        ("one\r\ntwo\r\n", "one\ntwo"),
        (" 10% |#  |\r 60% |## |\r100% |###|\ndone", "100% |###|\ndone"),
        ("a long line\r\x1b[Kshort", "short"),
        ("a long line\x1b[2K\x1b[1Gshort", "short"),
        ("1/3\b\b\b2/3", "2/3"),
        ("outer 0\ninner 0\x1b[A\router 1\ninner 1", "outer 1\ninner 1"),
        ("\x1b]0;a title\x07see \x1b]8;;https://example.org\x1b\\this\x1b]8;;\x1b\\", "see this"),
        ("\n\tindented \x00 é", "\n\tindented \\x00 é"),
        ("cut off in \x1b[38;5", "cut off in"),
        ("\x1b[" + "9" * 5000 + "Aabove the top", "above the top"),
    ],
)
def test_output_reads_as_in_a_terminal(written, shown):
    assert readable(written) == shown


@given(st.text("\x1b[];\r\n\b\x07\x9b012AKGmx "))
def test_no_control_character_is_left(written):
    assert readable(written).replace("\n", "").isprintable()


def test_users_get_colours_that_differ_as_long_as_there_are_enough():
    names = [f"user{number}" for number in range(30)]
    colours = plots.colours(names)
    assert len({colours[name] for name in names[: plots.COLOURS]}) == len(set(colours.values())) == plots.COLOURS


def test_a_job_is_plotted_beside_its_request():
    memory, cpus = plots.of_a_job([Use(0, 0.5, 2, 1024, 4096), Use(7, None, 2, None, 4096)])
    assert (memory.places, memory.used[0].values, memory.requested) == ([0, 7], [1, None], [4, 4])
    assert (memory.title, memory.summary) == ("Peak memory, GiB", "At most 1G used, of 4G requested")
    assert (cpus.used[0].values, cpus.requested) == ([0.5, None], [2, 2])


def test_what_was_not_measured_or_requested_is_not_plotted():
    assert not list(plots.of_a_job([Use(0, None, 1, None, None)]))
    (memory,) = plots.of_a_job([Use(0, None, 1, 30, None)])
    assert (memory.requested, memory.summary) == ([None], "At most 30M used")


def test_usage_is_plotted_by_user_and_step():
    ann = UserUsage(user="ann", tasks=1, steps=[Hours(cpu_used=1, cpu_requested=2), Hours()])
    bob = UserUsage(user="bob", tasks=2, steps=[Hours(cpu_used=3, cpu_requested=3), Hours(cpu_requested=1)])
    (cpus,) = plots.of_usage(Usage(1000, 60, [ann, bob]), plots.colours(["ann", "bob"]))
    assert {series.label: series.values for series in cpus.used} == {"ann": [1, 0], "bob": [3, 0]}
    assert (cpus.places, cpus.requested, cpus.summary) == ([1000, 1060], [5, 1], "4.00 used, of 6.00 requested")


def test_the_pages_add_little_to_an_image():
    files = [path for path in Path(pages.__file__).parent.rglob("*.*") if "__pycache__" not in path.parts]
    assert len(gzip.compress(b"".join(path.read_bytes() for path in files))) < 60_000
