"""The files that belong with a picture: its XMP sidecars, and its RAW or its JPEG."""

import os
from collections import defaultdict

from semblant.images.reader import Reader
from semblant.sources.scan import SIDECAR, Scan, stem_of
from semblant.utils.digests import digest_of

ALONE = 1
"""The stamp of a picture that has none."""
# What cameras write beside a RAW.
_DEVELOPED = (".jpg", ".jpeg", ".heic", ".heif", ".hif")


class Companions:
    def __init__(self, scan: Scan, reader: Reader) -> None:
        raw = tuple(s for decoder in reader.decoders if decoder.is_raw for s in decoder.suffixes)
        self._raw, self._files = raw, scan.companions
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        if scan.companions or any(path.lower().endswith(raw) for path in scan.files):
            for path in sorted({*scan.companions, *scan.files}):
                self._by_stem[stem_of(path)].append(path)

    def __bool__(self) -> bool:
        return bool(self._by_stem)

    def sidecars(self, path: str) -> list[str]:
        """`a.xmp`, as Lightroom writes it, and then darktable's `a.jpg.xmp`, which has the last word."""
        beside = (*self._beside(path, stem_of(path)), *self._beside(path, path.lower()))
        return [other for other in dict.fromkeys(beside) if other.lower().endswith(SIDECAR)]

    def partner(self, path: str) -> str | None:
        """The name of a RAW's JPEG, or of a JPEG's RAW."""
        for own, others in ((self._raw, _DEVELOPED), (_DEVELOPED, self._raw)):
            for other in self._beside(path, stem_of(path)) if path.lower().endswith(own) else ():
                if other.lower().endswith(others):
                    return os.path.basename(other)
        return None

    def stamp(self, path: str) -> int:
        """It changes when a companion comes, goes or is edited."""
        sidecars, partner = [self._files[s] for s in self.sidecars(path)], self.partner(path)
        if not (sidecars or partner):
            return ALONE
        return int.from_bytes(digest_of(repr([*map(tuple, sidecars), partner]))[:7], "little")

    def _beside(self, path: str, stem: str) -> list[str]:
        """Only the suffixes may differ in case, as `a.jpg` and `A.jpg` can be two pictures."""
        same = (other for other in self._by_stem.get(stem, ()) if other != path)
        return [other for other in same if other[: len(stem)] == path[: len(stem)]]
