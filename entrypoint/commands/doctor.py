"""Find what is wrong, and say how to fix it."""

import re

from condorbox.rules.messages import Problem, plain
from entrypoint.doctor import nodes
from entrypoint.settings import node


def _explain(this: node.Node, job: str) -> list[tuple[str, bool]]:
    if not (number := re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?", job)):
        raise Problem(f"{job!r} is not a job's id. Write it like 12, or like 12.0 for one task of job 12")
    if this.role == "worker":
        raise Problem("a worker has no queue. Ask about a job on its submit node")
    if fault := nodes.silent_server(this) or nodes.own_fault(this):
        return [(fault, True)]
    from entrypoint.doctor import work

    if not (lines := work.explain(this, number[1], number[2])):
        raise Problem(f"job {job} is not in the queue. If it has ended, see condor_history {job}")
    return lines


def run(job: str | None = None) -> int:
    this = node.load()
    lines = [(finding, True) for finding in nodes.findings(this)] if job is None else _explain(this, job)
    if not lines:
        from entrypoint.doctor import work

        lines = [("No problems found.", False), *((f"Note: {note}", False) for note in work.notes(this))]
    print("\n".join(plain(f"Problem: {line}" if bad else line) for line, bad in lines))
    return int(any(bad for _, bad in lines))


if __name__ == "__main__":  # for network/head_link.py. Other findings, such as a held job, keep no node from joining
    print(plain(nodes.own_fault(node.load()) or ""))
