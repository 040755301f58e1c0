"""What `down` would interrupt, and `down --delete` destroy, in words."""

from collections import Counter
from contextlib import suppress

from condorbox.pool import saved_options
from condorbox.pool.pool import Pool
from condorbox.rules.layout import BUSYBOX, HOMES
from condorbox.rules.messages import Problem

# Less the files that a node puts in each home by itself.
SIZES = f"""cd {HOMES} && for home in *; do
    files=$(find "$home" ! -type d ! -path "$home/.profile" ! -name '*condorbox*' | wc -l)
    echo "$files $(du -sh "$home")"
done"""


def running_jobs(pool: Pool) -> str:
    owners = Counter(pool.ask("condor_q", "-allusers", "-constraint", "JobStatus == 2", "-af", "Owner"))
    return " and ".join(f"{count} running job{'s' * (count > 1)} of {name}" for name, count in sorted(owners.items()))


def losses(pool: Pool) -> list[str]:
    """Nothing for a pool that does not exist, or that only lends workers. A pool that is down cannot be looked into."""
    if not (had := saved_options.load(pool.engine, pool.name)) or had.joined:
        return []
    homes = [f"the home of {user}" for user in had.user_names()]
    with suppress(Problem):
        if not (sizes := pool.engine.execute(pool.submit_node, [BUSYBOX, "sh", "-c", SIZES])).status:
            rows = (line.split(maxsplit=2) for line in sizes.output.splitlines())
            homes = [f"the home of {row[2]}: {row[0]} files, {row[1]}" for row in rows if len(row) == 3]
    owners = pool.ask("condor_q", "-allusers", "-af", "Owner")
    jobs = [f"{count} queued jobs of {owner}" for owner, count in sorted(Counter(owners).items())]
    return [*(["any jobs in its queue"] if owners is None else jobs), *homes, "its history and its options"]
