"""Judge jobs against their owner's caps, as the negotiator does: see config.d/63-limits.conf."""

from collections.abc import Iterable, Sequence

from condorbox.rules import limits
from entrypoint.condor import pool
from entrypoint.condor.pool import Ad


def asked(parts: Iterable[Ad], resource: str) -> int:
    """By all of a job's nodes."""
    return sum(pool.nodes(part) * pool.number(part, f"Request{resource}") for part in parts)


def exceeded(parts: Sequence[Ad], busy: Sequence[Ad], given: limits.Limits) -> str | None:
    """The cap, such as "4 CPUs", that the job would pass beside its owner's jobs in those slots."""
    user = pool.text(parts[0], "Owner")
    for resource, most in given.of(user).caps.items():
        used = sum(pool.number(slot, resource) for slot in busy if pool.user_of(slot) == user)
        if (more := asked(parts, resource)) and used + more > most:
            return limits.amount(most, resource)
    return None
