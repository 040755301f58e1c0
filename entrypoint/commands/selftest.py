"""Run a batch job, then a parallel job across two workers if there are two. They need nothing of the base."""

import os
import tempfile
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.commands import shell
from entrypoint.condor import tools
from entrypoint.settings import node
from entrypoint.system import paths

WAIT_SECONDS = 240
COMMON = f"""
executable = {paths.LIBEXEC}/busybox
transfer_executable = false
request_memory = 32
request_disk = 1M
log = job.log
"""
BATCH = """
arguments = "sh -c 'echo hello from a batch job on `hostname`'"
output = 0.out
"""
PARALLEL = """
universe = parallel
machine_count = 2
request_cpus = {cpus}
arguments = "sh -c 'echo hello from node $(Node) of a parallel job on `hostname`'"
output = $(Node).out
+ParallelShutdownPolicy = "WAIT_FOR_ALL"
"""


def _run(kind: str, description: str, nodes: int) -> None:
    with tempfile.TemporaryDirectory(prefix="selftest-", dir=Path.home()) as folder:
        os.chdir(folder)
        Path("job.sub").write_text(f"{COMMON}{description}queue\n")
        submitted = tools.run("condor_submit", "-terse", "job.sub", timeout=60)
        if not submitted.ok:
            raise Problem(f"the {kind} job was refused: {submitted.errors}")
        tools.run("condor_wait", "job.log", timeout=WAIT_SECONDS)
        outputs = [path.read_text() for path in sorted(Path().glob("*.out"))]
        if len([text for text in outputs if text.startswith("hello")]) != nodes:
            tools.run("condor_rm", submitted.output.partition(".")[0])
            raise Problem(f"the {kind} job did not finish in {WAIT_SECONDS} s. Run: condorbox-node doctor")
        print(*outputs, sep="", end="", flush=True)


def run() -> None:
    if os.geteuid() == 0 or not os.access(os.environ.get("HOME", "/"), os.W_OK):
        shell.run(str(paths.NODE), "selftest")
    _run("batch", BATCH, 1)
    ours = f'DedicatedScheduler == "DedicatedScheduler@{node.load().submit_name}@" && SlotType != "Dynamic"'
    sizes = sorted(
        map(int, tools.run("condor_status", "-constraint", ours, "-af", "int(TotalSlotCpus)").output.split())
    )
    if len(sizes) < 2:
        print("no parallel job was run: it takes two workers")
    else:
        # As large as two workers allow, so that both nodes do not fit on one.
        _run("parallel", PARALLEL.format(cpus=sizes[-2]), 2)
