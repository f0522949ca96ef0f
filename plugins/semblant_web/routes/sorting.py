"""All that a participant can do. These routes need the study's link, and no token."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from semblant_web.errors import NotFoundError
from semblant_web.invitations import Invitation
from semblant_web.pictures import Jpeg, Size, lasting
from semblant_web.services import Using
from semblant_web.sorts import Arrangement

router = APIRouter(prefix="/sorting/{link}", tags=["Sort"])


def _invitation(services: Using, link: str) -> Invitation:
    return services.invitations.with_link(link)


Invited = Annotated[Invitation, Depends(_invitation)]


class Task(BaseModel):
    instructions: str
    pictures: int
    max_groups: int
    open: bool


class Started(BaseModel):
    key: str = Field(description="Whoever has it can see and change this sort.")


class OwnSort(BaseModel):
    arrangement: Arrangement
    finished: bool


@router.get("")
def task(invitation: Invited) -> Task:
    """What is asked. The study's name is left out, as it may hint at what is expected."""
    return Task(
        instructions=invitation.instructions,
        pictures=len(invitation.items),
        max_groups=invitation.max_groups,
        open=invitation.open,
    )


@router.post("/sorts", status_code=201)
def start_sort(services: Using, invitation: Invited) -> Started:
    """Start a sort, with the pictures in an order of its own."""
    return Started(key=services.sorts.start(invitation))


@router.get("/sorts/{key}")
def own_sort(services: Using, invitation: Invited, key: str) -> OwnSort:
    """A sort as it was last saved."""
    sort = services.sorts.get(invitation, key)
    return OwnSort(arrangement=sort.arrangement, finished=sort.finished)


@router.put("/sorts/{key}", status_code=204)
def save(services: Using, invitation: Invited, key: str, arrangement: Arrangement) -> None:
    """Commit a move. The status is 409 if later moves have been saved."""
    services.sorts.save(invitation, key, arrangement)


@router.post("/sorts/{key}/finish", status_code=204)
def finish(services: Using, invitation: Invited, key: str) -> None:
    """Add a sort to the study. Every picture must be in a group, and none can be moved after."""
    services.sorts.finish(invitation, key)


@router.get("/sorts/{key}/pictures/{place}", response_class=Jpeg)
def picture_at(
    services: Using, invitation: Invited, key: str, place: int, size: Size = "small"
) -> Jpeg:
    """The picture at a place in this sort's order."""
    order = services.sorts.get(invitation, key).order
    if not 0 <= place < len(order):
        raise NotFoundError(f"there is no picture {place}; count from 0 to {len(order) - 1}")
    return lasting(services.pictures.jpeg(order[place], size))
