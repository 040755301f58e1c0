"""The variables that a job gets: the caller's if it may have them, those of their environment, and those of --env."""

import os
import re
import subprocess
from pathlib import Path

from condorbox.jobs.model import Environment, Note, Submit
from condorbox.rules.messages import Problem
from condorbox.rules.variables import ENVIRONMENTS, SEARCH_PATHS
from entrypoint.jobs.starting.placement import Place
from entrypoint.settings.node import Node
from entrypoint.system import paths

COMPANIONS = {"VIRTUAL_ENV": "VIRTUAL_ENV", "CONDA_PREFIX": "CONDA_"}  # how the names of its other variables begin
DEACTIVATE = {"VIRTUAL_ENV": "deactivate", "CONDA_PREFIX": "conda deactivate"}
VERSION = "import sys; print('python%d.%d' % sys.version_info[:2])"


def _broken(folder: Path) -> str | None:
    """Why its Python does not work here, which is the workers' image too unless the pool has several."""
    if not os.path.lexists(python := folder / "bin/python"):
        return None if folder.is_dir() else "it is not there"
    try:
        done = subprocess.run([python, "-I", "-S", "-c", VERSION], capture_output=True, stdin=subprocess.DEVNULL)
    except OSError:
        return f"its Python, {os.path.realpath(python)}, is not in the pool's image or does not start there"
    found, made_for = os.fsdecode(done.stdout).strip(), [each.name for each in folder.glob("lib/python*.*")]
    if done.returncode:
        return "its Python does not start in the pool's image"
    if made_for and not any(re.fullmatch(f"{found}t?", each) for each in made_for):
        return f"it was made for {made_for[0]}, and the pool's image has {found} in that place"
    return None


def _objection(environment: Environment, place: Place, this: Node) -> str | None:
    folder = Path(environment.folder)
    not_the_images = (*map(Path, this.shared_dirs), paths.HOMES, *paths.TEMPORARY)
    is_the_images = not any(map(folder.is_relative_to, not_the_images))
    if not environment.is_shared or not (is_the_images or any(map(folder.is_relative_to, place.seen))):
        return "it is not in a shared folder"
    return _broken(folder)


def _without(variables: dict[str, str], environment: Environment) -> dict[str, str]:
    def is_its(value: str) -> bool:
        return f"{value}/".startswith(f"{environment.folder}/")

    kept = {name: value for name, value in variables.items() if not name.startswith(COMPANIONS[environment.variable])}
    for name in kept.keys() & SEARCH_PATHS:
        kept[name] = ":".join(entry for entry in kept[name].split(":") if not is_its(entry))
    return {name: value for name, value in kept.items() if not is_its(value)}


def chosen(asked: Submit, place: Place, this: Node) -> tuple[dict[str, str], str | None, list[Note]]:
    """The variables, a path that the worker must have for them, and what the caller should know."""
    variables, needed, notes = dict(asked.caller.variables) if place.is_trusted else {}, None, []
    if asked.caller.variables and not place.is_trusted:
        notes.append(
            Note(
                "this job may run on a machine that has joined the pool, so it gets only the variables named with --env"
            )
        )
    for environment in reversed(asked.caller.environments):
        name, programs = environment.variable, f"{environment.folder}/bin"
        if asked.needs.image:
            variables = _without(variables, environment)
        elif objection := _objection(environment, place, this):
            cannot = f"the pool cannot use your {ENVIRONMENTS[name]} {environment.folder}: {objection}"
            is_in_a_share = any(map(Path(environment.folder).is_relative_to, this.shared_dirs))
            if not environment.is_incidental or (is_in_a_share and environment.has_the_program):
                fix = "Make one in a shared folder, from `condorbox shell`"
                raise Problem(f"{cannot}. {fix}. Or, to use the image's programs, run: {DEACTIVATE[name]}")
            variables = _without(variables, environment)
            notes += [Note(f"{cannot}. So {asked.command[0]} is the image's", True)] * environment.has_the_program
        else:
            needed = f"{programs}/python" if os.path.exists(f"{programs}/python") else environment.folder
            if programs not in (search := variables.get("PATH", "$PATH")).split(":"):
                variables["PATH"] = f"{programs}:{search}"
            variables[name] = environment.folder
    empty = {name for name in SEARCH_PATHS if variables.get(name) == f"${name}"}
    return {name: v for name, v in variables.items() if name not in empty} | (asked.needs.env or {}), needed, notes
