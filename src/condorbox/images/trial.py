"""Try an HTCondor that condorbox was not tested with, before any image is made of it."""

from condorbox.console import step
from condorbox.engine import Engine
from condorbox.images.runtime import Runtime
from condorbox.rules.layout import BIN, BUSYBOX, NODE
from condorbox.rules.messages import PREFIX, Problem

SECONDS = 180  # for the start, and again for the job
# A pool in one container, and a job of `condorbox run`. It prints only what went wrong, with the cause last.
# Recovery tells workers apart by the names that config.d gives their sockets, and HTCondor 26.2 changes its default.
SCRIPT = f"""
{NODE} mini >/dev/null 2>/start.log & node=$!
until {NODE} ready 2>/ready.log; do
    kill -0 $node 2>/dev/null || {{ cat /start.log; exit 1; }}
    [ $((tries += 1)) -lt {SECONDS} ] || {{ cat /ready.log; exit 1; }}
    sleep 1
done
{BIN}/condor_status -af MyAddress | grep -qE 'sock=startd_[0-9a-f]{{12}}' ||
    {{ echo "its worker's socket does not have the name in STARTD_ARGS"; exit 1; }}
timeout {SECONDS} {NODE} shell condorbox run -- {BUSYBOX} true || {{ {NODE} doctor | grep Problem:; exit 1; }}
"""


def require_a_working_pool(engine: Engine, runtime: Runtime) -> None:
    with step(f"Trying a pool of HTCondor {runtime.htcondor}"):
        result = engine.run(runtime.image, [], entrypoint=[BUSYBOX, "sh", "-c", SCRIPT])
        if result.status:
            cause = result.output.strip().rpartition("\n")[2].removeprefix(PREFIX) or "its job did not finish"
            raise Problem(
                f"a trial pool of HTCondor {runtime.htcondor} failed ({cause}). "
                "Leave out --any-htcondor, or use a newer condorbox"
            )
