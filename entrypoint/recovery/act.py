"""Carry out an action, and say in a sentence what was done."""

import json
import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from condorbox.rules.messages import say
from entrypoint.condor import addresses, tools
from entrypoint.recovery import claim_secrets, state
from entrypoint.recovery.decide import crashes
from entrypoint.recovery.state import Action, View
from entrypoint.system import files, paths, processes

UNREACHABLE = paths.RUN / "unreachable.conf"  # config.d/75-unreachable.conf reads it
AVOID_SECONDS = 120  # after which a job's own list of workers lapses. It would otherwise outlive this container


def act(action: Action, view: View, shadows: Callable[[], Mapping[str, int]], reconfigure: Callable[[], bool]) -> bool:
    """Return whether it was done. If not, a later cycle decides again."""
    match action:
        case state.Release(claims) if claim_secrets.release(claims):
            workers = sorted({addresses.endpoint(addresses.of_claim(claim)) for claim in claims})
            say(f"released the claims on the lost worker at {', '.join(workers)}")
        case state.Requeue(job, shadow) if shadows().get(job) == shadow:
            say(f"requeueing job {job}: the worker that ran it has gone, or has started again")
            with suppress(ProcessLookupError):
                os.kill(shadow, signal.SIGKILL)
        case state.CountCrash(claim, lost, limits, hold):
            if hold:
                tools.run("condor_hold", "-reason", crashes.REASON, claim.job)
            apart = () if limits is None else ("OwnLimits", json.dumps(limits), "ConcurrencyLimits", crashes.ALONE)
            tools.run("condor_qedit", claim.job, "WorkersLost", str(lost), *apart)
            say(f"{claim.slot} went down under job {claim.job}{', which is now held' * hold}")
        case state.RunAgain(cluster) if _edit([cluster], JobStatus="1", CompletionDate="0", JobFinishedHookDone="-1"):
            say(f"requeueing job {cluster}.0: it lost a node after its first had ended")
        case state.OfferAgain(job) if tools.run("condor_prio", "+0", job).ok:
            say(f"offering job {job} again: its match was dropped")
        case state.Avoid(workers_to_avoid):
            _avoid(" ".join(sorted(workers_to_avoid)), reconfigure if workers_to_avoid != view.avoided else None)
            for each in sorted(workers_to_avoid - view.avoided):
                say(f"cannot reach the worker at {addresses.endpoint(each)}; it gets no jobs until it answers")
        case state.RestartSchedd():
            say("restarting the schedd, which is stuck on a lost worker's claim; running jobs carry on")
            processes.send(signal.SIGKILL, "condor_schedd")
        case _:
            return False
    return True


def _edit(which: Sequence[str], **values: str) -> bool:
    return tools.run("condor_qedit", *which, *(word for pair in values.items() for word in pair)).ok


def _avoid(listing: str, reconfigure: Callable[[], bool] | None) -> None:
    if reconfigure:
        files.replace_text(UNREACHABLE, f"CONDORBOX_UNREACHABLE = {listing}\n")
        reconfigure()
    lapsing = f'time() < {int(time.time()) + AVOID_SECONDS} ? "{listing}" : ""'
    _edit(["-constraint", "JobUniverse == 11 && JobStatus == 1"], AvoidedWorkers=lapsing)
