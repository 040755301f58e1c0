"""Provide the runtime and the default base, each built once and kept under a name made from its inputs."""

import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from condorbox.console import note, step
from condorbox.engine import CACHE, Engine, Image
from condorbox.engine.archives import Recipe
from condorbox.images import bootstrap, recipes
from condorbox.images.sources import VERSIONS
from condorbox.rules.messages import Problem, quietly


@dataclass(frozen=True)
class Runtime:
    image: str
    htcondor: str


def check_version(htcondor: str) -> None:
    minimum, tested = VERSIONS["htcondor_minimum"], VERSIONS["htcondor_tested"]
    found, lowest, highest = ([int(n) for n in version.split(".")] for version in (htcondor, minimum, tested))
    if found < lowest:
        raise Problem(f"HTCondor {htcondor} is too old: {minimum} is the minimum. Use --refresh with a newer mirror")
    if found > highest:
        note(f"warning: HTCondor {htcondor} is newer than {tested}, which condorbox was tested with")


def _cache_name(kind: str, recipe: Recipe) -> str:
    return f"{CACHE}/{kind}:{recipe.digest()}"


class Supplier:
    """Makes Debian-derived images for one platform. `source` is auto, registry or mirror."""

    def __init__(
        self, engine: Engine, platform: str, source: str, *, refresh: bool, any_htcondor: bool = False
    ) -> None:
        self.engine, self.platform, self.source, self.refresh = engine, platform, source, refresh
        self.architecture, self.any_htcondor = platform.removeprefix("linux/"), any_htcondor
        self.default_base = f"{CACHE}/debian:{VERSIONS['suite']}-{self.architecture}"
        native = engine.platform.partition("/")[2]
        self._builder_recipe = partial(recipes.builder, native, self.architecture, any_htcondor=any_htcondor)
        self._builder_name = f"{CACHE}/builder:{self._builder_recipe().digest()}-{self.architecture}"

    def caches(self) -> list[str]:
        """The names that `runtime` would look for, as far as the engine has the images before them."""
        found = [self._builder_name]
        for kind, recipe in (("relocated", recipes.relocated), ("runtime", recipes.runtime)):
            if image := self.engine.image(found[-1]):
                found.append(_cache_name(kind, recipe(image.id)))
        return found

    def order_default_base(self) -> Callable[[], str]:
        """Return a function that waits for it. A bootstrap takes as long as the runtime, so it runs beside that."""
        name = self.default_base
        if not self.refresh and self.engine.image(name):
            return lambda: name
        if self._registry_answers(self.platform):
            self.engine.tag(recipes.DEBIAN, name)
            return lambda: name
        if self.platform != self.engine.platform and not shutil.which("arch-test"):
            raise Problem(f"bootstrapping a base for {self.platform} takes QEMU and arch-test. Name one with --base")

        def make(work: Path) -> Path:
            return bootstrap.root_file_system(work, VERSIONS["suite"], self.architecture, ["ca-certificates"], quietly)

        def wait() -> str:
            with step("Bootstrapping the default base on this host"):
                made.result()
            return name

        made = ThreadPoolExecutor().submit(self._import, name, self.platform, make)
        return wait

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
        native, name = self.engine.platform, self._builder_name
        recipe = self._builder_recipe(snapshot=not self.refresh)
        if self.refresh or not self.engine.image(name):
            in_the_engine = self._registry_answers(native)
            with step("Fetching Debian's packages") as progress:
                if in_the_engine:
                    self.engine.tag(self.engine.build(recipe.context(), native, progress, cache=False), name)
                else:
                    self._import(name, native, lambda work: bootstrap.builder(recipe.files["fetch.sh"], work, progress))
        return self._existing(name)

    def _cached(self, kind: str, recipe: Recipe, title: str) -> Image:
        name = _cache_name(kind, recipe)
        if not self.engine.image(name):
            with step(title) as progress:
                self.engine.tag(self.engine.build(recipe.context(), self.engine.platform, progress), name)
        return self._existing(name)

    def _existing(self, name: str) -> Image:
        if not (image := self.engine.image(name)):
            raise Problem(f"{name} was removed during the build. Run the command again")
        return image

    def _registry_answers(self, platform: str) -> bool:
        if self.source == "mirror":
            return False
        try:
            with step(f"Pulling {recipes.DEBIAN}") as progress:
                self.engine.pull(recipes.DEBIAN, platform, progress)
        except Problem as error:
            if self.source == "registry" or not bootstrap.is_possible():
                raise
            note(f"  {error}")
            self.source = "mirror"
            return False
        return True

    def _import(self, name: str, platform: str, make: Callable[[Path], Path]) -> None:
        with tempfile.TemporaryDirectory() as work:
            self.engine.import_root(make(Path(work)), name, platform)
