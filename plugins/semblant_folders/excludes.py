"""Exclusions: from a pattern as people write it to the files that it leaves out."""

import fnmatch
import itertools
import logging
import re
from collections.abc import Sequence

from semblant import CollectionSnapshot, InputError
from semblant.utils.names import composed

_MAX_DOUBLE_STARS = 8

log = logging.getLogger("semblant.folders")


class Excludes:
    """Globs for any run of the names in a relative path. A slash in front anchors one at the top."""

    def __init__(self, globs: Sequence[str] = ()) -> None:
        patterns = []
        for text in (composed(text).removeprefix("./").rstrip("/") for text in globs):
            # Each also stands for itself, so that a name such as "[01]" needs no escaping.
            for form in {text, re.sub(r"[*?[]", r"[\g<0>]", text)}:
                patterns.append(
                    fnmatch.translate(f"{form}/*" if text[:1] == "/" else f"*/{form}/*")
                )
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    @classmethod
    def of(cls, snapshot: CollectionSnapshot) -> "Excludes":
        manifest = snapshot.manifest
        return cls([g for text in manifest.excludes for g in manifest.globs.get(text, [text])])

    def __bool__(self) -> bool:
        return self._pattern is not None

    def match(self, relative: str) -> bool:
        return bool(self._pattern and self._pattern.match(f"/{composed(relative)}/"))


def with_slashes(pattern: str) -> str:
    """A backslash separates folders, as on Windows, unless a pair of them escapes a pair of brackets."""
    return re.sub(r"\\\[([^\\\]]*)\\\]", r"[[]\1]", pattern).replace("\\", "/")


def as_globs(pattern: str) -> list[str]:
    """The `fnmatch` globs that together mean `pattern`, in which `**/` is any folders or none."""

    def brackets(match: re.Match[str]) -> str:
        if not _is_set(match["inner"], after_space=bool(match["space"])):
            return f"{match['space']}[[]{match['inner']}]"
        if match["inner"].isalnum():
            log.warning(
                "in %r, [%s] stands for itself or for any one of its characters; "
                "write [[]%s] for the text alone",
                *(pattern, match["inner"], match["inner"]),
            )
        return match[0]

    glob = re.sub(r"(?P<space> ?)\[(?P<inner>[^\]/]+)\]", brackets, with_slashes(pattern))
    first, *rest = re.split(r"(?<![^/])(?:\*\*/)+", glob)
    if len(rest) > _MAX_DOUBLE_STARS:
        raise InputError(f"{pattern!r} has ** over {_MAX_DOUBLE_STARS} times; write it with fewer")
    endings = itertools.product(*((part, f"*/{part}") for part in rest))
    return [first + "".join(ending) for ending in endings]


def _is_set(inner: str, *, after_space: bool) -> bool:
    """Whether brackets hold a choice, as in [01], [a-f] and [abc], or text, as in Trip [2019]."""
    if inner[0] in "![" or re.fullmatch(r"[*?]|[_.]*(\w-\w)+[_.-]*", inner):
        return True
    in_order = list(inner) == sorted(set(inner))
    return len(inner) == 2 or (len(inner) > 2 and in_order and not after_space)
