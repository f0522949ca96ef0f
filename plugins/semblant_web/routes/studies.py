"""Starting and keeping studies. A study's name can be any text, so it goes in the query string."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from semblant_web import sampling
from semblant_web.errors import NotFoundError
from semblant_web.invitations import FEWEST_ITEMS, MOST_ITEMS, Invitation, Plan
from semblant_web.pictures import Item
from semblant_web.services import Services, Using

router = APIRouter(tags=["Studies"])

_COVER = 6


class Sample(BaseModel):
    method: Literal["random", "varied"] = "random"
    count: int = Field(default=100, ge=FEWEST_ITEMS, le=MOST_ITEMS)
    containing: str = Field(default="", description="Text that their ids must have.")


class Participant(BaseModel):
    subject: str
    placed: int
    finished: bool


class Study(BaseModel):
    name: str
    kind: str = "sorts"
    items: int
    subjects: int = Field(default=0, description="Those who have finished, or were imported.")
    cover: list[Item] = Field(description="A few of its pictures.")
    invitation: Invitation | None = Field(description="Null if the study was imported.")
    participants: list[Participant]


class Csv(Response):
    media_type = "text/csv"


@router.post("/samples")
def sample(services: Using, asked: Sample) -> list[Item]:
    """Pictures for a study, drawn at random or so that few look alike."""
    draw = sampling.varied if asked.method == "varied" else sampling.at_random
    ids = draw(services.collection, asked.count, asked.containing)
    return list(services.pictures.items(ids).values())


class Change(BaseModel):
    open: bool


@router.get("/studies")
def studies(services: Using) -> list[Study]:
    """Every study, whether it was started here or imported."""
    names = {*services.invitations.by_study(), *_judged(services)}
    return [study(services, name) for name in sorted(names, key=str.casefold)]


@router.post("/studies", status_code=201)
def start(services: Using, plan: Plan) -> Invitation:
    """Start a study of some items, and make its link."""
    return services.invitations.create(plan)


@router.get("/study")
def study(services: Using, name: str) -> Study:
    """One study, and how far each participant has come."""
    invitation = services.invitations.by_study().get(name)
    judged = services.collection.studies.get(name) if name in _judged(services) else None
    items = invitation.items if invitation else judged.items if judged else None
    if items is None:
        raise NotFoundError(f"the collection has no study {name!r}; choose another")
    return Study(
        name=name,
        kind=judged.kind if judged else "sorts",
        items=len(items),
        subjects=len(judged.subjects) if judged else 0,
        cover=list(services.pictures.items(items[:_COVER]).values()),
        invitation=invitation,
        participants=[
            Participant(subject=s.subject, placed=len(s.arrangement.placed()), finished=s.finished)
            for s in (services.sorts.of(invitation) if invitation else [])
        ],
    )


@router.patch("/study", status_code=204)
def set_open(services: Using, name: str, change: Change) -> None:
    """Close a study's link, or open it again. Unfinished sorts are kept."""
    services.invitations.set_open(name, change.open)


@router.delete("/study", status_code=204)
def remove(services: Using, name: str) -> None:
    """Remove a study with its link and all its sorts. Views that were learned from it stay."""
    if invitation := study(services, name).invitation:
        services.invitations.remove(name)
        services.sorts.remove(invitation)
    if name in _judged(services):
        services.collection.studies.remove(name)
    services.learning.forget(name)


@router.get("/study/judgements", response_class=Csv)
def judgements(services: Using, name: str) -> Csv:
    """The finished sorts, as `semblant sorts export` writes them."""
    return Csv(services.collection.studies.get(name).to_csv())


def _judged(services: Services) -> list[str]:
    """The studies that core knows. One that was started here joins them with its first sort."""
    return [row["name"] for row in services.collection.studies.list()]
