"""`Collection.check_dataset`: each kind of fault in turn, and then the report is stored."""

import math
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

import numpy as np

from semblant import Array, Collection, CollectionSnapshot, Duplicates, Id, Item, Named
from semblant.utils.arguments import Specs, texts_of
from semblant.utils.errors import InputError, PluginError, SpecError
from semblant.utils.names import folded
from semblant.utils.reports import Progress, counted, quiet
from semblant_curation import boxes, review
from semblant_curation.quality import Quality
from semblant_curation.report import Finding, Findings
from semblant_datasets import LabelledBox, listed_splits, read_boxes
from semblant_tables import labels_and_splits

# A measure is too low if it is under its limit, and also under this share of the set's usual one.
# So X-rays are not all dark, nor icons all tiny.
_SHARE_OF_USUAL = 0.6
_BLANK, _BLURRED, _TINY = 0.04, 0.36, 100
# A night scene is as dark on the whole as a failed exposure, but it has lights.
_DARK, _DULL = 0.16, 0.3
# An outlier's isolation exceeds this quantile by a factor, and by a power where isolation varies much.
_USUAL_ISOLATION, _MARGIN, _TAIL = 0.9, 1.3, 1.6


def check_dataset(
    collection: Collection,
    *,
    within: Named | None = None,
    where: str | None = None,
    edited: bool = True,
    views: Specs = (),
    progress: Progress = quiet,
) -> Findings:
    """The faults of a training set. They replace the last report, and fill the field `faults`.

    With `edited`, every picture outside the first split is traced, to find edited leaks too.
    `views` are those in which labels and outliers are judged.
    """
    with collection.snapshot() as snapshot:
        snapshot.views(texts_of(views, "views"))  # An empty store or a wrong view is refused now.
        annotators = snapshot.manifest.annotators
        is_measured = any(a.name == "quality" and not a.is_behind for a in annotators)
        has_files = bool(snapshot.manifest.folders)
    if not is_measured and has_files:
        collection.index(annotators="quality", progress=progress)
    elif not is_measured:
        collection.add({}, annotators="quality")

    with collection.snapshot() as snapshot:
        items = snapshot.items_within(within, where)
        left_out = review.left_out(snapshot, items)
        if not (items := [item for item in items if item not in left_out]):
            raise InputError("no image is left to check; widen --where")
        memberships = labels_and_splits(snapshot)
        splits = {item.id: split for item in items if (split := memberships[item].split)}
        caveats = [
            f"Your field {field.name} hides the check's own where it has a value."
            for field in snapshot.manifest.fields
            if folded(field.name) in Quality.fields
        ]
        listed_twice = [*_listed_twice(snapshot, splits)]
        check = _Check(collection, items, splits, read_boxes(snapshot, items), views, progress)

    found: list[Finding] = []

    def attempt(what: str, step: Iterator[Finding]) -> None:
        try:
            found.extend(step)
        except (InputError, PluginError, SpecError) as error:
            caveats.append(f"{what} were not all checked: {error}.")

    attempt("Sharpness and brightness", check.poor_pictures())
    poor = {finding.id for finding in found}
    attempt("Copies and leaks", check.copies())
    if edited:
        attempt("Edited leaks", check.edited_leaks())
    # A poor picture is an outlier too, and an outlier fits no label. Each is reported for its cause.
    attempt("Outliers", check.outliers({finding.id for finding in found}))
    if len({label for own in memberships.values() for label in own.labels}) > 1:
        attempt("Labels", check.labels(poor | {f.id for f in found if f.fault == "outlier"}))
    else:
        caveats.append("Labels were not checked, as there is no second class.")
    attempt("Boxes", check.box_faults())
    found += listed_twice  # Last, as it is no fault of the picture, and must hide none.
    if len({*splits.values()}) < 2 and not listed_twice:
        caveats.append("Leaks were not checked, as there is no second split.")
    collection.write(lambda snapshot: review.store(snapshot, items, found, caveats))
    return review.findings(collection)


