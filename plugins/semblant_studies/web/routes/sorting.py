"""All that a participant can do. These routes need the study's link, and no token.

One person's work is called a sort here, whatever the task.
"""

from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from semblant_studies.web import plans
from semblant_studies.web.invitations import Invitation
from semblant_studies.web.participant import Origin, Participant
from semblant_studies.web.participants import ParticipantsDep
from semblant_studies.web.sorts import Arrangement
from semblant_studies.web.trials import Answers
from semblant_web import Jpeg, NotFoundError, SiteDep

router = APIRouter(prefix="/sorting/{link}", tags=["Take part"])


def _invitation(people: ParticipantsDep, link: str) -> Invitation:
    return people.invitations.with_link(link)


Invited = Annotated[Invitation, Depends(_invitation)]
Sent = Annotated[Origin, Query()]


class Task(BaseModel):
    task: plans.Task
    instructions: str
    pictures: int = Field(description="How many each person sorts.")
    max_groups: int
    trials: int = Field(description="The most that each person answers, in any other task.")
    ask_code: bool
    questions: list[plans.Question]
    open: bool


class Entry(BaseModel):
    code: str | None = Field(default=None, description="If null, one is made.")
    answers: dict[str, Annotated[str, Field(max_length=500)]] = Field(
        default={}, description="To the questions, by their names."
    )


class Code(BaseModel):
    code: str


class Started(BaseModel):
    key: str = Field(description="Whoever has it can see and change this sort.")
    code: str


class Ending(BaseModel):
    code: str
    completion_url: str | None = Field(description="Null until the sort is finished.")


class Found(Ending):
    key: str | None = Field(description="Null once it is finished, so that nobody can look at it.")


class OwnSort(Ending):
    arrangement: Arrangement
    answers: Answers
    window: str = Field(description="The one that saved last.")
    finished: bool
    pictures: int
    trials: list[list[int]] = Field(description="Places. A triplet's reference comes first.")
    missing: list[int] = Field(description="Places with no picture, which need no judgement.")
    preview: bool


@router.get("")
def task(invitation: Invited) -> Task:
    """What is asked. The study's name is left out, as it may hint at what is expected."""
    return Task(**dict(invitation), pictures=invitation.sorted_by_each)


@router.post("/sorts", status_code=201)
def start_sort(people: ParticipantsDep, invitation: Invited, entry: Entry | None = None) -> Started:
    """Start, with the pictures in an order of one's own. The status is 409 if the code is taken."""
    entry = entry or Entry()
    participant = people.start(invitation, entry.code, entry.answers)
    return Started(key=participant.key, code=participant.code)


@router.post("/resume")
def resume(people: ParticipantsDep, invitation: Invited, given: Code) -> Found:
    """Find a sort by its participant's code."""
    found = people.with_code(invitation, given.code)
    return Found(key=None if found.finished else found.key, **dict(_ending(invitation, found)))


@router.get("/sorts/{key}")
def own_sort(people: ParticipantsDep, invitation: Invited, key: str) -> OwnSort:
    """A sort as it was last saved."""
    own = people.resume(invitation, key)
    fields = dict(own) | dict(_ending(invitation, own))
    return OwnSort(**fields, pictures=len(own.order), preview=own.is_preview)


@router.put("/sorts/{key}", status_code=204)
def save(
    people: ParticipantsDep, invitation: Invited, key: str, arrangement: Arrangement, origin: Sent
) -> None:
    """Commit a move. The status is 409 if other moves have been saved, or the study is closed."""
    people.save(invitation, key, arrangement, origin)


@router.put("/sorts/{key}/answers", status_code=204)
def answer(
    people: ParticipantsDep, invitation: Invited, key: str, answers: Answers, origin: Sent
) -> None:
    """Commit the answers to trials, in the same way."""
    people.save(invitation, key, answers, origin)


@router.post("/sorts/{key}/finish", status_code=204)
def finish(
    people: ParticipantsDep, invitation: Invited, key: str, moves: int | None = None
) -> None:
    """Add a sort to the study. Every picture must be judged, and no move is taken after it.

    The status is 409 if `moves` is not that of what is saved.
    """
    people.finish(invitation, key, moves)


@router.post("/sorts/{key}/reopen", status_code=204)
def reopen(people: ParticipantsDep, invitation: Invited, key: str, moves: int) -> None:
    """Take moves again, for a window that has other work than was handed in from another."""
    people.reopen(invitation, key, moves)


@router.get("/sorts/{key}/pictures/{place}", response_class=Jpeg)
def picture_at(
    site: SiteDep,
    people: ParticipantsDep,
    invitation: Invited,
    key: str,
    place: int,
    size: Literal["small", "large"] = "small",
) -> Jpeg:
    """The picture at a place in this sort's order. One that cannot be shown leaves the sort."""
    order = people.get(invitation, key).order
    if not 0 <= place < len(order):
        raise NotFoundError(f"there is no picture {place}; count from 0 to {len(order) - 1}")
    try:
        return Jpeg.lasting(site.pictures.jpeg(order[place], size))
    except NotFoundError:
        if size == "small":
            people.note_missing(invitation, key, [place])
        raise


def _ending(invitation: Invitation, participant: Participant) -> Ending:
    """The completion link is proof of having finished, so nobody is told it sooner."""
    url = invitation.completion_url.replace("{code}", quote(participant.code, safe=""))
    return Ending(
        code=participant.code, completion_url=url if url and participant.finished else None
    )
