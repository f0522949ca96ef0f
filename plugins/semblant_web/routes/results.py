"""What a study shows, and learning a view from it. JSON has no NaN, so it is sent as null."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

import semblant
from semblant_web.pictures import Item
from semblant_web.services import Using
from semblant_web.studies.learning import Status

router = APIRouter(prefix="/study", tags=["Results"])


def _selected(
    services: Using,
    name: str,
    who: Annotated[str, Query(description="A filter of the subjects' attributes.")] = "",
) -> semblant.Study:
    return services.collection.studies.get(name, who=who or None)


Selected = Annotated[semblant.Study, Depends(_selected)]


class Agreement(BaseModel):
    subjects: list[str] = Field(description="The closest to the others' consensus come first.")
    measure: str = Field(description="kappa, Pearson's r, or the share of the same answers.")
    chance: float
    kappa: list[list[float | None]] = Field(description="The measure, whichever it is.")
    mean: float
    interval: tuple[float | None, float | None] = Field(description="95%, of the mean.")
    p: float | None = Field(description="How often random answers agree as well.")
    ceiling: tuple[float | None, float | None]
    with_consensus: list[float | None]
    outliers: list[str]
    groups: dict[str, float | None] | None = Field(description="The mean for each value of `by`.")
    between: float | None
    p_between: float | None


class Step(BaseModel):
    subjects: int
    r: float = Field(description="Between the consensuses of two groups of so many.")
    low: float | None
    high: float | None
    projected: bool


class Settling(BaseModel):
    steps: list[Step]
    goal: float
    needed: int | None = Field(description="How many subjects reach the goal, if any number does.")


class Cluster(BaseModel):
    name: str | None = Field(description="What people called it.")
    items: list[Item]
    without_image: list[str]


class Consensus(BaseModel):
    groups: list[Cluster]
    kappa: float | None = Field(description="The mean agreement with the subjects.")
    by_subject: dict[str, float | None]


class Ranked(BaseModel):
    view: str
    criterion: str
    measure: str = Field(description="What ranks the views, and `low`, `high` and `p` are of.")
    low: float | None = Field(description="With `high`, a 95% interval.")
    high: float | None
    p: float | None = Field(description="Against the best view.")
    kappa: float | None = None
    people: float | None = Field(default=None, description="Kappa between the subjects.")
    accuracy: float | None = Field(default=None, description="The share of triplets obeyed.")
    majority: float | None = Field(default=None, description="The same, of their majorities.")
    r: float | None = Field(description="The correlation with people's distances.")
    spearman: float | None
    with_subjects: float | None = Field(default=None, description="The mean r with each rater.")
    of_ceiling: float | None = Field(description="The share of the noise ceiling's lower bound.")
    trained: bool = Field(description="It was learned from this study, which flatters it.")


class Axis(BaseModel):
    share: float = Field(description="Of the spread between the images.")
    low: list[Item]
    high: list[Item]


class Explanation(BaseModel):
    shares: dict[str, float] = Field(description="Of each view that it was learned from.")
    axes: list[Axis]


@router.get("/agreement")
def agreement(services: Using, study: Selected, by: str = "") -> Agreement:
    """Between each pair of subjects and, `by` an attribute, within and between its groups."""
    found = semblant.agreement(study, by=by or None, registry=services.collection.registry)
    order = (-found.with_consensus).argsort(kind="stable")
    ordered = {
        "subjects": [found.subjects[n] for n in order],
        "kappa": found.matrix[order][:, order].tolist(),
        "with_consensus": found.with_consensus[order].tolist(),
    }
    return Agreement(**{name: getattr(found, name) for name in Agreement.model_fields} | ordered)


@router.get("/settling")
def settling(study: Selected) -> Settling:
    """How the consensus settles as subjects are added."""
    return Settling.model_validate(semblant.settling(study), from_attributes=True)


@router.get("/consensus")
def consensus(
    services: Using, study: Selected, k: Annotated[int | None, Query(ge=2)] = None
) -> Consensus:
    """The groups that follow from everyone's judgements: `k`, or as many as people usually made."""
    found = services.collection.cluster(k, study=study, consensus=True)
    items = services.pictures.items(found.groups)
    groups = [
        Cluster(
            name=found.names.get(group),
            items=[items[member] for member in members if member in items],
            without_image=[semblant.shown(member) for member in members if member not in items],
        )
        for group, members in found.members().items()
    ]
    return Consensus(groups=groups, kappa=found.kappa, by_subject=found.by_subject)


@router.get("/views")
def views(services: Using, study: Selected) -> list[Ranked]:
    """The views, best first, by how well they agree with the subjects."""
    found = services.collection.evaluate_study(study)
    return [Ranked(**row, measure=found.measure) for row in found.rows()]


@router.post("/learning", status_code=202)
def learn(services: Using, name: str) -> Status:
    """Start to learn a view from the study, in place of the one that was last learned here."""
    services.learning.start(services.collection.studies.get(name).name)
    return services.learning.status(name)


@router.get("/learning")
def learning(services: Using, name: str) -> Status:
    """How far learning has come or how it went, and the views that were learned anywhere."""
    return services.learning.status(name)


@router.get("/explanation")
def explanation(services: Using, view: str) -> Explanation:
    """What a learned view leans on, and the pictures at the ends of its main axes."""
    found = services.collection.explain_view(view)

    def items(ids: list[str]) -> list[Item]:
        return [*services.pictures.items(ids).values()]

    axes = [Axis(share=a["share"], low=items(a["low"]), high=items(a["high"])) for a in found.axes]
    return Explanation(shares=found.shares, axes=axes)
