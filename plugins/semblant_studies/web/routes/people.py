"""The researcher's dealings with single people: looking, leaving out, removing and previewing."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

import semblant
from semblant_studies.web.participants import ParticipantsDep
from semblant_studies.web.plans import MOST_AT_ONCE
from semblant_studies.web.roster import Row
from semblant_studies.web.routes.sorting import Started
from semblant_web import ConflictError, Item, NotFoundError, SiteDep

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


def _row(people: ParticipantsDep, name: str, id: str) -> Row:
    for row in people.roster(name):
        if row.id == id:
            return row
    raise NotFoundError(f"{name!r} has no such person; choose one from its list")


Person = Annotated[Row, Depends(_row)]


@router.get("/study/person")
def judged(site: SiteDep, people: ParticipantsDep, name: str, row: Person) -> Judged:
    """What one person has judged, finished or not. `id` is from the study's list of people."""
    invitation = people.invitations.by_study().get(name)
    if row.subject:
        study = site.collection.studies.get(name, only=[row.name])
    elif invitation and row.participant and row.state == "working":
        study = people.judgements(invitation, row.participant)
    else:
        raise NotFoundError(f"{row.name}'s judgements have been removed; choose someone else")
    # An odd one out is kept as two triplets, of which either tells the trial.
    step = 2 if invitation and row.participant and invitation.task == "odd-one-out" else 1
    about, values = study.about[::step].tolist(), study.values[::step].tolist()
    shown = about if study.kind == "sorts" else about[:MOST_AT_ONCE]
    items = site.pictures.items({study.items[n] for trial in shown for n in trial})
    return Judged(
        judgements=[
            Judgement(items=[semblant.shown(study.items[n]) for n in trial], value=value)
            for trial, value in zip(shown, values, strict=False)
        ],
        total=len(about),
        items={item.id: item for item in items.values()},
    )


@router.patch("/study/person", status_code=204)
def set_inclusion(site: SiteDep, name: str, row: Person, change: Inclusion) -> None:
    """Leave a subject out of every result and export, or take them back."""
    studies = site.collection.studies
    if not row.subject:
        raise ConflictError(f"{row.name} is in no result as it is; choose someone who has finished")
    (studies.leave_out if change.left_out else studies.take_back)(name, [row.name])


@router.delete("/study/person", status_code=204)
def erase(site: SiteDep, people: ParticipantsDep, name: str, row: Person) -> None:
    """Remove all that is kept of one person, as when they withdraw. Their code is free again."""
    invitation = people.invitations.by_study().get(name)
    studies = site.collection.studies
    if row.subject:
        is_last = len(studies.subjects(name)) == 1
        studies.remove(name, subjects=[] if is_last else [row.name])
    if invitation and row.participant:
        people.remove(invitation, row.participant)


@router.post("/previews/{link}", status_code=201)
def preview(people: ParticipantsDep, link: str) -> Started:
    """Start a sort that counts for nothing, even in a closed study."""
    participant = people.preview(people.invitations.with_link(link))
    return Started(key=participant.key, code=participant.code)
