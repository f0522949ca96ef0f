"""Matrices of ratings with no names along their sides: in .mat and .npy files, or in a table."""

import math
import os
import re
from pathlib import Path

import numpy as np

from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.errors import TableError, choices, some
from semblant.utils.names import existing, folded
from semblant_folders import images_in
from semblant_studies.reading import matrix
from semblant_studies.reading.array_files import SUFFIXES, Contents
from semblant_studies.reading.file import NO_SUBJECT, Layout, Read, StudyFile
from semblant_studies.reading.reader import StudyReader
from semblant_studies.vocabulary import ITEM, SUBJECT
from semblant_tables import (
    ITEM_HEADINGS,
    MAX_CELLS,
    Line,
    Table,
    TableOptions,
    plain_heading,
    read_column,
    read_table,
)

_UNNAMED = (
    "The items have no names, so they are called row 1 and so on; to tie them to pictures, "
    "import again with --items and --replace."
)
_LAYOUT = "a matrix for each subject"
# What a variable's name says of the direction, the first that fits. An RDM is of dissimilarities.
_DIRECTIONS = {"dissim|rdm|dist": "dissimilarity", "simil": "similarity"}
_EXACT = TableOptions(decimal="point")


class UnnamedMatrices(StudyReader):
    order = 20
    formats = ("arrays",)

    def read(self, file: StudyFile) -> Read:
        """Each matrix is given its items' names, and is then read as one in a table is."""
        path, layout, suffixes = Path(file.path), file.layout, file.snapshot.reader.suffixes
        layout.allow("a matrix", layout.kind or "dissimilarities", "items", "variable")
        if layout.kind in ("sorts", "triplets") or layout.attributes:
            raise TableError(f"{path} can only hold ratings; leave out --kind and --attribute")
        is_array = path.suffix.lower() in SUFFIXES
        if is_array and (layout.table != TableOptions() or layout.missing is not None):
            raise TableError(f"{path} is not a table; leave out the options for tables")
        found, passed_over = (file.arrays, []) if is_array else _of_table(file)
        listed, assumed = (None, []) if layout.items is None else _listed(layout.items, suffixes)
        variable, labelled = _chosen(path, found, layout.variable, len(listed or ()))
        side = len(labelled[0][1])
        if listed is not None and not len(listed) == len(set(map(folded, listed))) == side:
            raise TableError(
                f"--items has {len(set(map(folded, listed))):,} different names, and {path} has "
                f"{side:,} rows; give one for each row"
            )
        items, assumed = (listed, assumed) if listed else _own_items(found, side)
        if any(_are_vectors(array, side) for _, array in found.numbers[variable]):
            assumed.append(
                f"Each {math.comb(side, 2):,} numbers are the upper triangle of {side:,} items, row by row."
            )
        corner = next(
            (word for key, word in _DIRECTIONS.items() if re.search(key, variable.lower())), ""
        )
        reads = {}
        for subject, values in zip(
            _subjects(found, labelled), (m for _, m in labelled), strict=True
        ):
            if np.isinf(values).any():
                raise TableError(f"{path} has an infinite rating; make it NaN if it is a gap")
            cells = np.where(np.isnan(values), "", values.astype(str)).tolist()
            rows = [Line(n + 1, [item, *cells[n]]) for n, item in enumerate(items)]
            table = Table(str(path), [Line(0, [corner, *items]), *rows], _EXACT)
            sides = matrix.Matrix(
                list(zip(rows, items, strict=True)), dict(enumerate(items, start=1))
            )
            reads[subject] = matrix.read(file.rewritten(table, Layout(layout.kind)), sides)
            if (np.isnan(values) & np.isnan(values.T))[np.triu_indices(side, 1)].any():
                passed_over.append("the pairs that are NaN or empty")
        passed_over += [f"variable {name!r}" for name in found.numbers if name != variable]
        layout_read = _LAYOUT if len(reads) > 1 else "a matrix"
        whole = Read.joined(str(path), layout_read, reads, [*dict.fromkeys(passed_over)], assumed)
        return whole._replace(unnamed=side * (_UNNAMED in assumed))


def _of_table(given: StudyFile) -> tuple[Contents, list[str]]:
    table = read_table(given.path, (), given.layout.table)
    table.value_columns, file = range(len(table.header)), given.rewritten(table, given.layout)
    try:
        values = [[file.rating(line, n) for n in table.value_columns] for line in table.lines]
    except TableError as error:
        raise TableError(f"{error}, or leave out --items if the table names them") from None
    # Empty rows and columns are gone, and with them the place of a triangle with no diagonal.
    if len(values) != len(values[0]) or (len(values) > 1 and table.places[0] > 1):
        raise TableError(f"{table.name} is not a square of numbers; give it with its diagonal")
    return Contents({"": [(None, np.array(values, dtype=float))]}), table.passed_over


