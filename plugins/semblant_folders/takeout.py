"""Which picture a JSON file of Google Takeout describes: one with which it shares a key."""

import os
import re

from semblant.utils.names import composed

SUFFIX = ".json"
# Takeout cuts a sidecar's name to this, and names that of `a(1).jpg` `a.jpg(1).json`.
_LENGTH = 46
_NUMBER = re.compile(r"\(\d+\)(?=\.[^.]*$)")
_SUPPLEMENT = ".supplemental-metadata"


def picture_keys(name: str) -> set[tuple[str, str]]:
    """What a sidecar may call the picture of this file name, each with Takeout's number."""
    original, number = _without_number(name := composed(name))
    return {(os.path.splitext(name)[0], "")} | {
        (own[:length], own_number)
        for own, own_number in ((name, ""), (original.replace("-edited.", "."), number))
        for length in (_LENGTH, None)
    }


def takeout_keys(name: str) -> set[tuple[str, str]]:
    """What the JSON file of this name may call its picture, as `picture_keys` gives it."""
    plain, number = _without_number(name := composed(name))
    described = plain[: -len(SUFFIX)]
    start, dot, end = described.rpartition(".")
    if dot and _SUPPLEMENT.startswith(dot + end):
        return {(start, number), (described, number)}
    return {(described, number), (name[: -len(SUFFIX)], "")}


def _without_number(name: str) -> tuple[str, str]:
    return _NUMBER.sub("", name), found[0] if (found := _NUMBER.search(name)) else ""
