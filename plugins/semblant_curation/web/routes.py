"""The last report, a new check in the background, and verdicts."""

import threading
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from semblant import shown
from semblant_curation import review
from semblant_curation.report import FAULTS, Finding, Verdict
from semblant_tables import classes_of_items
from semblant_web import ConflictError, Item, Job, JobStatus, Site, SiteDep, service

router = APIRouter(prefix="/findings", tags=["Findings"])


class Checker:
    def __init__(self) -> None:
        self.job: Job[object] | None = None
        self.lock = threading.Lock()


CheckerDep = Annotated[Checker, service(Checker)]


class ShownFinding(BaseModel):
    key: str = Field(description="It tells the finding from its picture's others.")
    fault: str
    why: str
    item: Item
    other: Item | None = Field(description="What it is a leak or a copy of.")
    box: tuple[int, int, int, int] | None
    label: str | None = Field(description="The one in doubt. If null, it cannot be relabelled.")
    suggestion: str | None = Field(description="After the verdict relabel, the new label.")
    verdict: Verdict | None


class FindingsStatus(JobStatus):
    findings: list[ShownFinding] = Field(default_factory=list)
    caveats: list[str] | None = Field(default=None, description="Null before the first check.")
    labels: list[str] = Field(default_factory=list, description="Those in use.")
    headings: dict[str, str] = FAULTS


class Decision(BaseModel):
    number: int = Field(ge=0, lt=2**53)
    key: str
    verdict: Verdict | None = Field(description="Null takes it back.")
    label: str | None = Field(default=None, description="By default, the suggestion.")


@router.get("")
def status(site: SiteDep, checker: CheckerDep) -> FindingsStatus:
    """How far a check has come, or else the last report with its verdicts."""
    reply = FindingsStatus(**dict(checker.job.status())) if checker.job else FindingsStatus()
    if reply.progress is None:
        with site.collection.snapshot() as snapshot:
            found, caveats = review.last_report(snapshot)
            reply.labels = sorted(map(shown, classes_of_items(snapshot, None)))
        reply.caveats = caveats and [*map(shown, caveats)]
        reply.findings = _shown(site, found)
    return reply


@router.post("", status_code=202)
def check(site: SiteDep, checker: CheckerDep) -> FindingsStatus:
    """Start to check the whole collection, unless that is under way. Verdicts stay."""
    with checker.lock:
        if checker.job is None or checker.job.progress is None:
            checker.job = site.start(lambda report: site.collection.check_dataset(progress=report))
            # Its report is stored, so it goes on when the screen is left.
            checker.job.watchers += 1
    return status(site, checker)


@router.post("/verdicts")
def decide(site: SiteDep, given: Decision) -> list[ShownFinding]:
    """Give or take back a verdict. The reply has all of that picture's findings."""
    with site.collection.snapshot() as snapshot:
        own = review.current(snapshot, snapshot.items.get([given.number])).values()
        named = [finding for each in own for finding in each if finding.key == given.key]
    if not named:
        raise ConflictError("that finding is from an earlier check; reload the page")
    return _shown(site, site.collection.decide(named[0], given.verdict, given.label))


def _shown(site: Site, found: Sequence[Finding]) -> list[ShownFinding]:
    ids = {name for finding in found for name in (finding.id, finding.other) if name}
    items = {entry.id: Item.of(entry) for entry in site.gallery.entries(ids)}
    return [
        ShownFinding(
            key=finding.key,
            fault=finding.fault,
            why=shown(finding.why),
            item=items[finding.id],
            other=items.get(finding.other or ""),
            box=finding.box,
            label=finding.label and shown(finding.label),
            suggestion=finding.suggestion and shown(finding.suggestion),
            verdict=finding.verdict,
        )
        for finding in found
        if finding.id in items
    ]
