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
    "head": Command("start.head", "", "Start the head, which keeps the list of workers and matches jobs to them."),
    "submit": Command(
        "start.submit", "[HEAD]", "Start the submit node, which keeps the job queue. HEAD is the head's address."
    ),
    "worker": Command("start.worker", "[HEAD]", "Start a worker, which runs jobs. HEAD is the head's address."),
    "mini": Command(
        "start.mini", "", "Start a head, a submit node and a worker in this container, closed to everyone outside it."
    ),
    "minicondor": Command(
        "start.minicondor",
        "",
        "Start a whole pool in this container as the htcondor/mini image does, open to clients that have a token.",
    ),
    "master": Command(
        "mini_master.run",
        "[OPTION ...]",
        "Stand in for htcondor/mini's condor_master: start minicondor in the background, or with -f in the foreground.",
    ),
    "check": Command(
        "start.rehearse",
        "ROLE",
        "Go through the start of ROLE, hooks included, and exit before HTCondor starts. Use a throw-away container.",
    ),
    "inject": Command(
        "inject.run",
        "[DIR]",
        "Copy the runtime to DIR/htcondor. DIR is /docker-init by default. Of an older copy, only your hook and "
        "your mounts stay.",
    ),
    "credentials": Command(
        "credentials.run",
        "ROLE DIR",
        "Derive the credentials of ROLE (head, submit or worker) from the pool password, and write them to DIR as "
        "flat files.",
    ),
    "pod-token": Command(
        "credentials.pod_token",
        "UID DIR",
        "For the Helm chart's own use: write the token of a worker pod that runs only the jobs of the user in "
        "OWNER_ONLY.",
    ),
    "users": Command("users.run", "", "On the submit node: make the accounts that SUBMIT_USER_FILE lists."),
    "token": Command(
        "clients.token",
        "USER [--lifetime TIME]",
        "On the submit node: print a token that lets USER in to the web interface, the API and the client port. "
        "It lasts 30 days by default, and at most 365.",
    ),
    "sign-in": Command(
        "clients.sign_in",
        "USER",
        "On the submit node: print a link that signs USER in to the web interface once. "
        "Without WEB_URL it prints only the end of the link, so put the pool's address before it.",
    ),
    "revoke": Command(
        "clients.revoke",
        "USER",
        "On the submit node: refuse every token that USER has been given so far, and end their browser sessions "
        "and notebooks.",
    ),
    "client-config": Command(
        "clients.config",
        "ADDRESS",
        "On the submit node: print the HTCondor config for a client that reaches the pool at ADDRESS.",
    ),
    "invitation": Command("credentials.invitation", "", "On the head: print a token for invited workers."),
    "ready": Command("probes.ready", "", "Exit 0 if this node has joined the pool and is ready for work."),
    "alive": Command(
        "probes.alive",
        "",
        "Exit 0 unless this node's HTCondor hangs, or it is an idle worker that cannot run jobs. "
        "It never fails because of another node.",
    ),
    "doctor": Command(
        "doctor.run",
        "[JOB]",
        "Find what is wrong, or why JOB is waiting, and say how to fix it. Exit 1 if there is a problem.",
    ),
    "gone": Command(
        "gone.run",
        "HOST ...",
        "On the head: declare that these workers are gone for good, so that their jobs run again at once.",
    ),
    "backup": Command(
        "backups.backup",
        "[DIR]",
        "On the submit node or the head: write a backup of this node's volumes to stdout. DIR is for the use of "
        "`condorbox backup`.",
    ),
    "restore": Command(
        "backups.restore", "DIR", "Fill the empty volumes that are mounted in DIR from the backup on stdin."
    ),
    "release": Command(
        "backups.release", "", "On the submit node: start the jobs that a restore or a repair put on hold."
    ),
    "repair": Command("backups.repair", "", "On the submit node: repair a job queue that doctor reports as damaged."),
    "shell": Command(
        "shell.run",
        "[COMMAND ...]",
        "Open a shell, or run COMMAND, as the first submit user and in their home. Before COMMAND, `--user NAME` "
        "chooses another user, and `--chdir DIR` another folder.",
    ),
    "selftest": Command("selftest.run", "", "Run a batch job and a parallel job, to check that the pool works."),
    "answer": Command(
        "jobs.answer",
        "VERSION LENGTH [USER]",
        "For condorbox's own use: answer a job command that was typed on the pool's machine. On the submit node "
        "itself, type `condorbox`.",
    ),
    "forward": Command(
        "forward.run",
        "HOST:PORT ...",
        "For the use of `condorbox up --internal`: pass connections to each PORT on to its HOST.",
    ),
    "autoscale": Command(
        "autoscale.run", "FILE", "For the Helm chart's own use: grow and shrink the worker groups to suit the queue."
    ),
    "kube-password": Command(
        "chart.make_password",
        "SECRET",
        "For the Helm chart's own use: make the pool password in SECRET, unless it is there already.",
    ),
    "kube-replicas": Command(
        "chart.free_replicas",
        "KIND/NAME ...",
        "For the Helm chart's own use: let Helm 4 set the number of replicas of these workloads again.",
    ),
    "kube-selftest": Command(
        "chart.selftest", "POD", "For the use of `helm test`: run selftest in the submit pod POD."
    ),
}
SERVICES = ("head", "submit", "worker", "mini", "minicondor", "forward", "autoscale")  # for these, a stop is no failure


def _print_help() -> None:
    import textwrap

    print("usage: condorbox-node COMMAND [ARGUMENT ...]\n")
    print("Start or look after a node of a pool. A COMMAND that is not listed here is run as an ordinary program.\n")
    for name, command in COMMANDS.items():
        print(f"  {name} {command.usage}".rstrip())
        print(textwrap.indent(textwrap.fill(command.does, 100, break_on_hyphens=False), " " * 6))


def main(words: Sequence[str]) -> int:
    name, *arguments = words or [os.environ.get("CONDORBOX_ROLE", "--help")]
    if name in SERVICES or os.getpid() == 1:
        processes.exit_on_stop(is_failure=name not in SERVICES)
    if name in ("-h", "--help", "help"):
        _print_help()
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
