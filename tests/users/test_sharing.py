"""Shared folders and real accounts, with plain `docker run`."""

import re

import pytest

from tests.support.nodes import IDLE, RUNNING
from tests.support.pools import NON_ROOT, Pool
from tests.support.sharing import WHOAMI, Visitor, copy_example, give, owners_and_modes
from tests.support.shell import wait_for

daily = pytest.mark.daily
# Under the base's closed /root, with a space and with what a pattern would expand.
WORK = "/root/my work+$LOG [é]"
MACRO = "/$(LOG) #1"
# In Debian, uid 33 is www-data, and there is a `backup` with uid 34.
ALICE, BACKUP = 33, 2002
HOMES = "/var/lib/htcondor/home"


@pytest.fixture(scope="module")
def site():
    """The worker is told no user."""
    with Pool(env={"SHARED_DIRS": f"{WORK}/, /ref,{MACRO}"}) as pool:
        pool.work, reference = pool.owned_folder("work", ALICE), pool.owned_folder("ref", ALICE)
        (reference / "genome").write_text("ACGT")
        pool.shares = [f"--volume={pool.work}:{WORK}", f"--volume={reference}:/ref:ro"]
        pool.shares += [f"--volume={pool.work}:{MACRO}"]
        pool.start("head")
        pool.start("submit", options=pool.shares, env={"SUBMIT_USER": f"alice:{ALICE},backup:{BACKUP}:100,carol"})
        pool.start("worker", "worker1", options=pool.shares, env={"NUM_CPUS": "4"})
        yield pool.wait()


@pytest.fixture
def alice(site):
    return Visitor(site["submit"], "alice", ALICE, site.work, WORK)


@pytest.fixture
def backup(site):
    return Visitor(site["submit"], "backup", BACKUP, site.work, WORK)


def test_ten_jobs_read_one_large_file_in_place_and_their_results_are_their_owners(site, alice):
    with (site.work / "big").open("wb") as big:
        big.truncate(300 * 10**6)
    description = "arguments = $(Process)\ntransfer_input_files = ../big\npreserve_relative_paths = true"
    job = alice.script("stat -c '%s %i' ../big >result.$1", description, queue="queue 10").wait()
    results = sorted(alice.on_the_host(job).glob("result.*"))
    assert [path.read_text() for path in results] == [f"300000000 {(site.work / 'big').stat().st_ino}\n"] * 10
    assert {(path.stat().st_uid, path.stat().st_mode & 0o777) for path in results} == {(ALICE, 0o644)}
    assert set(job.history("int(BytesRecvd)", "int(BytesSent)")) == {"0 0"}


def test_the_folder_decides_and_name_home_and_passwd_entry_agree(site, alice):
    home, getenv = f"initialdir = ../../..{HOMES}/alice\noutput = who.$(Cluster)\n", "getenv = true"
    jobs = [alice.script(WHOAMI, case) for case in ("", getenv, "should_transfer_files = YES", home, home + getenv)]
    in_place, with_getenv, sandboxed = (job.output() for job in jobs[:3])
    owner = f"33:33 alice alice {HOMES}/alice {HOMES}/alice"
    assert [in_place, with_getenv] == [f"{owner} {job.folder}" for job in jobs[:2]]
    assert sandboxed.startswith(f"{owner} /var/lib/htcondor/execute/")
    for job in jobs[3:]:
        slot = r"(5\d+):\1 (slot1_\d) \2 (\S+) \3 /var/lib/htcondor/execute/\S+"
        assert re.fullmatch(slot, job.output(f"~/who.{job.id}"))


def test_no_transfer_from_a_folder_that_is_not_shared_is_refused(alice):
    descriptions = [f"should_transfer_files = NO\n{more}" for more in ("", "max_materialize = 1")]
    assert all(alice.refusal(each, "/ref") == "" for each in descriptions)
    assert all("share add" in alice.refusal(each) for each in descriptions)
    # An admin's own FILESYSTEM_DOMAIN is not ours to judge.
    assert alice.refusal('should_transfer_files = NO\nMY.FileSystemDomain = "lab"') == ""
    alice.as_user("condor_rm -constraint 'JobStatus == 5'")


def test_a_job_reads_what_modes_allow_its_owner_and_can_claim_no_other(site, alice, backup):
    (site.work / "private").write_text("alice's\n")
    (site.work / "private").chmod(0o600)
    give(site.work / "private", ALICE)
    look = f"id -u; cat '{WORK}/private' /ref/genome; touch /ref/new; true"
    forged = f'MY.SharedOwner = "alice:33:33"\nMY.RunAsOwner = true\ninitialdir = {HOMES}/backup\noutput = forged'
    jobs = [alice.script(look), backup.script(look), backup.script(look, forged)]
    assert [job.output().split() for job in jobs[:2]] == [["33", "alice's", "ACGT"], ["2002", "ACGT"]]
    uid, *seen = jobs[2].output("~/forged").split()
    assert int(uid) > 50000 and seen == ["ACGT"]
    assert "Read-only" in jobs[0].read("err")


