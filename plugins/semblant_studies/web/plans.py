"""What a researcher asks of the participants in a study."""

from collections.abc import Mapping
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, Field, StringConstraints

from semblant import InputError
from semblant_web import MalformedError

Task: TypeAlias = Literal["sort", "triplet", "odd-one-out", "rating"]
Kind: TypeAlias = Literal["sorts", "triplets", "similarities"]
Instructions: TypeAlias = Annotated[str, Field(max_length=4000)]
CompletionUrl: TypeAlias = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=1000, pattern=r"^(https?://\S+)?$")
]
Line: TypeAlias = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)
]

FEWEST_ITEMS, MOST_ITEMS = 3, 5000
MOST_AT_ONCE = 500
"""The most pictures in one sort, and the most trials for one person."""

KINDS: dict[Task, Kind] = {
    "sort": "sorts",
    "triplet": "triplets",
    "odd-one-out": "triplets",
    "rating": "similarities",
}
# An export has these columns besides those of the questions.
_COLUMNS = {"code", "started", "finished", "scale"} | {
    *("subject", "item", "group", "other", "similarity", "near", "far", "count")
}
_AGREED = "yes"


class Question(BaseModel):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")] = Field(
        description="The attribute that holds the answer."
    )
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
    choices: list[Line] = Field(default=[], max_length=20, description="None allows any text.")
    consent: bool = Field(default=False, description="Nobody starts unless they answer 'yes'.")

    def check(self, answer: str) -> None:
        if self.consent and answer != _AGREED:
            raise InputError("the study needs your consent; tick its box, or close the page")
        if answer and self.choices and answer not in self.choices:
            raise InputError(f"{answer!r} is no answer to {self.text!r}; choose one of those given")


class Plan(BaseModel):
    study: Line
    instructions: Instructions = ""
    max_groups: int = Field(default=8, ge=2, le=50)
    items: list[int] = Field(min_length=FEWEST_ITEMS, max_length=MOST_ITEMS)
    task: Task = "sort"
    batch: int | None = Field(
        default=None,
        ge=FEWEST_ITEMS,
        le=MOST_AT_ONCE,
        description="How many of the pictures each person sorts; null is all.",
    )
    trials: int = Field(default=60, ge=1, le=MOST_AT_ONCE, description="In any other task.")
    adaptive: bool = Field(default=False, description="Ask where the answers so far say least.")
    ask_code: bool = Field(default=False, description="Otherwise one is made for each person.")
    questions: list[Question] = Field(default=[], max_length=10)
    completion_url: CompletionUrl = Field(
        default="", description="Offered at the end. {code} stands for the participant's."
    )

    @property
    def kind(self) -> Kind:
        return KINDS[self.task]

    @property
    def sorted_by_each(self) -> int:
        return min(self.batch or MOST_ITEMS, len(self.items))

    def check(self) -> None:
        """Refuse fields that are wrong only together."""
        unused = ["trials"] if self.task == "sort" else ["max_groups", "batch"]
        unused += ["adaptive"] * (self.task == "sort" and not self.batch)
        for name in unused:
            if name in self.model_fields_set and getattr(self, name):
                raise MalformedError(f"{name} has no effect in this {self.task} task; leave it out")
        if self.task == "sort" and self.sorted_by_each > MOST_AT_ONCE:
            raise InputError(
                f"nobody can sort more than {MOST_AT_ONCE} pictures; give each person a batch"
            )
        taken = set(_COLUMNS)
        for question in self.questions:
            if question.name.lower() in taken:
                raise InputError(f"the name {question.name!r} is taken; give the question another")
            if question.consent and question.choices:
                raise MalformedError("a consent is only given or not; leave out its choices")
            taken.add(question.name.lower())

    def attributes(self, answers: Mapping[str, str]) -> dict[str, str]:
        """A participant's answers to the questions. All but consent may be left out."""
        if unasked := answers.keys() - {question.name for question in self.questions}:
            raise MalformedError(f"the study has no question {min(unasked)!r}; leave it out")
        given = {q.name: " ".join(answers.get(q.name, "").split()) for q in self.questions}
        for question in self.questions:
            question.check(given[question.name])
        return {name: answer for name, answer in given.items() if answer}
