"""What the `condorbox` of the host and that of the submit node share: grouped help, checked options, and errors."""

import copy
import importlib
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn

import click

from condorbox.jobs.session import Session
from condorbox.rules.messages import Problem, say

OWN_FAILURE = 125  # of `run`, whose other statuses are its job's
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
_MODULES = dict.fromkeys(("run", "submit", "retry"), "starting")
JOB_COMMANDS = {
    name: f"condorbox.jobs.{_MODULES.get(name, 'watching')}:{name}"
    for name in ("run", "submit", "jobs", "output", "wait", "cancel", "retry", "usage")
}
# What to type for Slurm's commands and options.
FOR_SLURMS = {"srun": "run", "sbatch": "submit", "squeue": "jobs", "sacct": "jobs", "scancel": "cancel"}
FOR_SLURMS |= {"-c": "--cpus", "--cpus-per-task": "--cpus", "-N": "--nodes", "-t": "--time", "-J": "--job-name"}
FOR_SLURMS |= {"--gres": "--gpus", "-a": "--array", "-o": "condorbox output", "--output": "condorbox output"}
Decorator = Callable[[Any], Any]


def option(flag: str, metavar: str, parse: Callable[[str], Any], text: str = "", **more: Any) -> Decorator:
    """An option whose value `parse` checks. The value is None if the option is not given."""

    def check(_context: click.Context, _option: click.Parameter, value: str | tuple[str, ...] | None) -> Any:
        if isinstance(value, tuple):
            return tuple(dict.fromkeys(map(parse, value))) or None
        return None if value is None else parse(value)

    return click.option(
        flag, metavar=metavar, callback=check, help="Repeatable. " * ("multiple" in more) + text, **more
    )


class Program(click.Group):
    """Ends with one line, whatever goes wrong. It loads only the command that is run, so that it starts quickly."""

    def __init__(
        self,
        sections: Mapping[str, Mapping[str, str]],
        where: Sequence[Decorator],
        connect: Callable[..., Session],
        hints: Mapping[str, str] | None = None,
        around: Callable[[], AbstractContextManager[None]] = nullcontext,
        **options: Any,
    ) -> None:
        """Under each title, `sections` has the commands by name, each as MODULE:NAME.

        Each job command also gets the options of `where`, which choose a queue. `connect` takes their values.
        `hints` are for commands that this program lacks. Every command runs inside `around`.
        """
        super().__init__(context_settings=SETTINGS | {"obj": connect}, **options)
        self.sections, self.where, self.around = sections, where, around
        self.hints = {name: f"Use: {ours}" for name, ours in FOR_SLURMS.items()} | dict(hints or {})
        self.places = {name: place for section in sections.values() for name, place in section.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        module, _, name = self.places.get(cmd_name, "").partition(":")
        command = getattr(importlib.import_module(module), name) if module else None
        if command and cmd_name in JOB_COMMANDS:
            command = copy.copy(command)
            command.params = list(command.params)
            for each_option in self.where:
                each_option(command)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] in self.hints and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. {self.hints[args[0]]}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in self.sections.items():
            with formatter.section(title):
                formatter.write_dl([(f"{n:7}", self.get_command(ctx, n).get_short_help_str(200)) for n in names])

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with self.around():
                return super().invoke(ctx)
        except click.UsageError as error:
            name = error.option_name if isinstance(error, click.NoSuchOption) else None
            if name in self.hints and ctx.invoked_subcommand in JOB_COMMANDS:
                error = click.UsageError(f"No such option {name!r}. {self.hints[name]}.", error.ctx)
            if ctx.invoked_subcommand != "run":
                raise error from None
            _end(f"{error.format_message()} See: condorbox run --help", OWN_FAILURE)
        except Problem as problem:
            _end(str(problem), OWN_FAILURE if ctx.invoked_subcommand == "run" else 1)
        except KeyboardInterrupt:
            _end("interrupted", 130)


def _end(message: str, status: int) -> NoReturn:
    say(" ".join(message.split()))
    sys.exit(status)
