"""Run honest jobs beside hostile ones while faults strike at random, and check what became of each."""

import random
import re
import time

from tests.support.images import image
from tests.support.nodes import HELD, NODE
from tests.support.shell import docker, exclusive, wait_for

# A short lease, so that a lost worker's jobs run again soon.
SETTINGS = {
    "JOB_LEASE_SECONDS": "30",
    "DRAIN_SECONDS": "1",
    "SHARED_DIRS": "/work",
    "SUBMIT_USER": "alice:1201,eve:1202",
}
WORKER = ["--memory=1200m", "--memory-swap=1200m", "--pids-limit=400", "--tmpfs=/var/lib/htcondor:exec,size=200m"]
# It holds a lock on its name, which every container sees. A few outlast a lease, and node 1 outlasts node 0.
HONEST = """set -e; umask 0
exec 9>>/work/locks/$1
flock -nE 99 9 || { [ $? = 99 ] && echo $1 >>/work/out/twice; exit 1; }
sleep $(($2 % 200 == 199 ? 40 : ($2 % 10 == 0) + 4 * ${3:-0}))
echo $1"""
HOSTILE = {
    "hog": "exec python3 -c 'blocks = [b\"x\" * 2**20 for _ in range(10**5)]'",
    # It writes on after a failure. Of two on one worker, the smaller would otherwise stop before it is the cause.
    "filler": "while true; do cat /dev/zero >>big; sleep 1; done",
    "bomb": "f() { f | f & }; f; sleep 300",
}
COMMON = "transfer_executable = false\nrequest_disk = 5M\nerror = /dev/null\n"
ROOM = "/var/lib/htcondor/filler"


def small_volume(pool, name, size="64m"):
    """A state volume that is in memory, so it lasts only while a container has it."""
    kind = ["--opt=type=tmpfs", "--opt=device=tmpfs", f"--opt=o=size={size},mode=755"]
    docker("volume", "create", f"--label={pool.label}", *kind, f"{pool.id}-{name}")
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


def events_of(outputs, log):
    """What the log says of the jobs that should have made these. A submit event ends with its job's name."""
    events = re.findall(r"(?ms)^(\d+ \((\d+\.\d+)\..*?)^\.\.\.$", log)
    names = {name.rstrip("01") if "parallel" in name else name for name in outputs}
    jobs = {job for text, job in events if names.intersection(text.split())}
    return "".join(text for text, job in events if job in jobs)


