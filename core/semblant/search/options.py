"""The options of a search."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

from semblant.bundled import TermOptions
from semblant.search.pipeline import Pipeline
from semblant.utils.arguments import check_whole, texts_of
from semblant.utils.errors import InputError, choices

if TYPE_CHECKING:
    from semblant.storage.scope import Named

Labels: TypeAlias = Mapping[str, str] | str | os.PathLike[str]
"""A class for each item's name, the path of a table that gives them, or a field's name."""
Priors: TypeAlias = Mapping[str, float] | str | os.PathLike[str]
"""A probability for each named image or class, or the path of a table that gives them."""

STAGES = ("first_stage", "views", "fusion", "feedback", "rerankers")
"""The options that a pipeline's one line states."""
SETTINGS = ("criterion", "weights")
"""Those that only the whole pipeline does."""
FOR_VIEWS = ("views", "fusion", "rerank", "part", "trace", "explain", *SETTINGS)
"""Those that have no effect unless views score an example."""
# A plus sign that is not inside a spec's brackets.
_THEN = re.compile(r"\s*\+\s*(?=[A-Za-z_])(?![^()]*\))")


class SearchOptions(TermOptions, total=False):
    """What `search`, `search_each` and `plan` take."""

    k: int
    """How many hits, by default 10. Ties go by id."""
    offset: int
    """How many to pass over first, for a later page."""
    max_distance: float | None
    pipeline: Pipeline | Mapping[str, Any] | str | None
    """The stages, in place of the options that choose them: a `Pipeline`, its JSON, or its one line."""
    first_stage: str | None
    """What finds the candidates, or "none" for a scan."""
    views: str | Sequence[str]
    criterion: str | Mapping[str, str] | None
    """One for all the views, or one for each view that is named."""
    weights: Mapping[str, float] | None
    """By view, in place of its default or tuned weight."""
    fusion: str | None
    feedback: str | None
    rerankers: str | Sequence[str] | None
    """In order, in place of the default ones, or "none". Slow views keep the stages that fuse them in."""
    rerank: bool | None
    """Whether the default re-rankers run. By default they do if several views are fused."""
    within: Named | None
    where: str | None
    """A filter on the items' fields, such as `rating >= 4 and taken == 2019-06`."""
    fields: str | Sequence[str]
    """Those that each hit is to show."""
    include_query: bool
    group: bool
    """Whether a video gives only its best frame, as it does by default."""
    part: bool
    """The query is a part of the pictures sought. A region implies it."""
    locate: bool
    """Give each hit's box. It implies `part`."""
    trace: bool | None
    """Whether an outside picture's sources are put first. They are if no stage or view is chosen."""
    explain: bool
    exact: bool
    """Score every item, with no shortlist from an approximate index or from quicker views."""
    priors: Priors | None
    """For `bayes`, by image or by class."""
    labels: Labels | None
    """The classes of `priors`, if they are not the folders."""


def check(options: SearchOptions, of_plugins: Iterable[str]) -> None:
    known = {*SearchOptions.__optional_keys__, *of_plugins}
    if unknown := options.keys() - known:
        raise TypeError(f"a search takes no {min(unknown)!r}; {choices(min(unknown), known)}")
    check_whole(options.get("k"), "k")
    check_whole(options.get("offset"), "the offset", 0)
    limit: object = options.get("max_distance")
    if limit is not None and not (isinstance(limit, Real) and limit == limit):
        raise InputError(f"the greatest distance is {limit!r}; give a number")
    if options.get("labels") is not None and options.get("priors") is None:
        raise InputError("in a search, labels only name the classes of priors; give --prior too")


def is_for_part(options: SearchOptions) -> bool:
    given = pipeline_of(options)
    is_given = isinstance(given, Pipeline) and given.part
    return bool(is_given or options.get("part") or options.get("locate"))


def pipeline_of(options: SearchOptions) -> Pipeline | str | None:
    if options.get("pipeline") is None:
        return None
    from semblant.search import given

    return given.read(options["pipeline"])


def stated(options: Mapping[str, object], names: Sequence[str]) -> list[str]:
    return [name for name in names if options.get(name) not in (None, (), [], {})]


def rerankers_of(options: SearchOptions) -> list[str]:
    """Each spec on its own, as one text may chain several: "expansion + diffusion"."""
    texts = texts_of(options.get("rerankers"), "re-rankers")
    return [spec for text in texts if text not in (None, "none") for spec in _THEN.split(text)]
