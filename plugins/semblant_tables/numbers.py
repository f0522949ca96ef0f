"""Numbers, prices and percentages, with a decimal point or comma and marks between the thousands."""

import math
import re
from collections.abc import Iterable

from semblant.utils.cells import UNIT

# The typographic minus, and the full-width forms that East Asian keyboards type.
_TO_ASCII = {ord("−"): "-"} | {code + 0xFEE0: chr(code) for code in range(ord("!"), ord("~"))}
_SPACED = re.compile(r"[-+]?\d{1,3}([\s'’]\d{3})+([.,]\d*)?")
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?)(?:(?P<before>{UNIT.pattern})\s*)?(?P<digits>[-+(]?[\d.,](?:[\d.,\s'’]*[\d.,])?|-)\)?"
    rf"(?:\s*(?P<after>{UNIT.pattern}))?\)?"
)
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
    text, unit = _without_unit(cell)
    if text.endswith("-") and "." in text.replace(",", "."):  # As SAP writes a negative number.
        text = "-" + text[:-1]
    if _SPACED.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
    values = {
        mark: float(text.replace(other, "").replace(mark, "."))
        for mark, other in (".,", ",.")
        if _FORMS[mark].fullmatch(text)
    }
    if unit == "%":  # Rounded, so that 1.1% is the very number 0.011.
        values = {mark: float(f"{value / 100:.15g}") for mark, value in values.items()}
    elif "." in values and re.match(r"[-(]?[$£¥].*,", cell):  # `$1,200` is never 1.2.
        values = {".": values["."]}
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def _without_unit(cell: str) -> tuple[str, str]:
    """Accountants write a loss as `($12)`, and nothing as `$ -`."""
    found = (cell[:1] == "(" or UNIT.search(cell)) and _AMOUNT.fullmatch(cell)
    if not found or (found["before"] and found["after"]) or cell.count("(") != cell.count(")"):
        return cell, ""
    unit, digits = found["before"] or found["after"] or "", found["digits"]
    if not unit and "." not in digits:  # `(2)` numbers a note.
        return cell, ""
    return (found["sign"] + ("0" if digits == "-" and unit != "%" else digits)).replace(
        "(", "-"
    ), unit


def is_number(cell: str) -> bool:
    return bool(readings(cell))


def notation(cells: Iterable[str], usual: str | None) -> tuple[str | None, bool]:
    """The decimal mark that the cells show, if just one, and whether any marks its thousands."""
    marked = [cell for cell in set(cells) if "." in cell or "," in cell]
    if any(_without_unit(cell)[1] not in ("", "%") for cell in marked):
        usual = None  # `1.200 €` is seldom 1.2, whatever separates the cells.
    clear = [(cell, *values) for cell in marked if len(values := readings(cell)) == 1]
    marks = {mark for _, mark in clear}
    has_thousands = any(("," if mark == "." else ".") in cell for cell, mark in clear)
    return (usual if not marks else marks.pop() if len(marks) == 1 else None), has_thousands
