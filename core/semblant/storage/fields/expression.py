"""The language of `--where`. It is parsed into plain values, and never run."""

from __future__ import annotations

import re
from typing import NamedTuple, NoReturn, TypeAlias

from semblant.utils.arguments import check_text
from semblant.utils.errors import InputError

_TOKEN = re.compile(
    r"(?<=[<>=])\s*(?P<amount>-?(?:[$€£¥] ?)?\d[\d.,]*(?:\s?[%$€£¥])?)(?![^\s)])|"
    r"""\s*(?:(?P<text>'(?:[^']|'')*'|"(?:[^"]|"")*"|[‘“][^’”]*[’”])|(?P<name>`[^`]+`)"""
    r"""|(?P<mark>[<>=!]=|<>|[<>=()\[\],])|(?P<word>[^\s<>=!()\[\],'"`]+))"""
)
_SPELLINGS = {"=": "==", "<>": "!="}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_CLOSING = {"(": ")", "[": "]"}
_KEYWORDS = ("and", "or", "not", "in", "is", "contains", "matches")
_DEEPEST = 50


class Literal(NamedTuple):
    text: str
    is_quoted: bool


class Test(NamedTuple):
    field: str
    operator: str
    """A comparison other than `!=`, or `contains`, `matches` or `missing`."""
    values: tuple[Literal, ...] = ()
    """It holds if it does for any of them."""


class Logic(NamedTuple):
    operator: str
    operands: tuple[Expression, ...]


Expression: TypeAlias = Test | Logic


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse(text: str) -> Expression:
    check_text(text, "a filter")
    parser = _Parser(text)
    found = parser.joined("or", 0)
    parser.expect("", "`and`, `or` or the end, and put quotes around a value with spaces")
    return found


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens, end = text, [], 0
        while found := _TOKEN.match(text, end):
            kind, end = str(found.lastgroup), found.end()
            self._tokens.append(_Token(kind, found[kind], found.start(kind)))
        if rest := text[end:].lstrip():
            self._tokens.append(_Token("stray", rest, len(text) - len(rest)))
        self._tokens = [_Token("mark", "", len(text)), *reversed(self._tokens)]

    def joined(self, operator: str, depth: int) -> Expression:
        operands: list[Expression] = []
        while not operands or self._take(operator):
            operands.append(self.joined("and", depth) if operator == "or" else self._unary(depth))
        return Logic(operator, tuple(operands)) if operands[1:] else operands[0]

    def expect(self, text: str, wanted: str) -> None:
        if not self._take(text):
            self._fail(wanted)

    def _unary(self, depth: int) -> Expression:
        if depth > _DEEPEST:
            self._fail("fewer brackets")
        if self._take("not"):
            return _negated(self._unary(depth + 1))
        if self._take("("):
            inner = self.joined("or", depth + 1)
            self.expect(")", "a closing bracket")
            return inner
        if self._tokens[-1].kind == "text":
            value, is_negated = self._value(), bool(self._take("not"))
            self.expect("in", "the field first, or `backticks` around its name")
            return _negated(Test(self._field(), "contains", (value,)), is_negated)
        return self._test(self._field())

    def _test(self, field: str) -> Expression:
        if operator := self._take(*_COMPARISONS):
            test = Test(field, operator.replace("!", "="), (self._value(),))
            return _negated(test, operator == "!=")
        if self._take("is"):
            is_negated = bool(self._take("not"))
            self.expect("missing", "`missing`, or compare with ==")
            return _negated(Test(field, "missing"), is_negated)
        is_negated = bool(self._take("not"))
        if operator := self._take("contains", "matches"):
            return _negated(Test(field, operator, (self._value(),)), is_negated)
        self.expect("in", "a comparison such as >=, or `in`, `contains`, `matches` or `is missing`")
        if not (opening := self._take(*_CLOSING)):
            self._fail(
                "a list, as in colour in ('red', 'blue'), or quotes, as in 'sea' in keywords"
            )
        listed: list[Literal] = []
        while not self._take(_CLOSING[opening]):
            listed.append(self._value())
            if self._tokens[-1].text != _CLOSING[opening]:
                self.expect(",", "a comma or a closing bracket")
        return _negated(Test(field, "==", tuple(listed)), is_negated)

    def _field(self) -> str:
        kind, text, _ = self._tokens[-1]
        if kind not in ("word", "name") or text.lower() in _KEYWORDS:
            self._fail("the name of a field")
        return self._tokens.pop().text.strip("`")

    def _value(self) -> Literal:
        kind, text, _ = self._tokens[-1]
        if kind not in ("word", "amount", "text") or text.lower() in _KEYWORDS:
            self._fail("a value, with quotes at both ends if it is text")
        self._tokens.pop()
        return Literal(
            text[1:-1].replace(text[0] * 2, text[0]) if kind == "text" else text, kind == "text"
        )

    def _take(self, *texts: str) -> str | None:
        kind, text, _ = self._tokens[-1]
        if (
            kind not in ("mark", "word")
            or (said := _SPELLINGS.get(text, text.lower())) not in texts
        ):
            return None
        self._tokens.pop()
        return said or "end"

    def _fail(self, wanted: str) -> NoReturn:
        rest = self._text[self._tokens[-1].start :]
        place = f"at {rest!r:.40}" if rest else "at its end"
        raise InputError(f"the filter {self._text!r:.80} cannot be read {place}; give {wanted}")


def _negated(expression: Expression, is_negated: bool = True) -> Expression:
    return Logic("not", (expression,)) if is_negated else expression
