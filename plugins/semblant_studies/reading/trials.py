"""The items that a row of an experiment's log showed, and its answer."""

import ast
import contextlib
import html
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from semblant_studies.reading.file import StudyFile
from semblant_studies.reading.json_files import as_cell
from semblant_studies.vocabulary import ANCHOR, FAR, NEAR, ODD, RATINGS, TRIPLES
from semblant_tables import Line, is_number, plain_heading

_SOURCE = re.compile(r"""<img\b[^<>]*?\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.I)
_TAG = re.compile(r"<[^<>]*>")
# Up to three words. A sentence is an instruction, and a sign is for the eyes to rest on.
_NAME = re.compile(r"\w([^\s]*( [^\s]+){0,2}[\w)])?")
_REFERENCE = re.compile(r"ref|target|anchor|query|head|probe|sample|standard|cue|top")
_SIDE = re.compile(r"left|middle|cent(?:er|re)|right")
_ENDINGS = "0123ablcmr"
"""Those of headings such as `img1`, `imgA` or `imgL`, from left to right."""
_MOST_SLOTS = 20


class Slot(NamedTuple):
    """Where a row has one of its items: a cell may list several."""

    column: int
    place: int


class Trial(NamedTuple):
    line: Line
    shown: dict[Slot, str]
    answer: str


class Task(NamedTuple):
    """What trials of one design share."""

    plugin: str
    answer: int
    slots: tuple[Slot, ...]
    """Any reference, and then the others from left to right."""
    headings: tuple[str, ...]
    """Those of a plain table, for the slots and the answer."""

    def cells(self, trial: Trial, header: list[str]) -> list[str]:
        """The items and the answer. A choice may name a picture, its column or its side."""
        said, shown = trial.answer, [trial.shown[slot] for slot in self.slots]
        if len(shown) == 3:
            columns = dict(zip((header[slot.column] for slot in self.slots), shown, strict=True))
            by_name = next((name for name in shown if _is_same(said, name)), "")
            said = by_name or columns.get(said) or _side(said) or said
        return [*shown, said]


def tasks_in(
    file: StudyFile, answers: Sequence[int], options: Sequence[int]
) -> dict[Task, list[Trial]]:
    """The answered trials of one, two or three items.

    A row's answer is in the first of `answers` that is filled. `options` are the columns of items
    that are known to be what one chose among.
    """
    table, plugins = file.table, file.table.columns(["trialtype"])[:1]
    winners = table.columns([*NEAR, *FAR]) if table.columns(FAR) else []
    headed = {*options, *winners, *(file.pair() or ()), file.column("item", ())}
    headed |= {*table.columns([*ANCHOR, "stimuli", *(h for own in TRIPLES for h in own)])}
    columns = [n for n in range(len(table.header)) if n in winners or n not in answers]
    rows = []
    for line in table.lines[1:]:
        if given := [(n, said) for n in answers if (said := _answer(file, line.cells[n]))]:
            texts = {
                Slot(n, place): text
                for n in columns
                if n in headed or ("." in line.cells[n] and not is_number(line.cells[n]))
                for place, text in enumerate(texts_in(line.cells[n]))
            }
            rows.append((line, texts, *given[0]))
    written = {(slot.column, text) for _, texts, _, _ in rows for slot, text in texts.items()}
    pictures = {(n, text) for n, text in written if not is_number(text) and file.is_image(text)}
    names = {
        (n, text)
        for n, text in written
        if n in headed and _NAME.fullmatch(text) and not file.layout.is_missing(text)
    }
    # Where pictures go by bare names, the other names there are items with no image.
    bare = {n for n, text in pictures if "." not in text}
    pictures |= {(n, text) for n, text in names if n in bare}
    if len(options) > 1:
        pictures |= {(n, text) for n, text in written if n in options}

    def tasks_of(items: set[tuple[int, str]]) -> dict[Task, list[Trial]]:
        designs = defaultdict(list)
        for line, texts, answer, said in rows:
            shown = {slot: text for slot, text in texts.items() if (slot.column, text) in items}
            plugin = "".join(line.cells[n] for n in plugins)
            designs[plugin, answer, tuple(shown)].append(Trial(line, shown, said))
        tasks: defaultdict[Task, list[Trial]] = defaultdict(list)
        for (plugin, answer, filled), trials in designs.items():
            slots = _distinct(table.header, options, trials) if len(filled) < _MOST_SLOTS else []
            # To choose one of two, with no reference, is not to say how alike they are.
            is_preference = len(slots) == 2 and {slot.column for slot in slots} == {*options[:1]}
            if 1 <= len(slots) <= 3 and not is_preference:
                tasks[Task(plugin, answer, *_laid_out(file, slots, answer, options))] += trials
        return tasks

    # Items need not be pictures, but then only their headings tell them from other text.
    found = tasks_of(pictures)
    if any(map(varies, found.values())):
        return found
    named = tasks_of(names | pictures)
    return named if any(map(varies, named.values())) else found or named


def varies(trials: list[Trial]) -> bool:
    """A screen of instructions may have pictures too, but always the same."""
    return len({frozenset(trial.shown.values()) for trial in trials}) > 1


def parsed(cell: str) -> Any:
    """The list or object in a cell, as JSON or Python writes it, or else the cell."""
    errors = ValueError, SyntaxError, TypeError, RecursionError, MemoryError
    for parse in (json.loads, ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with contextlib.suppress(*errors), warnings.catch_warnings(action="ignore"):
            return value if isinstance(value := parse(cell), list | dict) else cell
    return cell


def texts_in(cell: str) -> list[str]:
    """Those that a cell lists. HTML stands for its pictures, or else for its words."""
    value = parsed(cell)
    texts: list[str] = []
    for text in map(as_cell, value if isinstance(value, list) else [value]):
        if "<" in text:
            parts = [*map("".join, _SOURCE.findall(text))] or [_TAG.sub("", text).strip()]
            texts += map(html.unescape, parts)
        elif text:
            texts.append(text)
    return texts


def _answer(file: StudyFile, cell: str) -> str:
    """The last click or key of a list, or the one answer of a form."""
    if isinstance(value := parsed(cell), dict) and len(value) == 1:
        [value] = value.values()
    said = ["", *texts_in(as_cell(value))][-1]
    return "" if said in ("None", "undefined") or file.layout.is_missing(said) else said


def _distinct(header: list[str], options: Sequence[int], trials: list[Trial]) -> list[Slot]:
    """Without those that only repeat others, as a page does that shows the columns' pictures."""
    slots = trials[0].shown

    def worth(slot: Slot) -> tuple[int, ...]:
        heading = plain_heading(header[slot.column])
        is_placed = bool(_SIDE.search(heading) or _REFERENCE.search(heading))
        return is_placed, Slot(slot.column, 1) not in slots, -slot.column

    kept = [*slots]
    for slot in sorted((slot for slot in slots if slot.column not in options), key=worth):
        others = [other for other in kept if other.column != slot.column]
        if all(any(_is_same(t.shown[slot], t.shown[other]) for other in others) for t in trials):
            kept.remove(slot)
    return kept


def _laid_out(
    file: StudyFile, slots: list[Slot], answer: int, options: Sequence[int]
) -> tuple[tuple[Slot, ...], tuple[str, ...]]:
    """As `Task` has them."""
    words = {slot: plain_heading(file.table.header[slot.column]) for slot in slots}
    said, named = plain_heading(file.table.header[answer]), file.column("item", ())

    def place(slot: Slot) -> tuple[str, int]:
        is_in_series = sum(word[:-1] == words[slot][:-1] for word in {*words.values()}) > 1
        return _side(words[slot]), _ENDINGS.find(words[slot][-1:]) if is_in_series else -1

    slots = sorted(slots, key=place)
    if len(slots) == 1:
        return tuple(slots), ("item", "group")
    if len(slots) == 2:
        rating = said if said in RATINGS else "similarity" if said == "simscore" else "rating"
        return tuple(slots), ("item", "other", rating)
    for references in (
        [slot for slot in slots if slot.column == named][:1],
        [slot for slot in slots if slot.column not in options],
        [slot for slot in slots if _REFERENCE.search(words[slot])],
        [slot for slot in slots if not _side(words[slot])],
        [slot for slot in slots if words[slot] in ANCHOR],
    ):
        if len(references) == 1 and said not in ODD:
            others = (slot for slot in slots if slot not in references)
            return (*references, *others), ("reference", "option1", "option2", "choice")
    is_odd = said in ODD or all(slot.column in options for slot in slots)
    return tuple(slots), ("option1", "option2", "option3", "odd" if is_odd else "choice")


def _is_same(name: str, other: str) -> bool:
    """Whether they differ at most in the folders before one."""
    return f"/{name}".endswith(f"/{other}") or f"/{other}".endswith(f"/{name}")


def _side(text: str) -> str:
    """Left, middle or right, which sort in that order, if a heading or a key has such a word."""
    found = _SIDE.search(text.lower()) if "." not in text else None
    return "" if not found else "middle" if found[0].startswith("c") else found[0]
