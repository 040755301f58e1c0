"""The commands, with a module for each group. They parse and print, and leave the work to the other packages."""

import click

from condorbox.cli import flags, jobs
from condorbox.engine import explained
from condorbox.jobs.program import JOB_COMMANDS, Program


def _here(**commands: str) -> dict[str, str]:
    return {name: f"condorbox.cli.{place}" for name, place in commands.items()}


COMMANDS = {
    "To run your work": JOB_COMMANDS
    | _here(notebook="notebook:notebook", status="daily:show_status", shell="daily:shell"),
    "To look after a pool": _here(
        up="pool:start", down="pool:down", doctor="daily:diagnose", logs="daily:show_logs", demo="pool:run_demo"
    ),
    "To share it with a lab": _here(user="lab:user", share="lab:share", image="lab:image"),
    "To keep a pool safe, and the engine tidy": _here(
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
COMPLETION = """\b
For Tab to complete commands, options and jobs:
  bash  eval "$(_CONDORBOX_COMPLETE=bash_source condorbox)"
  zsh   eval "$(_CONDORBOX_COMPLETE=zsh_source condorbox)"
  fish  _CONDORBOX_COMPLETE=fish_source condorbox | source"""


@click.group(
    cls=Program,
    sections=COMMANDS,
    where=[flags.name, flags.user],
    connect=jobs.connect,
    around=explained,
    epilog=COMPLETION,
)
@flags.version
def main() -> None:
    """A private HTCondor pool on any container image."""
