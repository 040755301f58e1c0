"""Faults of HTCondor's that no other test shows. Each workaround's file names its test."""

import pytest

from tests.support.nodes import UNTIL_GO
from tests.support.pools import Pool
from tests.support.shell import wait_for


@pytest.fixture(scope="module")
def site():
    with Pool("musl") as pool:
        yield pool.up(1)


def test_a_job_that_comes_just_after_another_has_started_is_not_missed(site):
    first = site["submit"].script(UNTIL_GO).wait_for_start()
    assert site["submit"].script("echo second").output(timeout=60) == "second"  # HTCondor would look after 300 s
    first.remove()


def test_a_string_that_ends_in_a_backslash_does_not_arrive(site):
    """This one fails once HTCondor has lost the fault."""
    code = r"""
import classad2, htcondor2
for name, text in (("ending", "image\\"), ("inside", "ima\\ge")):
    ad = classad2.ClassAd({"MyType": "Generic", "Name": name, "MyAddress": "<127.0.0.1:9>"})
    ad["Text"] = classad2.ExprTree(f"strcat({classad2.quote(text)}, {classad2.quote('')})")
    htcondor2.Collector().advertise([ad])
"""
    head = site["head"]
    head.run("/opt/htcondor/libexec/python3", "-c", code, check=True)
    assert wait_for("the later ad", lambda: head.sh("condor_status -generic -af Name Text")) == "inside ima\\ge"
