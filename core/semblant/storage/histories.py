"""What is remembered of a file that was edited or has left, to know it again."""

import dataclasses
import json
from dataclasses import dataclass, field

from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.twins import Marks

PREFIX = "history/"


@dataclass
class History:
    number: int
    id: str
    digests: list[bytes]
    """Each content that the picture has had, the latest last."""
    path: str = ""
    modified: int = 0
    inode: int = 0
    judged_as: list[str] = field(default_factory=list)
    """Its names in studies and verdicts."""
    is_doubtful: bool = False
    """Whether what passed for an edit may have been another picture."""
    heir: int | None = None
    """The exact copy that stands in for it while it is away."""
    lent: list[str] = field(default_factory=list)
    """The tables in which the heir's row is really this file's."""

    def marks(self, *, is_strict: bool = False) -> Marks:
        return Marks(self.path or self.id, self.modified, self.inode, is_strict)

    def add(self, digest: bytes) -> None:
        self.digests = [*(known for known in self.digests if known != digest), digest]


def load(snapshot: StoreSnapshot) -> dict[int, History]:
    found = {}
    for key in snapshot.kv.keys(PREFIX):
        stored = json.loads(bytes(snapshot.kv.get(key) or b""))
        stored["digests"] = [*map(bytes.fromhex, stored["digests"])]
        found[stored["number"]] = History(**stored)
    return found


def save(snapshot: StoreSnapshot, history: History) -> None:
    stored = json.dumps(dataclasses.asdict(history), default=bytes.hex)
    snapshot.transaction.put(f"{PREFIX}{history.number}", stored.encode())


def delete(snapshot: StoreSnapshot, number: int) -> None:
    snapshot.transaction.delete(f"{PREFIX}{number}")
