"""What `check_dataset` found: as rows, in a notebook, and as a page."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, TypeAlias

from semblant import Box, CollectionSnapshot, InputError, Report
from semblant.utils.arguments import PathLike
from semblant.utils.files import writing
from semblant.utils.reports import Row, counted, html_of, html_page
from semblant_drawing import Band, Tile, band_html

Verdict: TypeAlias = Literal["accept", "relabel", "leave out"]

FAULTS = {
    "leak": "Leaks between splits",
    "copy": "Copies",
    "label": "Doubtful labels",
    "box": "Doubtful labels of boxes",
    "unboxed": "Objects with no box",
    "outlier": "Outliers",
    "blurred": "Blurred",
    "dark": "Dark",
    "blank": "Blank",
    "tiny": "Tiny",
}
"""Their names and headings, in the order of a report."""

# Of each fault, so many are drawn.
_ON_PAGE, _IN_NOTEBOOK = 200, 12
_HEAD = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Findings</title>'
    '<meta name="viewport" content="width=device-width"><style>:root{color-scheme:light dark;'
    "font:15px system-ui,sans-serif}body{margin:12px}h2{margin:24px 0 8px}</style><h1>Findings</h1>"
)


@dataclass(frozen=True)
class Finding:
    """One fault of one picture."""

    fault: str
    id: str
    why: str
    score: float = 1.0
    """The larger, the worse. It compares only with those of the same fault."""
    other: str | None = None
    """The id of the picture that it is a leak or a copy of."""
    label: str | None = None
    """The one that is in doubt."""
    suggestion: str | None = None
    box: Box | None = None
    path: str | None = None
    verdict: Verdict | None = None

    @property
    def key(self) -> str:
        """What tells it from its picture's other findings, in this report and in the next."""
        return ascii(
            (self.fault, self.suggestion if self.fault == "unboxed" else self.box, self.label)
        )

    @classmethod
    def of_label(
        cls, item: str, label: str, suggestion: str, posterior: float, box: Box | None = None
    ) -> Self:
        """A doubt about the label of a picture, or of one of its boxes."""
        fault, why = "box" if box else "label", f"labelled {label}, looks like {suggestion}"
        return cls(fault, item, why, 1 - posterior, None, label, suggestion, box)


class Findings(list[Finding], Report):
    """By fault, and of each the worst first."""

    def __init__(
        self, found: Iterable[Finding], snapshot: CollectionSnapshot, caveats: Sequence[str]
    ) -> None:
        super().__init__(found)
        self.caveats = [*caveats]
        """What could not be checked, and why."""
        items, self._reader = snapshot.items, snapshot.reader
        drawn = (finding for _, own in self._by_fault() for finding in own[:_ON_PAGE])
        ids = [*{name for finding in drawn for name in (finding.id, finding.other) if name}]
        numbers = [*items.require_ids(ids).values()]
        self._thumbnails = {item.id: items.thumbnail(item) for item in items.get(numbers)}

    def columns(self) -> list[str]:
        return [*Finding.__annotations__]

    def rows(self) -> list[Row]:
        return [vars(finding) | {"box": finding.box and [*finding.box]} for finding in self]

    def tables(self) -> list[list[Row]]:
        names = "fault", "id", "why", "other", "box", "verdict"
        used = [name for name in names if any(getattr(finding, name) for finding in self)]
        return [[{name: row[name] for name in used} for row in self.rows()]]

    def notes(self) -> list[str]:
        counts = Counter(finding.fault for finding in self if not finding.verdict)
        listed = ", ".join(f"{fault} {count:,}" for fault, count in counts.items())
        summary = f"{counted(counts.total(), 'finding')} to review: {listed}."
        return [summary if counts else "No findings to review.", *self.caveats]

    def save(self, path: PathLike) -> None:
        """Write one HTML page that holds the pictures, of up to 200 findings for each fault."""
        if Path(path).exists() and Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path} exists, and is no page; give a name that ends in .html")
        page = _HEAD + self._html(_ON_PAGE)
        with writing(path) as file:
            file.write_text(page, "utf-8")

    def _repr_html_(self) -> str:
        return self._html(_IN_NOTEBOOK)

    def _by_fault(self) -> list[tuple[str, list[Finding]]]:
        return [(fault, [*own]) for fault, own in itertools.groupby(self, lambda f: f.fault)]

    def _html(self, most: int) -> str:
        parts = [html_of(note, "p") for note in self.notes()]
        for fault, own in self._by_fault():
            count = f"the first {most} of {len(own):,}" if len(own) > most else len(own)
            bands = "".join(band_html(self._band(f), self._reader) for f in own[:most])
            parts.append(html_of(f"{FAULTS[fault]}: {count}", "h2"))
            parts.append(f'<div style="display:flex;flex-wrap:wrap;column-gap:16px">{bands}</div>')
        return html_page(parts, [])

    def _band(self, finding: Finding) -> Band:
        why = f"{finding.why} (verdict: {finding.verdict})" if finding.verdict else finding.why
        picture, other = self._thumbnails.get(finding.id), finding.other
        tile = Tile(picture, why, finding.id, finding.box, is_guess=finding.fault == "unboxed")
        return Band([Tile(self._thumbnails.get(other), "to keep", other)] if other else [], [tile])
