"""Nothing waits for a name server that does not answer."""

import pytest

from tests.support import mini, outsiders
from tests.support.images import image
from tests.support.name_server import NameServer
from tests.support.nodes import NODE, SH
from tests.support.shell import wait_for

# With what each says while the head is away.
COMMANDS = {
    "condor_submit executable=/bin/true -queue 1": "1 job(s) submitted",
    "condor_q": "1 idle",
    "condor_hold -all": "have been held",
    "condor_history": "OWNER",
    "condor_status": "Unable to resolve COLLECTOR_HOST",
    "condorbox submit true": "2",
    "condorbox jobs": "the head does not answer",
    f"{NODE} alive && echo alive": "alive",
    f"{NODE} ready": "not ready",
    f"{NODE} doctor": "the head's name, head, does not resolve",
}


def as_a_user(node, script):
    """Its look-ups are told from the supervisor's by their domain."""
    done = node.run(SH, "-c", f"cd; export LOCALDOMAIN=command.test; {script}", user="user1")
    return done.stdout + done.stderr


@pytest.mark.outages
@pytest.mark.parametrize("head", ["goes away", "has never come"])
def test_commands_and_daemons_leave_the_heads_name_to_the_supervisor(pool, head):
    pool.base = "musl"
    pool.env["CCB_ADDRESS"] = "head" if head == "goes away" else None  # as in a pool that listens
    names = NameServer(pool)
    if head == "goes away":
        names.answer(head=pool.start("head", options=[names.option]).address)
    submit = pool.start("submit", options=[names.option])
    if head == "goes away":
        pool.wait()
        names.fall_silent()
        pool.vacate("head")
    submit.wait_for_log("does not resolve")
    wait_for("the queue", lambda: submit.run("condor_q").returncode == 0)

    for command, answer in COMMANDS.items():
        assert answer in as_a_user(submit, command), command
    assert "head.command.test" not in names.queries()
    assert submit.sh("grep -r 'slow DNS query' /var/lib/htcondor/log", check=False) == ""

    names.answer(head=pool.start("head", options=[names.option]).address)
    pool.start("worker", options=[names.option])
    assert pool.wait()["submit"].script("hostname").output() == "worker"
    assert "worker" in as_a_user(submit, "condor_status") and "head.command.test" not in names.queries()
    # A name that the user types is looked up, and the server sees that.
    assert "worker" in as_a_user(submit, "condor_status -pool head") and "head.command.test" in names.queries()
    assert submit.sh("condor_config_val COLLECTOR_HOST") == "head:9618"


@pytest.mark.outages
def test_an_admins_list_of_heads_stays_whole(pool):
    pool.base = "musl"
    pool.start("head", "spare", options=["--network-alias=spare"])
    both = pool.mount("/etc/condor/config.d/50-heads.conf", "CONDOR_HOST = head, spare\n")
    pool.start("head"), pool.start("worker", options=[both])
    for name in ("head", "spare"):
        wait_for(f"{name} to list the worker", pool[name].workers)


SUBMITS = """
import time, htcondor2
schedd = htcondor2.Schedd()
job = schedd.submit(htcondor2.Submit({"executable": "/bin/hostname", "output": "/tmp/out"})).cluster()
while schedd.query(f"ClusterId == {job}"):
    time.sleep(0.2)
print(open("/tmp/out").read().strip(), htcondor2.param["FULL_HOSTNAME"])
"""


@pytest.mark.bases
def test_pypis_bindings_work_on_the_mini_image_with_no_network(pool):
    chosen = image("minicondor")
    options = [f"--volume={outsiders.bindings()}:/bindings:ro", "--env=PYTHONPATH=/bindings"]
    node = mini.start(pool, chosen, network="none", options=options).wait_until_ready()
    assert node.run("python3", "-c", SUBMITS, user="submituser", check=True, timeout=100).stdout == "mini mini\n"
    # Also before a start, as in a Dockerfile.
    code = "import htcondor2; print(htcondor2.param['FULL_HOSTNAME'])"
    assert pool.once("python3", "-c", code, image=chosen, options=[*options, "--hostname=early"]).stdout == "early\n"
