"""Say that workers have gone for good, so that their jobs need not wait out their leases."""

from condorbox.rules import parsing
from condorbox.rules.messages import Problem, say
from entrypoint.condor import gone
from entrypoint.settings import node


def run(*hosts: str) -> None:
    names = [parsing.named("HOST", host, parsing.domain) for host in hosts]
    if not node.load().serves("head"):
        raise Problem("only the head can say that a worker has gone. Run this there")
    if not (reply := gone.forget(names)).ok:
        raise Problem(f"the head did not accept the list: {reply.errors}. Run this as root, once the head is ready")
    say(f"the jobs that {', '.join(names)} ran until now will run again")
