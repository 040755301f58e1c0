"""Run one of condorbox-node's commands. Only its own module is imported, since probes run often."""

import importlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from entrypoint.system import processes
from entrypoint.system.messages import Problem, say


@dataclass(frozen=True)
class Verb:
    function: str  # in a module of this folder. It takes the arguments, and may return an exit status
    usage: str
    does: str

    def takes(self, count: int) -> bool:
        words = self.usage.split()
        required = self.usage.partition("[")[0].removesuffix("...").split()
        return len(required) <= count and (count <= len(words) or "..." in self.usage)

    def run(self, arguments: Sequence[str]) -> int:
        module, _, name = self.function.partition(".")
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)(*arguments) or 0


def main(verbs: Mapping[str, Verb], command: Sequence[str]) -> int:
    name, *arguments = command or [os.environ.get("CONDORBOX_ROLE", "--help")]
    if name in ("-h", "--help", "help"):
        print("usage: condorbox-node COMMAND. Any that is not one of these runs unchanged")
        print(*(f"  {f'{word} {verb.usage}':30}{verb.does}" for word, verb in verbs.items()), sep="\n")
        return 0 if command else 1
    if name not in verbs:
        try:
            processes.become([name, *arguments], processes.original_environment())
        except OSError as error:
            say(f"cannot run {name!r}: {error.strerror}. The commands are: {', '.join(verbs)}")
            return 127
    try:
        if not verbs[name].takes(len(arguments)):
            raise Problem(f"wrong arguments. Usage: condorbox-node {name} {verbs[name].usage}")
        return verbs[name].run(arguments)
    except Problem as problem:
        say(str(problem))
    except OSError as error:
        say(f"cannot use {error.filename or 'the container'} as uid {os.geteuid()}: {error.strerror}. Check its mount")
    except KeyboardInterrupt:
        return 130
    return 1
