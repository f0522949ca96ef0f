"""What a study shows, and learning a view from it. JSON has no NaN, so it is sent as null."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

import semblant
from semblant_web.learning import Status
from semblant_web.pictures import Item
from semblant_web.services import Using

router = APIRouter(prefix="/study", tags=["Results"])


class Agreement(BaseModel):
    subjects: list[str] = Field(description="The closest to the others' consensus come first.")
    kappa: list[list[float | None]]
    mean: float
    interval: tuple[float | None, float | None] = Field(description="95%, of the mean.")
    p: float = Field(description="How often shuffled sorts agree as well.")
    outliers: list[str]


class Cluster(BaseModel):
    name: str | None = Field(description="What people called it.")
    items: list[Item]
    without_image: list[str]


class Consensus(BaseModel):
    groups: list[Cluster]
    kappa: float | None = Field(description="The mean agreement with the subjects.")


class Ranked(BaseModel):
    view: str
    criterion: str
    kappa: float | None = None
    people: float | None = Field(default=None, description="Kappa between the subjects.")
    r: float | None = Field(description="The correlation with people's distances.")
    trained: bool = Field(description="It was learned from this study, which flatters it.")


@router.get("/agreement")
def agreement(services: Using, name: str) -> Agreement:
    """Kappa between each pair of subjects."""
    collection = services.collection
    found = semblant.agreement(collection.studies.get(name), registry=collection.registry)
    order = (-found.with_consensus).argsort(kind="stable")
    return Agreement(
        subjects=[found.subjects[n] for n in order],
        kappa=found.kappa[order][:, order].tolist(),
        mean=found.mean,
        interval=found.interval,
        p=found.p,
        outliers=found.outliers,
    )


@router.get("/consensus")
def consensus(
    services: Using, name: str, k: Annotated[int | None, Query(ge=2)] = None
) -> Consensus:
    """The groups that follow from everyone's judgements: `k`, or as many as people usually made."""
    found = services.collection.cluster(k, study=name, consensus=True)
    items = services.pictures.items(found.groups)
    groups = [
        Cluster(
            name=found.names.get(group),
            items=[items[member] for member in members if member in items],
            without_image=[semblant.shown(member) for member in members if member not in items],
        )
        for group, members in found.members().items()
    ]
    return Consensus(groups=groups, kappa=found.kappa)


@router.get("/views")
def views(services: Using, name: str) -> list[Ranked]:
    """The views, best first, by how well they agree with the subjects."""
    return [Ranked(**row) for row in services.collection.evaluate_study(name).rows()]


@router.post("/learning", status_code=202)
def learn(services: Using, name: str) -> Status:
    """Start to learn a view from the study, in place of the one that was last learned here."""
    services.learning.start(services.collection.studies.get(name).name)
    return services.learning.status(name)


@router.get("/learning")
def learning(services: Using, name: str) -> Status:
    """How far learning has come, or how it went."""
    return services.learning.status(name)
