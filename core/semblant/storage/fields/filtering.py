"""Which items a filter keeps. A test of text is made once for each distinct text."""

import contextlib
import fnmatch
import functools
import logging
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from semblant.storage.fields.expression import Expression, Literal, Logic, Test, parse
from semblant.storage.fields.tables import Column, Field
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import values
from semblant.utils.arrays import Array
from semblant.utils.cells import UNIT
from semblant.utils.errors import InputError
from semblant.utils.names import composed, folded

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:([kmg])b)?", re.IGNORECASE)
_UNITS = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}
_TRUTHS = {"true": 1.0, "false": 0.0}

log = logging.getLogger(__name__)


def kept(snapshot: StoreSnapshot, expression: Expression) -> Array:
    """The numbers of the items for which it holds, ascending."""
    tables = snapshot.fields
    used = [tables.require("id"), *(tables.require(test.field) for test in _tests(expression))]
    for annotator in snapshot.manifest.annotators:
        if annotator.is_behind and any(field.name in annotator.fields for field in used):
            log.warning(
                "the annotator %s has not read some files yet; run `semblant index`, with its plugin",
                annotator.name,
            )

    def present() -> Array:
        mask = np.zeros(snapshot.manifest.next_number, dtype=bool)
        mask[snapshot.items.table.read()[0]] = True
        return mask

    def column_of(name: str) -> tuple[Field, Column]:
        field = tables.require(name)
        return field, tables.column(field)

    def make() -> Array:
        exists = snapshot.cache.get("present", present, version[0])
        return np.flatnonzero(passes(expression, column_of) & exists)

    version = tuple(map(tables.version, used))
    return snapshot.cache.get(("filter", expression), make, version)


def rows_where(where: str, values_of: Callable[[str], Sequence[float | str | None]]) -> Array:
    """A mask of the rows of any table for which a filter holds. `values_of` gives a column by name.

    A column is compared as numbers or as dates if all its values are such, and otherwise as text.
    """

    def column_of(name: str) -> tuple[Field, Column]:
        given = values_of(name)
        if not any(isinstance(value, str) for value in given):
            return Field(name, "number", ()), Column(np.array(given, float))
        if all(value is None or values.LIKELY_DATE.search(str(value).strip()) for value in given):
            with contextlib.suppress(ValueError):
                starts = [None if v is None else values.period(str(v))[0] for v in given]
                return Field(name, "date", ()), Column(np.array(starts, float))
        places = [-1 if value is None else row for row, value in enumerate(given)]
        return Field(name, "text", ()), Column(np.array(places), [*map(str, given)])

    return passes(parse(where), column_of)


def _tests(expression: Expression) -> Iterator[Test]:
    if isinstance(expression, Test):
        yield expression
    else:
        for operand in expression.operands:
            yield from _tests(operand)


def passes(expression: Expression, column_of: Callable[[str], tuple[Field, Column]]) -> Array:
    """A mask of the rows for which it holds, in any table."""
    if isinstance(expression, Logic):
        masks = [passes(operand, column_of) for operand in expression.operands]
        if expression.operator == "not":
            return np.asarray(~masks[0])
        return functools.reduce(
            np.logical_and if expression.operator == "and" else np.logical_or, masks
        )
    field, column = column_of(expression.field)
    if expression.operator == "missing":
        return ~column.known
    if field.kind in values.TEXTUAL:
        holds = _text_test(field, expression)
        return np.asarray(np.r_[np.fromiter(map(holds, column.texts), bool), False][column.values])
    return _in_periods(field, column, expression)


def _in_periods(field: Field, column: Column, test: Test) -> Array:
    """A date is a period, and a number is the shortest one."""
    if test.operator in ("contains", "matches"):
        raise InputError(f"{field.name} is a {field.kind}, not text; compare it with == or <")
    mask = np.zeros(len(column.values), dtype=bool)
    for start, end in (_period(field, value) for value in test.values):
        low = {"==": start, ">=": start, ">": end}.get(test.operator, -math.inf)
        high = {"==": end, "<=": end, "<": start}.get(test.operator, math.inf)
        mask |= (column.values >= low) & (column.values < high)
    return mask


def _period(field: Field, value: Literal) -> tuple[float, float]:
    try:
        if field.kind == "date":
            start, end, offset = values.period(value.text)
            if offset is not None and field.name == values.LOCAL_TIME:
                raise ValueError("leave out the zone, as a camera's clock has none")
            return start, end
        if field.kind == "boolean":
            if (number := _TRUTHS.get(value.text.lower())) is None:
                raise ValueError("give true or false")
        elif found := _NUMBER.fullmatch(_plain_number(value.text)):
            number = float(found[1]) * _UNITS[(found[2] or "").lower()]
            number = float(f"{number / 100:.15g}") if "%" in value.text else number
        else:
            raise ValueError("give a number, such as 1200.5, 5% or 2MB")
    except ValueError as error:
        raise InputError(f"{field.name} cannot be compared with {value.text!r}; {error}") from None
    return number, math.nextafter(number, math.inf)


def _plain_number(text: str) -> str:
    """`$1,200` as 1200 and `12,50 €` as 12.50. One with two readings, as `1,200`, is no number."""
    bare = UNIT.sub("", re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text), count=1).strip()
    if grouped := re.fullmatch(r"-?[1-9]\d?\d?([.,])\d{3}((\1\d{3})*((?!\1)[.,]\d+)?)", bare):
        if grouped[2] or re.match("-?[$£¥].*,", text):
            return bare.replace(grouped[1], "").replace(",", ".")
        return "" if grouped[1] == "," or "€" in text else bare
    return bare.replace(",", ".")


def _text_test(field: Field, test: Test) -> Callable[[str], bool]:
    """Only an id is told from another by its case."""
    normal = composed if field.name == "id" and test.operator == "==" else folded
    given = [normal(value.text) for value in test.values]
    wanted, is_tags = set(given), field.kind == "tags"
    holds: Callable[[str], bool]
    if test.operator in _ORDERS:
        if is_tags or not test.values[0].is_quoted:
            raise InputError(
                f"{field.name} holds {field.kind}, which has no order by size; set it as numbers or "
                "dates, or put quotes around text to compare it by its letters"
            )
        holds = functools.partial(lambda text: _ORDERS[test.operator](text, given[0]))
    elif test.operator == "matches":
        holds = functools.partial(fnmatch.fnmatchcase, pat=given[0])
    elif test.operator == "contains" and not is_tags:
        holds = functools.partial(lambda text: given[0] in text)
    else:
        holds = wanted.__contains__
    if is_tags:
        return lambda text: any(holds(normal(tag)) for tag in text.split(values.SEPARATOR))
    return lambda text: holds(normal(text))
