"""The files that belong with a picture: its sidecars, and its RAW or its JPEG."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence

from semblant import Decoder
from semblant.utils.digests import digest_of
from semblant_folders import takeout
from semblant_folders.scan import SIDECAR, Scan, stem_of

# What cameras write beside a RAW.
_DEVELOPED = (".jpg", ".jpeg", ".heic", ".heif", ".hif")


def companions_of(scan: Scan, decoders: Sequence[Decoder]) -> dict[str, tuple[int, list[str]]]:
    """By a picture's address: a number that changes with its companions, and their names.

    Each overrides those before it: Takeout's JSON, Lightroom's `a.xmp`, darktable's `a.jpg.xmp`.
    A JSON file that has a picture no longer counts as skipped.
    """
    raw = tuple(suffix for decoder in decoders if decoder.is_raw for suffix in decoder.suffixes)
    if not (scan.companions or any(path.lower().endswith(raw) for path in scan.files)):
        return {}
    by_stem = defaultdict(list)
    for path in sorted({*scan.companions, *scan.files}):
        by_stem[stem_of(path)].append(path)
    by_key = defaultdict(list)
    for path in (path for path in scan.companions if path.lower().endswith(takeout.SUFFIX)):
        folder, name = os.path.split(path)
        for key in takeout.takeout_keys(name):
            by_key[folder, key].append(path)

    def exported(path: str) -> list[str]:
        folder, name = os.path.split(path)
        own = {o for key in takeout.picture_keys(name) for o in by_key.get((folder, key), ())}
        return sorted(own, key=lambda other: (len(other), other))

    def beside(path: str, stem: str, suffixes: str | tuple[str, ...]) -> list[str]:
        """Only the suffixes may differ in case, as `a.jpg` and `A.jpg` can be two pictures."""
        same = (other for other in by_stem.get(stem, ()) if other[: len(stem)] == path[: len(stem)])
        return [other for other in same if other != path and other.lower().endswith(suffixes)]

    found, described = {}, set()
    for path in (*scan.files, *scan.aliases):
        stem, lower = stem_of(path), path.lower()
        described.update(sidecars := exported(path) if by_key else [])
        sidecars += dict.fromkeys(beside(path, stem, SIDECAR) + beside(path, lower, SIDECAR))
        others = _DEVELOPED if lower.endswith(raw) else raw if lower.endswith(_DEVELOPED) else ()
        partner = [os.path.basename(other) for other in beside(path, stem, others)[:1]]
        if sidecars or partner:
            state = [*map(scan.companions.get, sidecars), partner[0] if partner else None]
            stamp = int.from_bytes(digest_of(repr(state))[:7], "little")
            found[path] = stamp, [*map(os.path.basename, sidecars), *partner]
    scan.skipped -= Counter({takeout.SUFFIX: len(described)})
    return found
