"""What is wrong, as far as this node can tell."""

from collections.abc import Iterator

from condorbox.rules import file_servers
from entrypoint.condor import queue_log, tools
from entrypoint.doctor import joining
from entrypoint.settings import node
from entrypoint.system import files, limits, network, paths

DAEMONS = {"head": ("collector", "negotiator"), "submit": ("schedd",), "worker": ("startd",)}


def own_fault(this: node.Node) -> str | None:
    """A fault of this node itself, which would be the cause of every other finding."""
    if limits.volume_is_full():
        return f"the volume at {paths.STATE} is full. Free some space; HTCondor then carries on"
    if this.serves("submit") and (damage := queue_log.finding()):
        return damage
    if this.head and (refusal := joining.diagnose(this, this.head)):
        return refusal
    if silent := [d for role in DAEMONS if this.serves(role) for d in DAEMONS[role] if not tools.answers(d)]:
        return f"HTCondor's {silent[0]} does not answer. Unless this container is just starting, read its log"
    if this.web and not network.listens({"127.0.0.1"}, this.web.port):
        return "the web interface does not answer. If it is not just starting, read this container's log"
    return None


def silent_server(this: node.Node) -> str | None:
    """The schedd waits for a job's log there, so this too may be the cause of every other finding."""
    shared = [str(paths.HOMES), *this.shared_dirs]
    inside = (str(mount) for mount in sorted(files.mounts()) if any(map(mount.is_relative_to, shared)))
    return file_servers.silence([*shared, *inside])


def findings(this: node.Node) -> Iterator[str]:
    if fault := silent_server(this) or own_fault(this):
        yield fault
    else:
        from entrypoint.doctor import work

        yield from work.findings(this)
