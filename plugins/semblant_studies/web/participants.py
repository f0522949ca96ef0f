"""Participants' records: work in progress, which joins the study once it is finished."""

import secrets
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import semblant
from semblant_studies.web import codes
from semblant_studies.web.assignments import Assigner
from semblant_studies.web.codes import Codes
from semblant_studies.web.invitations import Invitation, Invitations
from semblant_studies.web.participant import Origin, Participant, now
from semblant_studies.web.roster import Row, roster
from semblant_studies.web.sorts import Arrangement
from semblant_studies.web.trials import Answers
from semblant_web import ConflictError, NotFoundError, Site, service


class Participants:
    def __init__(self, site: Site) -> None:
        self._collection, self._records = site.collection, site.collection.records
        self.invitations = Invitations(site)
        self._assigner = Assigner(site)
        # What one person is given depends on what the last one was.
        self._starting = threading.Lock()
        # Finishing takes two writes, and no move may come between them. People share these by key.
        self._working = [threading.Lock() for _ in range(64)]

    def start(
        self, invitation: Invitation, code: str | None, answers: Mapping[str, str]
    ) -> Participant:
        """A code that is given is also the subject's name."""
        invitation.require_room()
        if code is None and invitation.ask_code:
            raise semblant.InputError("this study needs a code; type the one that you were given")
        own = codes.made() if code is None else codes.checked(code)
        details = invitation.attributes(answers)
        with self._starting:
            key = self._codes(invitation).claim(own)
            _require_unused(self._records.get(_namespace(invitation), key))
            new = self._new(invitation, key, own)
            number = self.invitations.admit(invitation.study)
            new.subject, new.details = f"web-{number:02}" if code is None else own, details
            return self._insert(invitation, new)

    def preview(self, invitation: Invitation) -> Participant:
        """It is in no count and no result, and lasts until the next one."""
        for earlier in self._all(invitation):
            if earlier.is_preview:
                self._records.remove(_namespace(invitation), earlier.key)
        with self._starting:
            new = self._new(invitation, secrets.token_urlsafe(16), "PREVIEW")
        new.is_preview = True
        return self._insert(invitation, new)

    def get(self, invitation: Invitation, key: str) -> Participant:
        return _parsed(key, self._records.get(_namespace(invitation), key))

    def with_code(self, invitation: Invitation, code: str) -> Participant:
        return self.get(invitation, self._codes(invitation).key_of(code))

    def resume(self, invitation: Invitation, key: str) -> Participant:
        """With the pictures that have gone noted as missing, and with a code if it had none."""
        found = self.get(invitation, key)
        if found.finished:
            return found
        if not found.code:
            code = codes.made()
            self._codes(invitation).assign(code, key)
            found = self._change(invitation, key, lambda held: setattr(held, "code", code))
        gone = set(range(len(found.order))) - self._ids(found).keys() - set(found.missing)
        return self.note_missing(invitation, key, gone) if gone else found

    def note_missing(self, invitation: Invitation, key: str, places: Iterable[int]) -> Participant:
        def change(held: Participant) -> None:
            if not held.finished:
                held.missing = sorted({*held.missing, *places})

        return self._change(invitation, key, change)

    def save(
        self, invitation: Invitation, key: str, work: Arrangement | Answers, origin: Origin
    ) -> None:
        def change(held: Participant) -> None:
            _require_open(invitation, held)
            held.take(work, origin, invitation)

        with self._lock(key):
            self._change(invitation, key, change)

    def finish(self, invitation: Invitation, key: str, moves: int | None) -> None:
        with self._lock(key):
            done = self.get(invitation, key)
            done.require_at(moves)
            if not done.finished:
                self._hand_in(invitation, done)

    def reopen(self, invitation: Invitation, key: str, moves: int) -> None:
        """The study keeps what was handed in, until the work is finished again."""
        with self._lock(key):
            _require_open(invitation, done := self.get(invitation, key))
            done.require_at(moves)
            counted = {row.id for row in self.roster(invitation.study) if row.subject}
            # Without `finished_at` the study has no key for it, and would take it as someone else's.
            if done.finished and not (done.is_preview or (done.finished_at and done.id in counted)):
                raise ConflictError("your answers can no longer be replaced; tell the researcher")
            done.finished, done.finished_at = False, None
            self._change(invitation, key, lambda held: vars(held).update(done))

    def judgements(self, invitation: Invitation, participant: Participant) -> semblant.Study:
        """Finished or not."""
        return participant.judgements(invitation, self._ids(participant))

    def roster(self, study: str) -> list[Row]:
        """Everyone who has started, in that order, and then the subjects who were imported."""
        invitation = self.invitations.by_study().get(study)
        started = [p for p in self._all(invitation) if not p.is_preview] if invitation else []
        return roster(self._collection, study, started)

    def remove(self, invitation: Invitation, participant: Participant | None = None) -> None:
        """One participant's record and code, or everyone's."""
        self._codes(invitation).release(participant.code if participant else None)
        self._records.remove(_namespace(invitation), participant.key if participant else None)

    def _hand_in(self, invitation: Invitation, done: Participant) -> None:
        """The study gets it first, so that after a crash the participant can finish it again."""
        _require_open(invitation, done)
        if not (ids := self._ids(done)):
            raise ConflictError("the study's pictures have been removed; tell its owner")
        done.require_whole(ids)
        done.finished, done.finished_at = True, now()
        if not done.is_preview:
            study = done.judgements(invitation, ids)
            done.subject = self._collection.studies.submit(study, done.id)
        self._change(invitation, done.key, lambda held: vars(held).update(done))

    def _new(self, invitation: Invitation, key: str, code: str) -> Participant:
        order, trials = self._assigner.assign(invitation, lambda: self.roster(invitation.study))
        new = Participant(key=key, subject=code, code=code, order=order, trials=trials)
        new.started_at = new.active_at = now()
        return new

    def _insert(self, invitation: Invitation, new: Participant) -> Participant:
        def insert(held: object) -> dict[str, Any]:
            _require_unused(held)
            return new.model_dump(mode="json")

        self._records.update(_namespace(invitation), new.key, insert)
        return new

    def _all(self, invitation: Invitation) -> list[Participant]:
        return [_parsed(*record) for record in self._records.list(_namespace(invitation)).items()]

    def _ids(self, participant: Participant) -> dict[int, str]:
        """Of the pictures that can be seen, by their places."""
        ids, missing = self._assigner.showable(participant.order), set(participant.missing)
        return {p: ids[n] for p, n in enumerate(participant.order) if n in ids and p not in missing}

    def _lock(self, key: str) -> threading.Lock:
        return self._working[hash(key) % len(self._working)]

    def _codes(self, invitation: Invitation) -> Codes:
        return Codes(self._records, invitation.link)

    def _change(
        self, invitation: Invitation, key: str, change: Callable[[Participant], None]
    ) -> Participant:
        def changed(held: dict[str, Any] | None) -> dict[str, Any]:
            change(participant := _parsed(key, held))
            return participant.model_dump(mode="json")

        return _parsed(key, self._records.update(_namespace(invitation), key, changed))


def _namespace(invitation: Invitation) -> str:
    return f"web/sorts/{invitation.link}"


def _parsed(key: str, held: dict[str, Any] | None) -> Participant:
    if held is None:
        raise NotFoundError("the study has no such participant; start afresh")
    return Participant(key=key, **held)


def _require_unused(held: object) -> None:
    if held:
        raise ConflictError("someone has started with this code; continue if it is yours")


def _require_open(invitation: Invitation, participant: Participant) -> None:
    if not participant.is_preview:
        invitation.require_open()


ParticipantsDep = Annotated[Participants, service(Participants)]
