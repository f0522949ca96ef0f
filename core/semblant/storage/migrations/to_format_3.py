"""Studies and verdicts become plugins' data like any other."""

import contextlib
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from semblant.storage import codec
from semblant.storage.item_data import row_of
from semblant.storage.links import AWAITED
from semblant.storage.manifest import FORMAT, KEY, StoredData
from semblant.storage.records import ArrayRecords, JsonRecords
from semblant.storage.retained import HISTORIES, History, Retained, UserTable
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Arrays
from semblant.utils.errors import StoreError


def migrate(snapshot: StoreSnapshot) -> None:
    snapshot.manifest.format = FORMAT
    judged_as = _histories(snapshot)
    linker = _Linker(snapshot, judged_as)
    for order, study in enumerate(snapshot.manifest.unknown.get(KEY, {}).pop("studies", ())):
        _study(snapshot, study, order, linker)
    _verdicts(snapshot, linker)


def _histories(snapshot: StoreSnapshot) -> dict[int, list[str]]:
    """Give each retained row a history. Take the names in studies and verdicts out of the rest."""
    kv, judged_as = snapshot.transaction, {}
    for key in list(kv.keys(HISTORIES)):
        stored = codec.from_json(kv.get(key))
        judged_as[stored["number"]] = stored.pop("judged_as", [])
        kv.put(key, json.dumps(stored).encode())
    retained = Retained(snapshot)
    for table in retained.tables:
        for number, digests in table.retained.items():
            history = retained.histories.get(number) or History(number, "", [], is_doubtful=True)
            for digest in sorted(digests):
                row = dict(table.row(history, digest) or {})
                history.id = row.pop("#id")[0]
                table.retain(number, digest, row)
                if digest not in history.digests:
                    history.add(digest)
            retained.save(history)
    return judged_as


class _OldLink(NamedTuple):
    name: str
    number: int
    digests: list[bytes]
    """Each content that the picture has had since it was judged, oldest first."""

    @classmethod
    def of(cls, name: str, number: int, digests: Iterable[str]) -> "_OldLink":
        return cls(name, number, [*map(bytes.fromhex, digests)])


class _Linker:
    """Turns the numbers and digests that tied judgements to pictures into `Links`."""

    def __init__(self, snapshot: StoreSnapshot, judged_as: dict[int, list[str]]) -> None:
        self._snapshot, self._judged_as = snapshot, judged_as
        self._retained = Retained(snapshot)

    def links(self, namespace: str, old: list[_OldLink]) -> list[list[str]]:
        """For each, a link for each of its digests."""
        manifest = self._snapshot.manifest
        manifest.data.append(stored := StoredData(manifest.new_key(), namespace, holds_links=True))
        table, known = UserTable.of_plugin(self._snapshot, stored), self._retained.by_digest()
        old = self._numbered(old)
        present = {i.number: i.digest for i in self._snapshot.items.get([o.number for o in old])}
        pictures: dict[int, _OldLink] = {}
        for each in sorted(old, key=lambda each: -len(each.digests)):  # So the earliest come first.
            digests = pictures.setdefault(each.number, each._replace(digests=[])).digests
            digests += [digest for digest in each.digests if digest not in digests]
        live = {}
        for name, number, digests in pictures.values():
            now = present.get(number)
            if earlier := digests[: digests.index(now)] if now in digests else digests:
                history = self._retained.histories.get(number) or History(number, name, [])
                history.digests[:0] = [
                    digest for digest in earlier if digest not in history.digests
                ]
                self._retained.save(history)
                for count, digest in enumerate(earlier, start=1):
                    table.retain(number, digest, _row(number, digests[:count]))
            if now is None:
                table.retain(number, history.digests[-1], _row(number, digests))
                continue
            live[number] = _row(number, digests)
            for lender in known.get(now, ()):
                if lender.heir == number and name in self._judged_as.get(lender.number, ()):
                    table.retain(lender.number, now, live[number])
                    lender.lent.append(table.name)
                    self._retained.save(lender)
        table.store(live)
        return [[*_links(each.number, each.digests)] for each in old]

    def _numbered(self, old: list[_OldLink]) -> list[_OldLink]:
        """A study forgot the number of a picture that had left. It gets its history's, or a new one."""
        known, taken = self._retained.by_digest(), {each.number for each in old}
        absent, found = {history.number for history in self._retained.absent()}, []
        for name, number, digests in old:
            alike = (history.number for digest in digests for history in known.get(digest, ()))
            free = [n for n in alike if n in absent and n not in taken] if number < 0 else [number]
            free.sort(key=lambda n: name not in self._judged_as.get(n, ()))
            found.append(
                _OldLink(name, free[0] if free else self._snapshot.items.new_number(), digests)
            )
            taken.add(found[-1].number)
        return found


def _links(number: int, digests: list[bytes]) -> dict[str, str]:
    return {f"{number}-{digest.hex()}": digest.hex() for digest in digests}


def _row(number: int, digests: list[bytes]) -> Arrays:
    return row_of(_links(number, digests))


def _study(snapshot: StoreSnapshot, study: dict[str, Any], order: int, linker: _Linker) -> None:
    name, key, namespace = study["name"], f"study/{study['key']}", f"studies/{study['name']}"
    snapshot.records("studies")[name] = {"kind": study["kind"], "order": order}
    try:
        columns = dict(codec.unpack(bytes(snapshot.kv.get(key) or b""), verify=True))
        if value := snapshot.kv.get(f"{key}/subjects"):
            told = codec.unpack(value, verify=True)["subjects"][0]
            snapshot.records("studies/subjects")[name] = json.loads(told)
    except StoreError:
        return  # It stays where it is, and `check` reports the study.
    items, numbers = columns["items"].tolist(), columns.pop("numbers").tolist()
    edits = map(json.loads, columns.pop("edits", ["{}"] * len(items)))
    seen = [
        {first.hex(): [], **later} if any(first) else {}
        for first, later in zip(columns.pop("digests").tolist(), edits, strict=True)
    ]
    old = [_OldLink.of(*each) for each in zip(items, numbers, seen, strict=True)]
    made = iter(linker.links(namespace, [each for each in old if each.digests]))
    versions = [
        dict(zip(next(made), own.values(), strict=True)) if own else {f"row-{row}": []}
        for row, own in enumerate(seen)
    ]
    if awaited := {f"row-{row}": items[row] for row, own in enumerate(seen) if not own}:
        first = study.get("looked_up_to", 0)
        snapshot.records(AWAITED)[namespace] = {"names": awaited, "first": first}
    columns["links"] = np.array([*map(json.dumps, versions)], object)
    ArrayRecords(snapshot, "studies")[name] = columns
    snapshot.transaction.delete(key)
    snapshot.transaction.delete(f"{key}/subjects")


def _verdicts(snapshot: StoreSnapshot, linker: _Linker) -> None:
    namespace, sides = "duplicates/verdicts", []
    records = JsonRecords(snapshot, namespace)
    for key in list(snapshot.kv.keys("verdict/")):
        value = bytes(snapshot.kv.get(key) or b"")
        snapshot.transaction.delete(key)
        snapshot.transaction.put(
            records.key(key), value
        )  # If it is damaged, for `check` to report.
        with contextlib.suppress(ValueError):
            sides += [
                _OldLink.of(name, n, [first, *rest]) for n, first, name, *rest in json.loads(value)
            ]
            del records[key]
    links = [own[0] for own in linker.links(namespace, sides)] if sides else []
    for pair in zip(links[::2], links[1::2], strict=True):
        records[" ".join(sorted(pair))] = pair
