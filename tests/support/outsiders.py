"""Clients and invited workers, on a network from which they reach one port of the pool and nothing else."""

import secrets
import textwrap

from tests.support import bases
from tests.support.images import image
from tests.support.nodes import NODE
from tests.support.shell import CACHE, REPO, docker, exclusive, pip

PORT = 9620
ADDRESS = f"way-in:{PORT}"
EXAMPLE = (REPO / "examples/client/count.py").read_text()
COUNTED = "{}'s job counted 6 words"


def bindings(version="", python="3.11"):
    """PyPI's htcondor, by default for the Debian 12 stand-in."""
    folder = CACHE / f"python{python}-htcondor{version}"
    with exclusive(folder.name):
        if not (folder / "htcondor2").exists():
            pip(folder, python, f"htcondor{version}")
    return folder


def start_submit(pool, options=(), **env):
    env = {"POOL_LISTEN_PORT": PORT, "CCB_ADDRESS": "head", **env}
    options = ["--network-alias=submit", pool.volume("queue"), *options]
    return pool.start("submit", env=env, options=options, secret=pool.credentials("submit"))


def start_head(pool):
    return pool.start("head", env={"CCB_ADDRESS": "head"}, options=[pool.volume("head")])


def open_pool(pool, workers=1, shares=()):
    """As `up --listen` sets it up."""
    start_head(pool), start_submit(pool, shares)
    pool.outside = pool.add_network("outside")
    options = [f"--label={pool.label}", f"--network={pool.outside}", "--network-alias=way-in", "--no-healthcheck"]
    tunnel = docker("run", "-d", *options, image("head", pool.base), "forward", f"submit:{PORT}")
    docker("network", "connect", pool.network, tunnel)
    return pool.up(workers, options=shares)


def invitation(pool, address=ADDRESS):
    """Its folder, with the address as Windows would save it."""
    name = secrets.token_hex(4)
    pool.file(f"{name}/address", f"\ufeff{address}\r\n")
    return pool.file(f"{name}/token", pool["head"].sh("condorbox-node invitation")).parent


def start_guest(pool, name="guest", folder=None):
    secret = f"--volume={folder or invitation(pool)}:/run/secrets/invitation:ro"
    env = {"CONDOR_HOST": None, "SHARED_DIRS": None, "SUBMIT_USER": None}
    return pool.start("worker", name, network=pool.outside, secret=secret, env=env)


class Laptop:
    """It has Python and the bindings, and nothing of ours. Its login name is not its user's."""

    def __init__(self, pool, version="", options=()):
        options = [f"--volume={bindings(version)}:/bindings:ro", "--env=PYTHONPATH=/bindings", *options]
        self.pool, name = pool, f"laptop{secrets.token_hex(2)}"
        where = {"image": bases.image("debian12"), "network": pool.outside, "secret": ""}
        self.node = pool.start("laptop", name, options=options, command=["sleep", "9999"], **where)
        del pool.nodes[name]

    def token(self, user, *more):
        return self.pool["submit"].run(NODE, "token", user, *more, check=True).stdout

    def holding(self, token):
        """A function that runs Python there, with that token, and returns what it prints or its error's last line."""
        config = self.pool["submit"].run(NODE, "client-config", ADDRESS, check=True).stdout
        folder = self.node.run("mktemp", "-d", "/tmp/my pool.XXXX", user="nobody", check=True).stdout.strip()
        for name, text in (("condor_config", config), ("tokens.d/mine", token)):
            script = f"umask 077; cd '{folder}'; mkdir -p tokens.d; cat >{name}"
            self.node.run("sh", "-ec", script, input=text, user="nobody", check=True)

        def python(code, cwd=folder, user="nobody"):
            program = f"import htcondor2\nschedd = htcondor2.Schedd()\n{textwrap.dedent(code)}"
            words = ["env", "-C", cwd, f"CONDOR_CONFIG={folder}/condor_config", "python3", "-c", program]
            done = self.node.run(*words, user=user, timeout=120)
            return (
                f"{done.stdout}refused: {done.stderr.strip().rpartition('Exception: ')[2]}"
                if done.returncode
                else done.stdout
            ).strip()

        return python
