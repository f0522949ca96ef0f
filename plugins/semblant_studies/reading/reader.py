from dataclasses import dataclass
from typing import ClassVar

from semblant import Component
from semblant_studies.reading.file import Read, StudyFile
from semblant_studies.study import COLUMNS


@dataclass(frozen=True)
class StudyReader(Component):
    """Reads one layout of people's judgements. Write `fits` and `read`."""

    kind: ClassVar[str] = "study-reader"
    formats: ClassVar[tuple[str, ...]] = ("table",)
    """What it is asked about: "table", "json", "arrays", "folder", or suffixes such as ".xml"."""
    order: ClassVar[int] = 0
    """The lowest is asked first, after those that name the suffix. The built-in readers have 10
    (Meadows' arrangements), 20 (matrices with no names), 30 (logs of experiments), 40 (Qualtrics),
    50 (named matrices), 60, 70 and 80 (long triplets, ratings and sorts) and 90 (wide sorts, folders).
    """

    def fits(self, file: StudyFile) -> bool:
        """Whether the file has this layout. It must not change the file's table."""
        return True

    def read(self, file: StudyFile) -> Read:
        """Its judgements, and all that was passed over. Bad input is a TableError."""
        raise NotImplementedError("a study reader defines read")

    def takes(self, file: StudyFile) -> bool:
        return (file.suffix in self.formats or file.format in self.formats) and self.fits(file)

    def checked_read(self, file: StudyFile) -> Read:
        read = self.read(file)
        width = len(COLUMNS[read.kind]) - (1 if read.kind == "triplets" else 2)
        if any(len(judgement.items) != width for judgement in read.judgements):
            raise ValueError(f"each judgement of {read.kind} must have {width} items")
        return read
