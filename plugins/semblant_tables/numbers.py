"""Numbers with a decimal point or comma, and with or without marks between the thousands."""

import math
import re
from collections.abc import Iterable

# The typographic minus, and the full-width forms that East Asian keyboards type.
_TO_ASCII = {ord("−"): "-"} | {code + 0xFEE0: chr(code) for code in range(ord("!"), ord("~"))}
_SPACED = re.compile(r"[-+]?\d{1,3}([\s'’]\d{3})+([.,]\d*)?")
_FORMS = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d?\d?([{other}]\d\d\d?)*[{other}]\d\d\d)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def readings(cell: str) -> dict[str, float]:
    """A cell's finite value under each decimal mark that fits it. `1,234` has two."""
    cell = cell if cell.isascii() else cell.translate(_TO_ASCII)
    text = cell.removesuffix("%").rstrip()
    if _SPACED.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
    values = {
        mark: float(text.replace(other, "").replace(mark, ".")) / (100 if "%" in cell else 1)
        for mark, other in (".,", ",.")
        if _FORMS[mark].fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def is_number(cell: str) -> bool:
    return bool(readings(cell))


def notation(cells: Iterable[str], usual: str | None) -> tuple[str | None, bool]:
    """The decimal mark that the cells show, if just one, and whether any marks its thousands."""
    marked = (cell for cell in set(cells) if "." in cell or "," in cell)
    clear = [(cell, *values) for cell in marked if len(values := readings(cell)) == 1]
    marks = {mark for _, mark in clear}
    has_thousands = any(("," if mark == "." else ".") in cell for cell, mark in clear)
    return (usual if not marks else marks.pop() if len(marks) == 1 else None), has_thousands