def _chosen(
    file: Path, found: Contents, named: str | None, side: int
) -> tuple[str, list[tuple[str | None, Array]]]:
    """The variable that holds the matrices, and each of those with its label."""
    for own in found.numbers.values():
        # A triangle becomes a square of twice its size.
        if sum(a.size * (1 if _is_square(a) else 2) for _, a in own) > MAX_CELLS:
            raise TableError(f"{file} has over {MAX_CELLS:,} cells; split it into parts")
    held = {
        name: [(label, square) for label, array in arrays for square in _squares(file, array, side)]
        for name, arrays in found.numbers.items()
    }
    held = {name: own for name, own in held.items() if len({len(m) for _, m in own}) == 1}
    if named is not None:
        if not (fitting := [name for name in held if named in (name, *name.split("."))]):
            raise TableError(
                f"{file} has no matrix {named!r}; {choices(named, filter(None, held))}"
            )
        held = {name: held[name] for name in fitting}
    if not held:
        shapes = some(str(array.shape) for own in found.numbers.values() for _, array in own[:1])
        raise TableError(
            f"{file} holds no matrix of ratings{shapes and f', but arrays of shape {shapes}'}; give "
            "square matrices of one size, or their upper triangles as vectors"
        )
    if len(held) > 1:
        raise TableError(f"{file} has the matrices {some(held, 8)}; choose one with --variable")
    return held.popitem()


def _is_square(array: Array) -> bool:
    return len(set(array.shape)) < array.ndim


def _are_vectors(array: Array, side: int) -> bool:
    # Three numbers may be a colour.
    return array.ndim < 3 and side > 3 and math.comb(side, 2) in array.shape


def _squares(file: Path, array: Array, side: int) -> list[Array]:
    """A matrix or a stack of them; or their upper triangles, row by row, as `pdist` gives them.

    `side` is what is expected, or 0. Unless it says otherwise, there are more pairs than subjects.
    """
    if not _are_vectors(array, side):
        if array.ndim == 2 and len(array) == len(array.T) > 1:
            return [array]
        side = math.isqrt(2 * max(array.shape, default=0)) + 1
    if _are_vectors(array, side):
        vectors = np.atleast_2d(array if array.shape[-1] == math.comb(side, 2) else array.T)
        squares = np.full((len(vectors), side, side), np.nan)
        squares[:, *np.triu_indices(side, 1)] = vectors
        return list(squares)
    stacks = [array, np.moveaxis(array, -1, 0)] if array.ndim == 3 and array.size else []
    stacks = [stack for stack in stacks if stack.shape[1] == stack.shape[2] > 1]
    if len(stacks) > 1:
        stacks = [s for s in stacks if np.allclose(s, s.transpose(0, 2, 1), equal_nan=True)]
        if len(stacks) != 1:
            raise TableError(
                f"{file} has as many subjects as items, along either axis; save a file for each"
            )
    return list(stacks[0]) if stacks else []


def _subjects(found: Contents, labelled: list[tuple[str | None, Array]]) -> list[str]:
    own = [label.strip() for label, _ in labelled if label and label.strip()]
    for labels in (own, *(texts for name, texts in found.texts.items() if _is_of_subjects(name))):
        if all(labels) and len(set(map(folded, labels))) == len(labels) == len(labelled):
            return labels
    return [f"s{n + 1:02}" for n in range(len(labelled))] if labelled[1:] else [NO_SUBJECT]


def _is_of_subjects(variable: str) -> bool:
    name = plain_heading(variable.rpartition(".")[2])
    return name in SUBJECT or name.removesuffix("s") in SUBJECT


def _own_items(found: Contents, count: int) -> tuple[list[str], list[str]]:
    """The name of each row, and a sentence on where those are from."""
    fitting = [
        name
        for name, texts in found.texts.items()
        if len(set(texts)) == len(texts) == count and not _is_of_subjects(name)
    ]
    if len(fitting) == 1:
        return found.texts[fitting[0]], [f"The items are named by {fitting[0]!r}."]
    return [f"row {n + 1}" for n in range(count)], [_UNNAMED]


def _listed(given: PathLike, suffixes: frozenset[str]) -> tuple[list[str], list[str]]:
    """The names in a file, or a folder's pictures in the order of their names."""
    if not ((folder := existing(given)) and os.path.isdir(folder)):
        return read_column(given, (*ITEM, *ITEM_HEADINGS, "name", "label")), []
    root = Path(folder).resolve()
    items = [os.path.relpath(path, root) for path in images_in(str(root), suffixes)]
    if items != sorted(
        items, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name.lower())
    ):
        raise TableError(
            f"the pictures in {folder} have one order by letters and another by numbers or without "
            "case; give --items a file that lists them"
        )
    return items, [f"The rows are the pictures in order of name, from {items[0]} to {items[-1]}."]
