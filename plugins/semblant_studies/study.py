"""A study as plain arrays, with no store and no images."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from semblant import Judgements
from semblant.utils.arguments import check_text
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, PluginError, choices, some
from semblant.utils.names import folded
from semblant.utils.reports import Report, Row
from semblant_studies import scales, vocabulary
from semblant_studies.distances import Distances
from semblant_studies.subjects import Attributes, Subject, as_cell, names_in, passing

if TYPE_CHECKING:
    from semblant import Collection

Kind: TypeAlias = Literal["sorts", "similarities", "dissimilarities", "triplets"]

COLUMNS: dict[Kind, tuple[str, ...]] = {
    "sorts": ("subject", "item", "group"),
    "similarities": ("subject", "item", "other", "similarity"),
    "dissimilarities": ("subject", "item", "other", "dissimilarity"),
    "triplets": ("subject", "item", "near", "far"),
}
RATED: tuple[Kind, ...] = ("similarities", "dissimilarities")
MAX_CELLS = 100_000_000


@dataclass(frozen=True, eq=False)
class Study(Report):
    """Judgements of one kind. Judgement n is by `subjects[by[n]]` about `items[about[n]]`."""

    name: str
    kind: Kind
    subjects: list[str]
    items: list[str]
    by: Array
    about: Array
    """A column for a sort's item, two for a rated pair, and three for a triplet."""
    values: Array
    """The name of the item's group, the rating, or a triplet's count, where 0 stands for 1."""
    numbers: Array
    """For each item, its number in the collection, or -1 if it has no image there."""
    attributes: Attributes = field(default_factory=dict)
    """What else is known of the subjects, such as their condition, by subject and then by name."""
    left_out: Sequence[str] = ()
    """The subjects whom the stored study has and leaves out. None of their judgements is here."""

    @classmethod
    def of(cls, name: str, kind: Kind, records: Iterable[Sequence[Any]]) -> "Study":
        """From records such as (subject, item, group), with the fields in `COLUMNS[kind]`.

        A triplet may have a fifth field: how many times it was said.
        """
        if kind not in COLUMNS:
            raise InputError(f"a study cannot hold {kind!r}; {choices(str(kind), COLUMNS)}")
        subjects: dict[str, int] = {}
        items: dict[str, int] = {}
        width = {"sorts": 1, "triplets": 3}.get(kind, 2)
        by, about, values = [], [], []
        for record in records:
            subject, *rest = record
            if kind == "triplets" and len(rest) == width:
                rest.append(1)
            if len(rest) != width + 1:
                raise InputError(
                    f"{name} has the record {tuple(record)!r}; give {', '.join(COLUMNS[kind])}"
                )
            by.append(subjects.setdefault(subject, len(subjects)))
            about += [items.setdefault(item, len(items)) for item in rest[:width]]
            values.append(rest[-1] if kind == "sorts" else _number(name, kind, subject, rest))
        return cls(
            name,
            kind,
            list(subjects),
            list(items),
            np.array(by, dtype=np.int32),
            np.array(about, dtype=np.int32).reshape(-1, width),
            np.array(values, dtype=object if kind == "sorts" else float),
            np.full(len(items), -1),
        )

    @classmethod
    def of_sorts(cls, sorts: Mapping[str, Mapping[str, object]], name: str = "study") -> "Study":
        """From each subject's group for each item. None and NaN mean that it was not sorted."""
        records = (
            (subject, item, str(group))
            for subject, sort in sorts.items()
            for item, group in sort.items()
            if group is not None and not (isinstance(group, float) and math.isnan(group))
        )
        return cls.of(name, "sorts", records)

    def with_attributes(self, attributes: Mapping[str, Mapping[str, object]]) -> "Study":
        """With these set for its subjects. A value is kept as text, and None unsets one."""
        spellings = {folded(name): name for name in names_in(self.attributes.values())}
        known = dict(self.attributes)
        for place, own in zip(self.places_of([*attributes]), attributes.values(), strict=True):
            name = self.subjects[place]
            subject = Subject(name, attributes=dict(known.get(name, {})))
            known[name] = subject.having(own, spellings).attributes
        return replace(self, attributes={name: own for name, own in known.items() if own})

    @property
    def has_ratings(self) -> bool:
        return self.kind in RATED

    @property
    def weights(self) -> Array:
        """How many times each judgement was made. Only a triplet can have a count."""
        if self.kind != "triplets":
            return np.ones(len(self.by))
        return np.where(self.values == 0, 1.0, self.values)

    def records(self) -> list[tuple[Any, ...]]:
        """With the fields in `COLUMNS[kind]`, and a triplet's count if any is not 1."""
        subjects, items = (np.array(names, dtype=object) for names in (self.subjects, self.items))
        values = [self.values.tolist()]
        if self.kind == "triplets":
            counts = [int(n) if n.is_integer() else n for n in self.weights.tolist()]
            values = [counts] if self._has_counts else []
        return list(zip(subjects[self.by], *items[self.about.T], *values, strict=True))

    def columns(self) -> list[str]:
        headings = map(vocabulary.heading_of, names_in(self.attributes.values()))
        return [*COLUMNS[self.kind], *["count"] * self._has_counts, *headings]

    def rows(self) -> list[Row]:
        columns, names = self.columns(), names_in(self.attributes.values())
        told = {
            s: [as_cell(self.attributes.get(s, {}).get(name)) for name in names]
            for s in self.subjects
        }
        rows = [dict(zip(columns, (*r, *told[r[0]]), strict=True)) for r in self.records()]
        for row in rows if self.kind == "sorts" else ():
            row["group"] = as_cell(row["group"])
        return rows

    def notes(self) -> list[str]:
        return scales.described(self) + absence(self.left_out)

    @property
    def _has_counts(self) -> bool:
        return bool((self.weights != 1).any())

    def select(
        self, only: Sequence[str] = (), without: Sequence[str] = (), who: str | None = None
    ) -> "Study":
        """The judgements of some subjects: by name, or those `who` pass a filter of attributes.

        Just one gives a personal study.
        """
        chosen = np.full(len(self.subjects), not only)
        chosen[self.places_of(only)] = True
        chosen[self.places_of(without)] = False
        if who is not None:
            chosen &= np.isin(self.subjects, passing(self.attributes, self.subjects, who))
        if not chosen.any():
            raise InputError(
                f"that leaves the study {self.name} with no subject; keep at least one"
            )
        return self if chosen.all() else self.keeping(chosen[self.by])

    def places_of(self, names: Sequence[str]) -> list[int]:
        """Where some subjects are in `subjects`, whatever the case of their names."""
        places = {folded(subject): place for place, subject in enumerate(self.subjects)}
        names = [names] if isinstance(names, str) else names
        for name in names:
            if folded(name) not in places:
                raise InputError(
                    f"{self.name} has no subject {name!r}; {choices(name, self.subjects)}"
                )
        return [places[folded(name)] for name in names]

    def among(self, chosen: Array) -> "Study":
        """The judgements that are only about the items that a mask chooses."""
        return self.keeping(np.asarray(chosen[self.about].all(axis=1)))

    def about_only(self, items: Iterable[str]) -> "Study":
        """The judgements that are only about `items`."""
        wanted = set(items)
        kept = self.among(np.array([item in wanted for item in self.items]))
        if not kept.items:
            raise InputError(f"{self.name} has no judgement of these items; choose others")
        return kept

    def with_images(self, scope: Array | None = None) -> "Study":
        """The judgements of items that have an image in the collection, with a number in `scope`."""
        shown = self.among(self.numbers >= 0 if scope is None else np.isin(self.numbers, scope))
        if len(shown.items) < 3:
            raise InputError(
                f"only {len(shown.items)} of the {len(self.items)} items of {self.name} have a "
                "usable image; index their folder"
            )
        return shown

    def keeping(self, judgements: Array) -> "Study":
        """The judgements that a mask chooses, and only the subjects and items that they have."""
        subjects, by = np.unique(self.by[judgements], return_inverse=True)
        items, about = np.unique(self.about[judgements], return_inverse=True)
        names = [self.subjects[n] for n in subjects]
        return replace(
            self,
            subjects=names,
            attributes={name: self.attributes[name] for name in names if name in self.attributes},
            items=[self.items[n] for n in items],
            by=by.astype(np.int32),
            about=about.astype(np.int32).reshape(-1, self.about.shape[1]),
            values=self.values[judgements],
            numbers=self.numbers[items],
        )

    def anonymous(self) -> "Study":
        """With numbers for subjects and groups, in an order that depends only on what was said.

        A time or an age can tell who someone is, so the only attribute kept is a rater's scale.
        """
        said: list[list[tuple[Any, ...]]] = [[] for _ in self.subjects]
        for subject, (_, *rest) in zip(self.by.tolist(), self.records(), strict=True):
            said[subject].append(tuple(rest))
        for records in said:
            records.sort()
            if self.kind == "sorts":
                groups: dict[str, str] = {}
                records[:] = [
                    (item, groups.setdefault(g, f"g{len(groups) + 1:02}")) for item, g in records
                ]
        order = sorted(range(len(said)), key=said.__getitem__)
        codes = {self.subjects[n]: f"s{code:02}" for code, n in enumerate(order, start=1)}
        renamed = ((codes[self.subjects[n]], *record) for n in order for record in said[n])
        return self.of(self.name, self.kind, renamed).with_attributes(
            {
                codes[subject]: {scales.STATED: scale}
                for subject, scale in scales.stated(self).items()
            }
        )

    def check_size(self) -> None:
        """Refuse sorts that are too many to be held as `partitions`."""
        if self.kind == "sorts" and len(self.subjects) * len(self.items) > MAX_CELLS:
            raise InputError(
                f"{self.name} has over {MAX_CELLS:,} subjects times items; split it into smaller studies"
            )

    @cached_property
    def partitions(self) -> Array:
        """`(subjects, items)`: the number of each item's group, or -1 where it was not sorted."""
        if self.kind != "sorts":
            raise InputError(
                f"this needs sorts, and {self.name} holds {self.kind}; use another study"
            )
        self.check_size()
        groups: list[dict[str, int]] = [{} for _ in self.subjects]
        named = zip(self.by.tolist(), self.values.tolist(), strict=True)
        partitions = np.full((len(self.subjects), len(self.items)), -1, dtype=np.int32)
        partitions[self.by, self.about[:, 0]] = [
            groups[s].setdefault(g, len(groups[s])) for s, g in named
        ]
        return partitions

    @property
    def usual_groups(self) -> int:
        """The median number of groups that a subject made."""
        return max(2, int(np.median(self.partitions.max(axis=1) + 1) + 0.5))

    def distances(self) -> Distances:
        """People's distance between all items, from 0 to 1, and NaN for a pair that nobody saw."""
        from semblant_studies.consensus import Consensus

        Distances.check_size(len(self.items))
        everything = np.arange(len(self.items))
        return Distances(self.items, Consensus(self).between(everything, everything))

    def judgements(self) -> Judgements:
        """A distance from 0 to 1 for each pair that was judged. For sorts, it is equation 3."""
        from semblant_studies import consensus

        return consensus.judgements(self)


def study_of(collection: "Collection", study: str | Study, **subjects: Any) -> Study:
    """A study itself, or the stored one of that name, with `subjects` as `studies.get` takes them."""
    if isinstance(study, Study):
        return study
    check_text(study, "the study")
    if not hasattr(collection, "studies"):
        raise PluginError("the plugin studies is disabled; enable it, or leave out --study")
    return collection.studies.get(study, **subjects)


def absence(left_out: Sequence[str]) -> list[str]:
    """A sentence for any report on a study that leaves subjects out."""
    return [f"The study leaves out {some(left_out)}."] if left_out else []


def _number(name: str, kind: Kind, subject: str, fields: Sequence[Any]) -> float:
    *items, value = fields
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number) or (kind == "triplets" and number <= 0):
        what, wanted = ("count", "positive") if kind == "triplets" else ("rating", "finite")
        raise InputError(
            f"in {name}, {subject}'s {what} of {some(items)} is {value}; "
            f"give a {wanted} number, or leave that judgement out"
        )
    return number
