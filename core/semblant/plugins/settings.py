"""Between a spec and the dataclass that it names: checking settings, and writing them out."""

import dataclasses
import functools
import math
import types
import typing
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar, cast

from semblant.components.component import Component
from semblant.plugins.specs import Spec, Value, parse
from semblant.utils.errors import SpecError, blame, choices

C = TypeVar("C", bound=Component)

MAX_ENTRIES = 32
_NOUNS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    type(None): "None",
}


@dataclass(frozen=True)
class Between:
    """The limits of a numeric setting, both allowed: `bins: Annotated[int, Between(2, 256)]`."""

    low: float
    high: float


def build(kind: type[C], spec: Spec) -> C:
    """The component that `spec` describes."""
    settings = given(kind, spec)
    for name, default in defaults(kind).items():
        if default is dataclasses.MISSING and name not in settings:
            raise SpecError(f"{spec.name} needs a value for {name}; write {spec.name}({name}=...)")
    with blame(kind):
        return kind(**settings)


def given(kind: type[Component], spec: Spec) -> dict[str, Value]:
    """The settings that `spec` states, checked and by name."""
    names = list(defaults(kind))
    if len(spec.positional) > len(names):
        takes = f"the settings {', '.join(names)}" if names else "no settings"
        raise SpecError(f"{spec} has too many values; {spec.name} takes {takes}")
    settings = dict(zip(names, spec.positional, strict=False))
    for name, value in spec.settings.items():
        if name not in names:
            raise SpecError(f"{spec.name} has no setting {name!r}; {choices(name, names)}")
        if name in settings:
            raise SpecError(f"{spec} sets {name} twice; keep one")
        settings[name] = value
    hints = _hints(cast(Any, kind))
    for name, value in settings.items():
        try:
            settings[name] = _conform(value, hints[name])
        except ValueError:
            raise SpecError(
                f"{spec.name} cannot take {name}={value!r}; give {_describe(hints[name])}"
            ) from None
    return settings


def defaults(kind: type[Component]) -> dict[str, Any]:
    """Each setting's default; `dataclasses.MISSING` where it has none."""
    return {field.name: field.default for field in _fields(kind)}


def written(name: str, component: Component, *, every: bool = False) -> Spec:
    """The spec of `component`, with the settings that are not defaults, or with `every` one.

    A field with `repr=False`, such as a model's revision, is written only with `every`.
    """
    return Spec(
        name,
        settings={
            field.name: getattr(component, field.name)
            for field in _fields(type(component))
            if every or (field.repr and getattr(component, field.name) != field.default)
        },
    )


def in_full(text: str, component: Component) -> str:
    """The spec `text`, from which `component` was built, with every setting written out."""
    return str(written(parse(text).name, component, every=True))


@functools.lru_cache(maxsize=256)
def _hints(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind, include_extras=True)


def _fields(kind: type[Component]) -> list[dataclasses.Field[Any]]:
    """In the order of the constructor's arguments."""
    return sorted((f for f in dataclasses.fields(kind) if f.init), key=lambda f: f.kw_only is True)


def _conform(value: Value, hint: Any) -> Value:
    """`value` as the type `hint`; ValueError if it is not one."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        value = _conform(value, arguments[0])
        limits = [limit for limit in arguments if isinstance(limit, Between)]
        if not isinstance(value, int | float) or all(b.low <= value <= b.high for b in limits):
            return value
    elif origin in (typing.Union, types.UnionType):
        for option in arguments:
            try:
                return _conform(value, option)
            except ValueError:
                continue
    elif origin is Literal:
        if value in arguments:
            return value
    elif origin is tuple:
        entries = value if isinstance(value, tuple) else (value,)
        hints = arguments[:1] * len(entries) if arguments[-1] is Ellipsis else arguments
        if 0 < len(entries) <= MAX_ENTRIES:
            return tuple(_conform(*pair) for pair in zip(entries, hints, strict=True))
    elif hint is float:
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300:
            return float(value)
    elif hint is Any or type(value) is hint:
        return value
    raise ValueError(value)


def _describe(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        limits = [
            f" from {limit.low:g} " + (f"to {limit.high:g}" if limit.high < math.inf else "upwards")
            for limit in arguments
            if isinstance(limit, Between)
        ]
        return _describe(arguments[0]) + "".join(limits)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is Literal:
        return "one of " + ", ".join(map(repr, arguments))
    if origin is tuple:
        count = f"up to {MAX_ENTRIES} " if arguments[-1] is Ellipsis else f"{len(arguments)} "
        return f"{count}values in brackets, each {_describe(arguments[0])}"
    return _NOUNS.get(hint, str(hint))