@dataclass(frozen=True)
class _Check:
    collection: Collection
    items: Sequence[Item]
    splits: dict[str, str]
    """By id."""
    boxes: dict[Item, list[LabelledBox]]
    views: Specs
    progress: Progress

    def poor_pictures(self) -> Iterator[Finding]:
        items = [item for item in self.items if item.width]
        with self.collection.snapshot() as snapshot:
            sharpness, brightness, contrast = (
                review.measures(snapshot, name, items)
                for name in ("sharpness", "brightness", "contrast")
            )
        sides = np.array([math.sqrt(item.width * item.height) for item in items])
        is_blank, is_dark = contrast < _BLANK, _is_low(brightness, _DARK) & (contrast < _DULL)
        is_tiny, is_blurred = _is_low(sides, _TINY), _is_low(sharpness, _BLURRED)
        for n, item in enumerate(items):
            if is_blank[n]:
                yield Finding("blank", item.id, f"contrast {contrast[n]:.2f}", 1 - contrast[n])
            elif is_dark[n]:
                yield Finding("dark", item.id, f"brightness {brightness[n]:.2f}", 1 - brightness[n])
            elif is_tiny[n]:
                size = f"{item.width} x {item.height} pixels"
                yield Finding("tiny", item.id, size, 1 - sides[n] / _TINY)
            elif is_blurred[n]:
                yield Finding("blurred", item.id, f"sharpness {sharpness[n]:.2f}", 1 - sharpness[n])
        if lacking := int(np.isnan(contrast).sum()):
            raise InputError(
                f"{counted(lacking, 'picture')} had no file at hand; bring the files back and run "
                "`semblant index`, or add the pictures again"
            )

    def copies(self) -> Iterator[Finding]:
        groups = self.collection.duplicates(within=self._ids, progress=self.progress)
        yield from self._of_groups(groups)

    def edited_leaks(self) -> Iterator[Finding]:
        order = sorted({*self.splits.values()}, key=_seniority)
        for place, split in enumerate(order[1:], start=1):
            groups = self.collection.duplicates(
                within=[Id(item) for item, own in self.splits.items() if own in order[:place]],
                against=[Id(item) for item, own in self.splits.items() if own == split],
                edited=True,
                progress=self.progress,
            )
            yield from (finding for finding in self._of_groups(groups) if finding.fault == "leak")

    def outliers(self, without: Set[str]) -> Iterator[Finding]:
        ids = [item for item in self._ids if item not in without]
        ranked = self.collection.outliers(
            k=len(self.items), within=ids, views=self.views, progress=self.progress
        )
        edge = np.quantile([each.isolation for each in ranked] or [1], _USUAL_ISOLATION)
        for each in ranked:
            if each.isolation > max(_MARGIN * edge, edge**_TAIL):
                why = f"{each.isolation:.1f} times as isolated as most"
                yield Finding("outlier", each.id, why, each.isolation)

    def labels(self, without: Set[str]) -> Iterator[Finding]:
        # The labels of a picture with boxes are those of its boxes, which are judged one by one.
        if not (ids := {item.id for item in self.items if item not in self.boxes} - without):
            return
        for doubt in self.collection.doubts(views=self.views, progress=self.progress):
            if doubt.id in ids:
                yield Finding.of_label(doubt.id, doubt.label, doubt.suggestion, doubt.posterior)

    def box_faults(self) -> Iterator[Finding]:
        if any(self.boxes.values()):
            with self.collection.snapshot() as snapshot:
                yield from boxes.faults(snapshot, self.boxes, self.progress)

    @property
    def _ids(self) -> list[Id]:
        return [Id(item.id) for item in self.items]

    def _of_groups(self, groups: Duplicates) -> Iterator[Finding]:
        """Of each group, the best picture of the earliest split is free of fault."""
        for group in groups:
            first, *rest = sorted(group, key=lambda copy: _seniority(self.splits.get(copy.id)))
            home = self.splits.get(first.id)
            for copy in rest:
                kind = "edited" if first.edited else copy.kind
                # It may be exact only beside a third.
                kind = "near" if kind == "exact" and copy.size != first.size else kind
                if self.splits.get(copy.id, home) == home:
                    yield Finding("copy", copy.id, f"{kind} copy", other=first.id)
                else:
                    yield Finding("leak", copy.id, f"{kind} copy from {home}", other=first.id)


def _listed_twice(snapshot: CollectionSnapshot, splits: dict[str, str]) -> Iterator[Finding]:
    """One file in several splits is one item, so it is no copy. A new `split` replaces them all."""
    for item, listed in listed_splits(snapshot).items():
        # Some lists hold others by design: trainval holds val, and val holds minival.
        roles = {_seniority(split)[:3] for split in listed if split.casefold() != "trainval"}
        if len(roles) > 1 and splits.get(item.id) == listed[0]:
            yield Finding("leak", item.id, f"listed in {' and '.join(listed)}")


def _seniority(split: str | None) -> tuple[bool, bool, bool, str]:
    """Training first, and testing last but for pictures with no split."""
    name = (split or "").casefold()
    return not name, "train" not in name, "test" in name, split or ""


def _is_low(measures: Array, limit: float) -> Array:
    known = measures[~np.isnan(measures)]
    usual = np.quantile(known, 0.75) if len(known) else 0
    return np.asarray(measures < min(limit, _SHARE_OF_USUAL * usual))
