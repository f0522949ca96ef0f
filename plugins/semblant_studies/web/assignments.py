"""What the next participant is given, from the plan and from what the others were."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from semblant import Array
from semblant_studies.web.designs import adaptive, balanced
from semblant_studies.web.designs.embedding import Embedding
from semblant_studies.web.invitations import Invitation
from semblant_studies.web.participant import Participant, now
from semblant_studies.web.plans import FEWEST_ITEMS
from semblant_studies.web.roster import Row
from semblant_web import ConflictError, Site

# Someone who has been idle for longer may never finish, so their share is handed out again.
_IDLE_LIMIT = timedelta(hours=1)
# Of each person's trials, so that any two people can be compared.
_SHARED = 1 / 5
# The embedding is fitted again once the study has this many times its subjects.
_GROWTH = 1.1


@dataclass(frozen=True)
class _Fit:
    items: list[int]
    subjects: set[str]
    embedding: Embedding


class Assigner:
    """For one caller at a time."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._random = np.random.default_rng()
        self._fits: dict[str, _Fit] = {}

    def showable(self, numbers: Sequence[int]) -> dict[int, str]:
        """The ids of the items that have a picture to show, by their numbers."""
        entries = self._site.gallery.entries(numbers)
        return {entry.number: entry.id for entry in entries if entry.has_preview or entry.has_file}

    def assign(
        self, plan: Invitation, roster: Callable[[], list[Row]]
    ) -> tuple[list[int], list[list[int]]]:
        """Items in an order of the participant's own, and any trials as places in that order."""
        items = [*self.showable(plan.items)]
        if len(items) < FEWEST_ITEMS:
            raise ConflictError("the study's pictures cannot be shown; tell its owner")
        if plan.task == "sort":
            is_whole = plan.sorted_by_each >= len(items)
            batch = range(len(items)) if is_whole else self._batch(plan, items, roster())
            return self._random.permutation([items[n] for n in batch]).tolist(), []
        trials = self._trials(plan, items, roster() if plan.adaptive else [])
        order = self._random.permutation(np.unique(trials)).tolist()
        places = {number: place for place, number in enumerate(order)}
        return order, [[places[number] for number in trial] for trial in trials.tolist()]

    def _batch(self, plan: Invitation, items: list[int], rows: list[Row]) -> list[int]:
        indices = {number: n for n, number in enumerate(items)}

        def batches(known: set[str]) -> list[list[int]]:
            return [[indices[n] for n in p.order if n in indices] for p in _counted(rows, known)]

        draw = functools.partial(
            balanced.batch, len(items), plan.sorted_by_each, batches(set()), self._random
        )
        if not (fit := self._fit(plan, items, rows)):
            return draw()
        offered = [draw() for _ in range(adaptive.CANDIDATE_BATCHES)]
        return adaptive.batch(fit.embedding, offered, batches(fit.subjects))

    def _trials(self, plan: Invitation, items: list[int], rows: list[Row]) -> Array:
        """As item numbers."""
        width = 2 if plan.task == "rating" else 3
        if fit := self._fit(plan, items, rows):
            asked = [np.array(p.order)[p.trials] for p in _counted(rows, fit.subjects)]
            pending = _indices(np.concatenate([np.empty((0, width), int), *asked]), items)
            offered = balanced.trials(len(items), width, adaptive.CANDIDATE_TRIALS, self._random)
            own = adaptive.trials(fit.embedding, offered, plan.trials, pending)
        else:
            own = balanced.trials(len(items), width, plan.trials, self._random)
        same_for_all = np.random.default_rng([*plan.link.encode()])
        count = max(1, round(plan.trials * _SHARED))
        shared = balanced.trials(len(plan.items), width, count, same_for_all)
        shared = _indices(np.array(plan.items)[shared], items)
        trials = balanced.distinct(np.concatenate([shared, own]))[: plan.trials]
        # Sides are drawn anew, so that a habit of one hand does not pass for agreement.
        first = int(plan.task == "triplet")
        trials[:, first:] = self._random.permuted(trials[:, first:], axis=1)
        return np.take(items, self._random.permutation(trials))

    def _fit(self, plan: Invitation, items: list[int], rows: list[Row]) -> _Fit | None:
        subjects = {row.name for row in rows if row.state == "included"}
        if not (plan.adaptive and subjects):
            return None
        fit = self._fits.get(plan.link)
        is_valid = fit and fit.items == items and fit.subjects <= subjects
        if fit and is_valid and len(subjects) < _GROWTH * len(fit.subjects):
            return fit
        study = self._site.collection.studies.get(plan.study)
        study = study.among(np.isin(study.numbers, items))
        if not study.items:
            return None
        embedding = Embedding(len(items), study.judgements(), _indices(study.numbers, items))
        self._fits[plan.link] = fit = _Fit(items, subjects, embedding)
        return fit


def _counted(rows: list[Row], known: set[str]) -> list[Participant]:
    """Those whose answers are in the study or are likely to come, but for `known` subjects."""

    def counts(row: Row, person: Participant) -> bool:
        if row.state == "working":
            return person.active_at is not None and now() - person.active_at < _IDLE_LIMIT
        return row.state == "included" and row.name not in known

    return [row.participant for row in rows if row.participant and counts(row, row.participant)]


def _indices(numbers: Array, items: list[int]) -> Array:
    """Where item numbers stand in `items`. A row that has any other number is dropped."""
    kept = numbers[np.isin(numbers, items).all(axis=tuple(range(1, numbers.ndim)))]
    order = np.argsort(items)
    return np.asarray(order[np.searchsorted(items, kept, sorter=order)])
