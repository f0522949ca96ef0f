"""The types of field, and their values as they are stored: a float64 or a string."""

import math
import re
from collections.abc import Mapping, Sequence, Set
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np

from semblant.utils.cells import MISSING
from semblant.utils.names import composed

Kind: TypeAlias = Literal["number", "text", "date", "tags", "boolean"]
Value: TypeAlias = float | str | datetime | list[str] | bool
Stored: TypeAlias = float | str

TEXTUAL = ("text", "tags")
SEPARATOR = "\x1f"
"""Between the tags of one item."""
LOCAL_TIME = "taken"  # As a camera's clock shows it. Other dates with an offset are kept in UTC.
_EPOCH = datetime(1970, 1, 1)
_MONTHS = "january february march april may june july august september october november december"
_ZONE = r"(?P<zone> ?(?:Z|UTC|GMT|(?:UTC|GMT)?(?P<offset>[-+]\d\d(?::?[0-5]\d){0,2})))?"
_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
_TIME = rf"(?:(?:T|,?\s+){_CLOCK}(?:\s?(?P<half>[ap])m)?{_ZONE})?"
_YEAR, _DAY = r"(?P<year>\d{4})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?,?"
_DATES = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{pattern}", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}(?:[-/.:](?P<month>\d\d?)(?:[-/.:]{_DAY}{_TIME})?)?",
        rf"(?:{_DAY}\.?[-/ ])?{_MONTH}[-/ ]{_YEAR}{_TIME}",
        rf"{_MONTH}[- ]{_DAY},?[- ]{_YEAR}{_TIME}",
    )
]
# Part numbers such as 1002-1 and 4711-12, and versions such as 1.2.10, could be read as dates too.
LIKELY_DATE = re.compile(
    r"""[A-Za-z]{3} | \d:\d\d
    | ^([01]\d{3}|2[01]\d\d|9999)-\d\d-\d\d$
    | ^(1[5-9]|2[01])\d\d ([-/.]\d\d | ([-/.:]\d\d?){2})?$
    | ^\d\d?/\d\d?/\d\d$ | ^\d\d[-.]\d\d[-.]\d\d$ | ^(\d\d?[-/.]\ ?){2}(1\d|2[01]|99)\d\d$""",
    re.VERBOSE,
)
_NEW_YEAR = {"month": 1, "day": 1}
_STEPS = {"second": 1, "minute": 60, "day": 86_400}


def kind_of(value: object) -> Kind | None:
    if isinstance(value, bool | np.bool_):
        return "boolean"
    if isinstance(value, Real | Decimal):
        return "number"
    if isinstance(value, str):
        return "text"
    if isinstance(value, date | np.datetime64):
        return "date"
    is_list = isinstance(value, Sequence | Set | np.ndarray) and not isinstance(value, bytes)
    return "tags" if is_list and all(isinstance(tag, str) for tag in value) else None  # type: ignore[attr-defined]


def is_missing(value: object) -> bool:
    """None, or the NaN, NaT and NA that stand for it in a data frame."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "NaN", "NaT", "<NA>")


def stored(value: Any, kind: Kind, field: str = "") -> Stored:
    """It raises ValueError, with the remedy, if the value does not suit the type."""
    given = kind_of(value)
    if kind == "date" and given in ("text", "date"):
        text = str(value.astype("datetime64[s]") if isinstance(value, np.datetime64) else value)
        start, _, offset = period(text)
        return start + offset.total_seconds() if offset and field == LOCAL_TIME else start
    if given == "text" and kind == "tags":
        return stored([value], kind)
    if given != kind:
        raise ValueError(f"give {'tags' if kind == 'tags' else f'a {kind}'}, or use another field")
    if kind == "text":
        return composed(value)
    if kind == "tags":
        tags = (composed(tag).replace(SEPARATOR, " ").strip() for tag in value)
        ordered = sorted(tags) if isinstance(value, Set) else tags
        return SEPARATOR.join(dict.fromkeys(filter(None, ordered)))
    if (isinstance(value, Integral) and abs(int(value)) > 2**53) or not math.isfinite(value):
        raise ValueError("give a finite number of up to 15 digits, or text")
    return float(value)


def loaded(value: Any, kind: Kind) -> Value:
    if kind == "tags":
        return list(value.split(SEPARATOR)) if value else []
    if kind == "date":
        return _EPOCH + timedelta(seconds=value)
    if kind == "number":
        return int(value) if value == int(value) and abs(value) <= 2**53 else float(value)
    return bool(value) if kind == "boolean" else str(value)


def in_json(fields: Mapping[str, Value | None]) -> dict[str, Any]:
    """A date is as ISO 8601 has it, with no time if that is midnight."""
    return {
        name: value.isoformat().removesuffix("T00:00:00") if isinstance(value, datetime) else value
        for name, value in fields.items()
    }


def in_cells(fields: Mapping[str, Value | None]) -> dict[str, Any]:
    """As `in_json`, with tags as an import splits them."""
    return {n: _joined(v) if isinstance(v, list) else v for n, v in in_json(fields).items()}


def period(text: str) -> tuple[float, float, timedelta | None]:
    """The first second of a date, the first after it, and any UTC offset. 2019-06 is all of June."""
    found = next(filter(None, (form.fullmatch(text.strip()) for form in _DATES)), None)
    given = found.groupdict() if found else {}
    half, zone, shift = (given.pop(name, None) for name in ("half", "zone", "offset"))
    parts: dict[str, Any] = {name: _number(part) for name, part in given.items() if part}
    if half and parts["hour"] <= 12:
        parts["hour"] = parts["hour"] % 12 + 12 * (half in "pP")
    try:
        whole: dict[str, Any] = _NEW_YEAR | parts
        local = datetime.fromisoformat(f"{datetime(**whole)}{shift or 'Z'}")
        start, offset = local.astimezone(UTC).timestamp(), local.utcoffset() if zone else None
    except (TypeError, ValueError, OverflowError):
        raise ValueError("write a date with its year first, as in 2019-06-30") from None
    if step := next((_STEPS[name] for name in _STEPS if name in parts), None):
        return start, start + step, offset
    end = np.datetime64(local.date(), "M" if "month" in parts else "Y") + 1
    return start, float(end.astype("datetime64[s]").astype(int)), offset


def _joined(tags: list[str]) -> str:
    cells = ('"' + t.replace('"', '""') + '"' if ";" in t or t[0] == '"' else t for t in tags)
    is_unclear = len(tags) == 1 and (re.search("[,|]", tags[0]) or tags[0].casefold() in MISSING)
    return "; ".join(cells) + ";" * bool(is_unclear)


def _number(part: str) -> int:
    months = (n for n, name in enumerate(_MONTHS.split(), start=1) if name.startswith(part.lower()))
    return int(part) if part.isdigit() else next(months, 0)
