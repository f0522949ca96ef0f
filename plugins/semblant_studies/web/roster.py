"""Who is in a study. The study's own list decides, as the command line can change it too."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import semblant
from semblant_studies.web.participant import Participant

State: TypeAlias = Literal["working", "included", "left out", "removed"]


@dataclass(frozen=True)
class Row:
    """A participant, a subject of the study, or one who is both."""

    name: str
    participant: Participant | None
    subject: semblant.Subject | None

    @property
    def id(self) -> str:
        """A name would not do: someone at work can have that of an imported subject."""
        return self.participant.id if self.participant else f"subject:{self.name}"

    @property
    def progress(self) -> tuple[int, int]:
        if self.participant:
            return self.participant.progress()
        count = self.subject.judgements if self.subject else 0
        return count, count

    @property
    def attributes(self) -> dict[str, str]:
        if self.subject:
            return self.subject.attributes
        return self.participant.attributes() if self.participant else {}

    @property
    def state(self) -> State:
        if self.subject:
            return "left out" if self.subject.left_out else "included"
        return "removed" if self.participant and self.participant.finished else "working"


def roster(collection: semblant.Collection, study: str, started: list[Participant]) -> list[Row]:
    # A study that was started here is in `collection.studies` only once someone has finished.
    subjects = collection.studies.subjects(study) if study in collection.studies else []
    unmatched = {(each.key, None if each.key else each.name): each for each in subjects}
    rows = []
    for person in sorted(started, key=_arrival):
        subject = unmatched.pop((person.id, None), None)
        if person.finished and not person.finished_at:  # An earlier release gave the study no id.
            subject = unmatched.pop((None, person.subject), None)
        rows.append(Row(subject.name if subject else person.subject, person, subject))
    return rows + [Row(subject.name, None, subject) for subject in unmatched.values()]


def _arrival(person: Participant) -> tuple[float, int, str]:
    time = person.started_at.timestamp() if person.started_at else 0
    return time, len(person.subject), person.subject
