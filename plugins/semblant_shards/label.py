"""The record that makes a store a shard."""

import dataclasses
import json
from dataclasses import dataclass

from semblant import CollectionSnapshot
from semblant.utils.digests import digest_of
from semblant.utils.errors import StoreError

KEY = "shard"
PREFIX = "shard-"
SPLIT_AGAIN = "make the shards again with `semblant split`"


@dataclass(frozen=True)
class Split:
    """What the shards that belong together have in common."""

    tag: str
    shards: int
    images: int


@dataclass(frozen=True)
class Label:
    split: Split
    index: int

    @classmethod
    def load(cls, snapshot: CollectionSnapshot) -> "Label":
        try:
            fields = json.loads(bytes(snapshot.kv.get(KEY) or b""))
            label, seal = cls(Split(**fields["split"]), fields["index"]), fields["seal"]
        except (ValueError, TypeError, KeyError) as error:
            raise StoreError(f"{snapshot.store} is not a shard; {SPLIT_AGAIN}") from error
        if seal != _seal(snapshot):
            raise StoreError(f"{snapshot.store} has changed since it was split off; {SPLIT_AGAIN}")
        return label

    def save(self, snapshot: CollectionSnapshot) -> None:
        fields = dataclasses.asdict(self) | {"seal": _seal(snapshot)}
        snapshot.transaction.put(KEY, json.dumps(fields).encode())


def name_of(index: int) -> str:
    return f"{PREFIX}{index:03}"


def _seal(snapshot: CollectionSnapshot) -> str:
    """It changes with anything that would put a shard's distances out of step with the others'."""
    manifest = snapshot.manifest
    views = [(v.key, v.count, v.changed, v.calibration, v.weight, v.hidden) for v in manifest.views]
    return digest_of(json.dumps([manifest.count, manifest.next_number, views])).hex()
