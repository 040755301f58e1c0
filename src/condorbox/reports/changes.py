"""What a change to a pool has left to do, and what the next `up` would renew."""

from collections.abc import Collection, Iterator

from condorbox.images.recipes import BASE_ID_LABEL, BASE_NAME_LABEL
from condorbox.pool import plan, retiring
from condorbox.pool.plan import ROLE_LABEL
from condorbox.pool.pool import Pool, is_draining, name_flag


def draining(pool: Pool) -> Iterator[str]:
    for node in pool.engine.containers(pool.label):
        if is_draining(node) and node.state == "running":
            count = retiring.job_count(pool, node)
            jobs = f"{count} job{'s' * (count != 1)}"
            yield f"{pool.hostname(node)} is draining: it finishes {jobs}, and then stops by itself."


def rebuilt_images(pool: Pool) -> list[str]:
    """Those whose names have come to mean another image since their workers started."""
    workers = (node for node in pool.nodes() if node.labels[ROLE_LABEL] == "worker" and not is_draining(node))
    started_on = {(node.labels.get(BASE_NAME_LABEL, ""), node.labels.get(BASE_ID_LABEL)) for node in workers}
    known = ((name, old, pool.engine.image(name)) for name, old in started_on if name and old)
    return sorted({name for name, old, now in known if now and now.id != old})


def unfinished(pool: Pool, closed: Collection[str]) -> list[str]:
    """`closed` are the host names of the workers that take no jobs."""
    serving = {pool.seat(node) for node in pool.nodes() if not is_draining(node) and pool.hostname(node) not in closed}
    missing = ", ".join(seat for seat in plan.worker_seats(pool.options()) if seat not in serving)
    fix = f"Unless a command is changing the pool just now, run: condorbox up{name_flag(pool.name)}"
    return [f"the pool is without {missing}. {fix}"] if missing else []
