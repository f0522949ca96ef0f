"""Starting and keeping studies. A study's name can be any text, so it goes in the query string."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from semblant_studies.web import importing, sampling
from semblant_studies.web.invitations import Invitation
from semblant_studies.web.learning import LearningDep
from semblant_studies.web.participants import ParticipantsDep
from semblant_studies.web.plans import FEWEST_ITEMS, MOST_ITEMS, CompletionUrl, Instructions, Plan
from semblant_studies.web.roster import Row, State
from semblant_studies.web.routes.results import Who
from semblant_web import GridFilter, Item, NotFoundError, SiteDep

router = APIRouter(tags=["Studies"])

_COVER = 6


class Sample(GridFilter):
    method: Literal["random", "varied"] = "random"
    count: int = Field(default=100, ge=FEWEST_ITEMS, le=MOST_ITEMS)
    without: list[int] = Field(default=[], description="Items that are not to be drawn.")


class Person(BaseModel):
    id: str
    subject: str
    state: State
    finished: bool = Field(description="Whether the study has their judgements.")
    placed: int = Field(description="Pictures sorted, or trials answered.")
    total: int
    attributes: dict[str, str] = Field(description="Their code, times and answers, and the like.")


class Study(BaseModel):
    name: str
    kind: str = "sorts"
    items: int
    subjects: int = Field(description="Those who finished or were imported, and are not left out.")
    seen: int = Field(description="How many of the items those subjects have judged.")
    cover: list[Item] = Field(description="A few of its pictures.")
    invitation: Invitation | None = Field(description="Null if the study was imported.")
    participants: list[Person] = Field(description="Those who followed the link.")
    imported: list[Person]


class Change(BaseModel):
    open: bool | None = None
    instructions: Instructions | None = None
    completion_url: CompletionUrl | None = None


class Csv(Response):
    media_type = "text/csv"


@router.post("/samples")
def sample(site: SiteDep, asked: Sample) -> list[Item]:
    """Pictures for a study, drawn at random or so that few look alike."""
    draw = sampling.varied if asked.method == "varied" else sampling.at_random
    numbers = set(site.numbers(GridFilter(**dict(asked)))) - set(asked.without)
    ids = draw(site, [*numbers], asked.count)
    return list(site.pictures.items(ids).values())


@router.get("/studies")
def studies(site: SiteDep, people: ParticipantsDep) -> list[Study]:
    """Every study, whether it was started here or imported."""
    judged = [row["name"] for row in site.collection.studies.list()]
    names = {*people.invitations.by_study(), *judged}
    return [study(site, people, name) for name in sorted(names, key=str.casefold)]


@router.post("/studies", status_code=201)
def start(people: ParticipantsDep, plan: Plan) -> Invitation:
    """Start a study of some items, and make its link."""
    return people.invitations.create(plan)


@router.post("/studies/imports", status_code=201)
def import_files(site: SiteDep, asked: importing.Import) -> importing.Imported:
    """Add all the judgements of a table, a .mat or .npy file or a folder to a study, or none."""
    return importing.run(site.collection, asked)


@router.get("/study")
def study(site: SiteDep, people: ParticipantsDep, name: str) -> Study:
    """One study, and how far each participant has come."""
    invitation = people.invitations.by_study().get(name)
    rows = people.roster(name)
    subjects = [row.subject for row in rows if row.subject]
    judged = site.collection.studies.get(name, everyone=True) if subjects else None
    if invitation:
        kind, numbers = str(invitation.kind), invitation.items
    elif judged:
        kind, numbers = judged.kind, judged.numbers.tolist()
    else:
        raise NotFoundError(f"the collection has no study {name!r}; choose another")
    included = [subject.name for subject in subjects if not subject.left_out]
    return Study(
        name=name,
        kind=kind,
        items=len(numbers),
        subjects=len(included),
        seen=len(judged.select(included).items) if judged and included else 0,
        cover=[*site.pictures.items([n for n in numbers if n >= 0][:_COVER]).values()],
        invitation=invitation,
        participants=[_person(row) for row in rows if row.participant],
        imported=[_person(row) for row in rows if not row.participant],
    )


@router.patch("/study", status_code=204)
def amend(people: ParticipantsDep, name: str, change: Change) -> None:
    """Close a study's link, open it again, or correct its wording. Unfinished sorts are kept."""
    people.invitations.amend(name, change.model_dump(exclude_none=True))


@router.delete("/study", status_code=204)
def remove(site: SiteDep, people: ParticipantsDep, learning: LearningDep, name: str) -> None:
    """Remove a study with its link and all its sorts. Views that were learned from it stay."""
    if invitation := study(site, people, name).invitation:
        people.invitations.remove(name)
        people.remove(invitation)
    if name in site.collection.studies:
        site.collection.studies.remove(name)
    learning.forget(name)


@router.get("/study/judgements", response_class=Csv)
def judgements(site: SiteDep, name: str, anonymous: bool = False, who: Who = "") -> Csv:
    """The subjects' judgements and attributes, as `semblant sorts export` writes them."""
    found = site.collection.studies.get(name, who=who or None)
    return Csv((found.anonymous() if anonymous else found).to_csv())


def _person(row: Row) -> Person:
    placed, total = row.progress
    return Person(
        id=row.id,
        subject=row.name,
        state=row.state,
        finished=row.subject is not None,
        placed=placed,
        total=total,
        attributes=row.attributes,
    )
