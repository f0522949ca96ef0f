"""The one grammar for naming a component and its settings. It is parsed, never evaluated.

view     = spec "/" spec
spec     = name ["@" number] ["(" argument {"," argument} ")"]
argument = [name "="] value
value    = number | quoted string | True | False | None | name ["/" name] | "(" value {"," value} ")"
"""

import functools
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NoReturn, TypeAlias, TypeVar

from semblant.utils.errors import SpecError

Value: TypeAlias = bool | int | float | str | tuple["Value", ...] | None
T = TypeVar("T")

MAX_LENGTH = 2000
MAX_NESTING = 8
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_WORD = re.compile(rf"{NAME.pattern}(?:/{NAME.pattern})?")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_STRING = re.compile(r""" "(?:[^"\\]|\\.)*" | '[^']*' """, re.VERBOSE)
_KEYWORD = re.compile(rf"{NAME.pattern}\s*=")
_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Spec:
    """A component's name, with settings given by position and by name."""

    name: str
    positional: tuple[Value, ...] = ()
    settings: Mapping[str, Value] = field(default_factory=dict)

    @staticmethod
    def parse(text: str) -> "Spec":
        return parse(text)

    def __str__(self) -> str:
        arguments = [_write(value) for value in self.positional]
        arguments += [f"{name}={_write(value)}" for name, value in self.settings.items()]
        return f"{self.name}({', '.join(arguments)})" if arguments else self.name


@functools.lru_cache(maxsize=256)
def parse(text: str) -> Spec:
    """Read the spec of one component, such as `histogram(bins=16)` or `p@10`."""
    first, *rest = parse_parts(text)
    if rest:
        raise SpecError(f"{text!r} names more than one component; give one, without '/'")
    return first


def parse_parts(text: str) -> list[Spec]:
    """Read specs joined by '/', as in a view."""
    if len(text) > MAX_LENGTH:
        raise SpecError(f"a spec of {len(text):,} characters is too long; use at most {MAX_LENGTH}")
    parser = _Parser(text)
    parts = [parser.spec()]
    while parser.accept("/"):
        parts.append(parser.spec())
    if parser.rest:
        parser.fail("the end")
    return parts


def check_name(name: str) -> None:
    """Refuse a name for a view that could not be written as a spec."""
    if not NAME.fullmatch(name):
        raise SpecError(f"{name!r} cannot name a view; use a letter, then letters, digits, - and _")


def _write(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_write, value))}{',' if len(value) == 1 else ''})"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.rest = text.strip()

    def spec(self) -> Spec:
        name = self.match(NAME) or self.fail("a name")
        positional = [self.number()] if self.accept("@") else []
        settings: dict[str, Value] = {}
        for keyword, value in self.listed(self.argument) if self.accept("(") else []:
            if keyword is None:
                positional.append(value)
            elif keyword in settings:
                raise SpecError(f"{self.text!r} sets {keyword} twice; keep one")
            else:
                settings[keyword] = value
        return Spec(name, tuple(positional), settings)

    def argument(self) -> tuple[str | None, Value]:
        keyword = self.match(_KEYWORD)
        return keyword and keyword.rstrip("= \t").replace("-", "_"), self.value(0)

    def value(self, depth: int) -> Value:
        if depth < MAX_NESTING and self.accept("("):
            return tuple(self.listed(lambda: self.value(depth + 1)))
        if word := self.match(_WORD):
            return _CONSTANTS.get(word.lower(), word)
        if quoted := self.match(_STRING):
            return quoted[1:-1] if quoted[0] == "'" else self.unescaped(quoted)
        return self.number()

    def unescaped(self, quoted: str) -> str:
        try:
            return str(json.loads(quoted, strict=False))
        except ValueError:
            raise SpecError(f"{quoted} has a stray backslash; put it in single quotes") from None

    def number(self) -> Value:
        digits = self.match(_NUMBER) or self.fail("a value")
        return int(digits) if digits.lstrip("+-").isdigit() else float(digits)

    def listed(self, read: Callable[[], T]) -> list[T]:
        """Entries between commas, up to and including the closing bracket."""
        entries = []
        while not self.accept(")"):
            entries.append(read())
            if not self.accept(",") and not self.rest.startswith(")"):
                self.fail("',' or ')'")
        return entries

    def match(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.rest)
        return found[0] if found and self.accept(found[0]) else None

    def accept(self, token: str) -> bool:
        if found := self.rest.startswith(token):
            self.rest = self.rest[len(token) :].lstrip()
        return found

    def fail(self, expected: str) -> NoReturn:
        place = f"at {self.rest[:20]!r}" if self.rest else "at its end"
        raise SpecError(
            f"cannot read the spec {self.text!r}: expected {expected} {place}; "
            "write it like histogram(bins=16)"
        )
