"""A labelled box as a query."""

from typing import Any

from semblant import Collection, Hits, Id, InputError
from semblant.utils.arguments import PathLike
from semblant.utils.names import folded
from semblant_datasets import read_boxes


def search_box(collection: Collection, image: PathLike, box: int | str, **options: Any) -> Hits:
    """Search for one of an item's boxes: the nth, from 1, or the largest with a label.

    The options are those of `search`, and the hits are located unless they say otherwise.
    """
    with collection.snapshot() as snapshot:
        item = snapshot.items.named(image)
        boxes = read_boxes(snapshot, [item]).get(item, [])
    if not boxes:
        raise InputError(f"{item.id} has no labelled box; import some, or search by --region")
    # A label comes before a place, as labels may be numbers too.
    named = [own for own in boxes if isinstance(box, str) and folded(own.label) == folded(box)]
    named = named or [own for place, own in enumerate(boxes, start=1) if str(place) == str(box)]
    if not (regions := [region for own in named if (region := own.region(item))]):
        listed = ", ".join(f"{place} {own.label}" for place, own in enumerate(boxes, start=1))
        raise InputError(f"no box {box!r} lies in {item.id}; give a number or a label of: {listed}")
    largest = max(regions, key=lambda region: region[2] * region[3])
    options.setdefault("locate", True)
    return collection.search(Id(item.id), region=largest, **options)
