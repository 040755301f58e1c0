"""`ready` and `alive`. Each returns what is lacking, or None."""

from entrypoint import condor, node


def _advertised(daemon: str, extra: str = "true") -> bool:
    """Whether the head lists this very daemon, and not one that had its name before."""
    address = condor.local_address(daemon)
    if not address:
        return False
    own = f'stringListMember("{address.rpartition("sock=")[2].rstrip(">")}", MyAddress, "=&>")'
    own += f' && stringListMember("{address[1:].partition("?")[0]}", MyAddress, "<?")'
    reply = condor.run("condor_status", f"-{daemon}", "-constraint", f"{own} && {extra}", "-af", "Name")
    return reply.ok and bool(reply.output)


def alive() -> str | None:
    # Without the head, the master may be busy looking for it. Were it dead, the container would have ended.
    return None if node.HEADLESS.exists() or condor.answers("master") else "condor_master does not answer"


def ready() -> str | None:
    this = node.load()
    if node.STOPPING.exists():
        return "this node is stopping"
    if this.serves("head") and not _advertised("negotiator"):
        return "the collector and the negotiator are not both up"
    if this.serves("submit") and not (condor.answers("schedd") and _advertised("schedd")):
        return "the schedd is not up, or the head does not list it"
    if this.serves("worker") and not (condor.answers("startd") and _advertised("startd", "Draining =!= true")):
        return "the head lists no slot of this worker that takes jobs"
    return None
