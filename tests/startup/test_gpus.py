"""GPUs, with a mock driver."""

import pytest

from tests.support import gpus
from tests.support.nodes import IDLE, RUNNING, UNTIL_GO
from tests.support.parts import in_part
from tests.support.shell import wait_for

IDS = ["GPU-a0a0a0a0", "GPU-a1a1a1a1"]


def found(node):
    return node.sh("condor_status -af TotalGPUs DetectedGPUs")


def test_each_job_gets_its_own_gpu_and_a_third_waits(pool):
    mount = f"--volume={gpus.driver(pool.folder)}:/usr/lib/libcuda.so.1:ro"
    worker = pool.start("worker", options=[mount], env={"NUM_CPUS": "4"})
    submit = pool.up(0)["submit"]
    jobs = submit.script(
        f"echo $CUDA_VISIBLE_DEVICES; {UNTIL_GO} >&2", "request_gpus = 1\noutput = out.$(Process)", queue="queue 3"
    )
    jobs.wait_for_status(RUNNING, RUNNING, IDLE)
    wait_for("the slots", lambda: sorted(submit.sh("condor_status -const DynamicSlot -af AssignedGPUs").split()) == IDS)

    # A later job that asks for none runs meanwhile, and sees none.
    assert submit.script("echo $CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES").output() == "10000 none"
    assert sorted(jobs.each("JobStatus")) == [IDLE, RUNNING, RUNNING]
    assert submit.doctor() == "No problems found."
    worker.sh("touch /tmp/go")
    assert sorted(uuid[:12] for uuid in jobs.output("out.0 out.1").split()) == IDS
    assert [uuid[:12] in IDS for uuid in submit.example("gpu", "gpu.sub").output("gpu.*.out").split()] == [True] * 2


@pytest.mark.bases
@pytest.mark.parametrize(("name", "glibc"), [("centos7", "2.17"), ("el9", "2.34")])
def test_the_driver_is_found_through_the_bases_loader_cache(pool, name, glibc):
    options = [
        f"--volume={gpus.driver(pool.folder, glibc=glibc)}:/opt/driver/libcuda.so.1:ro",
        pool.mount("/root/config/pre-exec.sh", "echo /opt/driver >/etc/ld.so.conf; ldconfig\n"),
    ]
    assert found(pool.start("mini", base=name, options=options).wait_until_ready()) == f"2 {', '.join(IDS)}"


@pytest.mark.parametrize("name", ["debian12", *in_part("bases", "musl", "nolibc")])
def test_a_stub_on_the_path_is_passed_over(pool, name):
    stub = gpus.driver(pool.folder / "stubs", gpus=0)
    (stub.parent / "libcuda.so").symlink_to(stub.name)
    options = [
        f"--volume={stub.parent}:/usr/local/cuda/lib64/stubs:ro",
        f"--volume={gpus.driver(pool.folder / 'real').parent}:/usr/local/nvidia/lib64:ro",
    ]
    node = pool.start("mini", base=name, options=options, env={"LD_LIBRARY_PATH": "/usr/local/cuda/lib64/stubs"})
    assert found(node.wait_until_ready()).startswith("2 GPU-")


@pytest.mark.bases
def test_doctor_notices_gpus_that_were_given_but_not_found(pool):
    given = pool.start("mini", "given", options=["--device=/dev/null:/dev/nvidia0"])
    plain = pool.start("mini", "plain", env={"NVIDIA_VISIBLE_DEVICES": "all"})
    pool.wait()
    assert "given GPUs (/dev/nvidia0 exists), but HTCondor found none" in given.doctor()
    assert plain.doctor() == "No problems found."
    assert wait_for("its slot", lambda: plain.sh("condor_status -af TotalGPUs")) == "0"
