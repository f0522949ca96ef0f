"""What `cluster` returns."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from semblant import ImageLike, Member, Reader
from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, some
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row, counted, views_note
from semblant_drawing import MAX_TILES, Band, Heading, Tile, copied, draw_sheet, free_path

_LISTED = 40
_DRAWN = 20

log = logging.getLogger("semblant.analysis")


@dataclass(frozen=True, eq=False)
class Clustering(Report):
    groups: dict[str, int]
    """Each item's group. They are numbered from 1, largest first."""
    tree: Array | None = field(repr=False)
    left_out: Sequence[str] = field(repr=False)
    _files: dict[str, Path | Member] = field(repr=False)
    _pictures: Mapping[str, ImageLike | None] = field(repr=False)
    _reader: Reader = field(repr=False)
    names: dict[int, str] = field(default_factory=dict)
    """What people called the groups, where they named theirs."""
    kappa: float | None = None
    """The mean agreement with the subjects of the study, if there is one."""
    people: float | None = None
    by_subject: dict[str, float | None] = field(default_factory=dict, repr=False)
    """The agreement with each subject. For a consensus, this is Squire's Table 1."""
    views: Sequence[str] = ()
    """The names of those that were used. A consensus has none."""

    def members(self) -> dict[int, list[str]]:
        members: dict[int, list[str]] = {group: [] for group in sorted(set(self.groups.values()))}
        for item, group in self.groups.items():
            members[group].append(item)
        return members

    def to_json(self) -> Any:
        names = "groups", "kappa", "people", "names", "by_subject", "views"
        return {name: getattr(self, name) for name in names}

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
        notes = [views_note(self.views)] if self.views else []
        if self.kappa is not None:
            people = "" if self.people is None else f"; between them it is {self.people:.4f}"
            notes.append(f"Mean kappa with the subjects is {self.kappa:.4f}{people}.")
        return notes + [f"The study leaves out {some(self.left_out)}."] * bool(self.left_out)

    def sheet(self, path: PathLike | None = None) -> Image.Image:
        """Each group's first pictures, saved if `path` is given."""
        members, bands = self.members(), []
        most = max(1, min(_DRAWN, MAX_TILES // len(members) - 1))
        for group, ids in members.items():
            heading = Heading(
                f"Group {group}", self.names.get(group, ""), counted(len(ids), "item")
            )
            bands.append(Band([heading], [Tile(self._pictures.get(i), "", i) for i in ids[:most]]))
        return draw_sheet(bands, min(10, len(members[1])), self._reader, path)

    def dendrogram(self, path: PathLike | None = None) -> Any:
        """The tree as a matplotlib figure, saved if `path` is given."""
        if self.tree is None:
            raise InputError(
                "there is no tree to draw; use pair-group, on fewer items with --within"
            )
        from semblant_analysis.clustering.dendrogram import dendrogram

        return dendrogram(self.tree, self.groups, path)

    def lay_out(self, folder: PathLike, *, copy: bool = False) -> int:
        """Make a folder of links, or copies, for each group, in a new or empty one. Count them.

        Where links cannot be made, as on Windows without the privilege, it copies and says so.
        """
        made = 0
        with writing(folder) as root:
            root.mkdir(exist_ok=True)
            if any(root.iterdir()):
                raise InputError(f"{root} is not empty; name a new folder")
            for group, items in self.members().items():
                target = root / f"{group:02} {_folder_name(self.names.get(group, ''))}".rstrip()
                target.mkdir()
                for file in (self._files[item] for item in items if item in self._files):
                    link = free_path(target, file)
                    if isinstance(file, Path) and file.exists() and not copy:
                        copy = not _linked(link, file)
                    made += os.path.lexists(link) or copied(file, link)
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


def _folder_name(name: str) -> str:
    """A group's name as one folder's name, on any system."""
    return " ".join(re.sub(r"[^\w,&+()-]", " ", name).split())[:50].strip()
