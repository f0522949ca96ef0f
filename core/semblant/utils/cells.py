"""Text in a CSV cell: inert in a spreadsheet and a terminal, and the same when it is read back.

As in a spreadsheet, an apostrophe in front means that what follows is just text.
"""

import re

_ERRORS = "#div/0! #n/a #name? #null! #num! #ref! #value! #spill! #calc! #error! #nv #wert! <na>"
ERRORS = frozenset(_ERRORS.split())  # What spreadsheets and pandas write in place of a value.
_UNSORTED = {"unsorted", "uncategorized", "uncategorised"}
MISSING = ERRORS | _UNSORTED | {"", "-", "–", "—", "?", "na", "n/a", "nan", "null"}
"""What people write for a judgement that was not made."""
# The first headings of our exports. A data row that repeats the header is quoted.
_RESERVED = MISSING | {"subject", "item"}
UNIT = re.compile(r"%|[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|kr\.?|zł|Kč")

# Control codes, direction overrides, and the surrogates that stand for bytes that are not UTF-8.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"
_SIGN = r"""(?:[^\S\n]|")*+[=+\-@＝＋－＠]"""
_FORMULA = re.compile(_SIGN)
# A spreadsheet that splits on semicolons sees no quotes around a cell, and starts a new one here.
_INNER_FORMULA = re.compile(rf"(?<=[;\n])(?='*+{_SIGN})")
_INNER_APOSTROPHE = re.compile(rf"(?<=[;\n])'(?='*+{_SIGN})")
_CODE = r"x[0-9a-f]{2}|u[0-9a-f]{4}"
_ESCAPE = re.compile(rf"\\({_CODE})")
# CSV can quote a line break, but among delimiters it would look like a quote left open.
_UNSAFE = rf"{UNPRINTABLE.pattern}|\A[\s{INVISIBLE}]|[\s{INVISIBLE}]\Z"
_UNSAFE_AMONG_DELIMITERS = re.compile(_UNSAFE)
_UNSAFE_ALONE = re.compile(rf"(?!(?<=.)\n.)(?:{_UNSAFE})", re.DOTALL)


class Verbatim(str):
    """Text that is a name whatever it spells, even `NA` or nothing at all."""

    def __bool__(self) -> bool:
        return True


def quoted(text: str) -> str:
    """`text` as a cell that `unquoted` turns back into it."""
    unsafe = _UNSAFE_AMONG_DELIMITERS if re.search("[,;|]", text) else _UNSAFE_ALONE
    if (
        unsafe.search(text)
        or _FORMULA.match(text)
        or _is_marked(text)
        or text.casefold() in (_RESERVED if isinstance(text, Verbatim) else ERRORS)
    ):
        text = "'" + unsafe.sub(_escaped, _ESCAPE.sub(r"\\x5c\1", text))
    return _INNER_FORMULA.sub("'", text)


def unquoted(cell: str) -> str:
    if "'" not in cell:
        return cell
    cell = _INNER_APOSTROPHE.sub("", cell)
    if not _is_marked(cell):
        return cell
    return Verbatim(_ESCAPE.sub(lambda found: chr(int(found[1][1:], 16)), cell[1:]))


def _is_marked(cell: str) -> bool:
    """Whether `quoted` could have added its leading apostrophe, unlike that of `'tis`."""
    rest = cell.lstrip("'")
    return rest != cell and bool(
        rest.casefold() in _RESERVED or _FORMULA.match(rest) or _ESCAPE.search(rest)
    )


def _escaped(found: re.Match[str]) -> str:
    code = ord(found[0])
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