class Soak:
    def __init__(self, pool, seed):
        self.pool, self.random, self.workers, self.cut_off = pool, random.Random(seed), 0, None
        pool.env |= SETTINGS
        self.work = pool.owned_folder("work", 1201)
        for name in ("locks", "out"):
            pool.owned_folder(f"work/{name}", 1201, 0o777)
        for name, text in {"honest": HONEST, **HOSTILE}.items():
            pool.file(f"work/{name}", f"#!/bin/bash\n{text}\n", 0o755)
        self.share, self.queue = f"--volume={self.work}:/work", small_volume(pool, "queue", "256m")
        keep_mounted(pool, self.queue)
        self.expected, self.hostile = set(), 0
        pool.start("head", env={"SHARED_DIRS": None})
        self.add_submit()
        for _ in range(3):
            self.add_worker()

    def add_submit(self):
        return self.pool.start("submit", options=[self.queue, self.share])

    def add_worker(self):
        self.workers += 1
        self.pool.start("worker", f"worker{self.workers}", env={"NUM_CPUS": "6"}, options=[*WORKER, self.share])

    def any_worker(self):
        worker = self.pool[self.random.choice([name for name in self.pool.nodes if name.startswith("worker")])]
        print(f"  {worker.name}, at {worker.address}")
        return worker

    def pause(self):
        time.sleep(self.random.uniform(1, 6))  # the length of an outage, or of the calm between two

    def move_the_head(self):
        self.pool.vacate("head")
        self.pause()
        self.pool.start("head", env={"SHARED_DIRS": None})

    def move_submit(self):
        self.pool.vacate("submit")
        self.pause()
        self.add_submit().wait_until_ready()

    def stop_a_worker(self):
        worker = self.any_worker().wait_until_ready()
        assert worker.stop() == 0
        self.pool.remove(worker.name)
        self.add_worker()

    def kill_a_worker(self):
        self.pool.remove(self.any_worker().name)
        self.add_worker()

    def cut_a_worker_off(self):
        """It runs on until the next is cut off, which is longer than a lease."""
        if self.cut_off:
            self.cut_off.kill()
        self.cut_off = self.pool.nodes.pop(self.any_worker().name)
        with exclusive("remove"):
            docker("network", "disconnect", self.pool.network, self.cut_off.container)
        self.add_worker()

    def kill_a_daemon(self):
        daemons = {
            "head": ["collector", "negotiator"],
            "submit": ["schedd", "shadow"],
            self.any_worker().name: ["startd", "starter"],
        }
        name = self.random.choice(list(daemons))
        daemon = self.random.choice(daemons[name])
        print(f"  the {daemon} of {name}")
        self.pool[name].sh(f"kill -9 $(pidof condor_{daemon})", check=False)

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

    def submit(self, description, user="alice"):
        self.pool["submit"].run(NODE, "shell", "--user", user, "condor_submit", input=COMMON + description, check=True)

    def add_jobs(self, batch, count):
        """Two are parallel, and of the rest half run in the shared folder. Every other hog says what it needs."""
        self.pool["submit"].wait_until_ready()
        honest = "executable = /work/honest\narguments = $(name) {}\noutput = /work/out/$(name)\nlog = /work/log\n"
        honest += "submit_event_notes = $(name)\n"
        kinds = {"shared": "initialdir = /work", "sandbox": 'transfer_output_files = ""'}
        for (kind, line), some in zip(kinds.items(), (count // 2 - 1, count - count // 2 - 1), strict=True):
            self.submit(f"name = {kind}-{batch}-$(Process)\n{honest.format('$(Process)')}{line}\nqueue {some}")
            self.expected |= {f"{kind}-{batch}-{n}" for n in range(some)}
            nodes = 'universe = parallel\nmachine_count = 2\nrequest_cpus = 4\n+ParallelShutdownPolicy = "WAIT_FOR_ALL"'
            name = f"{kind}-parallel-{batch}"
            wrapped = honest.replace("$(name) ", "$(name)$(Node) ").replace("out/$(name)", "out/$(name)$(Node)")
            self.submit(f"name = {name}-\n{wrapped.format('0 $(Node)')}{line}\n{nodes}\nqueue")
            self.expected |= {f"{name}-0", f"{name}-1"}
        for name in HOSTILE:
            self.submit(f"executable = /work/{name}\n{'request_memory = 600' * (batch % 2)}\nqueue", user="eve")
            self.hostile += 1

    def queue_of(self, user):
        answer = self.pool["submit"].run("/opt/htcondor/bin/condor_q", user, "-af", "JobStatus", "HoldReason")
        return ["no answer"] if answer.returncode else answer.stdout.splitlines()

    def run(self, count, rounds):
        """Each round adds its share of the jobs, and strikes with every fault once, in a random order."""
        self.pool.wait()
        for batch in range(rounds):
            self.add_jobs(batch, count // rounds)
            for fault in self.random.sample(self.FAULTS, len(self.FAULTS)):
                self.pause()
                print(time.strftime("%X"), fault.__name__)
                fault(self)

        def settled():
            return all(line.startswith(HELD) for line in self.queue_of("alice") + self.queue_of("eve"))

        wait_for("every job to end or be held", settled, 300 + count / 2, pause=2)
        return self

    def assert_no_honest_job_was_harmed(self):
        assert not (left := self.queue_of("alice")), left
        log = (self.work / "log").read_text()
        outputs = {path.name: path.read_text().strip() for path in (self.work / "out").iterdir()}
        assert "twice" not in outputs, f"{outputs['twice']}\n{events_of(outputs['twice'].split(), log)}"
        wrong = {name: outputs.get(name) for name in self.expected if outputs.get(name) != name}
        assert not wrong, f"{wrong}\n{events_of(wrong, log)}"
        harmed = re.findall(r".*Job was held.*\n.*|.*\n.*(?:Abnormal termination|return value [1-9]).*", log)
        assert not harmed, harmed
        reasons = self.queue_of("eve")
        causes = [len([line for line in reasons if word in line]) for word in ("memory", "disk", "processes")]
        assert causes == [self.hostile // 3] * 3, reasons
        print(f"{len(self.expected)} outputs, from {log.count('executing on host')} starts")
