"""condorbox-node: the table of its commands."""

import sys

from entrypoint.verbs import Verb, main

VERBS = {
    "head": Verb("start.head", "", "start the collector and the negotiator"),
    "submit": Verb("start.submit", "[HEAD]", "start the job queue"),
    "worker": Verb("start.worker", "[HEAD]", "start a worker"),
    "mini": Verb("start.mini", "", "start all three, open to no one outside"),
    "minicondor": Verb("start.minicondor", "", "start all three as htcondor/mini does, open to a token"),
    "master": Verb("master.run", "[OPTION ...]", "minicondor in the background, or with -f in the foreground"),
    "check": Verb("start.rehearse", "ROLE", "go through a start, and stop short of the daemons"),
    "inject": Verb("inject.run", "[DIR]", "copy the runtime to DIR/htcondor"),
    "credentials": Verb("credentials.run", "ROLE DIR", "write what head, submit or worker may hold"),
    "pod-token": Verb(
        "credentials.pod_token", "UID DIR", "write the token of this pod, a worker on OWNER_ONLY's image"
    ),
    "users": Verb("users.run", "", "on submit: make the accounts that SUBMIT_USER_FILE lists"),
    "token": Verb("clients.token", "USER [--lifetime TIME]", "on submit: print a token for that user's client"),
    "revoke": Verb("clients.revoke", "USER", "on submit: refuse all of that user's tokens so far"),
    "client-config": Verb("clients.config", "ADDRESS", "on submit: print the config of a client that calls there"),
    "invitation": Verb("credentials.invitation", "", "on the head: print a token for invited workers"),
    "ready": Verb("probes.ready", "", "exit 0 if this node has joined and can do its job"),
    "alive": Verb("probes.alive", "", "exit 0 if this node's HTCondor answers"),
    "doctor": Verb("doctor.run", "[JOB]", "find what is wrong, or why one job waits, and say how to fix it"),
    "gone": Verb("gone.run", "HOST ...", "on the head: run again at once the jobs of workers that have been removed"),
    "shell": Verb("shell.run", "[COMMAND ...]", "a shell or a command as a user. It takes --user NAME, --chdir DIR"),
    "selftest": Verb("selftest.run", "", "run a batch job and a parallel job"),
    "forward": Verb("forward.run", "HOST:PORT", "pass that port on to that host, for a pool on an internal network"),
    "autoscale": Verb("autoscale.run", "FILE", "scale the chart's worker groups with the queue"),
    "kube-password": Verb("kube_password.run", "SECRET", "make the chart's password, unless it is there"),
    "kube-selftest": Verb("kube_selftest.run", "POD", "run selftest in a submit pod, for helm test"),
}

if __name__ == "__main__":
    sys.exit(main(VERBS, sys.argv[1:]))
