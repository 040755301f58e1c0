"""How soon a new container of the mini image has run a job."""

from benchmarks.commands import at_most
from benchmarks.latency import JOB, timed
from tests.support.images import image
from tests.support.pools import Pool
from tests.support.shell import docker

TARGET = 4


def sample(chosen: str) -> float:
    with Pool() as pool:
        options = [f"--label={pool.label}", f"--network={pool.network}"]

        def first_job() -> None:
            container = docker("run", "-d", *options, chosen)
            # condor_master finds the pool starting, and waits for it.
            script = f"cd; condor_master; printf '{JOB}queue' | condor_submit -; condor_wait -wait 60 log"
            docker("exec", "--user=submituser", container, "sh", "-ec", script)

        return timed(first_job)


def measure(rounds: int) -> list[list[str]]:
    samples = [sample(image("minicondor")) for _ in range(rounds)]
    return [["Seconds", "condorbox", "Target"], at_most("From `docker run` to the first finished job", samples, TARGET)]
