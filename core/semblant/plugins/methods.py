"""The methods and properties that plugins add to core's classes."""

from __future__ import annotations

import types
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from semblant.plugins.catalogue import clash
from semblant.utils.errors import MissingMemberError
from semblant.utils.extras import resolved

if TYPE_CHECKING:
    from semblant.plugins.registry import Registry


class Member(NamedTuple):
    owner: str
    target: Callable[..., object] | str
    is_property: bool


class Methods:
    """What `register_methods` is handed. A target is a callable, or "package.module:name"."""

    def __init__(self, known: Mapping[tuple[str, str], Member], owner: str) -> None:
        self.members = dict(known)
        self._owner = owner

    def add(self, name: str, function: Callable[..., object] | str, on: str = "Collection") -> None:
        """Make `function` a method of the class named `on`. Its first argument is the instance."""
        self._add(on, name, Member(self._owner, function, is_property=False))

    def add_property(
        self, name: str, factory: Callable[[Any], object] | str, on: str = "Collection"
    ) -> None:
        """Give each instance the attribute `factory(instance)`, made when it is first used."""
        self._add(on, name, Member(self._owner, factory, is_property=True))

    def _add(self, on: str, name: str, member: Member) -> None:
        if other := self.members.get((on, name)):
            raise clash(other.owner, self._owner, f"{on}.{name}")
        self.members[on, name] = member


class Extensible:
    """A class that has the members which the plugins of its `registry` give it."""

    if TYPE_CHECKING:

        @property
        def registry(self) -> Registry: ...

    else:  # Hidden from type checkers, which would then accept any name.

        def __getattr__(self, name: str) -> Any:
            return self._member(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._members()]

    def _member(self, name: str) -> object:
        # pickle and copy probe for special names before an instance has its registry.
        is_own = name.startswith("_") or name == "registry"
        if is_own or (member := self._members().get(name)) is None:
            raise MissingMemberError(
                f"{type(self).__name__} has no {name!r}; check the name, and that the plugin "
                "which adds it is installed and not disabled"
            )
        function = resolved(member.target, f"{name} of {member.owner}")
        if member.is_property:
            return vars(self).setdefault(name, function(self))
        return types.MethodType(function, self)

    def _members(self) -> dict[str, Member]:
        classes = {kind.__name__ for kind in type(self).__mro__}
        return {name: found for (on, name), found in self.registry.members.items() if on in classes}


class ExtensibleResult(Extensible):
    """A result that outlives its collection. Once pickled, it has the installed plugins' members."""

    _registry: Registry | None = None

    @property
    def registry(self) -> Registry:
        from semblant.plugins.registry import Registry

        self._registry = self._registry or Registry()
        return self._registry

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_registry": None}
