"""Jobs that name an image. Each worker is a stand-in that goes by another's name."""

import pytest

from tests.support.nodes import IDLE
from tests.support.pools import NON_ROOT, Pool
from tests.support.shell import wait_for

LAB = "registry.example.org/lab/tools:v1"
ANY_JOB = "START = true\n"


@pytest.fixture(scope="module")
def site():
    with Pool("musl") as pool:
        pool.start("head")
        pool.start("submit", env={"SUBMIT_USER": "alice,bob"})
        pool.start("worker", "plain", env={"OS_IMAGE": "stand-in"})
        tool = pool.mount("/opt/lab/bin/tool", '#!/bin/sh\necho "$LAB_NAME tool: $*"\n', 0o755)
        variables = {"OS_IMAGE": LAB, "LAB_NAME": "ours", "PATH": "/opt/lab/bin:/usr/bin:/bin"}
        pool.start("worker", "lab", env=variables, options=[tool])
        yield pool.wait()


def test_a_job_runs_on_the_worker_with_its_image_however_that_is_spelt(site):
    wanted = {
        "container_image = docker://stand-in": "plain",
        "docker_image = docker.io/library/stand-in:latest": "plain",
        f"universe = docker\ndocker_image = {LAB}": "lab",
        f"universe = container\ncontainer_image = docker://{LAB}": "lab",
        f"universe = parallel\nmachine_count = 1\ncontainer_image = docker://{LAB}": "lab",
        "universe = parallel\nmachine_count = 1\ndocker_image = library/stand-in": "plain",
    }
    jobs = [site["submit"].script("hostname", description) for description in wanted]
    assert [job.output() for job in jobs] == list(wanted.values())


def test_an_attribute_of_the_users_own_names_no_image(site):
    assert site["submit"].script("echo ran", '+ContainerImage = "a note"').output() == "ran"


def test_each_job_of_a_factory_may_have_its_own_image(site):
    description = "max_materialize = 1\ncontainer_image = docker://$(image)\noutput = out.$(Process)"
    job = site["submit"].script("hostname", description, queue=f"queue image in ({LAB}, stand-in)")
    wait_for("both", lambda: job.sh("cat out.*", check=False).split() == ["lab", "plain"])


def test_a_program_may_be_the_images_or_the_users(site):
    submit, common = site["submit"], f"container_image = docker://{LAB}\narguments = a b\n"
    own = submit.folder({"own.sh": "#!/bin/sh\ntool own\n"})
    by_path = submit.submit(f"{common}executable = /opt/lab/bin/tool")
    by_name = submit.submit(f"{common}executable = tool\ntransfer_executable = false")
    missing = submit.submit(f"{common}executable = loot\ntransfer_executable = false")
    from_home = submit.submit(f"{common}executable = {own}/own.sh")
    parallel = submit.script('tool "$@"', f"{common}universe = parallel\nmachine_count = 1")
    assert [job.output() for job in (by_path, by_name, parallel)] == ["ours tool: a b"] * 3
    assert from_home.output() == "ours tool: own"
    assert "no program loot on this image's PATH" in missing.wait().read("err")


def test_doctor_says_which_images_there_are(site):
    job = site["submit"].script("true", "container_image = docker://stand-in:other")
    assert f"asks for the image docker://stand-in:other, but the workers have: {LAB}, stand-in." in site[
        "submit"
    ].doctor(job.id)
    job.remove()


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ("executable=/bin/true container_image=/etc", "only images from a registry"),
        ("executable=/bin/true 'docker_image=a;b $$(c)'", "only images from a registry"),
        ("docker_image=stand-in", "ENTRYPOINT and CMD are not run"),
    ],
)
def test_what_cannot_run_is_refused(site, commands, cause):
    assert cause in site["submit"].as_user(f"! condor_submit {commands} -queue 1 2>&1")


def test_the_token_of_a_users_image_gets_only_that_users_jobs_for_only_that_pod(site):
    """Each of these workers has a config that would take any job, as an image's author could arrange."""
    head, submit, folder = site["head"], site["submit"], site.owned_folder("token", 1234)
    as_its_pod = ["--user=1234", "--hostname=pod-1", "--env=OWNER_ONLY=alice", f"--volume={folder}:/out"]
    site.once("pod-token", "u1", "/out", options=[*as_its_pod, site.mount("/run/secrets/poolpasswd", site.password)])
    assert [path.name for path in folder.iterdir()] == ["daemon.tokens"]

    def admit(pod):
        head.sh(f"echo CONDORBOX_IMAGE_PODS={pod}@images.pool.internal >/var/lib/htcondor/run/image-pods.conf")
        head.sh("condor_reconfig -collector")

    def advertises(node, *lines):
        """Whether the head takes a slot with these attributes."""
        ad = "\n".join(['MyType = "Machine"', 'MyAddress = "<127.0.0.1:1>"', "Forged = true", *lines])
        node.sh("cat >/dev/shm/ad; condor_advertise UPDATE_STARTD_AD /dev/shm/ad", input=ad, check=False)
        taken = head.sh("condor_status -constraint Forged -af Name")
        head.sh("""printf 'MyType = "Query"\nTargetType = "Machine"\nRequirements = Forged\n' >/tmp/q""")
        head.sh("condor_advertise INVALIDATE_STARTD_ADS /tmp/q")
        return bool(taken)

    admit("pod-1.u1.alice")
    options = [
        *NON_ROOT,
        "--tmpfs=/var/lib/htcondor:exec,uid=1234",
        site.mount("/etc/condor/config.d/any.conf", ANY_JOB),
    ]
    variables = {"OS_IMAGE": "theirs", "DEDICATED_SCHEDULER": "none", "IMAGE_JOBS_ONLY": "yes"}
    secret = f"--volume={folder}:/run/secrets/condor:ro"
    pod = site.start("worker", "pod-1", env=variables, options=options, secret=secret).wait_until_ready()

    bobs = "condor_submit -terse executable=/bin/true docker_image=theirs -queue 1"
    bobs_job = submit.sh(f"condorbox-node shell --user bob {bobs}").split()[0]
    imageless = submit.script("true", 'requirements = Machine == "pod-1"')
    assert submit.script("hostname", "docker_image = theirs").output() == "pod-1"
    assert submit.sh(f"condor_q {bobs_job} {imageless.id} -af JobStatus NumJobStarts").split() == [IDLE, "0"] * 2
    submit.sh("condor_rm -all")

    own = ('Name = "slot9@pod-1"', 'Machine = "pod-1"')
    assert advertises(pod, *own)
    assert not advertises(pod, 'Name = "slot1@lab"', own[1])
    assert not advertises(pod, own[0], 'Machine = "lab"')
    assert not advertises(pod, *own, "DedicatedScheduler = TARGET.Scheduler")
    assert (
        pod.run("condor_q", "-name", "submit@").returncode and not head.run("condor_q", "-name", "submit@").returncode
    )
    admit("pod-1.u2.alice")
    wait_for("the token of a pod that is gone to be refused", lambda: not advertises(pod, *own))
    assert pod.run("condor_status").returncode
    site.remove("pod-1")
