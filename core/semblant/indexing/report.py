import dataclasses
import logging
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from semblant.storage.retained import Departed
from semblant.utils.errors import some
from semblant.utils.extras import how_to_install
from semblant.utils.reports import Report, Row, counted, shown

_COUNTS = ("added", "updated", "moved", "removed", "unchanged")
_RARE = ("out_of_range", "offloaded", "unmodelled", "fields_read", "extras", "replaced", "waiting")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    """A file, or the id of an image given to `add`, that could not be indexed."""

    path: str
    reason: str


@dataclass
class IndexReport(Report):
    """What a run of `index` or `add` did."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    failed: list[Failure] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """How many files of each suffix no decoder claims."""
    missing: list[str] = field(default_factory=list)
    """Indexed folders that are gone or have no image left. Their items are kept."""
    out_of_range: int = 0
    """How many 16-bit or float images came out almost black, or much clipped."""
    offloaded: list[str] = field(default_factory=list)
    """Files that iCloud has replaced with stubs. Their items are kept."""
    unmodelled: dict[str, int] = field(default_factory=dict)
    """For each view that this run began to fill, how many items it had no pixels for."""
    fields_read: int = 0
    """How many unchanged files were read only for their fields and previews."""
    extras: dict[str, str] = field(default_factory=dict)
    """For each skipped suffix that one of Semblant's extras would read, the name of that extra."""
    replaced: list[str] = field(default_factory=list)
    """Files that now hold another picture. Each counts as removed, and as added."""
    waiting: int = 0
    """After a run that removed items, how many pictures are away whose fields are kept."""
    switches: Counter[str] = field(default_factory=Counter)
    """For each switch that is off, how many files it would take apart into frames or pages."""

    def fail(self, path: str, reason: str) -> None:
        self.failed.append(Failure(path, reason))
        log.warning("%s: %s", shown(path), shown(reason))

    def merge(self, commit: "IndexReport") -> None:
        """Add what one commit did."""
        for name in (*_COUNTS, "fields_read", "replaced"):
            setattr(self, name, getattr(self, name) + getattr(commit, name))
        for failure in commit.failed:
            self.fail(failure.path, failure.reason)

    def rows(self) -> list[Row]:
        return [self._counts() | {"failed": len(self.failed), "skipped": self.skipped.total()}]

    def to_json(self) -> Any:
        return self._counts() | {
            "failed": [dataclasses.asdict(failure) for failure in self.failed],
            "skipped": dict(self.skipped),
            "missing": self.missing,
            **{name: getattr(self, name) for name in (*_RARE, "switches") if getattr(self, name)},
        }

    def notes(self) -> list[str]:
        kinds = [f"{n:,} {suffix or 'with no suffix'}" for suffix, n in self.skipped.most_common()]
        notes = [f"Skipped, as no decoder claims them: {', '.join(kinds)}."] if kinds else []
        for extra in sorted(set(self.extras.values())):
            suffixes = ", ".join(sorted(s for s, own in self.extras.items() if own == extra))
            notes.append(f"To read {suffixes}, {how_to_install(extra)}")
        for name, count in self.switches.items():
            notes.append(f"To index the frames or pages of {counted(count, 'file')}, add --{name}.")
        if self.skipped.keys() & {".zip", ".tar", ".tgz"}:
            notes.append("To index the pictures in an archive, name it.")
        if self.fields_read:
            notes.append(f"The fields of {counted(self.fields_read, 'unchanged file')} were read.")
        if self.out_of_range:
            notes.append(
                f"{counted(self.out_of_range, 'deep image')} came out almost black, or clipped. "
                "Give the values of black and white with --range, such as 0,4095 for 12 bits."
            )
        if self.offloaded:
            files = counted(len(self.offloaded), "file is", "files are")
            notes.append(f"{files} in iCloud only, and kept as last indexed.")
        if self.replaced:
            notes.append(
                f"Another picture has replaced {some(self.replaced)}, and has none of the old "
                "one's fields or judgements."
            )
        return notes + Departed.notes(self.waiting)

    def _counts(self) -> Row:
        return {name: getattr(self, name) for name in _COUNTS}
