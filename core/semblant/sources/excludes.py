"""Exclusions: from a pattern as people write it to the files that it leaves out."""

import fnmatch
import itertools
import logging
import re
import unicodedata
from collections.abc import Sequence

from semblant.storage.manifest import Manifest
from semblant.utils.errors import InputError

_MAX_DOUBLE_STARS = 8

log = logging.getLogger(__name__)


class Excludes:
    """Globs for any run of the names in a file's relative path. A slash in front ties one to the top."""

    def __init__(self, globs: Sequence[str] = ()) -> None:
        plain = [_composed(glob).removeprefix("./").rstrip("/") for glob in globs]
        self._anywhere = _any_of([glob for glob in plain if not glob.startswith("/")])
        self._from_top = _any_of([glob[1:] for glob in plain if glob.startswith("/")])

    @classmethod
    def of(cls, manifest: Manifest) -> "Excludes":
        return cls([g for text in manifest.excludes for g in manifest.globs.get(text, [text])])

    def __bool__(self) -> bool:
        return bool(self._anywhere or self._from_top)

    def match(self, relative: str) -> bool:
        names = _composed(relative).split("/")
        return any(
            pattern.match("/".join(names[start:end]))
            for end in range(1, len(names) + 1)
            for pattern, starts in ((self._anywhere, end), (self._from_top, 1))
            if pattern
            for start in range(starts)
        )


def with_slashes(pattern: str) -> str:
    """A backslash parts folders, as on Windows, unless a pair of them escapes a pair of brackets."""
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


def _any_of(globs: Sequence[str]) -> re.Pattern[str] | None:
    # Each also stands for itself, so that a name such as "[01]" needs no escaping.
    patterns = [f"{fnmatch.translate(glob)}|{re.escape(glob)}$" for glob in globs]
    return re.compile("|".join(patterns)) if globs else None


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
