"""`ready` and `alive`. Each ends with what is lacking, if anything is."""

from entrypoint.condor import tools
from entrypoint.settings import node
from entrypoint.system.messages import Problem


def _advertised(daemon: str, extra: str = "true") -> bool:
    """Whether the head lists this very daemon, and not one that had its name before."""
    address = tools.local_address(daemon)
    if not address:
        return False
    own = f'stringListMember("{address.rpartition("sock=")[2].rstrip(">")}", MyAddress, "=&>")'
    own += f' && stringListMember("{address[1:].partition("?")[0]}", MyAddress, "<?")'
    reply = tools.run("condor_status", f"-{daemon}", "-constraint", f"{own} && {extra}", "-af", "Name")
    return reply.ok and bool(reply.output)


def alive() -> None:
    # Without the head, the master may be busy looking for it. Were it dead, the container would have ended.
    if not (node.HEADLESS.exists() or tools.answers("master")):
        raise Problem("not alive: condor_master does not answer")


def ready() -> None:
    this = node.load()
    if node.STOPPING.exists():
        raise Problem("not ready: this node is stopping")
    if this.serves("head") and not _advertised("negotiator"):
        raise Problem("not ready: the collector and the negotiator are not both up")
    if this.serves("submit") and not (tools.answers("schedd") and _advertised("schedd")):
        raise Problem("not ready: the schedd is not up, or the head does not list it")
    if this.serves("worker") and not (tools.answers("startd") and _advertised("startd", "Draining =!= true")):
        raise Problem("not ready: the head lists no slot of this worker that takes jobs")
