"""What `index` and a search do unless their options say otherwise. Plugins supply it, as specs."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Recipe:
    """The stages of one kind of search."""

    fusion: str
    feedback: tuple[str, ...]
    """The first of them that suits the distances' scale is used."""
    rescorer: str
    """The re-ranker for a view whose criterion has a `shortlist`. It gets `view` and `depth`."""
    verifier: str | None = None
    """Takes the rescorer's place if the criterion also has a match threshold, `certain`."""
    rerankers: tuple[str, ...] = ()
    """They follow when several views are fused, or with `rerank=True`."""
    fallback: tuple[str, ...] = ()
    """If a trace finds no source, these follow a search for a whole image, and then one for a part."""
    text_feedback: tuple[str, ...] = ()
    """They come before `feedback` if a query has several texts, or an unlike one."""


@dataclass(frozen=True)
class Switch:
    """An option of `index` that a collection remembers: `--NAME` and `--no-NAME`, or `NAME=True`."""

    name: str
    summary: str
    extra: str | None = None
    """The extra of Semblant without which it cannot be turned on."""


@dataclass
class Defaults:
    """What `register_defaults` is handed to change. A later plugin has the last word."""

    views: tuple[str, ...] = ()
    """Those of a new collection."""
    neural_views: tuple[str, ...] = ()
    """Those that `neural=True` adds. They are downloaded once the others are filled."""
    switches: tuple[Switch, ...] = ()
    """Plugins' own options of `index`. Those that are on are in `snapshot.manifest.switches`."""
    term_options: dict[str, str] = field(default_factory=dict)
    """By name, the help of each first stage that has words of its own: `search --NAME WORDS`."""
    recipes: dict[str, Recipe] = field(default_factory=dict)
    """By the kind of search: "whole", "part" or "trace"."""
    prior_criterion: str | None = None
    """The criterion that priors imply."""
    locator: str | None = None
    """A view to locate a part with, made from the hits' files if the collection has none that can."""
    promoter: str | None = None
    """What puts a picture's sources first."""
    vector_density: str | None = None
    """The density that holds a learned view's vectors."""
    comparer: str | None = None
    """What `duplicates` finds near copies with."""
