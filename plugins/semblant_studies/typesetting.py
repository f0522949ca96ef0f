"""A table of results in Markdown or LaTeX, to be pasted into a paper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from semblant.utils.reports import shown

_LATEX = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
_LATEX |= {"<": "textless", ">": "textgreater", "|": "textbar"}


@dataclass(frozen=True)
class Score:
    """A number in a table: in bold if it is the best, and with a dagger if it is significant."""

    value: float | None
    is_best: bool = False
    is_significant: bool = False

    def written(self, bold: str, dagger: str) -> str:
        digits = "" if self.value is None else f"{self.value:.3f}"
        return (bold % digits if self.is_best else digits) + dagger * self.is_significant


def markdown(rows: Sequence[dict[str, str | Score]], notes: Sequence[str]) -> str:
    def text(cell: str | Score) -> str:
        if isinstance(cell, Score):
            return cell.written("**%s**", "†")
        return re.sub(r"([\\`*_\[\]<>|$~&])", r"\\\1", shown(cell))

    rule = ["---:" if isinstance(cell, Score) else "---" for cell in rows[0].values()]
    lines = [map(text, rows[0]), rule, *(map(text, row.values()) for row in rows)]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return table + "".join(f"\n{text(note)}\n" for note in notes)


def latex(rows: Sequence[dict[str, str | Score]], notes: Sequence[str]) -> str:
    """A `tabular` for the package booktabs, with the notes as comments."""

    def escaped(found: re.Match[str]) -> str:
        sign = found[0]
        return rf"\{_LATEX[sign]}{{}}" if sign in _LATEX else "{[}" if sign == "[" else rf"\{sign}"

    def text(cell: str | Score) -> str:
        if isinstance(cell, Score):
            return cell.written(r"\textbf{%s}", r"$^\dagger$")
        return re.sub(r"[\\~^<>|&%$#_{}\[]", escaped, shown(cell))

    columns = "".join("r" if isinstance(cell, Score) else "l" for cell in rows[0].values())
    header, *body = (" & ".join(map(text, c)) + r" \\" for c in [rows[0], *map(dict.values, rows)])
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *body]
    lines += [r"\bottomrule", r"\end{tabular}", *(f"% {shown(note)}" for note in notes)]
    return "\n".join(lines) + "\n"
