"""The stored report, the fields that follow from it, and people's verdicts on its findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from semblant import Array, Collection, CollectionSnapshot, Id, InputError, Item, WriteSnapshot
from semblant.utils import values
from semblant.utils.errors import choices
from semblant_curation.report import FAULTS, Finding, Findings, Verdict
from semblant_datasets import read_boxes, read_labels, write_boxes

_REPORT = "curation/findings"
"""A record for each item's number. It is no item data, which would be kept for a picture that left."""
_VERDICTS = "curation/verdicts"
"""Item data: by a finding's key, its verdict and what that replaced."""
_LEFT_OUT = "left_out"
_FIELDS = {"faults": "fault", "copy_of": "other", "suggested_label": "suggestion"}
"""Each with the attribute of a finding that it holds."""


def findings(collection: Collection) -> Findings:
    """The last report of `check_dataset`, with its verdicts. It lacks pictures that have changed."""
    with collection.snapshot() as snapshot:
        found, caveats = last_report(snapshot)
        if caveats is None:
            raise InputError("the set has not been checked yet; run `semblant dataset check`")
        return Findings(found, snapshot, caveats)


def last_report(snapshot: CollectionSnapshot) -> tuple[list[Finding], list[str] | None]:
    """Its findings in order, and its caveats, which are None if there has been no check."""
    items = snapshot.items.get([*map(int, snapshot.records(_REPORT))])
    found = [finding for own in current(snapshot, items).values() for finding in own]
    found.sort(key=lambda finding: ([*FAULTS].index(finding.fault), -finding.score, finding.id))
    return found, snapshot.records("curation").get("caveats")


def decide(
    collection: Collection, finding: Finding, verdict: Verdict | None, label: str | None = None
) -> list[Finding]:
    """Give a verdict, or take it back with None. It returns the picture's findings as they now are.

    "accept" keeps the picture as it is, "relabel" gives it or its box `label` or else the suggested
    one, and "leave out" sets the field `left_out`, which keeps it out of exports.
    """
    if verdict is not None and verdict not in get_args(Verdict):
        raise InputError(f"{verdict!r:.60} is no verdict; {choices(verdict, get_args(Verdict))}")
    if verdict == "relabel" and finding.label is None:
        raise InputError(f"a finding of {finding.fault} doubts no label; accept it or leave it out")
    if label is not None and (verdict != "relabel" or not label.strip()):
        raise InputError("a label goes with the verdict relabel, and has some text; correct it")

    def change(snapshot: WriteSnapshot) -> list[Finding]:
        item, key = snapshot.items.named(Id(finding.id)), finding.key
        if key not in [own.key for own in current(snapshot, [item])[item]]:
            raise InputError(f"{item.id} no longer has that finding; check the set again")
        data = snapshot.item_data(_VERDICTS)
        own = data.pop(item, {})
        last = own.pop(key, {})
        if last.get("verdict") == "relabel":
            _relabel(snapshot, item, finding, last["now"], last["was"])
        if verdict == "leave out":
            _leave_out(snapshot, item, finding.other)
        elif left_out(snapshot, [item]):
            snapshot.set_fields({item.id: {_LEFT_OUT: False}})
        if verdict == "relabel":
            now = str(values.stored(label or finding.suggestion, "tags"))
            was = _relabel(snapshot, item, finding, finding.label, now)
            own[key] = {"verdict": verdict, "was": was, "now": now}
        elif verdict == "accept":
            own[key] = {"verdict": verdict}
        if own:
            data[item] = own
        return _fill_fields(snapshot, [item])[item]

    return collection.write(change)


def store(
    snapshot: WriteSnapshot, items: Sequence[Item], found: Sequence[Finding], caveats: list[str]
) -> None:
    """Replace the report. Findings that have a verdict stay in it, so that it can be taken back."""
    records, known = snapshot.records(_REPORT), {item.id: item for item in items}
    before = snapshot.items.get([*map(int, records)])
    report: defaultdict[Item, dict[str, Finding]] = defaultdict(dict)
    for finding in found:
        report[known[finding.id]].setdefault(finding.key, finding)
    for item, own in current(snapshot, before).items():
        report[item] = {f.key: f for f in own if f.verdict} | report[item]
    records.clear()
    for item, by_key in report.items():
        # A leak is a copy too, and is listed once.
        leaks = [f for f in by_key.values() if f.fault == "leak" and f.other]
        if kept := [f for f in by_key.values() if not (leaks and f.fault == "copy")]:
            rows = [vars(f) | {"other": f.other and snapshot.items.with_id(f.other)} for f in kept]
            records[str(item.number)] = {"digest": item.digest.hex(), "findings": rows}
    snapshot.records("curation")["caveats"] = caveats
    _fill_fields(snapshot, snapshot.items.get([item.number for item in report]))


