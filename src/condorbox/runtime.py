"""Provide the runtime and the default base, each built once and kept under a name made from its inputs."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from condorbox import bootstrap, recipes
from condorbox.console import Error, Progress, note, step
from condorbox.engine import Engine, Image
from condorbox.names import CACHE as CACHE
from condorbox.sources import PACKAGES as PACKAGES  # promised here too
from condorbox.sources import VERSIONS, Recipe


@dataclass(frozen=True)
class Runtime:
    image: str
    htcondor: str


def check_version(htcondor: str) -> None:
    minimum, tested = VERSIONS["htcondor_minimum"], VERSIONS["htcondor_tested"]
    found, lowest, highest = ([int(n) for n in version.split(".")] for version in (htcondor, minimum, tested))
    if found < lowest:
        raise Error(f"HTCondor {htcondor} is too old: {minimum} is the minimum. Use --refresh with a newer mirror")
    if found > highest:
        note(f"warning: HTCondor {htcondor} is newer than {tested}, which condorbox was tested with")


class Supplier:
    """Makes Debian-derived images for one platform. `source` is auto, registry or mirror."""

    def __init__(
        self, engine: Engine, platform: str, source: str, *, refresh: bool, any_htcondor: bool = False
    ) -> None:
        self.engine, self.platform, self.source, self.refresh = engine, platform, source, refresh
        self.architecture, self.any_htcondor = platform.removeprefix("linux/"), any_htcondor

    def default_base(self) -> str:
        name = f"{CACHE}/debian:{VERSIONS['suite']}-{self.architecture}"
        if self.refresh or not self.engine.image(name):
            if self._registry_answers(self.platform):
                self.engine.tag(recipes.DEBIAN, name)
            else:
                self._import(name, self.platform, "Bootstrapping the default base", self._bootstrap_base)
        return name

    def runtime(self) -> Runtime:
        builder = self._builder()
        relocated = self._cached("relocated", recipes.relocated(builder.id), "Relocating HTCondor")
        runtime = self._cached("runtime", recipes.runtime(relocated.id), "Adding the entrypoint")
        if not self.any_htcondor:
            return Runtime(runtime.id, VERSIONS["htcondor_tested"])
        found = self.engine.run(builder.id, ["/usr/bin/busybox", "cat", "/htcondor-version"])
        return Runtime(runtime.id, found.output.strip())

    def _builder(self) -> Image:
        """It runs on this engine, and holds the packages for our platform."""
        native = self.engine.platform
        pinned, today = (
            recipes.builder(
                native.removeprefix("linux/"), self.architecture, snapshot=s, any_htcondor=self.any_htcondor
            )
            for s in (True, False)
        )
        name, recipe = f"{CACHE}/builder:{pinned.digest()}-{self.architecture}", today if self.refresh else pinned
        if self.refresh or not self.engine.image(name):
            title = "Fetching Debian's packages"
            if self._registry_answers(native):
                with step(title) as progress:
                    self.engine.tag(self.engine.build(recipe.context(), native, progress, cache=False), name)
            else:
                self._import(name, native, title, partial(bootstrap.builder, recipe.files["fetch.sh"]))
        return self._existing(name)

    def _cached(self, kind: str, recipe: Recipe, title: str) -> Image:
        name = f"{CACHE}/{kind}:{recipe.digest()}"
        if not self.engine.image(name):
            with step(title) as progress:
                self.engine.tag(self.engine.build(recipe.context(), self.engine.platform, progress), name)
        return self._existing(name)

    def _existing(self, name: str) -> Image:
        if not (image := self.engine.image(name)):
            raise Error(f"{name} was removed during the build. Run the command again")
        return image

    def _registry_answers(self, platform: str) -> bool:
        if self.source == "mirror":
            return False
        try:
            with step(f"Pulling {recipes.DEBIAN}") as progress:
                self.engine.pull(recipes.DEBIAN, platform, progress)
        except Error as error:
            if self.source == "registry" or not bootstrap.is_possible():
                raise
            note(f"  {error.message}")
            self.source = "mirror"
            return False
        return True

    def _bootstrap_base(self, work: Path, progress: Progress) -> Path:
        if self.platform != self.engine.platform and not shutil.which("arch-test"):
            raise Error(f"bootstrapping a base for {self.platform} takes QEMU and arch-test. Name one with --base")
        return bootstrap.root_file_system(work, VERSIONS["suite"], self.architecture, ["ca-certificates"], progress)

    def _import(self, name: str, platform: str, title: str, make: Callable[[Path, Progress], Path]) -> None:
        with step(f"{title} on this host") as progress, tempfile.TemporaryDirectory() as work:
            self.engine.import_root(make(Path(work), progress), name, platform)
