"""Answers to trials: the pairs or triplets that one participant is shown in turn."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import BaseModel, Field

import semblant
from semblant_studies.web.plans import MOST_AT_ONCE, Task

SCALE = "1 to 7"
_ALLOWED: dict[Task, range] = {
    "triplet": range(1, 3),
    "odd-one-out": range(3),
    "rating": range(1, 8),
}


class Answers(BaseModel):
    """They are sent whole after each one, as an arrangement is."""

    moves: int = Field(default=0, ge=0, lt=2**53, description="Answers given or taken back.")
    given: list[int | None] = Field(
        default=[],
        max_length=MOST_AT_ONCE,
        description="For each trial so far, the position of the chosen picture in it, from 0, or "
        "a similarity from 1 to 7. Null if one of its pictures is missing.",
    )

    def check(self, task: Task, trials: int) -> None:
        allowed = _ALLOWED[task]
        if len(self.given) > trials or not set(self.given) <= {*allowed, None}:
            raise semblant.InputError(
                f"these are not answers to the trials; give up to {trials}, "
                f"each from {allowed[0]} to {allowed[-1]}"
            )

    def require_whole(self, trials: Sequence[Sequence[int]], ids: Mapping[int, str]) -> None:
        """`ids` has the pictures that can be seen, by their places."""
        shown = sum(ids.keys() >= set(trial) for trial in trials)
        if left := shown - len([*self._answered(trials, ids)]):
            raise semblant.InputError(f"{left} of the trials have no answer; give those first")

    def judgements(
        self, task: Task, trials: Sequence[Sequence[int]], ids: Mapping[int, str]
    ) -> list[tuple[object, ...]]:
        records: list[tuple[object, ...]] = []
        for items, answer in self._answered(trials, ids):
            if task == "rating":
                records.append((*items, answer))
                continue
            chosen = items.pop(answer)
            first, second = items
            if task == "triplet":
                records.append((first, chosen, second))
            else:
                records += [(first, second, chosen), (second, first, chosen)]
        return records

    def _answered(
        self, trials: Sequence[Sequence[int]], ids: Mapping[int, str]
    ) -> Iterator[tuple[list[str], int]]:
        for trial, answer in zip(trials, self.given, strict=False):
            if answer is not None and ids.keys() >= set(trial):
                yield [ids[place] for place in trial], answer
