"""Provide the runtime and the default base, each built once and kept under a name made from its inputs."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from condorbox import bootstrap, recipes
from condorbox.console import Error, note, step
from condorbox.engine import Engine, Image
from condorbox.sources import PACKAGES, VERSIONS, Recipe

CACHE = "localhost/condorbox-cache"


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

    def __init__(self, engine: Engine, platform: str, source: str, *, refresh: bool) -> None:
        self.engine, self.platform, self.source, self.refresh = engine, platform, source, refresh
        self.architecture = platform.removeprefix("linux/")

    def default_base(self) -> str:
        name = f"{CACHE}/debian:{VERSIONS['suite']}-{self.architecture}"
        if self.refresh or not self.engine.image(name):
            if self._registry_answers():
                self.engine.tag(recipes.DEBIAN, name)
            else:
                self._bootstrap(name, "the default base", ["ca-certificates"])
        return name

    def runtime(self) -> Runtime:
        builder = self._builder()
        relocated = self._cached("relocated", recipes.relocated(builder.id), "Relocating HTCondor")
        runtime = self._cached("runtime", recipes.runtime(relocated.id), "Adding the entrypoint")
        return Runtime(runtime.id, self._htcondor_version(runtime))

    def _builder(self) -> Image:
        recipe = recipes.builder()
        name = f"{CACHE}/builder:{recipe.digest()}-{self.architecture}"
        if self.refresh or not self.engine.image(name):
            if self._registry_answers():
                with step("Installing HTCondor in the builder") as progress:
                    self.engine.tag(self.engine.build(recipe.context(), self.platform, progress, cache=False), name)
            else:
                self._bootstrap(name, "the builder", PACKAGES)
        return self._existing(name)

    def _htcondor_version(self, runtime: Image) -> str:
        answer = self.engine.run(runtime.id, ["/opt/htcondor/bin/condor_version"]).output
        if not (version := re.search(r"CondorVersion: (\d+\.\d+\.\d+)", answer)):
            raise Error(f"the runtime does not run on this engine: {answer}")
        return version[1]

    def _cached(self, kind: str, recipe: Recipe, title: str) -> Image:
        name = f"{CACHE}/{kind}:{recipe.digest()}"
        if not self.engine.image(name):
            with step(title) as progress:
                self.engine.tag(self.engine.build(recipe.context(), self.platform, progress), name)
        return self._existing(name)

    def _existing(self, name: str) -> Image:
        if not (image := self.engine.image(name)):
            raise Error(f"{name} was removed during the build. Run the command again")
        return image

    def _registry_answers(self) -> bool:
        if self.source == "mirror":
            return False
        try:
            with step(f"Pulling {recipes.DEBIAN}") as progress:
                self.engine.pull(recipes.DEBIAN, self.platform, progress)
        except Error:
            if self.source == "registry":
                raise
            note("  no registry offers it")
            self.source = "mirror"
            return False
        if self.platform != self.engine.platform and not self._emulated():
            raise Error(f"this engine cannot run {self.platform} programs. Install QEMU emulation, or use --runtime")
        return True

    def _emulated(self) -> bool:
        return self.engine.run(recipes.DEBIAN, ["true"]).status == 0

    def _bootstrap(self, name: str, what: str, packages: Sequence[str]) -> None:
        title = f"Bootstrapping {what} from this host's Debian mirror"
        with step(title) as progress, tempfile.TemporaryDirectory() as work:
            root = bootstrap.root_file_system(Path(work), VERSIONS["suite"], self.architecture, packages, progress)
            self.engine.import_root(root, name, self.platform)
