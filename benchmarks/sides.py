"""The pools that are compared, behind one interface."""

from pathlib import Path

from tests.support import bases
from tests.support.images import image
from tests.support.pools import Container, Pool

OURS, THEIRS = ("shared", "sandbox"), ("baseline", "woken")
COLUMNS = {
    "shared": "condorbox, shared folder",
    "sandbox": "condorbox, sandbox",
    "baseline": "Stock HTCondor",
    "woken": "Stock, with a 1 s timer",
}
UID = 1234
ROLES = {"head": "CentralManager", "submit": "Submit", "worker": "Execute"}
WOKEN = {"_CONDOR_SCHEDD_INTERVAL": "1", "_CONDOR_SCHEDD_MIN_INTERVAL": "1"}
START = """
    echo "use ROLE : $ROLE" >/etc/condor/config.d/60-role.conf
    mkdir /etc/condor/passwords.d; condor_store_cred -i /run/secrets/poolpasswd -f /etc/condor/passwords.d/POOL
    useradd -m user1; install -do condor /run/condor /run/lock/condor
    exec condor_master -f
    """
AWAIT = """
    await() {
        n=0
        until eval "$1" >/dev/null 2>&1; do n=$((n + 1)); sleep $((n < 50 ? 50 : n * 10))e-3; done
    }"""


class Side:
    """Our pool, with jobs from a `shared` folder or from a home, which gives them a `sandbox`; or the `baseline`.

    `woken` is the baseline with a count of the queue every second, so that the schedd misses no wake-up.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.images = {role: image(role) if name in OURS else bases.image("stock") for role in ROLES}
        self.pool = Pool(env=WOKEN if name == "woken" else {})
        self.folder = "/shared" if name == "shared" else "~"
        if name == "shared":
            self.pool.env = {"SHARED_DIRS": self.folder, "SUBMIT_USER": f"user1:{UID}"}
            self.share = [f"--volume={self.pool.owned_folder('shared', UID)}:{self.folder}"]

    def start(self, name: str) -> Container:
        role = name.rstrip("0123456789")
        if self.name == "shared":
            return self.pool.start(role, name, image=self.images[role], options=self.share)
        if self.name == "sandbox":
            return self.pool.start(role, name, image=self.images[role])
        config = f"--volume={Path(__file__).with_name('baseline.conf')}:/etc/condor/config.d/50-pool.conf:ro"
        variables = {"ROLE": ROLES[role], "_CONDOR_NUM_CPUS": "2"}
        return self.pool.start(
            role, name, image=self.images[role], options=[config], env=variables, command=["sh", "-ec", START]
        )

    def up(self) -> None:
        for name in ("head", "submit", "worker1", "worker2"):
            self.start(name)

    def sh(self, script: str, node: str = "submit") -> str:
        """Run a script as the user. In it, `await` repeats a command until it works, ever less often."""
        become = f'su user1 -c "cd {self.folder}; $0"' if node == "submit" else 'eval "$0"'
        command = f"until grep -q ^user1: /etc/passwd || [ {node} != submit ]; do sleep 0.05; done; {become}"
        return self.pool[node].run("sh", "-ec", command, f"set -e; {AWAIT}\n{script}", check=True, timeout=3000).stdout

    def wait_for_workers(self, count: int) -> None:
        self.sh(f"await '[ $(condor_status -af Machine | sort -u | wc -l) = {count} ]'", "head")
