"""An invitation is the plan of a study, and the link that lets people take part."""

import secrets
from collections.abc import Callable
from typing import Any

from pydantic import Field

import semblant
from semblant_studies.web.plans import Plan
from semblant_web import ConflictError, NotFoundError, Site

_MOST_PARTICIPANTS = 2000
_NAMESPACE = "web/invitations"


class Invitation(Plan):
    link: str = Field(description="Participants open /sort/LINK.")
    open: bool = True
    joined: int = 0

    def require_open(self) -> None:
        if not self.open:
            raise ConflictError("this study is closed; ask its owner to open it again")

    def require_room(self) -> None:
        self.require_open()
        if self.joined >= _MOST_PARTICIPANTS:
            raise ConflictError("this study is full; ask its owner to start another")


class Invitations:
    def __init__(self, site: Site) -> None:
        self._site, self._records = site, site.collection.records

    def create(self, plan: Plan) -> Invitation:
        plan.check()
        numbers = set(plan.items)
        entries = self._site.gallery.entries(numbers)
        if lacking := len(plan.items) - sum(entry.has_file for entry in entries):
            raise semblant.InputError(
                f"{lacking} of the pictures are repeated or have no file at hand; leave them out"
            )
        is_imported = any(row["name"] == plan.study for row in self._site.collection.studies.list())
        invitation = Invitation(**plan.model_dump(), link=secrets.token_urlsafe(16))

        def claim(held: object) -> dict[str, Any]:
            if held or is_imported:
                raise ConflictError(f"there is a study {plan.study!r} already; choose another name")
            return invitation.model_dump()

        self._records.update(_NAMESPACE, plan.study, claim)
        return invitation

    def by_study(self) -> dict[str, Invitation]:
        return {study: Invitation(**held) for study, held in self._records.list(_NAMESPACE).items()}

    def with_link(self, link: str) -> Invitation:
        for held in self._records.list(_NAMESPACE).values():
            if secrets.compare_digest(held["link"].encode(), link.encode()):
                return Invitation(**held)
        raise NotFoundError("this link leads to no study; ask for a new one")

    def amend(self, study: str, changes: dict[str, Any]) -> None:
        self._change(study, lambda _: changes)

    def admit(self, study: str) -> int:
        """Count one more participant, and give their number."""

        def count(invitation: Invitation) -> dict[str, int]:
            invitation.require_room()
            return {"joined": invitation.joined + 1}

        return self._change(study, count).joined

    def remove(self, study: str) -> None:
        self._records.remove(_NAMESPACE, study)

    def _change(self, study: str, changes: Callable[[Invitation], dict[str, Any]]) -> Invitation:
        def change(held: dict[str, Any] | None) -> dict[str, Any]:
            if held is None:
                raise NotFoundError(f"{study!r} has no link; choose a study that was started here")
            return held | changes(Invitation(**held))

        return Invitation(**self._records.update(_NAMESPACE, study, change))
