"""Two users of one pool, with no option set, on a base whose files anyone may write to."""

import pytest

from tests.support import bases
from tests.support.images import SCRATCH, image
from tests.support.nodes import NODE, RUNNING, UNTIL_GO
from tests.support.pools import Pool
from tests.support.sharing import Visitor
from tests.support.shell import docker, wait_for

daily = pytest.mark.daily
ALICE, BOB = 1201, 1202
PROJECT = 3000  # a second group of bob's
LAX = f"""
    mkdir -p /opt/bobs/bin /opt/teams/bin; echo tool >/opt/bobs/bin/tool; chmod 700 /opt/bobs/bin/tool
    chown -R {BOB} /opt/bobs; chgrp -R {BOB} /opt/teams; chmod -R g+w /opt/teams
    mkdir -m 775 /opt/project; chgrp {PROJECT} /opt/project
    chmod a+rwx /etc/bash.bashrc /usr/local/bin
    """
PROXIES = {"https_proxy": "http://admin:hunter2@proxy:1", "ftp_proxy": "http://admin:named@proxy:1"}
PROXIES |= {"http_proxy": "http://proxy:1", "PUBLIC_VARIABLES": "ftp_proxy"}
# Every ad that the schedd gives out, and every file of its that can be read.
SNOOP = """
    condor_q -allusers -long; condor_q -allusers -af Environment Env; condor_q -factory -long; condor_status -long
    condor_history -long; condor_history -epochs -long; cat $(find /var/lib/htcondor/spool -type f) || true
    /opt/htcondor/libexec/python3 -c '
import htcondor2
print(*htcondor2.Schedd().query(opts=htcondor2.QueryOpt.IncludeClusterAd))'
    """


@pytest.fixture(scope="module")
def site():
    """The worker learns its users from the submit node."""
    with Pool(env={"SHARED_DIRS": "/work", **PROXIES}) as pool:
        lax, steps = f"{SCRATCH}{pool.id}/lax", LAX.strip().replace("\n", ";")
        docker("build", "-q", "--network=none", f"--tag={lax}", "-", input=f"FROM {image('worker')}\nRUN {steps}\n")
        pool.work = pool.owned_folder("work", 0, 0o777)
        how = {"image": lax, "options": [f"--volume={pool.work}:/work"]}
        pool.start("head")
        pool.start("submit", command=["submit"], env={"SUBMIT_USER": f"alice:{ALICE},bob:{BOB}:{BOB}:{PROJECT}"}, **how)
        pool.start("worker", env={"NUM_CPUS": "4"}, **how)
        yield pool.wait()


@pytest.fixture
def alice(site):
    return Visitor(site["submit"], "alice", ALICE, site.work, "/work")


@pytest.fixture
def bob(site):
    return Visitor(site["submit"], "bob", BOB, site.work, "/work")


def test_no_account_can_change_the_bases_files(bob):
    targets = "/etc/bash.bashrc /usr/local/bin/sort /opt/bobs/bin/tool /opt/bobs/bin/new /opt/teams/bin/new"
    targets += " /opt/project/new /tmp/bobs"
    script = f"for f in {targets}; do (chmod 777 $f; echo x >>$f) 2>/dev/null && echo $f; done; cat /opt/bobs/bin/tool"
    in_place, sandboxed = bob.script(script), bob.script(script.replace("bobs;", "slots;"), "initialdir = /tmp")
    assert bob.as_user(script).split() == in_place.output().split() == ["/tmp/bobs", "tool"]
    assert sandboxed.wait().read("/tmp/out") == "/tmp/slots"


def test_a_jobs_variables_are_its_owners_alone(site, alice, bob):
    folder = alice.folder({"job.sh": "#!/bin/sh\necho $HF_TOKEN $TOKEN $CPUS\n"})
    jobs = {
        "plain": "getenv=true 'environment=\"CPUS=$$(Cpus)\"'",
        "old-syntax": "env=TOKEN=$HF_TOKEN",
        "factory": "getenv=true 'environment=TOKEN=$ENV(HF_TOKEN)' max_materialize=1",
        "local": "getenv=true universe=local",
        "scheduler": "getenv=true universe=scheduler",
        "parallel": "getenv=true universe=parallel machine_count=1",
    }
    for name, more in jobs.items():
        submit = f"condor_submit executable=job.sh output={name}.out log=log hold=true {more} -queue 1"
        alice.as_user(f"cd {folder}; export HF_TOKEN=s3cret; {submit}")
    wait_for("the last copy to be hidden", lambda: "s3cret" not in (seen := bob.as_user(SNOOP)) and folder in seen, 30)

    alice.as_user(f"cd {folder}; condor_release alice; condor_wait -wait 200 log")
    said = {name: alice.as_user(f"cat {folder}/{name}.out") for name in jobs}
    assert said == dict.fromkeys(jobs, "s3cret") | {"plain": "s3cret 1", "factory": "s3cret s3cret"}
    assert "s3cret" not in (seen := bob.as_user(SNOOP)) + site["submit"].logs() + site["worker"].logs()
    assert folder in seen


