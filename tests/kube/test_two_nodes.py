"""A pool on two nodes: jobs that span them, a node that is drained, and a node that dies."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import bases
from tests.support.desks import Inside
from tests.support.kube import Cluster, Pod
from tests.support.shell import wait_for

pytestmark = pytest.mark.nodes
HOSTNAME = "kubernetes.io/hostname"
ONE_ON_EACH = {
    "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": 2, "memory": "2Gi"}},
    "topologySpreadConstraints": [
        {
            "topologyKey": HOSTNAME,
            "labelSelector": {"matchLabels": {"app.kubernetes.io/component": "worker"}},
            "maxSkew": 1,
            "whenUnsatisfiable": "DoNotSchedule",
            "nodeTaintsPolicy": "Honor",
        }
    ],
}
MPI = """
from mpi4py import MPI
hosts = MPI.COMM_WORLD.allgather(MPI.Get_processor_name())
total = MPI.COMM_WORLD.allreduce(b"x" * 10**6)
MPI.COMM_WORLD.rank or print("found", len(total), *sorted(hosts))
"""
TORCH = """
import socket, torch, torch.distributed as d
d.init_process_group("gloo")
hosts, total = [None] * d.get_world_size(), torch.ones(10**6, dtype=torch.int64)
d.all_gather_object(hosts, socket.gethostname())
d.all_reduce(total)
d.get_rank() or print("found", int(total.sum()), *sorted(hosts))
d.destroy_process_group()
"""
# It notes its start and its end in a folder that outlives any node. It also notes if it outlives a later start.
NOTING = """
cd /notes; umask 0; run=$(cat /proc/sys/kernel/random/uuid)
echo $run >>$1.runs; echo $1 >>started
until [ -e go ]; do sleep 1; [ $(tail -n 1 $1.runs) = $run ] || echo $1 >>doubled; done
echo $1 >>finished
"""


@pytest.fixture(scope="module")
def cluster():
    with Cluster(nodes=2) as new:
        yield new.wait_until_ready()


@pytest.fixture
def second(cluster, namespace):
    """The next test finds it at work again."""
    yield (machine := cluster.machines[1])
    if not machine.is_on():
        machine.boot()
    cluster.run("kubectl", "uncordon", "second")


def node_of(pod):
    return pod.inspect()["spec"].get("nodeName")


@pytest.mark.parametrize(
    ("flag", "stand_in", "code", "ranks"),
    [("--mpi", "debian12", MPI, 2), ("--torch", "pytorch", TORCH, 1)],
    ids=["mpi", "torch"],
)
def test_ranks_on_both_nodes_work_together(namespace, flag, stand_in, code, ranks):
    image = namespace.cluster.load(bases.image(stand_in))
    namespace.install("pool", {"workers": {"default": ONE_ON_EACH | {"image": image}}})
    assert sorted(map(node_of, workers := namespace.workers())) == ["node", "second"]
    desk = Inside(Pod(namespace, "pool-submit-0"))
    desk.sh(f"echo '{code}' >add.py")
    said = desk("run", "--nodes", "2", "--cpus", "2", "--memory", "1G", flag, "--", "python3", "add.py").stdout
    assert f"found {2 * ranks * 10**6} {' '.join(sorted(pod.name for pod in workers * ranks))}\n" in said


class BusyPool:
    """Each node's worker runs a batch job that has the node's name, and one half of a parallel job."""

    def __init__(self, namespace, head_and_queue_on):
        self.namespace, self.folder = namespace, namespace.shared_claim("notes", 0)
        namespace.cluster.run("chmod", "777", self.folder)
        there = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [head_and_queue_on]}]}
        liking = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": there}]}
        placed = {"affinity": {"nodeAffinity": liking}}
        shared = {"notes": {"claim": "notes", "mountPath": "/notes"}}
        values = {"head": placed, "submit": placed, "workers": {"default": ONE_ON_EACH}, "shared": shared}
        namespace.install("pool", values)
        self.submit = Pod(namespace, "pool-submit-0")
        assert node_of(self.submit) == node_of(self.head()) == head_and_queue_on

        self.jobs = []
        for pod in namespace.workers():
            first_here = f'requirements = Machine == "{pod.name}" || NumShadowStarts > 0'
            self.jobs.append(self.submit.script(NOTING, f"arguments = {node_of(pod)}\n{first_here}"))
        self.wait_for_starts(node=1, second=1)
        halves = 'universe = parallel\nmachine_count = 2\n+ParallelShutdownPolicy = "WAIT_FOR_ALL"'
        self.jobs.append(self.submit.script(NOTING, f"{halves}\narguments = half$(Node)"))
        self.wait_for_starts(node=1, second=1, half0=1, half1=1)

    def head(self):
        (pod,) = self.namespace.pods("app.kubernetes.io/component=head")
        return pod

    def noted(self, what):
        return Counter(self.namespace.cluster.run("cat", f"{self.folder}/{what}", check=False).stdout.split())

    def wait_for_starts(self, **counts):
        wait_for(f"these starts: {counts}", lambda: self.noted("started") >= Counter(counts), 200)

    def finish(self, **starts):
        """Let the jobs end, once they have started this often."""
        self.wait_for_starts(**starts)
        self.namespace.cluster.run("touch", f"{self.folder}/go")
        self.submit.wait_until_ready()
        for job in self.jobs:
            assert job.wait().history("ExitCode") == ["0"] and job.read("log").count("Job terminated") == 1
        assert self.noted("started") == starts
        assert self.noted("finished") == dict.fromkeys(starts, 1) and not self.noted("doubled")


def test_a_drain_moves_the_head_and_the_queue_and_waits_for_the_batch_job(namespace, second):
    pool = BusyPool(namespace, head_and_queue_on=second.name)
    with ThreadPoolExecutor() as beside:
        drain = beside.submit(namespace.kubectl, "drain", second.name, "--delete-emptydir-data")
        pool.wait_for_starts(half0=2, half1=2)
        assert node_of(pool.submit) == node_of(pool.head()) == "node" and not drain.done()
        pool.finish(node=1, second=1, half0=2, half1=2)
        assert "node/second drained" in drain.result()


def test_the_batch_job_of_a_dead_node_waits_until_the_node_is_deleted(namespace, second):
    pool = BusyPool(namespace, head_and_queue_on="node")
    (lost,) = (pod.name for pod in namespace.workers() if node_of(pod) == second.name)
    assert pool.submit.doctor() == "No problems found."
    second.kill()
    wait_for("doctor to name it", lambda: f"is on worker {lost}, which the head no longer" in pool.submit.doctor(), 240)
    assert pool.noted("started")["second"] == 1  # for all that the pool knows, the node is only cut off
    namespace.kubectl("delete", "node", second.name)
    pool.finish(node=1, second=2, half0=2, half1=2)


def test_no_job_is_lost_with_the_node_of_the_head_and_the_queue(namespace, second):
    pool = BusyPool(namespace, head_and_queue_on=second.name)
    second.kill()
    namespace.kubectl("delete", "node", second.name)
    pool.finish(node=1, second=2, half0=2, half1=2)


def test_the_jobs_of_a_node_that_boots_again_run_again(namespace, second):
    pool = BusyPool(namespace, head_and_queue_on=second.name)
    second.kill()
    second.boot()
    pool.finish(node=1, second=2, half0=2, half1=2)
