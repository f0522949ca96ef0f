"""A set's pictures with their annotations, as every format reads and writes them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semblant import Member
from semblant.utils.reports import Row
from semblant_datasets.boxes import Bounds, LabelledBox, labels_of


@dataclass(eq=False)
class Header:
    """What annotation files say of all their pictures."""

    format: str
    classes: dict[int, str] = field(default_factory=dict)
    own: Any = None
    """The rest, as JSON that only its format understands."""
    extras: list[str] = field(default_factory=list)
    """The names of what the files hold besides labels and boxes, which a conversion leaves out."""


@dataclass(eq=False)
class Sample:
    file: Path | Member
    name: str
    """Its path below the folder of its split's pictures."""
    splits: list[str]
    header: Header
    labels: list[str] = field(default_factory=list)
    """Those of the whole picture."""
    boxes: list[LabelledBox] | None = None
    """In units of `size`. None in a set that has no boxes."""
    size: tuple[float, float] | None = None
    """The width and height that the annotations take it to have. None for its upright pixels."""
    own: Any = None
    """The rest of its annotation, as JSON that only its format understands."""
    masks: dict[str, str] = field(default_factory=dict)
    """The files of its masks, each by a name of its format's choosing."""
    is_corrected: bool = False
    """Whether its labels or its split are no longer those that were imported."""

    @property
    def all_labels(self) -> list[str]:
        return [*dict.fromkeys([*self.labels, *labels_of(self.boxes or ())])]


def filed(label: str, bounds: Sequence[Any], own: Any, **more: Any) -> LabelledBox:
    """A box as a file has it. `own` is for its format to write again."""
    x, y, width, height = map(float, bounds)
    if not abs(x) + abs(y) + abs(width) + abs(height) < 1e12:
        raise ValueError(f"the box {bounds} is not four finite numbers")
    box, crowd = (x, y, width, height), bool(more.pop("crowd", False))
    return LabelledBox(label, box, crowd, {"label": label, "box": box, "own": own, **more})


def is_moved(box: LabelledBox) -> bool:
    """Whether it is new, or no longer where its file had it."""
    before = box.origin.get("box")
    return not before or any(abs(a - b) > 1e-7 for a, b in zip(box.box, before, strict=True))


def around(points: Iterable[Any]) -> Bounds:
    """The box around x, y, x, y and so on."""
    numbers = [*map(float, points)]
    xs, ys = numbers[::2], numbers[1::2]
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def rounded(bounds: Bounds) -> list[float]:
    return [round(value, 3) + 0.0 for value in bounds]  # Adding turns -0.0 into 0.0.


def summary(samples: Iterable[Sample]) -> list[Row]:
    """A row for each split."""
    by_split = defaultdict(list)
    for sample in samples:
        for split in sample.splits or [""]:
            by_split[split].append(sample)
    return [
        {"split": split or None, "pictures": len(own)}
        | {"classes": len({label for sample in own for label in sample.all_labels})}
        | {"boxes": sum(len(sample.boxes or ()) for sample in own)}
        for split, own in sorted(by_split.items())
    ]
