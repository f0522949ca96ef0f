"""Adding what was read to a study, so that nothing is doubled and nothing is overwritten."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from semblant.utils.errors import InputError, TableError, some
from semblant.utils.names import Names, folded
from semblant.utils.reports import counted
from semblant_studies.persistence import NO_IMAGE
from semblant_studies.reading import RawJudgement
from semblant_studies.study import Kind, Study

Conflicts: TypeAlias = Literal["refuse", "first", "skip"]
Record: TypeAlias = tuple[Any, ...]

log = logging.getLogger("semblant.studies")


class Spellings:
    """Gives each subject and item the name that the study already knows it by.

    `departed` are the items whose picture has left. Another that takes such a name is a new item.
    """

    def __init__(self, study: Study, names: Names[int], departed: set[str], prefix: str) -> None:
        self._names, self._prefix = names, prefix
        self._departed = {_key(item): item for item in departed}
        self._judged = {
            (subject, item)
            for subject, *items, _ in (valued(study) if departed else ())
            for item in items
        }
        self._subjects = {folded(subject): subject for subject in study.subjects}
        self._items = {_key(item): item for item in study.items}
        self.numbers = dict(zip(study.items, study.numbers.tolist(), strict=True))
        self._by_number = {number: item for item, number in self.numbers.items() if number >= 0}
        self._written: dict[str, str] = {}
        self.taken_as_one: dict[str, None] = {}
        """Names of subjects and groups that were spelt in two ways."""

    def subject(self, written: str) -> str:
        written = self._prefix + written
        return self.same(written, self._subjects.setdefault(folded(written), written))

    def same(self, written: str, known: str) -> str:
        if written != known:
            self.taken_as_one[f"{written!r} as {known!r}"] = None
        return known

    def item(self, written: str, subject: str) -> str:
        if written not in self._written:
            self._written[written] = self._item(written)
        item, gone = self._written[written], self._departed.get(_key(written))
        # A table that is imported again still means the picture that its subject saw.
        if gone and (subject, gone) in self._judged and (subject, item) not in self._judged:
            return gone
        return item

    def _item(self, written: str) -> str:
        number = self._names.find(written)
        if number is None:
            if gone := self._departed.get(_key(written.removesuffix(NO_IMAGE))):
                return gone
            item = self._items.setdefault(_key(written), written)
            self.numbers.setdefault(item, -1)
        elif (item := self._by_number.get(number, "")) == "":
            item = written
            while self.numbers.get(item, -1) >= 0 or _key(item) in self._departed:
                item += "'"  # The name is that of another picture, which has moved or left.
            self._by_number[number], self.numbers[item] = item, number
        return item


def gather(
    kind: Kind, judgements: Iterable[RawJudgement], spellings: Spellings, conflicts: Conflicts
) -> tuple[list[Record], list[str]]:
    """Records with the study's spellings and each item of a sort in one group; and those left out."""
    subjects: dict[str, str] = {}
    groups: dict[tuple[str, str], str] = {}
    spelt: dict[tuple[str, str], str] = {}
    placed: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
    records: list[Record] = []
    doubled = []
    own: dict[str, None] = {}
    for place, who, written, value in judgements:
        if "" in (who, *written):
            raise TableError(f"{place}: a subject or an item has no name; give it one")
        subject = subjects.get(who) or subjects.setdefault(who, spellings.subject(who))
        try:
            items = [spellings.item(name, subject) for name in written]
        except InputError as error:
            raise TableError(f"{place}: {error}") from None
        if kind == "sorts":
            if (subject, value) not in groups:
                known = spelt.setdefault((subject, folded(value)), value)
                groups[subject, value] = spellings.same(value, known)
            group = groups[subject, value]
            if (earlier := placed[subject].setdefault(items[0], group)) != group:
                if conflicts == "refuse":
                    raise TableError(
                        f"{place}: {subject} put {written[0]!r} in both {earlier!r} and {group!r}; "
                        "delete one, or give --conflicts first or --conflicts skip"
                    )
                placed[subject][items[0]] = earlier if conflicts == "first" else None
                doubled.append(f"{subject}: {written[0]}")
        elif len(set(items)) == len(items):
            records.append((subject, *items, value))
        else:
            own[place] = None
    records += [
        (s, item, g) for s, sort in placed.items() for item, g in sort.items() if g is not None
    ]
    which = "the later" if conflicts == "first" else "all"
    left_out = [f"{which} groups of items that are in two ({some(doubled)})"] * bool(doubled)
    what = "ratings of an item against itself"
    if kind == "triplets":
        what = f"{counted(len(own), 'triplet')} with one item twice, as in an attention check"
    return records, left_out + [f"{what} ({some(own)})"] * bool(own)


def valued(study: Study) -> list[Record]:
    """A study's records, each with its value: a triplet has its count even if that is 1."""
    width = study.about.shape[1] + 2
    return [(*record, 1)[:width] for record in study.records()]


def merged(
    study: Study, records: Sequence[Record], spellings: Spellings, *, overwrite: bool
) -> Study:
    held, arriving = _by_subject(valued(study)), _by_subject(records)
    extended = []
    for subject, new in arriving.items():
        old = [] if overwrite else held.get(subject, [])
        added = _additions(study.kind, old, new) if old else new
        if added is None:
            raise TableError(
                f"{study.name} already has other judgements by {subject}; give --replace if these "
                "correct them, or --prefix if they are from another person or batch"
            )
        held[subject] = old + added
        extended += [subject] * bool(old and added)
    if extended and study.kind == "sorts":
        log.warning(
            "the earlier sorts of %s now have more items, with groups of one name taken as one; "
            "separate sorts need --prefix",
            counted(len(extended), "subject"),  # Their names may be participants' codes.
        )
    result = Study.of(study.name, study.kind, (record for own in held.values() for record in own))
    return replace(
        result, numbers=np.array([spellings.numbers[item] for item in result.items], dtype=int)
    )


def _additions(kind: Kind, old: list[Record], new: list[Record]) -> list[Record] | None:
    """What `new` says that `old` does not, or None if they contradict each other."""
    if kind != "sorts":
        added = list((Counter(new) - Counter(old)).elements())
        # A triplet may be said again, but a rating or a count is not given twice.
        values = {record[:-1]: record[-1] for record in old}
        again = [(values[r[:-1]], r[-1]) for r in added if r[:-1] in values]
        return None if any(kind != "triplets" or both != (1, 1) for both in again) else added
    before = {item: group for _, item, group in old}
    # The items that both have say which groups are the same, whatever they are called.
    links = {(group, before[item]) for _, item, group in new if item in before}
    if any(len(set(side)) < len(links) for side in zip(*links, strict=True)):
        return None
    same, taken = dict(links), {folded(group) for _, group in links}
    spelt = {folded(group): group for group in before.values()}
    added = []
    for subject, item, group in new:
        if item not in before:
            if group not in same and folded(group) in taken:
                return None
            added.append((subject, item, same.get(group) or spelt.get(folded(group), group)))
    return added


def _by_subject(records: Iterable[Record]) -> dict[str, list[Record]]:
    found: dict[str, list[Record]] = {}
    for record in records:
        found.setdefault(record[0], []).append(record)
    return found


def _key(item: str) -> str:
    return folded(item).replace("\\", "/")
