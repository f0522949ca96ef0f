"""The researcher's dealings with single people: looking, leaving out, removing and previewing."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

import semblant
from semblant_web.errors import ConflictError, NotFoundError
from semblant_web.pictures import Item
from semblant_web.routes.sorting import Started
from semblant_web.services import Services, Using
from semblant_web.studies.invitations import Invitation
from semblant_web.studies.plans import MOST_AT_ONCE
from semblant_web.studies.roster import Row

router = APIRouter(tags=["People"])


class Judgement(BaseModel):
    items: list[str] = Field(description="A triplet is an item, a nearer one and a farther one.")
    value: str | float = Field(description="The group, the rating, or a triplet's count.")


class Judged(BaseModel):
    judgements: list[Judgement] = Field(description="A whole sort, or the first 500 trials.")
    total: int
    items: dict[str, Item] = Field(description="Those that have an image, by their ids.")


class Inclusion(BaseModel):
    left_out: bool


@router.get("/study/person")
def judged(services: Using, name: str, id: str) -> Judged:
    """What one person has judged, finished or not. `id` is from the study's list of people."""
    invitation, row = _find(services, name, id)
    if row.subject:
        study = services.collection.studies.get(name, only=[row.name])
    elif invitation and row.participant and row.state == "working":
        study = services.participants.judgements(invitation, row.participant)
    else:
        raise NotFoundError(f"{row.name}'s judgements have been removed; choose someone else")
    # An odd one out is kept as two triplets, of which either tells the trial.
    step = 2 if invitation and row.participant and invitation.task == "odd-one-out" else 1
    about, values = study.about[::step].tolist(), study.values[::step].tolist()
    shown = about if study.kind == "sorts" else about[:MOST_AT_ONCE]
    items = services.pictures.items({study.items[n] for trial in shown for n in trial})
    return Judged(
        judgements=[
            Judgement(items=[semblant.shown(study.items[n]) for n in trial], value=value)
            for trial, value in zip(shown, values, strict=False)
        ],
        total=len(about),
        items={item.id: item for item in items.values()},
    )


@router.patch("/study/person", status_code=204)
def set_inclusion(services: Using, name: str, id: str, change: Inclusion) -> None:
    """Leave a subject out of every result and export, or take them back."""
    row, studies = _find(services, name, id)[1], services.collection.studies
    if not row.subject:
        raise ConflictError(f"{row.name} is in no result as it is; choose someone who has finished")
    (studies.leave_out if change.left_out else studies.take_back)(name, [row.name])


@router.delete("/study/person", status_code=204)
def erase(services: Using, name: str, id: str) -> None:
    """Remove all that is kept of one person, as when they withdraw. Their code is free again."""
    invitation, row = _find(services, name, id)
    studies = services.collection.studies
    if row.subject:
        is_last = len(studies.subjects(name)) == 1
        studies.remove(name, subjects=[] if is_last else [row.name])
    if invitation and row.participant:
        services.participants.remove(invitation, row.participant)


@router.post("/previews/{link}", status_code=201)
def preview(services: Using, link: str) -> Started:
    """Start a sort that counts for nothing, even in a closed study."""
    participant = services.participants.preview(services.invitations.with_link(link))
    return Started(key=participant.key, code=participant.code)


def _find(services: Services, study: str, person: str) -> tuple[Invitation | None, Row]:
    invitation = services.invitations.by_study().get(study)
    for row in services.participants.roster(study, invitation):
        if row.id == person:
            return invitation, row
    raise NotFoundError(f"{study!r} has no such person; choose one from its list")
