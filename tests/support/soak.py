"""Run jobs while faults strike at random, and check every job's output."""

import random
import time

from tests.support.images import image
from tests.support.shell import docker

# Short, so that a lost worker's jobs run again soon.
SETTINGS = {"JOB_LEASE_SECONDS": "30", "DRAIN_SECONDS": "1"}
ROOM = "/var/lib/htcondor/filler"


def small_volume(pool, name):
    """A state volume of 64 MB. It is in memory, so it lasts only while a container has it."""
    size = ["--opt=type=tmpfs", "--opt=device=tmpfs", "--opt=o=size=64m,mode=755"]
    docker("volume", "create", f"--label={pool.label}", *size, f"{pool.id}-{name}")
    return pool.volume(name)


def keep_mounted(pool, volume):
    docker(
        "run",
        "-d",
        f"--label={pool.label}",
        "--network=none",
        "--no-healthcheck",
        volume,
        image("head"),
        "sleep",
        "99999",
    )


def fill(node):
    node.sh(f"dd if=/dev/zero of={ROOM} bs=64k 2>/dev/null || true")


def free(node):
    node.sh(f"rm {ROOM}")


class Soak:
    def __init__(self, pool, seed):
        self.pool, self.random, self.workers = pool, random.Random(seed), 0
        pool.env |= SETTINGS
        self.queue = small_volume(pool, "queue")
        docker(
            "run",
            "-d",
            f"--label={pool.label}",
            "--network=none",
            self.queue,
            pool.start("head").inspect()["Image"],
            "sleep",
            "99999",
        )
        pool.start("submit", options=[self.queue])
        self.add_worker()
        self.add_worker()

    def add_worker(self):
        self.workers += 1
        self.pool.start("worker", f"worker{self.workers}")

    def any_worker(self):
        return self.pool[self.random.choice([name for name in self.pool.nodes if name.startswith("worker")])]

    def pause(self):
        time.sleep(self.random.uniform(1, 6))  # the length of an outage, or of the calm between two

    def move_the_head(self):
        self.pool.vacate("head")
        self.pause()
        self.pool.start("head")

    def move_submit(self):
        self.pool.vacate("submit")
        self.pause()
        self.pool.start("submit", options=[self.queue]).wait_until_ready()

    def stop_a_worker(self):
        worker = self.any_worker().wait_until_ready()
        assert worker.stop() == 0
        self.pool.remove(worker.name)
        self.add_worker()

    def kill_a_worker(self):
        self.pool.remove(self.any_worker().name)
        self.add_worker()

    def cut_a_worker_off(self):
        worker = self.any_worker()
        docker("network", "disconnect", self.pool.network, worker.container)
        self.pause()
        self.pool.remove(worker.name)
        self.add_worker()

    def kill_a_daemon(self):
        daemons = {
            "head": ["collector", "negotiator"],
            "submit": ["schedd", "shadow"],
            self.any_worker().name: ["startd", "starter"],
        }
        name = self.random.choice(list(daemons))
        self.pool[name].sh(f"kill -9 $(pidof condor_{self.random.choice(daemons[name])})", check=False)

    def fill_the_queues_volume(self):
        fill(self.pool["submit"])
        self.pause()
        free(self.pool["submit"])

    FAULTS = (
        move_the_head,
        move_submit,
        stop_a_worker,
        kill_a_worker,
        cut_a_worker_off,
        kill_a_daemon,
        fill_the_queues_volume,
    )

    def run(self, count, rounds):
        """Strike with every fault once a round, in a random order. Return the jobs once they have ended."""
        description = "arguments = $(Process)\noutput = out.$(Process)\nlog = /dev/null\nerror = /dev/null"
        jobs = self.pool.wait()["submit"].script("sleep 2; echo $(($1 * $1))", description, queue=f"queue {count}")
        for _ in range(rounds):
            for fault in self.random.sample(self.FAULTS, len(self.FAULTS)):
                self.pause()
                print(time.strftime("%X"), fault.__name__)
                fault(self)
        jobs.node = self.pool["submit"].wait_until_ready()
        return jobs.wait(timeout=200 + 2 * count)


def assert_every_output_is_right(jobs, count):
    assert jobs.read(" ".join(f"out.{n}" for n in range(count))).split() == [str(n * n) for n in range(count)]
