"""The text index in the store: one value of `Letters` for each segment of the field `ocr`.

A segment's key is never used twice, so a value that is named after it cannot be stale. An item that is
added makes a segment of its own, and so costs only its own words.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from semblant import Array, Arrays, Block, CollectionSnapshot, MappedBlock
from semblant_ocr import FIELD
from semblant_ocr.letters import Letters

# Its number is that of the format, which changes with the way that letters are folded.
_ALL, _PREFIX = "ocr/", "ocr/1/"


def update(snapshot: CollectionSnapshot) -> None:
    """In a write: index the field's new segments, and forget those that are gone."""
    wanted = {_PREFIX + block.keys[0]: block for layer in _layers(snapshot) for block in layer}
    held = set(snapshot.kv.keys(_ALL))
    for key in held - wanted.keys():
        snapshot.transaction.delete(key)
    for key in wanted.keys() - held:
        snapshot.transaction.put(key, MappedBlock.pack(_indexed(wanted[key])))


def parts(snapshot: CollectionSnapshot) -> Iterator[tuple[Array, Letters]]:
    """Some items' numbers, and their texts. An item whose text a user has replaced is numbered -1."""
    replaced = np.empty(0, np.int64)
    for layer in reversed(_layers(snapshot)):
        seen = [replaced]
        for block in layer:
            # It is missing only if the store was last written to without this plugin.
            held = snapshot.kv.get(_PREFIX + block.keys[0])
            columns = dict(MappedBlock.unpack(held) if held else _indexed(block))
            seen.append(numbers := columns.pop("numbers"))
            yield np.where(np.isin(numbers, replaced), -1, numbers), Letters(**columns)
        replaced = np.concatenate(seen)


def _layers(snapshot: CollectionSnapshot) -> list[list[Block]]:
    """The segments of the annotator's values, and then those of the user's."""
    if (field := snapshot.fields.find(FIELD)) is None or field.kind != "text":
        return []
    return [
        [replace(block, keys=(key,)) for block in table.blocks() for key in block.keys]
        for table, _ in field.layers
    ]


def _indexed(block: Block) -> Arrays:
    numbers, columns = block.read()
    [texts] = columns.values()
    return {"numbers": numbers, **vars(Letters.of(texts.tolist()))}
