"""The pinned HTCondor has every knob and call that we rely on, and a build would notice if it lacked one."""

import pytest

pytestmark = pytest.mark.packaging

CHECK = "/opt/htcondor/libexec/python3 /opt/htcondor/entrypoint/condor/reliance.py /opt/htcondor"
# A knob of config.d, one that the entrypoint writes, and a call.
RENAMED = """cd /opt/htcondor
    for file in $(grep -lE 'NOBODY_SLOT_USER|QUEUE_CLEAN_INTERVAL' lib/libcondor_utils* libexec/condor_*); do
        sed -i 's/NOBODY_SLOT_USER/NOBODY_SLOT_NAME/g; s/QUEUE_CLEAN_INTERVAL/QUEUE_CLEAN_DURATION/g' $file
    done
    sed -i s/IncludeClusterAd/WithClusters/ lib/python3/dist-packages/htcondor2/*.py"""


def test_a_renamed_knob_or_call_is_named(pool):
    def check(script):
        return pool.once("/opt/htcondor/libexec/sh", "-ec", script, base="musl", check=False)

    assert (sound := check(CHECK)).returncode == 0, sound.stderr
    refusal = check(f"{RENAMED}; {CHECK}")
    assert refusal.returncode == 1
    assert "know NOBODY_SLOT_USER, QUEUE_CLEAN_INTERVAL, htcondor2.QueryOpt.IncludeClusterAd, which" in refusal.stderr
