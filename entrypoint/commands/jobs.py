"""The job commands on a submit node: `condorbox` for those who are on it, and `answer` for the host's."""

import json
import os
import signal
import sys
import threading

from condorbox.jobs import stdin, wire
from condorbox.jobs.model import Caller, Feed, Submit
from condorbox.jobs.session import Session
from condorbox.rules.messages import Problem
from entrypoint.system import paths, processes
from entrypoint.users import becoming

ONLY_ON_THE_HOST = {"status": "Here, use: condorbox jobs --all-users"}
ONLY_ON_THE_HOST |= {name: f"Here, use: condorbox-node {name}" for name in ("doctor", "release", "repair")}


def _connect(user: str | None) -> Session:
    was_root, variables = os.geteuid() == 0, processes.original_environment()
    becoming.asker(user)
    from entrypoint.jobs.answers import ask
    from entrypoint.jobs.starting.placement import named_folder

    def caller(program: str, folder: str | None = None) -> Caller:
        from condorbox.jobs.caller import capture, current_folder, for_another

        if was_root and not os.access(".", os.W_OK):
            os.chdir(os.environ["HOME"])
        usual = json.loads(paths.USERS_VARIABLES.read_text())
        found = capture(
            named_folder(folder) if folder else current_folder(), program, variables, lambda path: path, usual
        )
        return for_another(found) if was_root else found

    return Session(ask, caller, f" --user {user}" if user else "")


def _end_with_the_asker() -> None:
    while os.read(0, 4096):
        pass
    os.kill(os.getpid(), signal.SIGINT)


def answer(version: str, length: str, user: str | None = None) -> None:
    """Read a question of this length from stdin, and write its answers."""
    line, problem = b"", None
    try:
        if version != wire.VERSION:
            raise Problem("the pool runs another release of condorbox than this command. Run: condorbox up")
        becoming.asker(user)
        from entrypoint.jobs.answers import ask
        from entrypoint.jobs.starting.placement import named_folder

        while len(line) < int(length) and (part := os.read(0, int(length) - len(line))):
            line += part
        if not isinstance(question := wire.decode(line), Feed):
            threading.Thread(target=_end_with_the_asker, daemon=True).start()
        if isinstance(question, Submit) and question.caller.folder.startswith("~"):
            question = question._replace(caller=question.caller._replace(folder=named_folder(question.caller.folder)))
        for each in ask(question, stdin.chunks()):
            sys.stdout.buffer.write(wire.encode(each))
            sys.stdout.buffer.flush()
    except Problem as error:
        problem = str(error)
    sys.stdout.buffer.write(wire.encode(wire.End(problem)))


def main() -> None:
    import click

    from condorbox.jobs.program import JOB_COMMANDS, Program

    user = click.option(
        "--user", metavar="NAME", help="Act as this user. Only root may.  [default: the pool's first user]"
    )
    program = Program({"Commands": JOB_COMMANDS}, [user], _connect, ONLY_ON_THE_HOST, help="Run commands as jobs.")
    program(prog_name="condorbox")


if __name__ == "__main__":
    main()
