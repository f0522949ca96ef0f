"""Values that need no validation. Typer's loads pydantic, which is a fifth of a search's process."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin

from typer.core import TyperCommand, TyperGroup

_UNSURE = object()


def let_through(command: TyperCommand | TyperGroup, context: Any) -> None:
    """Every other value, and so every mistake, still goes to Typer."""
    hints = inspect.signature(command.callback).parameters if command.callback else {}
    for parameter in command.get_params(context):
        hint = hints[parameter.name].annotation if parameter.name in hints else None
        validate = functools.partial(type(parameter).process_value, parameter)
        parameter.process_value = functools.partial(_processed, parameter, hint, validate)  # type: ignore[method-assign]


def _processed(
    parameter: Any, hint: Any, validate: Callable[[Any, Any], Any], context: Any, given: Any
) -> Any:
    if given is None or given == ():
        empty = () if parameter.multiple or parameter.nargs == -1 else None
        value = _UNSURE if parameter.required else empty
    else:
        value = _plain(given, hint)
    if value is _UNSURE:
        return validate(context, given)
    return parameter.callback(context, parameter, value) if parameter.callback else value


def _plain(given: Any, hint: Any) -> Any:
    kind, info, *constraints = get_args(hint) if get_origin(hint) is Annotated else (None, None)
    if constraints or getattr(info, "parser", True):
        return _UNSURE
    if kind in (str, str | None):
        return given if isinstance(given, str) else _UNSURE
    if kind in (list[str], list[str] | None):
        return list(given) if isinstance(given, list | tuple) else _UNSURE
    if kind in (bool, bool | None):
        return given if isinstance(given, bool) else _UNSURE
    if get_origin(kind) is Literal:
        return given if given in get_args(kind) else _UNSURE
    if kind in (int, int | None) and str(given).isascii() and str(given).isdecimal():
        is_within = info.max is None and (info.min or 0) <= int(given)
        return int(given) if is_within else _UNSURE
    return _UNSURE
