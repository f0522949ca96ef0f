"""The public names of the plugins that come with Semblant, such as `semblant.Study`.

Core knows none of them: a name is looked for in each plugin's `__all__`. `bundled.pyi` gives their
types, and those of the members that these plugins add to core's classes.
"""

import functools
from typing import TypedDict

from semblant.plugins.registry import entry_points

_entry_points = functools.cache(entry_points)


class SearchableMembers:
    pass


class CollectionMembers:
    pass


class HitsMembers:
    pass


class TermOptions(TypedDict):
    pass


def __getattr__(name: str) -> object:
    for point in () if name.startswith("_") else _entry_points()[0]:
        if name in getattr(plugin := point.load(), "__all__", ()):
            return getattr(plugin, name)
    raise AttributeError(f"no plugin that comes with Semblant has {name!r}; reinstall Semblant")
