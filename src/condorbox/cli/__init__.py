"""The commands, with a module for each group. They parse and print, and leave the work to the other packages."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from condorbox.cli import flags, jobs
from condorbox.engine import explained
from condorbox.jobs.program import JOB_COMMANDS, Program
from condorbox.remote import saved
from condorbox.rules.messages import Problem, say


def _here(**commands: str) -> dict[str, str]:
    return {name: f"condorbox.cli.{place}" for name, place in commands.items()}


COMMANDS = {
    "To run your work": JOB_COMMANDS
    | _here(notebook="notebook:notebook", status="daily:show_status", shell="daily:shell"),
    "To use a pool on another machine": _here(login="login:login", logout="login:logout"),
    "To look after a pool": _here(
        up="pool:start", down="pool:down", doctor="daily:diagnose", logs="daily:show_logs", demo="pool:run_demo"
    ),
    "To share it with a lab": _here(user="lab:user", share="lab:share", image="lab:image"),
    "To back up a pool, and free disk space": _here(
        backup="backups:back_up",
        restore="backups:restore",
        release="backups:release",
        repair="backups:repair",
        list="engine:show_all",
        prune="engine:prune",
    ),
    "To let in laptops and other machines": _here(
        web="web:open_pages",
        token="web:token",
        client="access:client",
        revoke="access:revoke",
        invite="access:invite",
        join="pool:join",
    ),
    "To deploy with Kubernetes or Compose": _here(build="images:build_images", secret="access:write_secret"),
}
WITHOUT_AN_ENGINE = (*JOB_COMMANDS, "notebook", "web", "login", "logout", "secret")
COMPLETION = """\b
For Tab to complete commands, options and job ids, add a line to your shell's startup file:
  bash  eval "$(_CONDORBOX_COMPLETE=bash_source condorbox)"
  zsh   eval "$(_CONDORBOX_COMPLETE=zsh_source condorbox)"
  fish  _CONDORBOX_COMPLETE=fish_source condorbox | source"""


class HostProgram(Program):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        is_for_this_machine = args[0] in ("up", "status", "shell", "doctor") and not ctx.resilient_parsing
        if is_for_this_machine and sys.platform != "win32" and sys.stderr.isatty() and (login := saved.login()):
            say(f"this is for a pool on this machine. Your jobs go to {login.url}, unless you give --name")
        return super().resolve_command(ctx, args)


@contextmanager
def _explained() -> Iterator[None]:
    """Whoever has no engine may not need one."""
    try:
        with explained():
            yield
    except Problem as problem:
        if not str(problem).startswith("cannot reach a Docker engine"):
            raise
        if login := saved.login():
            raise Problem(f"{problem}. The pool at {login.url} takes only the job commands, with no --name") from None
        if click.get_current_context().invoked_subcommand in WITHOUT_AN_ENGINE:
            raise Problem(f"{problem}. For a pool on another machine: condorbox login URL") from None
        raise


@click.group(
    cls=HostProgram,
    sections=COMMANDS,
    where=[flags.name, flags.user],
    connect=jobs.connect,
    around=_explained,
    epilog=COMPLETION,
)
@flags.version
def main() -> None:
    """A private HTCondor pool on any container image.

    A pool has a submit node, which keeps the job queue and the users' homes, workers, which run the jobs, and a head,
    which matches jobs to workers. Each is a container. To learn about a command, run: condorbox COMMAND --help
    """
