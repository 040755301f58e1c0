"""A pool's saved options. They are kept in the engine, so that every caller sees the same ones.

They are a label of a volume, which outlives `down`. Labels cannot be changed, so each save makes a new volume.
Monitors collect labels, so the values of --env, the text of --config and the key of --web-key are only in a file on
that volume.
"""

import time
from dataclasses import replace

from condorbox.engine import CACHE, Container, Engine
from condorbox.images.recipes import BASE_NAME_LABEL
from condorbox.pool import helpers, options, plan
from condorbox.pool.certificates import Certificate
from condorbox.pool.options import Options
from condorbox.pool.plan import HELPER_LABEL, OPTIONS_LABEL, POOL_LABEL, ROLE_LABEL
from condorbox.rules.messages import Problem

FILE = "options.json"
# An empty volume of this name says that the others do not hold all of their backup yet.
HALF_RESTORED = "half-restored"


def is_half_restored(engine: Engine, pool: str) -> bool:
    return f"{pool}-{HALF_RESTORED}" in engine.volumes(f"{POOL_LABEL}={pool}")


def discard_half_restored(engine: Engine, pool: str) -> None:
    """Remove what a restore left that did not end. The caller must hold the lock."""
    if is_half_restored(engine, pool):
        helpers.clear(engine, pool)
        for volume in sorted(engine.volumes(f"{POOL_LABEL}={pool}"), key=lambda name: name.endswith(HALF_RESTORED)):
            engine.remove_volume(volume)


def _records(engine: Engine, pool: str) -> dict[str, str]:
    """Oldest first."""
    labels = engine.volume_labels(f"{POOL_LABEL}={pool}")
    return {name: labels[name][OPTIONS_LABEL] for name in sorted(labels) if OPTIONS_LABEL in labels[name]}


def load(engine: Engine, pool: str) -> Options | None:
    """None if there is no such pool. Variables' values and config's text may be blank: see `load_whole`."""
    if records := _records(engine, pool):
        return options.load(list(records.values())[-1])
    label = f"{POOL_LABEL}={pool}"
    if not (nodes := sorted(engine.containers(label), key=lambda node: node.created)):
        return Options() if engine.volumes(label) else None
    workers = [node for node in nodes if node.labels[ROLE_LABEL] == "worker"]
    size = len(workers) or Options.workers
    if OPTIONS_LABEL in nodes[-1].labels:  # the record was lost to `docker volume prune`
        return replace(options.load(nodes[-1].labels[OPTIONS_LABEL]), workers=size)
    # The first release saved no options, so they are read from its containers.
    image = engine.image(nodes[-1].image)
    base = image.labels.get(BASE_NAME_LABEL) if image else None
    return Options(
        base=base if base and not base.startswith(CACHE) else None,
        workers=size,
        gpus=any(node.labels.get("org.condorbox.gpus") == "True" for node in workers),
        internal=engine.is_internal(label) or False,
    )


def _whole_record(engine: Engine, pool: str, volume: str, label: str) -> str | None:
    """None if the command that saved it was killed half-way."""
    return label if options.is_whole(label) else engine.read_from_volume(volume, FILE, {HELPER_LABEL: pool})


def load_whole(engine: Engine, pool: str) -> Options | None:
    """With those values. The caller must hold the lock, since reading them may take a helper container."""
    if is_half_restored(engine, pool):
        raise Problem(
            f"the restore of pool {pool} was cut short. Run it again, or give it up with: condorbox down --name {pool}"
        )
    for volume, label in reversed(_records(engine, pool).items()):
        if text := _whole_record(engine, pool, volume, label):
            return options.load(text)
    outline = load(engine, pool)
    nodes = [node for node in engine.containers(f"{POOL_LABEL}={pool}") if node.labels[ROLE_LABEL] != plan.RELAY]
    if not outline or not nodes:
        return outline and replace(outline, env=(), config=(), web_certificate=None)
    whole = _filled_from(engine, max(nodes, key=lambda node: node.created), outline)
    return replace(whole, web_certificate=_certificate_in(engine, f"{pool}-submit", outline))


def _certificate_in(engine: Engine, node: str, outline: Options) -> Certificate | None:
    if not outline.web_certificate:
        return None
    chain, key = (engine.read(node, f"/{path}") for path in (plan.WEB_CERTIFICATE, plan.WEB_KEY))
    return replace(outline.web_certificate, chain=chain, key=key) if chain and key else None


def _filled_from(engine: Engine, node: Container, outline: Options) -> Options:
    """The record was lost to `docker volume prune`, but each node has what it was given."""
    values, files = engine.variables(node.name), zip(outline.config, plan.config_paths(outline), strict=True)
    return replace(
        outline,
        env=tuple(replace(each, value=values.get(each.name, "")) for each in outline.env),
        config=tuple(replace(each, text=(engine.read(node.name, f"/{path}") or "")[:-1]) for each, path in files),
    )


def save(engine: Engine, pool: str, chosen: Options) -> None:
    """`chosen` must have its variables' values and its config's text."""
    earlier, label, whole = _records(engine, pool), chosen.dump(), chosen.dump(whole=True)
    if list(earlier.values()) == [label] and _whole_record(engine, pool, next(iter(earlier)), label) == whole:
        return
    engine.create_volume(volume := f"{pool}-options-{time.time_ns()}", {POOL_LABEL: pool, OPTIONS_LABEL: label})
    if not options.is_whole(label):
        engine.write_to_volume(volume, FILE, whole, {HELPER_LABEL: pool})
    for name in earlier:
        engine.remove_volume(name)
