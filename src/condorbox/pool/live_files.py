"""Change the files that a running node follows, and wait until it has taken them."""

import time
from collections.abc import Callable

from condorbox.engine.archives import archive
from condorbox.pool import plan
from condorbox.pool.plan import Plan
from condorbox.pool.pool import Pool, name_flag
from condorbox.rules import parsing
from condorbox.rules.layout import BUSYBOX, CERTIFICATE_IN_FORCE, LIMITS_IN_FORCE, NODE, USERS_HEARD, USERS_QUERY
from condorbox.rules.messages import Problem

SECONDS = 120

# Each gets its name in one step, since the node may be reading it.
RENAME = f'for file; do {BUSYBOX} mv "/$file.new" "/$file"; done; kill -HUP 1'


def update(pool: Pool, node: str, wanted: Plan) -> None:
    files = {path: text for path, text in wanted.live_files.items() if pool.engine.read(node, f"/{path}") != text}
    if files:
        drafts = {f"{path}.new": text.encode() for path, text in files.items()}
        pool.engine.write(node, archive(drafts, private=(f"{plan.WEB_KEY}.new",)))
        pool.engine.execute(node, [BUSYBOX, "sh", "-c", RENAME, "sh", *files])


def _has_users(listing: str, submit: Plan) -> bool:
    """And no others, since a removed user's tokens work for as long as that user is listed."""
    listed = {each.partition(":")[0]: each for each in parsing.items(listing)}
    wanted = {user.name: user for user in map(parsing.user, submit.live_files[plan.USERS].split(","))}
    return listed.keys() == wanted.keys() and all(
        listed[name] == str(user) for name, user in wanted.items() if user.ids
    )


def _wait(pool: Pool, role: str, has_taken_it: Callable[[], bool]) -> None:
    """One slow answer must not use up the time, so the last question is asked after it has ended."""
    deadline = (asked := time.monotonic()) + SECONDS
    while not has_taken_it():
        if asked > deadline:
            logs = f"condorbox logs {role}{name_flag(pool.name)}"
            raise Problem(f"the {role} node has not taken the change after {SECONDS} s. For why: {logs}")
        time.sleep(0.2)
        asked = time.monotonic()


def wait_until_heard(pool: Pool, worker: str, submit: Plan) -> None:
    """Until then, a new job there would have its owner's old groups."""

    def has_heard() -> bool:
        heard = pool.engine.execute(worker, [BUSYBOX, "cat", USERS_HEARD])
        return bool(heard.status) or _has_users(heard.output, submit)  # with no such file, it has no old list either

    _wait(pool, "worker", has_heard)


def wait_until_taken(pool: Pool, node: str, wanted: Plan) -> None:
    def has_the_limits() -> bool:
        return pool.engine.execute(node, [BUSYBOX, "cat", LIMITS_IN_FORCE]).output == wanted.live_files[plan.LIMITS]

    def has_the_users() -> bool:
        """Workers hear of them from the queue's ad."""
        return _has_users("".join(pool.ask(*USERS_QUERY) or ()), wanted)

    def has_the_certificate() -> bool:
        in_force = pool.engine.execute(node, [BUSYBOX, "cat", CERTIFICATE_IN_FORCE]).output
        is_taken = in_force.startswith(wanted.live_files[plan.WEB_CERTIFICATE])
        return is_taken and not pool.engine.execute(node, [NODE, "ready"]).status

    checks: dict[str, Callable[[], bool]] = {plan.LIMITS: has_the_limits, plan.USERS: has_the_users}
    checks[plan.WEB_CERTIFICATE] = has_the_certificate
    for path in checks.keys() & wanted.live_files.keys():
        _wait(pool, wanted.role, checks[path])
