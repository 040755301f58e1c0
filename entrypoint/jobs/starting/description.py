"""Write a job's HTCondor submit description. Users' text goes into it only percent-encoded."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from condorbox.jobs.model import NOTEBOOK, Submit
from entrypoint.condor import architectures
from entrypoint.jobs import folder
from entrypoint.jobs.listing.records import PROGRAM
from entrypoint.jobs.starting import kept_slot, shell_scripts
from entrypoint.jobs.starting.placement import Place
from entrypoint.system import paths

MOST_WAITING = 500  # of one sweep in HTCondor's queue. It makes the others as these start
INTERPRETER = re.compile(r"(python|pypy)[0-9.]*|(ba|da|z)?sh|Rscript|perl|ruby|julia|node")


class Plan(NamedTuple):
    asked: Submit
    place: Place
    tasks: folder.Tasks
    total: int  # tasks in the job, which for a retry is more
    needed: str | None  # a file that the worker must have
    retry_of: int | None
    keeps_its_slot: bool


def _word(text: str) -> str:
    return quote(os.fsencode(text), safe="/:=+@{}") or "''"


def _name(command: list[str]) -> str:
    """If the program is an interpreter, then what it runs."""
    program, *rest = command
    if INTERPRETER.fullmatch(os.path.basename(program)) and rest:
        if rest[0] in ("-c", "-e", "-m") and rest[1:]:
            return code if len(code := " ".join(rest[1].split()) or program) <= 30 else f"{code[:27]}..."
        program = program if rest[0].startswith("-") else rest[0]
    return os.path.basename(program)[:100] or program


def _command(asked: Submit, items: list[str]) -> list[str]:
    if asked.launcher == "torch":
        is_for_torchrun = asked.command[0].endswith(".py") or asked.command[0].startswith("-")
        return [str(paths.BIN / "condor_torchrun"), *["--no-python"] * (not is_for_torchrun), *asked.command]
    if asked.launcher == "mpi":
        return [str(paths.BIN / "condor_mpirun"), *asked.command]
    return shell_scripts.protected(asked.command, items)


def _arguments(plan: Plan, items: list[str]) -> str:
    """For libexec/task."""
    asked, caller = plan.asked, plan.asked.caller
    options = {"umask": f"{caller.umask:03o}", **caller.limits, "time": asked.needs.time, "needs": plan.needed}
    options |= {"stdin": "fed" if asked.has_stdin else None}
    options |= {"folder": caller.folder if caller.folder != plan.place.initial else None}
    words = [f"{name}={_word(str(value))}" for name, value in options.items() if value is not None]
    return " ".join([*words, *["item=$(Item)"] * bool(items), "--", *map(_word, _command(asked, items))])


def write(plan: Plan, own_folder: Path | None) -> str:
    """With no folder of its own, as for --dry-run, the job has no variables."""
    asked, needs, place = plan.asked, plan.asked.needs, plan.place
    items, files = [item for _, item in plan.tasks if item], own_folder or folder.root()
    stem = f"{files}/$(Cluster).{'$(Node)' if asked.nodes else '$(Process)'}"
    commands: dict[str, object] = {
        "universe": "parallel" if asked.nodes else None,
        "machine_count": asked.nodes,
        "executable": PROGRAM,
        "transfer_executable": "false",
        "arguments": f'"{_arguments(plan, items)}"',
        "batch_name": quote(os.fsencode(asked.name or _name(asked.command)), safe=" "),
        "initialdir": place.initial,
        "should_transfer_files": "NO" if place.inputs is None else None,
        "transfer_input_files": ",".join(place.inputs or ()) or None,
        "input": own_folder and own_folder / folder.VARIABLES,
        "output": f"{stem}.out",
        "error": f"{stem}.err",
        "log": files / folder.LOG if asked.follow else None,
        "request_cpus": needs.cpus,
        "request_memory": needs.memory,
        "request_gpus": needs.gpus or None,
        "container_image": needs.image and f"docker://{needs.image}",
        "requirements": place.requirements + (f" && {architectures.clause(needs.arch)}" if needs.arch else ""),
        "max_idle": MOST_WAITING if len(plan.tasks) > MOST_WAITING else None,
        "MY.InAHome": "true" if place.needs_the_homes else None,
        "MY.HasCallersVariables": "true" if place.is_trusted and asked.caller.variables else None,
        "MY.TaskFolder": f'"{files}"',
        "MY.TaskCount": plan.total,
        "MY.TaskSeconds": needs.time,
        "MY.TaskHasStdin": "true" if asked.has_stdin else None,
        "MY.IsNotebook": "true" if asked.command[0] == NOTEBOOK else None,
        "MY.RetryOf": plan.retry_of,
        "MY.Task": "$(Number)" if items else None,
        "MY.TaskItem": '"$(Item)"' if items else None,
    }
    commands |= kept_slot.COMMANDS if plan.keeps_its_slot else {}
    lines = "".join(f"{name} = {value}\n" for name, value in commands.items() if value is not None)
    return lines + (f"queue Number, Item from (\n{folder.rows(plan.tasks)})\n" if items else "queue\n")
