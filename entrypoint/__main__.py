"""condorbox-node: the verbs.

Each imports only what it needs, since probes run often and a start is timed.
"""

import os
import sys
from pathlib import Path

from entrypoint.messages import Problem, say

# Each verb's arguments, the fewest and the most of them, and what it does.
VERBS = {
    "head": ("", 0, 0, "start the collector and the negotiator"),
    "submit": ("[HEAD]", 0, 1, "start the job queue"),
    "worker": ("[HEAD]", 0, 1, "start a worker"),
    "mini": ("", 0, 0, "start all three, open to no one outside"),
    "inject": ("[DIR]", 0, 1, "copy the runtime to DIR/htcondor"),
    "credentials": ("ROLE DIR", 2, 2, "write what head, submit or worker may hold"),
    "ready": ("", 0, 0, "exit 0 if this node has joined and can do its job"),
    "alive": ("", 0, 0, "exit 0 if this node's HTCondor answers"),
    "doctor": ("", 0, 0, "find what is wrong, and say how to mend it"),
    "shell": ("[COMMAND ...]", 0, sys.maxsize, "open a shell, or run a command, as the submit user"),
    "selftest": ("", 0, 0, "run a batch job and a parallel job"),
    "autoscale": ("FILE", 1, 1, "scale the chart's worker groups with the queue"),
    "kube-selftest": ("POD", 1, 1, "run selftest in a submit pod, for helm test"),
}


def write_credentials(role: str, folder: str) -> None:
    from entrypoint import credentials, parsing, settings

    role = settings.parse("ROLE", role, parsing.choice(*credentials.GRANTS))
    given = settings.values(os.environ)
    domain = given.get("POOL_DOMAIN", settings.DEFAULT_DOMAIN)
    if not (held := credentials.from_password(role, settings.secrets(given), domain, full=False)):
        raise credentials.no_secret()
    credentials.write(Path(folder), role, held)
    say(f"wrote the {role}'s credentials for {domain} to {folder}")


def run_other(command: list[str]) -> int:
    from entrypoint import shell

    try:
        shell.unchanged(command)
    except OSError as error:
        say(f"cannot run {command[0]!r}: {error.strerror}. The verbs are: {', '.join(VERBS)}")
        return 127


def dispatch(verb: str, arguments: list[str]) -> int:
    match verb:
        case "head" | "submit" | "worker" | "mini":
            from entrypoint import start

            start.start(verb, next(iter(arguments), None))
        case "inject":
            from entrypoint import inject, paths

            inject.inject(Path(next(iter(arguments), paths.INJECTED)), os.environ.get("INIT_USER", "").strip())
        case "credentials":
            write_credentials(*arguments)
        case "ready" | "alive":
            from entrypoint import probes

            if lacking := probes.ready() if verb == "ready" else probes.alive():
                raise Problem(f"not {verb}: {lacking}")
        case "doctor":
            from entrypoint import doctor

            return doctor.run()
        case "shell":
            from entrypoint import shell

            shell.as_user(arguments)
        case "selftest":
            from entrypoint import selftest

            selftest.run()
        case "autoscale":
            from entrypoint.kube import autoscaler

            autoscaler.run(Path(arguments[0]))
        case "kube-selftest":
            from entrypoint.kube import api

            return api.Cluster().execute(arguments[0], ["/opt/htcondor/bin/condorbox-node", "selftest"])
    return 0


def main(command: list[str]) -> int:
    verb, *arguments = command or [os.environ.get("CONDORBOX_ROLE", "--help")]
    if verb in ("-h", "--help", "help"):
        print("usage: condorbox-node VERB, or any other command to run it unchanged")
        print(*(f"  {f'{name} {usage}':22}{does}" for name, (usage, _, _, does) in VERBS.items()), sep="\n")
        return 0 if command else 1
    if verb not in VERBS:
        return run_other(command)
    usage, fewest, most, _ = VERBS[verb]
    try:
        if not fewest <= len(arguments) <= most:
            raise Problem(f"wrong arguments. Usage: condorbox-node {verb} {usage}")
        return dispatch(verb, arguments)
    except Problem as problem:
        say(str(problem))
    except OSError as error:
        say(f"cannot use {error.filename or 'the container'} as uid {os.geteuid()}: {error.strerror}. Check its mount")
    except KeyboardInterrupt:
        return 130
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