def left_out(snapshot: CollectionSnapshot, items: Sequence[Item]) -> set[Item]:
    if (field := snapshot.fields.find(_LEFT_OUT)) is None:
        return set()
    rows = snapshot.fields.get(np.array([item.number for item in items]), [field])
    return {item for item in items if rows[item.number][field.name] is True}


def measures(snapshot: CollectionSnapshot, name: str, items: Sequence[Item]) -> Array:
    """The annotator's own values, whatever a user's field of that name says. NaN is none."""
    numbers = np.array([item.number for item in items], int)
    dense = np.full(snapshot.manifest.next_number, np.nan)
    held, columns = snapshot.fields.of_files(name).get(numbers)
    dense[held] = next(iter(columns.values()), [])
    return np.asarray(dense[numbers])


def current(snapshot: CollectionSnapshot, items: Sequence[Item]) -> dict[Item, list[Finding]]:
    """These items' findings and verdicts, under the ids that the pictures have now."""
    records, verdicts = snapshot.records(_REPORT), snapshot.item_data(_VERDICTS)
    gone = left_out(snapshot, items)

    def loaded(item: Item) -> Iterator[Finding]:
        record, own = records.get(str(item.number), {}), verdicts.get(item, {})
        for row in record["findings"] if record.get("digest") == item.digest.hex() else ():
            others = snapshot.items.get([] if row["other"] is None else [row["other"]])
            if row["other"] is not None and not others:
                continue
            now: dict[str, Any] = {"id": item.id, "path": snapshot.items.address(item)}
            now |= {"other": others[0].id if others else None}
            finding = Finding(**row | now | {"box": row["box"] and tuple(row["box"])})
            given = own.get(finding.key, {})
            verdict: Verdict | None = "leave out" if item in gone else given.get("verdict")
            yield replace(finding, verdict=verdict, suggestion=given.get("now", finding.suggestion))

    return {item: [*loaded(item)] for item in items}


def _fill_fields(snapshot: WriteSnapshot, items: Sequence[Item]) -> dict[Item, list[Finding]]:
    """From the findings that stand: those that were neither accepted nor put right."""
    found, tables = current(snapshot, items), snapshot.fields
    standing = {
        item.number: [finding for finding in own if finding.verdict in (None, "leave out")]
        for item, own in found.items()
    }
    for name in _FIELDS.keys() & tables.annotated.keys():
        kind, rows = tables.annotated[name], {}
        for number, own in standing.items():
            texts = [text for finding in own if (text := getattr(finding, _FIELDS[name]))]
            rows[number] = (
                values.stored(texts if kind == "tags" else texts[0], kind) if texts else None
            )
        tables.put(tables.of_files(name), kind, rows)
    return found


def _leave_out(snapshot: WriteSnapshot, item: Item, other: str | None) -> None:
    snapshot.set_fields({item.id: {_LEFT_OUT: True}})
    # If the file is then deleted, its fields pass to a copy that has no value of its own.
    if other and not left_out(snapshot, [snapshot.items.named(Id(other))]):
        snapshot.set_fields({other: {_LEFT_OUT: False}})


def _relabel(
    snapshot: WriteSnapshot, item: Item, finding: Finding, old: str | None, new: str | None
) -> str | None:
    """It gives the label that was replaced, or None if that came from the picture's folder."""
    if finding.box is None:
        before = read_labels(snapshot, [item])[item]
        if before and before != [old]:
            raise InputError(f"the labels of {item.id} have changed; check the set again")
        snapshot.set_fields({item.id: {"labels": new and [new]}})
        return next(iter(before), None)
    boxes = read_boxes(snapshot, [item]).get(item, [])
    same = (n for n, box in enumerate(boxes) if (box.region(item), box.label) == (finding.box, old))
    if (place := next(same, None)) is None:
        raise InputError(f"the boxes of {item.id} have changed; check the set again")
    boxes[place] = replace(boxes[place], label=new or "")
    write_boxes(snapshot, {item: boxes})
    return old