@daily
@pytest.mark.parametrize("description", ["environment = HOME=/tmp;A=b c", "env = HOME=/tmp;A=b c"])
def test_a_jobs_own_environment_wins(alice, description):
    assert alice.script('echo "$HOME $A $USER"', description).output() == "/tmp b c alice"


@daily
def test_an_account_that_workers_cannot_know_is_refused_in_a_shared_folder(site):
    site["submit"].sh("/usr/sbin/useradd --create-home --uid 3456 guest")
    submit = "condor_submit executable=/bin/true hold=true -queue 1 2>&1"
    assert "guest is not in SUBMIT_USER" in site["submit"].sh(f"cd /ref; {submit}", user="guest", check=False)
    assert "1 job(s) submitted" in site["submit"].sh(f"cd ~guest; {submit}; condor_rm guest", user="guest")


@daily
def test_dask_from_a_shared_folder(site, alice):
    folder = copy_example("jobs/dask", site.work, ALICE)
    assert "2 workers found 328350" in alice.as_user(f"cd '{WORK}/{folder.name}'; python3 squares.py")
    assert {path.stat().st_uid for path in folder.glob("dask-logs/*")} == {ALICE}


@daily
def test_a_shared_path_stays_text(site):
    job = Visitor(site["submit"], "alice", ALICE, site.work, MACRO).script("pwd")
    assert job.output() == job.folder


@daily
def test_a_name_or_uid_that_the_base_has_and_a_uid_that_was_not_given(site, backup):
    assert backup.script(WHOAMI).output().startswith(f"2002:100 backup backup {HOMES}/backup {HOMES}/backup /root/")
    uid = int(site["submit"].sh("id -u carol"))
    assert Visitor(site["submit"], "carol", uid, site.work, WORK).script("id -un; id -u").output() == f"carol\n{uid}"


@daily
def test_cleaning_up_after_a_job_spares_its_owners_other_jobs(site, alice):
    def sleepers():
        return sorted(re.findall(r"sleep (90\d)$", site["worker1"].sh("/bin/ps -eo args"), re.MULTILINE))

    # With no parent and no environment to tell whose it is.
    stray = "(setsid env -i sleep {} >/dev/null 2>&1 &); until [ -e go ]; do sleep 0.2; done"
    first, second = (alice.script(stray.format(number)) for number in (901, 902))
    wait_for("both to start", lambda: sleepers() == ["901", "902"])
    first.sh("touch go")
    wait_for("the first's to go", lambda: "901" not in sleepers())
    assert sleepers() == ["902"] and second.each("JobStatus") == [RUNNING]
    second.remove()
    wait_for("the second's to go", lambda: not sleepers())


@daily
@pytest.mark.parametrize(
    ("description", "in_place"),
    [
        ("transfer_input_files = /ref/genome", True),
        ("should_transfer_files = NO", True),
        ("run_as_owner = false", True),
        ("transfer_input_files = /etc/hostname", False),
        ('transfer_output_remaps = "a = b"', False),
        (f"error = {HOMES}/alice/elsewhere", False),
    ],
)
def test_a_job_that_needs_a_transfer_gets_a_sandbox_as_its_owner(alice, description, in_place):
    job = alice.script("id -un; pwd; ls -l a >/dev/null 2>&1 || touch a", description)
    name, folder = job.output().splitlines()
    assert (name, folder == job.folder) == ("alice", in_place)


@daily
def test_inputs_that_stay_where_they_are_draw_a_warning(alice):
    assert "stay at the paths" in alice.refusal("transfer_input_files = /ref/genome", "/ref")
    assert alice.refusal("transfer_input_files = genome", "/ref") == ""
    alice.as_user("condor_rm -constraint 'JobStatus == 5'")


