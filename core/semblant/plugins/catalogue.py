"""The components of one kind: who provides each, and how a spec becomes one."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from semblant.components.component import Component
from semblant.plugins import settings, specs
from semblant.utils.errors import PluginError, SpecError, choices
from semblant.utils.extras import resolved

C = TypeVar("C", bound=Component)


def clash(first: str, second: str, what: str) -> PluginError:
    return PluginError(f"{first} and {second} both register {what}; rename one or uninstall it")


@dataclass(frozen=True)
class Registration(Generic[C]):
    """One registered component."""

    kind: str
    name: str
    family: str | None
    owner: str
    target: type[C] | str

    def load(self) -> type[C]:
        """The component's class, imported now if it was registered lazily."""
        loaded: type[C] = resolved(self.target, f"the {self.kind} {self.name} of {self.owner}")
        if not isinstance(loaded, type) or getattr(loaded, "kind", None) != self.kind:
            raise PluginError(
                f"{self.owner} registers {loaded!r} as the {self.kind} {self.name}; "
                f"it must be a subclass of semblant.{self.kind.title().replace('-', '')}"
            )
        return loaded

    def build(self, spec: specs.Spec) -> C:
        """The component with the settings of `spec`, checked."""
        return settings.build(self.load(), spec)

    def defaults(self) -> dict[str, Any]:
        """Each setting's default; `dataclasses.MISSING` where it has none."""
        return settings.defaults(self.load())

    def spec_of(self, component: C) -> specs.Spec:
        """With every setting written out."""
        return settings.written(self.name, component, every=True)


class Catalogue(Generic[C]):
    """The components of one kind."""

    def __init__(self, kind: str, checks: str | None = None) -> None:
        self.kind, self.checks = kind, checks
        self.entries: dict[tuple[str, str | None], Registration[C]] = {}

    def __iter__(self) -> Iterator[Registration[C]]:
        return iter(self.entries.values())

    def names(self) -> list[str]:
        return sorted({entry.name for entry in self})

    def named(self, name: str) -> list[Registration[C]]:
        """The entries called `name`: one, or for a criterion one for each family."""
        if found := [entry for entry in self if entry.name == name]:
            return found
        raise SpecError(
            f"no plugin provides the {self.kind} {name!r}; {choices(name, self.names())}"
        )

    def load(self, name: str) -> type[C]:
        return self.named(name)[0].load()

    def build(self, spec: str | specs.Spec) -> C:
        """The component that `spec` names, with its settings checked."""
        if not isinstance(spec, str):
            return self.named(spec.name)[0].build(spec)
        return cast(C, _built(self, spec))


@functools.lru_cache(maxsize=256)
def _built(catalogue: Catalogue[Any], spec: str) -> Component:
    """Components are frozen, and every search asks for the same few."""
    component: Component = catalogue.build(specs.parse(spec))
    return component


class Registrar:
    """What a hook is handed to add its components to."""

    def __init__(self, catalogue: Catalogue[Any], owner: str) -> None:
        self._catalogue = catalogue
        self._owner = owner
        self.added: dict[tuple[str, str | None], Registration[Any]] = {}

    def add(self, name: str, component: type[Component] | str, family: str | None = None) -> None:
        """Register a class, or "package.module:Class" to import it only when it is used.

        A criterion names the density `family` that it is written for. Without one it is the
        fallback for every density that it `accepts`.
        """
        kind, key = self._catalogue.kind, (name, family)
        if not specs.NAME.fullmatch(name):
            raise PluginError(f"{name!r} cannot be written in a spec; use letters, digits, - and _")
        if family and kind != "criterion":
            raise PluginError(f"the {kind} {name} is given a family; only a criterion takes one")
        if other := self._catalogue.entries.get(key) or self.added.get(key):
            of_family = f" for {family}" if family else ""
            raise clash(other.owner, self._owner, f"the {kind} {name!r}{of_family}")
        self.added[key] = Registration(kind, name, family, self._owner, component)
