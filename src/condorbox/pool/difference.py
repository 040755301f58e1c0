"""How a pool's containers differ from those that its options call for."""

from collections.abc import Iterator, Mapping
from itertools import islice

from condorbox.console import note
from condorbox.engine import Container
from condorbox.pool import mounts, plan, retiring
from condorbox.pool.plan import PLAN_LABEL, RELAY, ROLE_LABEL, Plan
from condorbox.pool.pool import Pool, is_draining


class Difference:
    def __init__(self, pool: Pool, plans: Mapping[str, Plan], *, keeps_any: bool, checks_folders: bool) -> None:
        self.pool, self.plans, self.checks_folders = pool, plans, checks_folders
        ids = {each.image: image.id for each in plans.values() if (image := pool.engine.image(each.image))}
        self.digests = {seat: each.digest(ids[each.image]) for seat, each in plans.items()}
        self.found = pool.engine.containers(pool.label)
        current = {pool.seat(node): node for node in self.found if not is_draining(node)}
        self.staying = {seat: node for seat, node in current.items() if keeps_any and self._serves(node, seat)}
        self.going = [node for node in self.found if node not in self.staying.values()]  # with those that drain
        self.coming = [seat for seat in plans if seat not in self.staying]
        self.seated = list(current)

    def _serves(self, node: Container, seat: str) -> bool:
        if seat not in self.plans or node.state != "running" or node.labels.get(PLAN_LABEL) != self.digests[seat]:
            return False
        if not self.plans[seat].variables.items() <= self.pool.engine.variables(node.name).items():
            return False
        for folder in mounts.outdated(self.pool.engine, node, self.plans[seat].shares) if self.checks_folders else ():
            note(f"{self.pool.hostname(node)} does not see what {folder} holds now")
            return False
        # A command that was interrupted may have closed it.
        return node.labels[ROLE_LABEL] != "worker" or not retiring.is_closed(self.pool, node)

    def running_workers_that_go(self) -> list[Container]:
        return [node for node in self.going if node.labels[ROLE_LABEL] == "worker" and node.state == "running"]

    def keeps_a_node(self) -> bool:
        return any(node.labels[ROLE_LABEL] != RELAY for node in self.staying.values())

    def lost_workers(self) -> set[str]:
        """The host names that those may have had which someone else has removed."""
        missing = set(plan.worker_seats(self.pool.options())).difference(self.seated) if self.found else ()
        names = {name for seat in missing for name in islice(plan.host_names(seat), 3)}
        return names.difference(map(self.pool.hostname, self.found))

    def moves(self) -> Iterator[str]:
        going = [seat for seat in self.seated if seat not in self.staying]
        moves = {
            "Replacing": [seat for seat in going if seat in self.coming],
            "Removing": [seat for seat in going if seat not in self.coming],
            "Adding": [seat for seat in self.coming if seat not in going and self.found],
        }
        return (f"{doing} {', '.join(seats)}" for doing, seats in moves.items() if seats)