@daily
def test_a_dag_and_an_mpi_job_run_in_the_folder(site, alice):
    folder = copy_example("workflows/dagman", site.work, ALICE)
    steps = "condor_submit_dag sum.dag; condor_wait -wait 120 sum.dag.dagman.log"
    alice.as_user(f"cd '{WORK}/{folder.name}'; {steps}")
    assert ((folder / "total").read_text(), (folder / "total").stat().st_uid) == ("5050\n", ALICE)

    site.start("worker", "worker2", options=site.shares, env={"NUM_CPUS": "4"}).wait_until_ready()
    code = "from mpi4py import MPI\nrank = MPI.COMM_WORLD.rank\nopen(f'rank{rank}', 'w').write(str(rank) * 5000000)\n"
    code += "hosts = MPI.COMM_WORLD.gather(MPI.Get_processor_name())\nrank or print(len(hosts), len(set(hosts)))"
    description = "universe = parallel\nexecutable = /opt/htcondor/bin/condor_mpirun\narguments = python3 ranks.py\n"
    job = alice.submit(f"{description}machine_count = 2\nrequest_cpus = 3\nrequest_memory = 512", {"ranks.py": code})
    assert job.output() == "6 2"
    written = {path.name: (path.stat().st_uid, path.read_text()) for path in alice.on_the_host(job).glob("rank?*")}
    del written["ranks.py"]
    assert written == {f"rank{n}": (ALICE, str(n) * 5000000) for n in range(6)}
    # The slots are free again before the usual timeout for unused claims has passed.
    assert "limit is 1," in site["submit"].wait_for_log("has been unused for")
    site["worker2"].stop()
    site.remove("worker2")
    assert site.denials() == []


@daily
def test_only_a_worker_that_shares_the_folder_and_has_the_account_takes_the_job(pool):
    work = pool.owned_folder("work", 1000, 0o2750)
    (work / "notes").touch(0o600)
    before = owners_and_modes(give(work, 1000))
    pool.base, sharing = "musl", {"SHARED_DIRS": "/work"}
    mount = [f"--volume={work}:/work"]
    pool.start("head")
    submit = pool.start("submit", options=mount, env=sharing | {"SUBMIT_USER": "alice:1000"})
    pool.start("worker", "mounts-only", options=mount)
    pool.wait()
    job = Visitor(submit, "alice", 1000, work, "/work").script("hostname; id -u")
    submit.diagnosis("is from /work, which no worker shares")
    assert submit.script("hostname").output() == "mounts-only"

    pool.start("worker", "another-alice", options=mount, env=sharing | {"SUBMIT_USER": "alice:1001"})
    one_uid = pool.start("worker", "one-uid", options=[*mount, *NON_ROOT], env=sharing)
    one_uid.wait_for_log("cannot run jobs as alice:1000:1000: this worker runs as uid 1234")
    pool.wait()
    submit.diagnosis("runs as alice:1000:1000, but no worker that shares /work has that account")
    assert job.each("JobStatus") == [IDLE]

    pool.start("worker", "her-uid", options=[*mount, *NON_ROOT, "--user=1000:1000"], env=sharing)
    assert job.output().split() == ["her-uid", "1000"]
    assert before.items() <= owners_and_modes(work).items()


@daily
def test_mini_shares_too(pool):
    work = pool.owned_folder("work", 1000)
    variables = {"SHARED_DIRS": "/work", "SUBMIT_USER": "alice:1000"}
    mini = pool.start("mini", base="musl", options=[f"--volume={work}:/work"], env=variables).wait_until_ready()
    for universe in ("vanilla", "local"):
        job = Visitor(mini, "alice", 1000, work, "/work").script(WHOAMI, f"universe = {universe}")
        assert job.output() == f"1000:1000 alice alice {HOMES}/alice {HOMES}/alice {job.folder}"


@daily
@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"SHARED_DIRS": "/missing"}, "/missing, which is no folder in this container. Mount it"),
        ({"SHARED_DIRS": "work"}, "needs full paths"),
        ({"SHARED_DIRS": "/var/lib"}, "overlaps the node's own /var/lib/htcondor"),
        ({"SHARED_DIRS": "/opt/htcondor/bin"}, "overlaps the node's own /opt/htcondor"),
        ({"SUBMIT_USER": "alice:40000"}, "need a uid each"),
        ({"SUBMIT_USER": "alice:1000,bob:1000"}, "need a uid each"),
        ({"SUBMIT_USER": "alice:1000:40000"}, "gid is that of the daemons"),
        ({"SUBMIT_USER": "alice:0"}, "is root's"),
        ({"SUBMIT_USER": "alice:1000", "SLOT_USER": "alice"}, "SLOT_USER=alice has the uid of"),
        ({"SUBMIT_USER": "alice:50001"}, None),
    ],
)
def test_a_wrong_share_or_uid_gets_one_line(pool, variables, cause):
    given = [
        f"--env={name}={value}" for name, value in ({"CONDOR_HOST": "head", "SHARED_DIRS": "/tmp"} | variables).items()
    ]
    options = [*given, pool.mount("/run/secrets/poolpasswd", pool.password)]
    done = pool.once("check", "worker", options=options, base="musl", check=False)
    assert re.fullmatch(f"condorbox: .*{cause}.*\n" if cause else "", done.stderr) and done.returncode == bool(cause)
