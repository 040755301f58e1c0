"""Find what is wrong, and say how to fix it."""

from collections.abc import Iterator

from entrypoint.condor import tools
from entrypoint.settings import node
from entrypoint.system import limits, paths
from entrypoint.verbs.doctor import joining

DAEMONS = {"head": ("collector", "negotiator"), "submit": ("schedd",), "worker": ("startd",)}


def findings(this: node.Node) -> Iterator[str]:
    """The first is the cause of the rest, so this stops where going on would only add noise."""
    if limits.volume_is_full():
        yield f"the volume at {paths.STATE} is full. Free some space; HTCondor then carries on"
    elif this.head and (refusal := joining.diagnose(this, this.head)):
        yield refusal
    elif silent := [d for role in DAEMONS if this.serves(role) for d in DAEMONS[role] if not tools.answers(d)]:
        yield f"the {silent[0]} does not answer. If it is not just starting, read this container's log"
    else:
        from entrypoint.verbs.doctor import work

        yield from work.findings(this)


def run() -> int:
    found = list(findings(node.load()))
    print("\n".join(f"Problem: {finding}" for finding in found) or "No problems found.")
    return 1 if found else 0
