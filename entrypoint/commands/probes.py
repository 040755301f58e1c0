"""`ready` and `alive`. Each ends with what is lacking, if anything is."""

import time
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.condor import addresses, tools
from entrypoint.settings import node
from entrypoint.system import limits, network, processes

SECONDS = 40  # for all of a probe's questions. The image's health check and the chart's probe allow 45


def _listed(daemon: str, deadline: float, extra: str = "true") -> list[str]:
    """The trouble, or an empty text, in each of the head's ads for this daemon. A predecessor's ads do not count."""

    def patience() -> float:
        return max(0, min(tools.PATIENCE, deadline - time.monotonic()))

    address = tools.local_address(daemon)
    if not address or not (daemon == "negotiator" or tools.answers(daemon, patience())):
        return []
    own = f'stringListMember("{addresses.daemon(address)}", MyAddress, "=&>")'
    own += f' && stringListMember("{addresses.endpoint(address)}", MyAddress, "<?")'
    question = (f"-{daemon}", "-constraint", f"{own} && {extra}", "-af", 'strcat(":", WorkerTrouble ?: "")')
    reply = tools.run("condor_status", *question, timeout=patience())
    return [line[1:] for line in reply.output.splitlines()] if reply.ok else []


def _awaits_its_broker() -> bool:
    """When the broker answers, network/own_address.py restarts the schedd, and users' commands fail meanwhile."""
    return not (addresses.is_brokered(tools.local_address("schedd") or "") or any(processes.find("condor_starter")))


def alive() -> None:
    # Without the head, the master may be busy looking for it. Were it dead, the container would have ended.
    if not (node.HEADLESS.exists() or tools.answers("master")):
        raise Problem("not alive: condor_master does not answer")
    # Starting such a worker again may help, and with no job running it harms nobody.
    is_idle_worker = (this := node.load()).role == "worker" and not any(processes.find("condor_starter"))
    if is_idle_worker and (trouble := limits.trouble(Path(this.execute))):
        raise Problem(f"not alive: {trouble}")


def ready() -> None:
    this, deadline = node.load(), time.monotonic() + SECONDS
    if node.STOPPING.exists():
        raise Problem("not ready: this node is stopping")
    if this.serves("head") and not _listed("negotiator", deadline):
        raise Problem("not ready: the collector and the negotiator are not both up")
    if this.serves("submit") and not _listed("schedd", deadline):
        raise Problem("not ready: the schedd is not up, or the head does not list it")
    if this.role == "submit" and this.broker and _awaits_its_broker():
        raise Problem(f"not ready: the broker at {this.broker} has not given this node an address yet")
    if this.web and not network.listens({"127.0.0.1"}, this.web.port):
        raise Problem("not ready: the web interface does not answer")
    if this.serves("worker"):
        if not (troubles := _listed("startd", deadline, "Draining =!= true")):
            raise Problem("not ready: the head lists no slot of this worker that takes jobs")
        if any(troubles):
            raise Problem(f"not ready: {max(troubles)}")
