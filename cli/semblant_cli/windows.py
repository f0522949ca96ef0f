"""What a program must do for itself on Windows, where the shell expands nothing."""

import errno
import glob
import os

ACTIVE = os.name == "nt"


def with_home(word: str) -> str:
    is_in_home = word == "~" or word.startswith(("~/", "~\\"))
    return os.path.expanduser(word) if is_in_home else word


def expanded(word: str) -> list[str]:
    """The files that * and ? match, or else the word. No name there has either; many have [."""
    if "*" not in word and "?" not in word:
        return [word]
    return sorted(glob.glob(word.replace("[", "[[]"), recursive=True)) or [word]


def is_closed_pipe(error: BaseException | None) -> bool:
    """There, writing to a pipe whose reader has left gives EINVAL, and not EPIPE."""
    return ACTIVE and isinstance(error, OSError) and error.errno == errno.EINVAL
