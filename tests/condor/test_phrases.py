"""The pinned HTCondor has every phrase that we act on, and a build would notice if it lacked one."""

from entrypoint.condor.phrases import Phrase

CHECK = "/opt/htcondor/libexec/python3 /opt/htcondor/entrypoint/condor/phrases.py"
REWORDED = """mkdir -p /tmp/new/libexec; cd /tmp/new; ln -s /opt/htcondor/lib .
    cp /opt/htcondor/libexec/condor_* libexec; sed -i 's/canot connect/cannot conect/' libexec/condor_schedd"""


def test_each_phrase_is_in_its_program_and_a_reworded_one_is_named(pool):
    def check(script):
        return pool.once("/opt/htcondor/libexec/sh", "-ec", script, base="musl", check=False)

    assert (sound := check(f"{CHECK} /opt/htcondor")).returncode == 0, sound.stderr
    refusal = check(f"{REWORDED}; {CHECK} /tmp/new")
    assert refusal.returncode == 1
    assert [each for each in Phrase if repr(each.text) in refusal.stderr] == [Phrase.RELEASE_FAILED]
