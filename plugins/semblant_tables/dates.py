"""Dates as spreadsheets write them, rewritten in the forms that a field reads."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Literal, TypeAlias, get_args

from semblant.utils.values import LIKELY_DATE, period

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]

NUMERIC = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d?)(?![^\s,T])")
SERIAL = re.compile(r"\d{5}([.,]\d+)?")
OFFSET = re.compile(r":\d\d.*(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$", re.IGNORECASE)
SHORT_YEAR = re.compile(
    r"^((?:\d\d?[- ])?[A-Za-z]{3,9}[- ]|[A-Za-z]{3,9} \d\d?, )(\d\d)(?= \d\d?:|$)"
)
_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_SERIAL_EPOCH = datetime(1899, 12, 30)


def _start(cell: str, order: DateOrder) -> float | None:
    try:
        return period(rewritten(cell, order))[0]
    except ValueError:
        return None


def rewritten(cell: str, order: DateOrder) -> str:
    if SERIAL.fullmatch(cell):
        seconds = round(float(cell.replace(",", ".")) * 86_400)
        return str(_SERIAL_EPOCH + timedelta(seconds=seconds))
    if found := NUMERIC.match(cell):
        parts = dict(zip(order, found.groups(), strict=True))
        return f"{_year(parts['y'])}-{parts['m']}-{parts['d']}{cell[found.end() :]}"
    if found := re.fullmatch(r"(\d{4})年?(\d\d|\d\d?(?=月))月?(\d\d|\d(?=日))日?", cell):
        return "-".join(found.groups())
    return SHORT_YEAR.sub(lambda found: found[1] + _year(found[2]), cell)


def are_dates(cells: Collection[str], heading: str) -> bool:
    """Serial numbers count only beside other dates, or under a heading such as `Date`."""
    written = [cell for cell in cells if not SERIAL.fullmatch(cell)]
    if not written:
        return bool(re.search(r"(?<![a-z])(date|datum|datetime)(?![a-z])", heading.casefold()))
    return (
        not all(map(str.isdigit, written))
        and all(LIKELY_DATE.search(cell) or "年" in cell for cell in written)
        and all(any(_start(c, order) is not None for order in _ORDERS) for c in written)
    )


def orders(cells: Collection[str]) -> list[DateOrder]:
    """Those of day first and month first that suit every cell: one, if they give the same dates."""
    numeric = [*filter(NUMERIC.match, cells)]
    readings = {tuple(_start(cell, order) for cell in numeric): order for order in _ORDERS[:2]}
    return [order for reading, order in readings.items() if None not in reading]


def _year(digits: str) -> str:
    """By Excel's rule, two digits are a year from 1930 to 2029."""
    return digits if len(digits) != 2 else ("20" if digits < "30" else "19") + digits
