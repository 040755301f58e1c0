"""A job's output goes on where it was, after the submit node has been replaced."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condorbox.jobs.resuming import Stream
from condorbox.rules.messages import Problem


@given(st.binary(), st.lists(st.tuples(st.integers(0, 100), st.integers(1, 20)), max_size=4))
def test_each_byte_is_passed_on_once(output, readings):
    stream, passed = Stream(), b""
    for end, step in (*readings, (len(output), 7)):
        stream.start_over()
        passed += b"".join(stream.new_part(output[:end][at : at + step]) for at in range(0, end, step))
    assert passed == output


def test_another_runs_output_is_not_spliced_on():
    stream = Stream()
    stream.new_part(b"first run")
    stream.start_over()
    with pytest.raises(Problem, match="has started again"):
        stream.new_part(b"second run, which is longer")
