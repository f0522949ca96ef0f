"""One person's part in a study, as it is kept in the store."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime

from pydantic import BaseModel, Field

import semblant
from semblant_studies.web.plans import Plan
from semblant_studies.web.sorts import Arrangement
from semblant_studies.web.trials import SCALE, Answers
from semblant_web import ConflictError

_ELSEWHERE = "you have gone on in another window; look at what is saved before you go on"


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Origin(BaseModel):
    """Where a save comes from. With it, moves that the sender has not seen are never overwritten."""

    after: int | None = Field(default=None, description="The saved `moves` that it started from.")
    window: str = Field(default="", max_length=64, description="Made up, and kept for later saves.")


class Participant(BaseModel):
    """A record that an earlier release wrote has no code and no times."""

    key: str = Field(exclude=True)
    """The record's name, and the participant's secret."""
    subject: str
    code: str = ""
    is_preview: bool = False
    details: dict[str, str] = {}
    """The answers to the researcher's questions."""
    order: list[int]
    """The item at each place. Numbers follow folders, so a participant is never shown them."""
    trials: list[list[int]] = []
    missing: list[int] = []
    """Places whose picture could not be shown. They stay out, even if the file comes back."""
    arrangement: Arrangement = Arrangement()
    answers: Answers = Answers()
    window: str = ""
    """The one that saved last."""
    finished: bool = False
    started_at: datetime | None = None
    active_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def id(self) -> str:
        """What the study and the researcher know the record by."""
        return hashlib.sha256(self.key.encode()).hexdigest()[:16]

    @property
    def work(self) -> Arrangement | Answers:
        return self.answers if self.trials else self.arrangement

    def progress(self) -> tuple[int, int]:
        """How many pictures or trials are done, and how many there are."""
        if self.trials:
            return len(self.answers.given), len(self.trials)
        shown = set(range(len(self.order))) - set(self.missing)
        return len(shown & set(self.arrangement.placed())), len(shown)

    def attributes(self) -> dict[str, str]:
        times = {"started": self.started_at, "finished": self.finished_at}
        stamps = {name: f"{time:%Y-%m-%dT%H:%M:%SZ}" for name, time in times.items() if time}
        return ({"code": self.code} if self.code else {}) | stamps | self.details

    def take(self, work: Arrangement | Answers, origin: Origin, plan: Plan) -> None:
        """In place of what was saved before."""
        if type(work) is not type(self.work):
            raise semblant.InputError(f"this study's task is {plan.task}; send what that asks for")
        if work == self.work:
            return
        # A window's own last save may have come without its reply reaching it.
        has_seen = origin.after in (None, self.work.moves) or "" != origin.window == self.window
        if self.finished or work.moves <= self.work.moves or not has_seen:
            raise ConflictError(_ELSEWHERE)
        if isinstance(work, Answers):
            work.check(plan.task, len(self.trials))
            self.answers = work
        else:
            work.check(len(self.order), plan.max_groups)
            self.arrangement = work
        self.window, self.active_at = origin.window, now()

    def require_at(self, moves: int | None) -> None:
        if moves not in (None, self.work.moves):
            raise ConflictError(_ELSEWHERE)

    def require_whole(self, ids: Mapping[int, str]) -> None:
        if self.trials:
            self.answers.require_whole(self.trials, ids)
        else:
            self.arrangement.require_whole(ids)

    def judgements(self, plan: Plan, ids: Mapping[int, str]) -> semblant.Study:
        """Those so far. `ids` has the pictures that can be seen, by their places."""
        said = (
            self.answers.judgements(plan.task, self.trials, ids)
            if self.trials
            else self.arrangement.judgements(ids)
        )
        study = semblant.Study.of(plan.study, plan.kind, ((self.subject, *each) for each in said))
        # Otherwise someone who gave only low ratings could be taken to have had a shorter scale.
        scale = {"scale": SCALE} if plan.task == "rating" else {}
        return study.with_attributes(dict.fromkeys(study.subjects, self.attributes() | scale))
