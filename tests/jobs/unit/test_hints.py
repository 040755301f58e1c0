"""What a user is told of a held job, and which command they are told to type next."""

import pytest

from condorbox.pool.pool import with_name_flag
from entrypoint.doctor import held

FIX = "Raise request_memory, then condor_release"


@pytest.mark.parametrize(
    ("cause", "limit"),
    [
        ("The job used far more memory than its request_memory: 1536 MiB against 128", "with 128M requested"),
        ("Its worker ran out of memory while the job held 1536 MiB, with 1024 requested", "with 1G requested"),
        (
            "Its worker ran out of memory while the job held 1536 MiB of the 1600 there are",
            "when its worker had no more",
        ),
    ],
)
def test_a_hold_for_memory_says_where_the_job_was_stopped(cause, limit):
    said = held.why({"HoldReason": f"Error from slot1_2@worker-1: {cause}. {FIX}"})
    assert said == f"is held: it was stopped at 1.5G of memory, {limit}, and may need more than that. {FIX}"


@pytest.mark.parametrize(
    ("pool", "variable", "flag"),
    [("lab", "", " --name lab"), ("condorbox", "", ""), ("condorbox", "lab", " --name condorbox")],
)
def test_a_suggested_command_reaches_the_same_pool(monkeypatch, pool, variable, flag):
    monkeypatch.setenv("CONDORBOX_POOL", variable)
    assert with_name_flag("Run: condorbox doctor", pool) == f"Run: condorbox doctor{flag}"
    assert with_name_flag("job 1.0 is running", pool) == "job 1.0 is running"
