"""`condor_tail -follow` prints parts of stdout again and again, since the starter says that each part began at byte 0.

The starter gives the true place for stderr, and for a file that is asked for by name. So stdout is asked for by the
name that it has in every sandbox.

Fault of: HTCondor 25.14.1
Shown by: tests/jobs/test_sandboxes.py::test_output_that_comes_bit_by_bit_is_passed_on_once
"""

from collections.abc import Sequence


def mended(words: Sequence[str]) -> list[str]:
    """condor_tail's arguments, changed if they ask to follow stdout."""
    if {"-stderr", "-no-stdout"} & set(words) or not {"-f", "-follow"} & set(words):
        return list(words)
    return [*words, "-no-stdout", "_condor_stdout"]
