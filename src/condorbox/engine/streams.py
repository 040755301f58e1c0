"""Stream any amount of data through a command in a throw-away container."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from condorbox.engine.containers import Containers, Result
from condorbox.engine.talk import Talk
from condorbox.rules.layout import BUSYBOX


class Streams(Containers):
    @contextmanager
    def _idling(self, image: str, volumes: Sequence[str], labels: Mapping[str, str]) -> Iterator[str]:
        container = self._create(
            image,
            None,
            entrypoint=[BUSYBOX, "sleep", "2147483647"],
            stop_signal="SIGKILL",
            network_mode="none",
            cap_drop=["MKNOD"],
            volumes=list(volumes),
            labels=labels,
        )
        try:
            container.start()
            yield str(container.id)
        finally:
            container.remove(v=True, force=True)

    def stream(
        self,
        image: str,
        command: Sequence[str],
        volumes: Sequence[str],
        labels: Mapping[str, str],
        stdin: bytes | Iterator[bytes],
        take: Callable[[Iterator[bytes]], object],
    ) -> Result:
        """`take` reads its stdout, and the result has its stderr. It runs by `exec`, which no log driver sees."""
        with self._idling(image, volumes, labels) as container:
            started = self._api.exec_create(container, list(command), stdin=True)["Id"]
            first, more = (stdin, None) if isinstance(stdin, bytes) else (b"", stdin)
            talk = Talk(self._api.exec_start(started, socket=True), first, more)
            take(talk.chunks())
            deadline = time.monotonic() + 10  # an engine may close the stream before it has noted the end
            while (facts := self._api.exec_inspect(started))["Running"] and time.monotonic() < deadline:
                time.sleep(0.05)
            return Result(1 if facts["Running"] else facts["ExitCode"], talk.errors)
