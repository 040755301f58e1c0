"""Keep jobs from the workers that this submit node cannot reach, until it can. config.d/75-unreachable.conf says how.

Nothing is checked until a claim fails. Then every worker is, since one that is cut off is seldom the only one.
"""

from collections.abc import Iterator

from entrypoint.condor import addresses
from entrypoint.recovery.state import Action, Avoid, Sign, View


def _named_by(sign: Sign, view: View) -> set[str]:
    identities = {each.subject for each in view.heard(sign)}
    return {address for address in view.pool.addresses if identities and addresses.identity(address) in identities}


def to_probe(view: View) -> set[str]:
    return set(view.pool.addresses if view.avoided else ())


def to_ping(view: View) -> set[str]:
    """A worker that takes a connection may still be hung, and one behind a broker takes none."""
    return {*(view.avoided & view.pool.addresses), *_named_by(Sign.CLAIM_FAILED, view)}.difference(view.closed)


def decide(view: View) -> Iterator[Action]:
    """The action is repeated while any worker is avoided, for the sake of parallel jobs that have come since."""
    untried = (view.avoided & view.pool.addresses) - view.pinged.keys()
    silent = {address for address, answered in view.pinged.items() if not answered}
    avoided = {*untried, *silent, *to_probe(view).intersection(view.closed), *_named_by(Sign.NO_CONTACT, view)}
    if view.has_pool and (avoided or view.avoided):
        yield Avoid(avoided)
