"""What a declaration is, and all that comes from one: its check, its default and its macro."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from condorbox.rules import parsing


@dataclass(frozen=True)
class Setting:
    name: str  # of its variable, which never reaches a job or a user
    parser: Callable[[str], Any]
    default: str = ""  # as a user would write it. With none, the value is None
    roles: tuple[str, ...] = ()  # those that it is for, if not all. On others the value is None
    macro: Callable[[Any], str] | None = None  # spells the value for config.d, which gets it as CONDORBOX_<FIELD>
    foreign: bool = False  # it is there for set-ups made for other images

    def read(self, text: str) -> Any:
        return parsing.named(self.name, text, self.parser)

    def value(self, given: Mapping[str, Any], role: str) -> Any:
        if self.roles and role not in self.roles:
            return None
        return given.get(self.name, self.read(self.default) if self.default else None)


def setting(name: str, parser: Callable[[str], Any], **options: Any) -> Any:
    """Declare a field of a dataclass as a setting."""
    return field(metadata={Setting: Setting(name, parser, **options)})


def declared(holder: Any) -> dict[str, Setting]:
    """A dataclass's settings, by the name of their field."""
    return {each.name: each.metadata[Setting] for each in fields(holder) if Setting in each.metadata}


def given(holder: Any, environment: Mapping[str, str]) -> dict[str, Any]:
    """Check those of its settings that are given, and return their values by variable. Blank means not given."""
    texts = {each: environment.get(each.name, "").strip() for each in declared(holder).values()}
    return {each.name: each.read(text) for each, text in texts.items() if text and not _is_link(each.name, text)}


def _is_link(name: str, text: str) -> bool:
    """For a Service named metrics, Kubernetes gives each pod METRICS_PORT=tcp://..., and so for any other name."""
    return name.endswith("_PORT") and text.startswith(("tcp://", "udp://", "sctp://"))


def filled(holder: Any, values: Mapping[str, Any], role: str) -> dict[str, Any]:
    """The value of each of its settings, by field, with the defaults."""
    return {name: each.value(values, role) for name, each in declared(holder).items()}


def macros(settings: Any) -> dict[str, str]:
    """What config.d gets. A setting with no value stays undefined."""
    values = ((name, each.macro, getattr(settings, name)) for name, each in declared(settings).items())
    return {name.upper(): spell(value) for name, spell, value in values if spell and value is not None}
