"""What a study shows, and learning a view from it."""

import functools
import hashlib
import pickle
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, Query, Request

import semblant
from semblant_web.services import Using
from semblant_web.studies import results
from semblant_web.studies.learning import Status

T = TypeVar("T")
Who = Annotated[str, Query(description="A filter of the subjects' attributes.")]

router = APIRouter(prefix="/study", tags=["Results"])


class _Analysis:
    """Slow work on a study waits its turn, as a search does, and is kept until the study changes."""

    def __init__(self, services: Using, request: Request, name: str, who: Who = "") -> None:
        self._answers, self._request = services.answers, request
        self._study = services.collection.studies.get(name, who=who or None)
        self._question = str(request.url), hashlib.sha256(pickle.dumps(self._study)).digest()

    async def of(self, work: Callable[[semblant.Study], T]) -> T:
        answer = functools.partial(work, self._study)
        return await self._answers.get(self._request, self._question, answer)


Analysis = Annotated[_Analysis, Depends()]


@router.get("/agreement")
async def agreement(services: Using, analysis: Analysis, by: str = "") -> results.Agreement:
    """Between each pair of subjects and, `by` an attribute, within and between its groups."""
    return await analysis.of(lambda study: results.agreement(services.collection, study, by))


@router.get("/settling")
async def settling(analysis: Analysis) -> results.Settling:
    """How the consensus settles as subjects are added."""
    return await analysis.of(results.settling)


@router.get("/consensus")
async def consensus(
    services: Using, analysis: Analysis, k: Annotated[int | None, Query(ge=2)] = None
) -> results.Consensus:
    """The groups that follow from everyone's judgements: `k`, or as many as people usually made."""
    collection, pictures = services.collection, services.pictures
    return await analysis.of(lambda study: results.consensus(collection, pictures, study, k))


@router.get("/views")
async def views(services: Using, analysis: Analysis) -> list[results.Ranked]:
    """The views, best first, by how well they agree with the subjects."""
    return await analysis.of(lambda study: results.views(services.collection, study))


@router.post("/learning", status_code=202)
def learn(services: Using, name: str, who: Who = "") -> Status:
    """Start to learn a view from the study, in place of the one that was last learned here."""
    services.learning.start(services.collection.studies.get(name, who=who or None).name, who)
    return services.learning.status(name)


@router.get("/learning")
def learning(services: Using, name: str) -> Status:
    """How far learning has come or how it went, and the views that were learned anywhere."""
    return services.learning.status(name)


@router.get("/explanation")
def explanation(services: Using, view: str) -> results.Explanation:
    """What a learned view leans on, and the pictures at the ends of its main axes."""
    return results.explanation(services.collection, services.pictures, view)
