"""What the library raises. Every message is one line that gives the cause and the remedy."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_URL = re.compile(r"""(\w://)(?:[^/\s]*@)?([^\s?'"]*)(\?(?:[^\s'";]|;(?=\S))+)?""")


class SemblantError(Exception):
    """The base of every error that Semblant raises on purpose."""

    def __str__(self) -> str:
        """Without the password or query of any URL that it quotes, as messages end up in logs."""
        return _URL.sub(
            lambda found: found[1] + found[2] + "?…" * bool(found[3]), super().__str__()
        )


class SpecError(SemblantError):
    """A spec is malformed, names nothing known, or pairs components that cannot work together."""


class StoreError(SemblantError):
    """A store is missing, damaged, full or of an unknown format."""


class ImageError(SemblantError):
    """An image cannot be read, or a region does not lie in it."""


class TableError(SemblantError):
    """A table cannot be read, or can be read in more than one way."""


class InputError(SemblantError):
    """An argument does not fit the collection or the other arguments."""


class PluginError(SemblantError):
    """A plugin cannot be loaded, clashes with another, or breaks its protocol."""


class MissingMemberError(PluginError, AttributeError):
    """It is an AttributeError too, so that `hasattr` tells whether a plugin is there."""


class SchedulerError(SemblantError):
    """A scheduler cannot be reached, or its workers cannot do what is asked."""


class WorkerLostError(SchedulerError):
    """A worker died or left before it had answered."""


def choices(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown word: the nearest known one, or else all of them."""
    known = sorted(set(known))
    if near := difflib.get_close_matches(word, known, n=1):
        return f"did you mean {near[0]!r}?"
    return f"choose from {', '.join(known)}" if known else "there are none"


def some(names: Iterable[str], shown: int = 3) -> str:
    """The first few names, and a count of the rest."""
    names = list(names)
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(repr, names[:shown])) + rest


@contextmanager
def blame(component: object) -> Iterator[None]:
    """Name `component` in any unexpected error that it raises."""
    try:
        yield
    except (SemblantError, MemoryError):
        raise
    except Exception as error:
        kind = component if isinstance(component, type) else type(component)
        name = component if isinstance(component, str) else f"{kind.__module__}.{kind.__qualname__}"
        cause = " ".join(str(error).split())
        raise PluginError(
            f"{name} failed ({type(error).__name__}: {cause}); "
            "tell its author, or use another component"
        ) from error
