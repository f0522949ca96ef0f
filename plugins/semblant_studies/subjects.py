"""What a study keeps about its subjects, beside their judgements."""

import datetime
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from semblant import rows_where
from semblant.utils.cells import MISSING, Verbatim
from semblant.utils.errors import InputError, choices
from semblant.utils.names import folded
from semblant.utils.reports import Report, Row
from semblant_tables import readings

Attributes: TypeAlias = Mapping[str, Mapping[str, str]]
"""By subject, and then by the attribute's name. An unknown value is absent."""

MARK = "subject:"
"""Before an attribute's heading, where its name alone could be taken for another column's."""


@dataclass(frozen=True)
class Subject:
    name: str
    judgements: int = 0
    left_out: bool = False
    attributes: dict[str, str] = field(default_factory=dict)
    key: str | None = None
    """What `Studies.submit` was given with this subject's judgements."""

    def having(self, attributes: Mapping[str, object], spellings: dict[str, str]) -> "Subject":
        """With these set, or unset by None or no text. `spellings` are the study's names, folded."""
        kept = dict(self.attributes)
        for name, value in attributes.items():
            if not (isinstance(name, str) and name.strip()):
                raise InputError(f"an attribute of {self.name} is called {name!r}; give it a name")
            known = spellings.setdefault(folded(name), name.strip())
            kept[known] = "" if _is_missing(value) else str(value).strip()
        return replace(self, attributes={name: text for name, text in kept.items() if text})


class Subjects(list[Subject], Report):
    """All the subjects of a study, with those who are left out."""

    def to_json(self) -> Any:
        return [{k: v for k, v in asdict(s).items() if k != "key"} for s in self]

    def rows(self) -> list[Row]:
        own = ("subject", "judgements", "left_out")
        names = names_in(subject.attributes for subject in self)
        return [
            dict(zip(own, (s.name, s.judgements, s.left_out), strict=True))
            | {MARK * (name in own) + name: as_cell(s.attributes.get(name)) for name in names}
            for s in self
        ]

    def tables(self) -> list[list[Row]]:
        return [[row | {"left_out": "yes" if row["left_out"] else ""} for row in self.rows()]]


def as_cell(text: str | None) -> str | None:
    """As CSV a value such as NA needs a mark, or an import would drop it."""
    return Verbatim(text) if isinstance(text, str) and text.casefold() in MISSING else text


def names_in(attributes: Iterable[Mapping[str, str]]) -> list[str]:
    return list(dict.fromkeys(name for own in attributes for name in own))


def values_of(attributes: Attributes, subjects: Sequence[str], name: str) -> list[str | None]:
    """Each subject's value. Those that differ only in case or spacing get one spelling."""
    known = names_in(attributes.values())
    found = next((own for own in known if folded(own) == folded(name)), None)
    if found is None:
        remedy = choices(name, known) if known else "add some with `semblant sorts attributes`"
        raise InputError(f"the subjects have no attribute {name!r}; {remedy}")
    spelt: dict[str, str] = {}
    texts = (attributes.get(subject, {}).get(found) for subject in subjects)
    return [text and spelt.setdefault(folded(text), text) for text in texts]


def passing(attributes: Attributes, subjects: Sequence[str], who: str) -> list[str]:
    """The subjects for whom a filter holds. `subject` stands for the name."""

    def column(name: str) -> Sequence[float | str | None]:
        texts = subjects if folded(name) == "subject" else values_of(attributes, subjects, name)
        try:
            return [None if text is None else _number(text) for text in texts]
        except ValueError:
            return texts

    return list(itertools.compress(subjects, rows_where(who, column)))


def _is_missing(value: object) -> bool:
    """None, or the NaN and NaT that stand for it in a data frame."""
    is_scalar = isinstance(value, float | np.generic | datetime.date)
    return value is None or (is_scalar and bool(value != value))


def _number(text: str) -> float:
    [number] = set(readings(text).values()) if "," in text else [float(text)]
    return number
