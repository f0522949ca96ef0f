"""What `cluster` returns."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from semblant.images.previews import Preview
from semblant.images.reader import Reader
from semblant.storage import gathering
from semblant.storage.sources import Member
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row, counted
from semblant_studies.study import absence

_LISTED = 40
_DRAWN = 20

log = logging.getLogger("semblant.analysis")


@dataclass(frozen=True, eq=False)
class Clustering(Report):
    groups: dict[str, int]
    """Each item's group. They are numbered from 1, largest first."""
    names: dict[int, str]
    """What people called the groups, where they named theirs."""
    kappa: float | None
    """The mean agreement with the subjects of the study, if there is one."""
    people: float | None
    _files: dict[str, Path | Member] = field(repr=False)
    _previews: dict[str, Preview | None] = field(repr=False)
    tree: Array | None = field(repr=False)
    _reader: Reader = field(repr=False)
    by_subject: dict[str, float | None] = field(repr=False)
    """The agreement with each subject. For a consensus, this is Squire's Table 1."""
    left_out: Sequence[str] = field(repr=False)

    def members(self) -> dict[int, list[str]]:
        members: dict[int, list[str]] = {group: [] for group in sorted(set(self.groups.values()))}
        for item, group in self.groups.items():
            members[group].append(item)
        return members

    def to_json(self) -> Any:
        return {
            "groups": self.groups,
            "kappa": self.kappa,
            "people": self.people,
            "names": self.names,
            "by_subject": self.by_subject,
        }

    def rows(self) -> list[Row]:
        return [
            {"item": item, "group": group, "name": self.names.get(group)}
            for group, items in self.members().items()
            for item in items
        ]

    def tables(self) -> list[list[Row]]:
        return [
            [
                {"group": group}
                | ({"name": self.names.get(group, "")} if self.names else {})
                | {"size": len(items), "items": items[:_LISTED] + ["..."] * (len(items) > _LISTED)}
                for group, items in self.members().items()
            ],
            [{"subject": subject, "kappa": kappa} for subject, kappa in self.by_subject.items()],
        ]

    def notes(self) -> list[str]:
        if self.kappa is None:
            return absence(self.left_out)
        people = "" if self.people is None else f"; between them it is {self.people:.4f}"
        return [
            f"Mean kappa with the subjects is {self.kappa:.4f}{people}.",
            *absence(self.left_out),
        ]

    def sheet(self, path: str | os.PathLike[str] | None = None) -> Image.Image:
        """Each group's first pictures, saved if `path` is given."""
        from semblant_drawing import sheets

        members = self.members()
        most = max(1, min(_DRAWN, sheets.MAX_TILES // len(members) - 1))
        bands = [
            sheets.Band(
                [
                    sheets.Heading(
                        f"Group {group}", self.names.get(group, ""), counted(len(items), "item")
                    )
                ],
                [
                    sheets.Tile(self._previews.get(item) or self._files.get(item), "", item)
                    for item in items[:most]
                ],
            )
            for group, items in members.items()
        ]
        return sheets.draw(bands, min(10, len(members[1])), self._reader, path)

    def dendrogram(self, path: str | os.PathLike[str] | None = None) -> Any:
        """The tree as a matplotlib figure, saved if `path` is given."""
        if self.tree is None:
            raise InputError(
                "there is no tree to draw; use pair-group, on fewer items with --within"
            )
        from semblant_drawing import plots

        return plots.dendrogram(self.tree, self.groups, path)

    def lay_out(self, folder: str | os.PathLike[str], *, copy: bool = False) -> int:
        """Make a folder of links, or copies, for each group, in a new or empty one. Count them.

        Where links cannot be made, as on Windows without the privilege, it copies and says so.
        """
        made = 0
        with writing(folder) as root:
            root.mkdir(exist_ok=True)
            if any(root.iterdir()):
                raise InputError(f"{root} is not empty; name a new folder")
            for group, items in self.members().items():
                target = root / f"{group:02} {_harmless(self.names.get(group, ''))}".rstrip()
                target.mkdir()
                for file in (self._files[item] for item in items if item in self._files):
                    link = gathering.free_path(target, file)
                    if isinstance(file, Path) and file.exists() and not copy:
                        copy = not _linked(link, file)
                    made += os.path.lexists(link) or gathering.copied(file, link)
        if away := len(self.groups) - made:
            log.warning("left out of the folders: %s with no file at hand", counted(away, "item"))
        return made


def _linked(link: Path, file: Path) -> bool:
    try:
        link.symlink_to(file)
    except OSError as error:
        log.warning("links cannot be made there (%s), so the pictures are copied", error.strerror)
        return False
    return True


def _harmless(name: str) -> str:
    """A group's name as one folder's name, on any system."""
    return " ".join(re.sub(r"[^\w,&+()-]", " ", name).split())[:50].strip()
