"""Find what is wrong, and say how to fix it."""

import re
from collections.abc import Iterator

from condorbox.rules.messages import Problem, plain
from entrypoint.condor import queue_log, tools
from entrypoint.doctor import joining
from entrypoint.settings import node
from entrypoint.system import limits, paths

DAEMONS = {"head": ("collector", "negotiator"), "submit": ("schedd",), "worker": ("startd",)}


def _own_fault(this: node.Node) -> str | None:
    """A fault of this node itself, which would be the cause of every other finding."""
    if limits.volume_is_full():
        return f"the volume at {paths.STATE} is full. Free some space; HTCondor then carries on"
    if this.serves("submit") and (damage := queue_log.finding()):
        return damage
    if this.head and (refusal := joining.diagnose(this, this.head)):
        return refusal
    if silent := [d for role in DAEMONS if this.serves(role) for d in DAEMONS[role] if not tools.answers(d)]:
        return f"the {silent[0]} does not answer. If it is not just starting, read this container's log"
    return None


def findings(this: node.Node) -> Iterator[str]:
    if fault := _own_fault(this):
        yield fault
    else:
        from entrypoint.doctor import work

        yield from work.findings(this)


def _explain(this: node.Node, job: str) -> list[tuple[str, bool]]:
    if not (number := re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?", job)):
        raise Problem(f"{job!r} is no job's number. Give one as condor_q shows it, such as 12.0, or 12 for a cluster")
    if this.role == "worker":
        raise Problem("a worker has no queue. Ask about a job on its submit node")
    if fault := _own_fault(this):
        return [(fault, True)]
    from entrypoint.doctor import work

    if not (lines := work.explain(this, number[1], number[2])):
        raise Problem(f"job {job} is not in the queue. If it has ended, see condor_history {job}")
    return lines


def run(job: str | None = None) -> int:
    this = node.load()
    lines = [(finding, True) for finding in findings(this)] if job is None else _explain(this, job)
    print("\n".join(plain(f"Problem: {line}" if bad else line) for line, bad in lines) or "No problems found.")
    return int(any(bad for _, bad in lines))


if __name__ == "__main__":  # for network/head_link.py. Other findings, such as a held job, keep no node from joining
    print(plain(_own_fault(node.load()) or ""))