@daily
def test_the_variables_that_a_dag_imports_are_its_owners_alone(alice, bob):
    node = "executable = /bin/sh\narguments = \"-c 'echo $HF_TOKEN | wc -c'\"\ngetenv = true\noutput = out\nqueue\n"
    folder = alice.folder({"a.dag": "SUBDAG EXTERNAL B b.dag\n", "b.dag": "JOB A job.sub\n", "job.sub": node})
    alice.as_user(f"cd {folder}; HF_TOKEN=s3cret condor_submit_dag -import_env a.dag")
    alice.as_user(f"condor_wait -wait 200 {folder}/a.dag.dagman.log")
    look = f"cd {folder}; grep -l s3cret * || true; cat out"
    assert alice.as_user(look).split() == ["a.dag.condor.sub", "b.dag.condor.sub", "7"]
    assert bob.as_user(look) == "7"


def test_a_running_jobs_temporary_files_are_its_owners_alone(site, alice, bob):
    files = " ".join(f"{place}/scratch.csv" for place in ("/tmp", "/var/tmp", "/dev/shm"))
    writer = alice.script(f"mkdir /tmp/folder; echo rows | tee {files} /tmp/folder/x; touch written; {UNTIL_GO}")
    wait_for("its files", (alice.on_the_host(writer) / "written").exists)
    readers = [each.script(f"cat {files} /tmp/folder/x; true") for each in (alice, bob)]
    assert [job.output().split() for job in readers] == [["rows"] * 4, []]
    assert writer.each("JobStatus") == [RUNNING]
    writer.remove()


def test_a_proxys_password_reaches_jobs_and_shells_only_by_name(site, alice):
    look = "env | grep _proxy= | sort"
    expected = ["ftp_proxy=http://admin:named@proxy:1", "http_proxy=http://proxy:1"]
    assert alice.as_user(look).split() == alice.script(look).output().split() == expected
    # A job's own transfer plug-in gets the starter's variables.
    files = {"plugin": "#!/bin/sh\nenv >>/work/plugins.env\n", "job.sh": "#!/bin/sh\n"}
    spy = alice.submit("executable = job.sh\ntransfer_plugins = spy=plugin\ntransfer_input_files = spy://x", files)
    seen = wait_for("the plug-in", lambda: alice.as_user("grep _proxy= /work/plugins.env", check=False))
    spy.remove()
    assert "named" in seen and "hunter2" not in seen
    assert "keeping https_proxy from jobs" in (logs := site["worker"].logs()) and "hunter2" not in logs


def test_a_hold_reason_stays_text(site, alice):
    job = alice.script("sleep 300").wait_for_start()
    job.sh(f"condor_hold {job.id} -reason \"$(printf 'mine\\033]0;title\\007\\033[2J')\"")
    assert "is held: mine\\x1b]0;title\\x07\\x1b[2J" in site["submit"].run(NODE, "doctor", job.id).stdout
    job.remove()
    missing = alice.submit("executable = /bin/\033[2Jgone\ntransfer_executable = false")
    site["worker"].wait_for_log(r"/bin/\\x1b\[2Jgone")
    assert "\033" not in site["worker"].logs() + site["submit"].logs()
    missing.remove()


CLUSTER = """
import os, time
from dask.distributed import Client
from dask_jobqueue import HTCondorCluster
with HTCondorCluster(cores=1, memory="512MB", disk="100MB") as cluster, Client(cluster) as client:
    cluster.scale(jobs=1)
    print(client.submit(os.getcwd).result(timeout=200), client.submit(os.getuid).result(), flush=True)
    open("address.draft", "w").write(f"{cluster.scheduler_address} {cluster.scheduler.http_server.port}")
    os.rename("address.draft", "address")
    while not os.path.exists("done"):
        time.sleep(0.2)
"""
# One try in each process, since a failed Client can deadlock the next when it is garbage-collected.
VISIT = """
import os, sys, urllib.request
from distributed import Client
scheme, (address, port) = sys.argv[2], open(sys.argv[1]).read().split()
try:
    if scheme == "http":
        page = f"http://{address[6:].split(':')[0]}:{port}/info/main/logs.html"
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(page)
    else:
        print(Client(scheme + address[3:], timeout=4).run_on_scheduler(os.getuid))
except (OSError, RuntimeError, TypeError) as error:
    print(getattr(error, "code", "refused"))
"""


@daily
def test_a_plain_dask_cluster_admits_only_its_owner(site, alice, bob):
    folder = alice.folder({"cluster.py": CLUSTER, "visit.py": VISIT})
    outside = site.work / folder.rpartition("/")[2]
    alice.as_user(f"cd {folder}; python3 cluster.py >said 2>errors &")
    wait_for("the cluster", (outside / "address").exists, 240)
    assert (outside / "said").read_text().split() == [folder, str(ALICE)]

    visit = f"for scheme in tls tcp http; do python3 {folder}/visit.py {folder}/address $scheme; done"
    assert alice.as_user(visit).split() == [str(ALICE), "refused", "404"]
    how = {"image": bases.image("debian12"), "secret": "", "options": [f"--volume={site.work}:/work"]}
    stranger = site.start("stranger", command=["sleep", "999"], **how)
    said = [bob.as_user(visit), bob.script(visit).output(), stranger.run("sh", "-c", visit).stdout]
    assert [each.split() for each in said] == [["refused", "refused", "404"]] * 3
    (outside / "done").touch()
    site.remove("stranger")
