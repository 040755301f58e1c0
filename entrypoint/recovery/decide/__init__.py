"""What to do about each kind of trouble, a module for each. They are pure: a `View` goes in, and actions come out."""

from entrypoint.recovery.decide import (
    crashes,
    lost_workers,
    stuck_schedd,
    unreachable_workers,
    workaround_dropped_matches,
    workaround_lost_claims,
    workaround_unfinished_jobs,
)
from entrypoint.recovery.state import Action, Heard, Sign, View


def jobs_in_question(view: View) -> set[str]:
    """The jobs to read from the queue even if they are not running."""
    return crashes.suspects(view) | workaround_dropped_matches.due(view)


def addresses_in_question(view: View) -> set[str]:
    """The workers to probe with a connection."""
    return lost_workers.to_probe(view) | workaround_lost_claims.to_probe(view) | unreachable_workers.to_probe(view)


def needs_the_queue(view: View) -> bool:
    is_busy = view.shadows or view.queue is None or any(job.is_running or job.is_unfinished for job in view.queue)
    has_news = any(each.sign != Sign.DROPPED for each in view.recent(Heard, view.since_last))
    return bool(is_busy or has_news or view.avoided or view.closed_before or jobs_in_question(view))


def actions(view: View, *, may_restart: bool = True) -> list[Action]:
    """A schedd is not restarted on a node that is also the pool's only worker."""
    topics = (lost_workers, crashes, workaround_lost_claims, workaround_unfinished_jobs, workaround_dropped_matches)
    restart = list(stuck_schedd.decide(view)) if may_restart else []
    on_the_queue = restart or [action for topic in topics for action in topic.decide(view)]
    return [*on_the_queue, *unreachable_workers.decide(view)]
