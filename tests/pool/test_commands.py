"""up, status, shell, doctor and down."""

import itertools
import json
from contextlib import closing

from docker import from_env

from tests.support import bases
from tests.support.shell import condorbox, docker


def test_a_pools_life(name):
    def command(word, *arguments, **options):
        return condorbox(word, "--name", name, *arguments, **options)

    def up(workers):
        command("up", "--base", bases.image("musl"), "--internal", "--workers", workers)

    assert f"no pool named {name} is up" in command("status", check=False).stderr
    up(2)
    command("shell", "condor_submit", "executable=/bin/hostname", "output=out", "log=log", "hold=true", "-queue", "1")
    assert "slot1@worker-2" in command("status").stdout
    assert command("shell", "sh", "-c", "exit 3", check=False).returncode == 3
    assert command("doctor", check=False).stdout.count("Problem: job 1.0 is held") == 1
    assert command("doctor", "1", check=False).stdout.startswith(f"{name}-submit: Problem: job 1.0 is held")
    (worker,) = json.loads(docker("inspect", f"{name}-worker-1"))
    assert not worker["HostConfig"]["PortBindings"]
    assert docker("exec", f"{name}-worker-1", "ls", "/var/lib/htcondor/run/keys").startswith("WORKER-")

    # Subscribed beforehand: the engine remembers few events, and other tests push these out.
    filters = {"label": f"org.condorbox.pool={name}", "event": ["kill", "destroy"], "type": "container"}
    with closing(from_env().events(decode=True, filters=filters)) as events:
        assert "kept" in command("down").stdout
        seen = []
        while sum(event["Action"] == "destroy" for event in seen) < 4:
            seen.append(next(events))
    # Each node is gone before the next is signalled.
    nodes = (event["Actor"]["Attributes"]["name"].removeprefix(f"{name}-") for event in seen)
    turns = [node for node, _ in itertools.groupby(nodes)]
    assert turns == ["worker-1", "worker-2", "submit", "head"]
    up(1)
    finish = "condor_release 1 >&2; condor_wait -wait 90 log >&2; cat out"
    assert command("shell", "sh", "-c", finish).stdout == "worker-1\n"
    assert command("doctor").stdout.count("No problems found.") == 3
    command("down", "--delete")
    for kind in ("container", "network", "volume"):
        assert docker(kind, "ls", "-q", f"--filter=label=org.condorbox.pool={name}") == ""
