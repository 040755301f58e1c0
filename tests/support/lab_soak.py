"""Three users keep a pool of `up` busy, while its admin changes it and faults strike, in a random order."""

import random
import subprocess
import time
from collections import defaultdict
from contextlib import suppress

from tests.support import bases
from tests.support.desks import ANN, Host
from tests.support.local import PROGRAM
from tests.support.nodes import SCHEDD
from tests.support.pools import Container
from tests.support.shell import docker, exclusive, wait_for

CPUS = 4
# It holds a lock on its name, and one for each of its CPUs, which every container sees. A few run for a minute.
TASK = f"""#!/bin/bash
umask 0
exec 9>>locks/$1
flock -n 9 || echo $1 >>twice
for _ in $(seq $2); do
    for cpu in $(seq {CPUS}) none; do exec {{lock}}>>locks/cpu-$cpu; flock -n $lock && break; done
    [ $cpu != none ] || echo $1 >>too-many
done
echo $1 >>starts
sleep $(($3 == 7 ? 60 : $3 % 3))
echo $1
"""


class LabSoak:
    def __init__(self, lab, repository, files, seed):
        self.local, self.files, self.random, self.count = lab.local, files, random.Random(seed), 0
        self.base, self.other, self.folder = f"{repository}/base", f"{repository}/other", lab.desk().folder
        (self.folder / "locks").mkdir()
        for path in (self.folder, self.folder / "locks"):
            path.chmod(0o777)
        self.desks = [Host(self.local, self.folder, user) for user in ("ann", "bob", "carl")]
        self.desks[0].write("task", TASK)
        self.jobs = []
        docker("tag", bases.image("debian12"), self.other)
        self.local("user", "add", "carl:1503")
        self.local("image", "add", self.other)

    def unique(self, word):
        self.count += 1
        return f"{word}{self.count}"

    def rebuild_the_base(self):
        dockerfile = f"FROM {bases.image('debian12')}\nLABEL version={self.unique('v')}\n"
        docker("build", "-q", "--network=none", f"--tag={self.base}", "-", input=dockerfile)
        self.local("up", "--base", self.base)

    def add_a_user(self):
        self.local("user", "add", self.unique("user"))

    def add_a_folder(self):
        self.local("share", "add", self.files.owned_folder(self.unique("folder"), ANN))

    def add_and_remove_an_image(self):
        self.local("image", "add", bases.image("musl"))
        self.pause()
        self.local("image", "remove", bases.image("musl"))

    def change_a_limit(self):
        cap, weight = self.random.choice(["3", "none"]), self.random.choice([1, 2])
        self.local("user", "limit", self.random.choice(self.desks).user, "--cpus", cap, "--weight", weight)

    def back_up(self):
        self.local("backup", self.files.folder / self.unique("backup"))

    def kill_an_up(self):
        command = [
            PROGRAM,
            "up",
            "--name",
            self.local.name,
            f"--env=NUM_CPUS={CPUS}",
            f"--env={self.unique('ROUND')}=1",
        ]
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(command, capture_output=True, timeout=self.random.uniform(2, 8))
        self.local("up")

    def restart_the_head(self):
        with exclusive("remove"):
            docker("restart", "--time=0", f"{self.local.name}-head")
        Container(f"{self.local.name}-head", "head").wait_until_ready()

    def kill_the_schedd(self):
        self.local.submit.sh(f"kill -9 {SCHEDD}")
        self.local.submit.wait_until_ready()

    FAULTS = (
        *(rebuild_the_base, add_a_user, add_a_folder, add_and_remove_an_image, change_a_limit, back_up),
        *(kill_an_up, restart_the_head, kill_the_schedd),
    )

    def pause(self):
        time.sleep(self.random.uniform(1, 6))  # the calm between two faults

    def add_jobs(self):
        """ann has sweeps, bob has them on an image of his own, and carl has large jobs."""
        kinds = ((1, 20, ()), (1, 10, ("--image", self.other)), (3, 2, ()))
        for desk, (cpus, tasks, more) in zip(self.desks, kinds, strict=True):
            name = self.unique(desk.user)
            job = desk.submit("--cpus", cpus, "--array", f"1-{tasks}", *more, "./task", f"{name}-{{}}", cpus, "{}")
            self.jobs.append((desk, job, [f"{name}-{n + 1}" for n in range(tasks)]))

    def run(self, rounds):
        for _ in range(rounds):
            for number, fault in enumerate(self.random.sample(self.FAULTS, len(self.FAULTS))):
                if number % 5 == 0:
                    self.add_jobs()
                self.pause()
                print(time.strftime("%X"), fault.__name__)
                fault(self)
        wait_for(
            "every job to end", lambda: self.local.status()["jobs"] == {"idle": 0, "running": 0, "held": 0}, 1500, 5
        )
        return self

    def assert_no_job_was_harmed(self):
        for name in ("twice", "too-many"):
            assert not (self.folder / name).exists(), f"{name}: {(self.folder / name).read_text()}"
        for desk, job, names in self.jobs:
            assert desk("output", job).stdout.split() == names and desk("wait", job)
        starts = (self.folder / "starts").read_text().split()
        print(f"{len(set(starts))} tasks, from {len(starts)} starts")
        wait_for("the old workers to go", lambda: len(self.local.status()["nodes"]) == 4)

    def longest_waits(self):
        """By user: the most seconds for which a job of theirs waited while none of theirs ran."""
        runs, longest = defaultdict(list), defaultdict(int)
        for line in self.local.submit.sh(
            "condor_history -af Owner JobCurrentStartDate CompletionDate QDate"
        ).splitlines():
            user, *times = line.split()
            runs[user].append(tuple(map(int, times)))
        for user, theirs in runs.items():
            busy_until = 0
            for start, end, queued in sorted(theirs):
                longest[user], busy_until = max(longest[user], start - max(queued, busy_until)), max(busy_until, end)
        return dict(sorted(longest.items()))
