"""What a backup has to keep, and a restore of one on another engine."""

import json
import os
from contextlib import contextmanager
from dataclasses import dataclass

from tests.support import engines
from tests.support.images import image
from tests.support.nodes import HELD
from tests.support.pools import Pool

HOMES = "/var/lib/htcondor/home"
# Each file's kind, mode, owner, links and content. Left out are jobs' event logs, and what the node writes itself.
LISTING = """cd {folder}; set -f; skip='( -name *condorbox* -o -name log -o -name known_hosts ) -prune'
    find . $skip -o -type f -exec sha256sum {{}} + | sort
    find . $skip -o -type d -exec stat -c '%n %f %u %g' {{}} + \
        -o -exec stat -c '%N %f %u %g %h %s %Y' {{}} + | sort"""


def listing(node, folder=HOMES):
    return node.sh(LISTING.format(folder=folder)).splitlines()


def queue(submit, attribute="JobStatus"):
    lines = submit.sh(f"condor_q -allusers -af:j '{attribute}'").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def usage(head):
    """The CPU seconds that each user has been charged."""
    lines = head.sh("condor_userprio -negotiator -allusers -modular -af Name WeightedAccumulatedUsage").splitlines()
    return {name.partition("@")[0]: float(used) for name, used in map(str.split, lines) if "@" in name}


def lets_in(submit, token):
    """Whether the queue takes this token, from a client that shows nothing else."""
    script = f"""cd $(mktemp -d); umask 077; echo {token} >token
        export _CONDOR_SEC_TOKEN_DIRECTORY=$PWD _CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY=$PWD
        export _CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=IDTOKENS
        condor_ping -address "$(head -n 1 /var/lib/htcondor/run/daemons/schedd.address)" -quiet WRITE && echo yes"""
    return submit.sh(script, check=False) == "yes"


@dataclass(frozen=True)
class Contents:
    """Take it just before the backup, while no job ends and no home changes."""

    queue: dict
    history: list
    homes: list
    usage: dict

    @classmethod
    def of(cls, submit, head):
        history = submit.sh("condor_history -af:j Owner ExitCode").splitlines()
        return cls(queue(submit), sorted(history), listing(submit), usage(head))

    def check(self, submit, head, *, tokens=()):
        """That these restored nodes have it all, with every job held."""
        found = self.of(submit, head)
        assert found.queue == dict.fromkeys(self.queue, HELD), found.queue
        assert found.history == self.history, found.history
        assert found.homes == self.homes, set(found.homes) ^ set(self.homes)
        assert found.usage.keys() >= self.usage.keys()
        assert all(found.usage[user] >= used for user, used in self.usage.items()), (found.usage, self.usage)
        assert all(lets_in(submit, token) for token in tokens)


class Elsewhere:
    """A restored pool on an engine of its own. Call it as you would a `Local`."""

    def __init__(self, engine, name):
        self.engine, self.name = engine, name
        self.submit, self.head = (engines.Inner(engine, f"{name}-{role}") for role in ("submit", "head"))

    def __call__(self, command, *arguments, **options):
        return self.engine.condorbox(*command.split(), "--name", self.name, *arguments, **options)


def options_in(file):
    with open(file, "rb") as backup:
        return json.loads(json.loads(backup.read(10**6)[512:].partition(b"\0")[0])["options"])


@contextmanager
def elsewhere(file, kind="overlay2", *up_options, name="restored"):
    """Restore the file on a new engine of this kind, and start the pool. The engine gets the pool's bases from ours.

    That engine's machine has none of our folders, so each share is an empty folder there, under its old target.
    """
    options, init = options_in(file), image("init", "musl")
    with Pool() as place:
        pool = Elsewhere(engines.Engine(place, kind), name)
        pool.engine.load(init, options["base"], *options.get("image", ()))
        pool("restore", file, "--runtime", init)
        for number, share in enumerate(options["share"]):
            folder = place.owned_folder(f"share-{number}", os.stat(share["source"]).st_uid)
            pool("share remove", share["source"])
            up_options += (f"--share={folder}:{share['target']}",)
        pool("up", *up_options)
        yield pool
