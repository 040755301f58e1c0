"""Start the service without root, and fork for each errand that it sends. The modules are loaded once, before that."""

import gc
import os
import signal
import socket
import socketserver
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from condorbox.rules.messages import Problem, say
from condorbox.rules.private import write_private
from entrypoint.security import certificate
from entrypoint.settings import node
from entrypoint.system import paths
from entrypoint.web import line
from entrypoint.web.keeper import passes, running


class Keeper(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children, request_queue_size, block_on_close = 2000, 1024, False

    def __init__(self, web: node.Web) -> None:
        self.web, self.pem = web, certificate.in_use(web)
        for folder, mode, group in ((line.FOLDER, 0o750, node.WEB_ID), (passes.SPENT, 0o711, 0)):
            folder.mkdir(exist_ok=True)
            os.chown(folder, 0, group)
            folder.chmod(mode)
        write_private(line.CERTIFICATE, self.pem)
        line.SOCKET.unlink(missing_ok=True)
        super().__init__(str(line.SOCKET), socketserver.BaseRequestHandler)
        for path in (line.CERTIFICATE, line.SOCKET):
            os.chown(path, node.WEB_ID, node.WEB_ID)
        command: list[str | Path] = [paths.LIBEXEC / "run-module", "entrypoint.web.service"]
        # It ends when its stdin does, and so with us.
        self.service = subprocess.Popen(
            command, stdin=subprocess.PIPE, env={}, user=node.WEB_ID, group=node.WEB_ID, extra_groups=[]
        )

    def finish_request(self, request: object, client_address: object) -> None:
        assert self.service.stdin and isinstance(request, socket.socket)
        self.service.stdin.close()
        self.socket.close()
        running.run(request)

    def service_actions(self) -> None:
        super().service_actions()
        if (status := self.service.poll()) is not None:
            sys.exit(status or 1)
        with suppress(OSError, Problem):  # the old certificate serves until the new one is whole
            if self.web.certificate_file and certificate.in_use(self.web) != self.pem:
                certificate.check(self.web.certificate_file, self.web.key_file)
                say("the web starts again, with its new certificate")
                sys.exit(0)


def main() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # the supervisor's threads block some
    signal.signal(signal.SIGINT, signal.default_int_handler)
    web = node.load().web
    assert web
    keeper = Keeper(web)
    gc.freeze()  # or each child would copy the pages that the collector touches
    keeper.serve_forever(poll_interval=2)


if __name__ == "__main__":
    main()
