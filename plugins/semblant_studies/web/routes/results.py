"""What a study shows, and learning a view from it."""

import functools
import hashlib
import pickle
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, Query, Request

import semblant
from semblant_studies.web import results
from semblant_studies.web.learning import LearningDep, Status
from semblant_web import Item, SiteDep

T = TypeVar("T")
Who = Annotated[str, Query(description="A filter of the subjects' attributes.")]

router = APIRouter(prefix="/study", tags=["Results"])


class _Analysis:
    """Slow work on a study waits its turn, as a search does, and is kept until the study changes."""

    def __init__(self, site: SiteDep, request: Request, name: str, who: Who = "") -> None:
        self._site, self._request = site, request
        self._study = site.collection.studies.get(name, who=who or None)
        self._question = str(request.url), hashlib.sha256(pickle.dumps(self._study)).digest()

    async def of(self, work: Callable[[semblant.Study], T]) -> T:
        answer = functools.partial(work, self._study)
        return await self._site.answer(self._request, self._question, answer)


Analysis = Annotated[_Analysis, Depends()]


@router.get("/agreement")
async def agreement(site: SiteDep, analysis: Analysis, by: str = "") -> results.Agreement:
    """Between each pair of subjects and, `by` an attribute, within and between its groups."""

    def work(study: semblant.Study) -> results.Agreement:
        found = semblant.agreement(study, by=by or None, registry=site.collection.registry)
        order = (-found.with_consensus).argsort(kind="stable")
        given = {name: getattr(found, name) for name in results.Agreement.model_fields} | {
            "subjects": [found.subjects[n] for n in order],
            "kappa": found.matrix[order][:, order].tolist(),
            "with_consensus": found.with_consensus[order].tolist(),
        }
        return results.Agreement.model_validate(given)

    return await analysis.of(work)


@router.get("/settling")
async def settling(analysis: Analysis) -> results.Settling:
    """How the consensus settles as subjects are added."""
    found = await analysis.of(semblant.settling)
    return results.Settling.model_validate(found, from_attributes=True)


@router.get("/consensus")
async def consensus(
    site: SiteDep, analysis: Analysis, k: Annotated[int | None, Query(ge=2)] = None
) -> results.Consensus:
    """The groups that follow from everyone's judgements: `k`, or as many as people usually made."""

    def work(study: semblant.Study) -> results.Consensus:
        found = site.collection.cluster(k, study=study, consensus=True)
        items = site.pictures.items(found.groups)
        groups = [
            results.Cluster(
                name=found.names.get(group),
                items=[items[member] for member in members if member in items],
                without_image=[semblant.shown(member) for member in members if member not in items],
            )
            for group, members in found.members().items()
        ]
        return results.Consensus(groups=groups, kappa=found.kappa, by_subject=found.by_subject)

    return await analysis.of(work)


@router.get("/views")
async def views(site: SiteDep, analysis: Analysis) -> list[results.Ranked]:
    """The views, best first, by how well they agree with the subjects."""
    found = await analysis.of(site.collection.evaluate_study)
    return [results.Ranked(**row, measure=found.measure) for row in found.rows()]


@router.post("/learning", status_code=202)
def learn(site: SiteDep, learning: LearningDep, name: str, who: Who = "") -> Status:
    """Start to learn a view from the study, in place of the one that was last learned here."""
    learning.start(site.collection.studies.get(name, who=who or None).name, who)
    return learning.status(name)


@router.get("/learning")
def learned(learning: LearningDep, name: str) -> Status:
    """How far learning has come or how it went, and the views that were learned anywhere."""
    return learning.status(name)


@router.get("/explanation")
def explanation(site: SiteDep, view: str) -> results.Explanation:
    """What a learned view leans on, and the pictures at the ends of its main axes."""
    found = site.collection.explain_view(view)

    def items(ids: list[str]) -> list[Item]:
        return [*site.pictures.items(ids).values()]

    axes = [
        results.Axis(share=axis["share"], low=items(axis["low"]), high=items(axis["high"]))
        for axis in found.axes
    ]
    return results.Explanation(shares=found.shares, axes=axes)
