"""condorbox-node: the table of its commands. Each is imported only when it runs, to keep the probes quick."""

import importlib
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from condorbox.rules.messages import Problem, say
from entrypoint.system import processes


@dataclass(frozen=True)
class Command:
    function: str  # in a module of commands/. It takes the arguments, and may return an exit status
    usage: str
    does: str

    def takes(self, count: int) -> bool:
        words = self.usage.split()
        required = self.usage.partition("[")[0].removesuffix("...").split()
        return len(required) <= count and (count <= len(words) or "..." in self.usage)

    def run(self, arguments: Sequence[str]) -> int:
        module, _, name = self.function.partition(".")
        return getattr(importlib.import_module(f"entrypoint.commands.{module}"), name)(*arguments) or 0


COMMANDS = {
    "head": Command("start.head", "", "start the collector and the negotiator"),
    "submit": Command("start.submit", "[HEAD]", "start the job queue"),
    "worker": Command("start.worker", "[HEAD]", "start a worker"),
    "mini": Command("start.mini", "", "start all three, open to no one outside"),
    "minicondor": Command("start.minicondor", "", "start all three as htcondor/mini does, open to a token"),
    "master": Command("mini_master.run", "[OPTION ...]", "minicondor in the background, or with -f in the foreground"),
    "check": Command("start.rehearse", "ROLE", "go through a start, and stop short of the daemons"),
    "inject": Command("inject.run", "[DIR]", "copy the runtime to DIR/htcondor"),
    "credentials": Command("credentials.run", "ROLE DIR", "write what head, submit or worker may hold"),
    "pod-token": Command(
        "credentials.pod_token", "UID DIR", "write the token of this pod, a worker on OWNER_ONLY's image"
    ),
    "users": Command("users.run", "", "on submit: make the accounts that SUBMIT_USER_FILE lists"),
    "token": Command("clients.token", "USER [--lifetime TIME]", "on submit: print a token for that user's client"),
    "sign-in": Command("clients.sign_in", "USER", "on submit: print a link that signs that user in to the pages once"),
    "revoke": Command("clients.revoke", "USER", "on submit: end that user's tokens, sessions and notebooks"),
    "client-config": Command("clients.config", "ADDRESS", "on submit: print the config of a client that calls there"),
    "invitation": Command("credentials.invitation", "", "on the head: print a token for invited workers"),
    "ready": Command("probes.ready", "", "exit 0 if this node has joined and can do its job"),
    "alive": Command("probes.alive", "", "exit 0 if this node's HTCondor answers"),
    "doctor": Command("doctor.run", "[JOB]", "find what is wrong, or why one job waits, and say how to fix it"),
    "gone": Command(
        "gone.run", "HOST ...", "on the head: run again at once the jobs of workers that have been removed"
    ),
    "backup": Command("backups.backup", "[DIR]", "print a backup of this node's volumes"),
    "restore": Command("backups.restore", "DIR", "fill the empty volumes in DIR from the backup on stdin"),
    "release": Command("backups.release", "", "on submit: release the jobs that a restore or a repair has held"),
    "repair": Command("backups.repair", "", "on submit: make a sound queue of a damaged one"),
    "shell": Command("shell.run", "[COMMAND ...]", "a shell or a command as a user. It takes --user NAME, --chdir DIR"),
    "selftest": Command("selftest.run", "", "run a batch job and a parallel job"),
    "answer": Command("jobs.answer", "VERSION LENGTH [USER]", "on submit: answer one of the host's job commands"),
    "forward": Command("forward.run", "HOST:PORT ...", "pass each port on to its host, for an internal network"),
    "autoscale": Command("autoscale.run", "FILE", "scale the chart's worker groups with the queue"),
    "kube-password": Command("chart.make_password", "SECRET", "make the chart's password, unless it is there"),
    "kube-replicas": Command("chart.free_replicas", "KIND/NAME ...", "let Helm 4 set the replicas of these again"),
    "kube-selftest": Command("chart.selftest", "POD", "run selftest in a submit pod, for helm test"),
}
SERVICES = ("head", "submit", "worker", "mini", "minicondor", "forward", "autoscale")  # for these, a stop is no failure


def main(words: Sequence[str]) -> int:
    name, *arguments = words or [os.environ.get("CONDORBOX_ROLE", "--help")]
    if name in SERVICES or os.getpid() == 1:
        processes.exit_on_stop(is_failure=name not in SERVICES)
    if name in ("-h", "--help", "help"):
        print("usage: condorbox-node COMMAND. Any that is not one of these runs unchanged")
        print(*(f"  {f'{word} {each.usage}':30}{each.does}" for word, each in COMMANDS.items()), sep="\n")
        return 0 if words else 1
    if name not in COMMANDS:
        try:
            processes.become([name, *arguments], processes.original_environment())
        except OSError as error:
            say(f"cannot run {name!r}: {error.strerror}. The commands are: {', '.join(COMMANDS)}")
            return 127
    try:
        if not COMMANDS[name].takes(len(arguments)):
            raise Problem(f"wrong arguments. Usage: condorbox-node {name} {COMMANDS[name].usage}")
        return COMMANDS[name].run(arguments)
    except Problem as problem:
        say(str(problem))
    except OSError as error:
        say(f"cannot use {error.filename or 'the container'} as uid {os.geteuid()}: {error.strerror}. Check its mount")
    except KeyboardInterrupt:
        return 130
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
