"""The commands, with a module for each group. They parse and print, and leave the work to the other packages."""

import signal
import sys
from typing import Any

import click

from condorbox.cli import access, daily, flags, images, pool
from condorbox.engine import explained
from condorbox.rules.messages import Problem, say


class Program(click.Group):
    """Ends with one line, whatever goes wrong."""

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with explained():
                return super().invoke(ctx)
        except Problem as problem:
            say(" ".join(str(problem).split()))
            sys.exit(1)
        except KeyboardInterrupt:
            say("interrupted")
            sys.exit(130)


COMMANDS = (
    *(images.build_images, pool.start, pool.join, pool.down, pool.run_demo),
    *(daily.show_status, daily.shell, daily.show_logs, daily.diagnose),
    *(access.client, access.revoke, access.invite, access.write_secret),
)


@click.group(cls=Program, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@flags.version
def main() -> None:
    """A private HTCondor pool on any container image."""
