"""A colour for each item of a map, by its folder, its labels or a field, and the legend."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from semblant import CollectionSnapshot, Value
from semblant.utils.arrays import Array
from semblant.utils.names import folded
from semblant_tables import labels_and_splits

# Petroff's ten, which were chosen to stay apart for colour-blind readers. The greys come last.
_CATEGORIES = "#3f90da #ffa90e #bd1f01 #832db6 #92dadd #a96b59 #e76300 #b9ac70 #717581 #94a4a2"
# Viridis, which only gets lighter, without the end that is lost on a dark ground.
_STEPS = "#46327e #365c8d #277f8e #1fa187 #4ac16d #a0da39 #fde725"
_MOST_LISTED = 200


class LegendEntry(NamedTuple):
    name: str
    colour: str | None
    """None for the items that have no value."""
    places: list[int]
    """Of its items, in the map's `ids`. An item with several tags is in several entries."""


class Colouring(NamedTuple):
    by: str
    values: list[Value | None]
    colours: list[str | None]
    legend: list[LegendEntry]


def colouring(snapshot: CollectionSnapshot, by: str, numbers: Array) -> Colouring:
    """`by` is a field, or "label" for the classes that `classify` would use."""
    found: dict[int, Any]
    if folded(by) in ("label", "labels") and not snapshot.fields.find(by):
        by, kind = "label", "tags"
        found = {item.number: own.labels for item, own in labels_and_splits(snapshot).items()}
    else:
        field = snapshot.fields.require(by)
        rows = snapshot.fields.get(np.sort(numbers[numbers >= 0]), [field])
        by, kind, found = field.name, field.kind, {n: row[field.name] for n, row in rows.items()}
    values = [None if (v := found.get(n)) in ("", []) else v for n in numbers.tolist()]
    known = {place: value for place, value in enumerate(values) if value is not None}
    legend = _ranges(known) if kind in ("number", "date") else _categories(known)
    # The rarest tag with a colour of its own shows, or a tag that all have would hide the rest.
    own = len(_CATEGORIES.split()) - 1
    colours = {p: entry.colour for entry in legend[own:] + legend[:own] for p in entry.places}
    if lacking := [place for place, value in enumerate(values) if value is None]:
        legend.append(LegendEntry("(none)", None, lacking))
    return Colouring(by, values, [*map(colours.get, range(len(values)))], legend)


def _categories(values: dict[int, Any]) -> list[LegendEntry]:
    """The commonest first. All from the tenth on share its colour."""
    spellings: dict[str, str] = {}
    members = defaultdict(list)
    for place, value in values.items():
        tags = value if isinstance(value, list) else [_worded(value)]
        for name in {spellings.setdefault(folded(tag), tag) for tag in tags}:
            members[name].append(place)
    groups = sorted(members.items(), key=lambda group: (-len(group[1]), folded(group[0])))
    if len(rest := groups[_MOST_LISTED:]) > 1:
        places = sorted({place for _, own in rest for place in own})
        groups[_MOST_LISTED:] = [(f"({len(rest):,} others)", places)]
    return _entries(groups, _CATEGORIES.split())


def _ranges(values: dict[int, Any]) -> list[LegendEntry]:
    """Up to ten values each have an entry. More are cut into seven ranges of as many values each."""
    has_days = len({v.date() for v in values.values() if isinstance(v, datetime)}) > 1
    members = defaultdict(list)
    for place, value in values.items():
        members[value.date() if has_days else value].append(place)
    ordered, steps, categories = sorted(members), _STEPS.split(), _CATEGORIES.split()
    count = len(ordered) if len(ordered) <= len(categories) else len(steps)
    groups = []
    for n in range(count):
        part = ordered[n * len(ordered) // count : (n + 1) * len(ordered) // count]
        name = " to ".join(dict.fromkeys(map(_worded, (part[0], part[-1]))))
        groups.append((name, sorted(place for value in part for place in members[value])))
    spread = [steps[n] for n in np.linspace(0, len(steps) - 1, count).round().astype(int)]
    return _entries(groups, spread if count <= len(steps) else categories)


def _entries(groups: list[tuple[str, list[int]]], colours: Sequence[str]) -> list[LegendEntry]:
    last = len(colours) - 1
    return [LegendEntry(name, colours[min(n, last)], own) for n, (name, own) in enumerate(groups)]


def _worded(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.7g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
