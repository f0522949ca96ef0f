"""The rules for a first stage, a re-ranker and a promoter, tried in searches of a small collection."""

import dataclasses
from typing import Any

from semblant import DEFAULT_VIEWS, FirstStage, Hits, InputError, Promoter, Reranker
from semblant_testing.pictures import scene
from semblant_testing.rules import ROUNDING, require, require_repeatable, require_same, rule
from semblant_testing.trial import Trial

_FEW, _MANY = 12, 48
# What an index's query language would take for syntax.
_AWKWARD_WORDS = ("it's \"open", "a AND (b* OR", "100% \\ -x:", "żółw 🐢")


def check_first_stage(trial: Trial[FirstStage]) -> None:
    stage = trial.component
    query: dict[str, Any] = {"text": "scene"} if stage.reads_text else {"images": "scene 0.png"}

    def prepare(on: str) -> None:
        remedy = "replace what it wrote, and allow for no items"
        with rule("`prepare` can be run at any time", remedy, on=on), scenes.snapshot() as snapshot:
            stage.prepare(snapshot)

    def search(on: str, **options: Any) -> Hits:
        with rule("it gives a shortlist for each query", "return a list of them, or None", on=on):
            return scenes.search(**query | options, first_stage=trial.spec)

    with trial.collection() as scenes:
        prepare("an empty collection")
        scenes.add({f"scene {n}.png": scene(n) for n in range(_FEW)})
        prepare("new items")
        prepare("the same items")
        for on, within in (("all items", None), ("one item", ["scene 1.png"])):
            with rule("the same query has the same hits", "keep no state"):
                require(search(on, within=within) == search(on, within=within), "they differ")
        for text in _AWKWARD_WORDS if stage.reads_text else ():
            search(f"the words {text!r}", text=text)
        scenes.remove("scene 1.png")
        search("an index that still has a removed item")
        prepare("fewer items")


def check_reranker(trial: Trial[Reranker]) -> None:
    if bool(trial.extractor) != bool(trial.density):
        raise InputError("a re-ranker's own view needs both extractor= and density=; give both")
    images = {f"{n}": scene(n) for n in range(_MANY)}
    options: dict[str, Any] = {"rerankers": trial.spec}
    queries: dict[str, dict[str, Any]] = {
        "an item": {"images": "0"},
        "an outside picture": {"images": scene(99)},
        "several examples": {"images": ["0", "1"], "unlike": "2"},
        "one candidate": {"images": "0", "within": ["1"]},
    }
    with trial.collection() as scenes:
        own = trial.component.view or (trial.extractor and f"{trial.extractor}/{trial.density}")
        scenes.add(images, views=[*DEFAULT_VIEWS, *filter(None, [own])])
        for name, query in queries.items():
            with rule("it gives a distance for each candidate", "return (n,), no NaN", on=name):
                scenes.search(**query, **options)
        require_repeatable(lambda: _distances(scenes.search("0", **options)))
        with rule("a query's hits do not depend on other queries", "keep no state"):
            together = scenes.search_each(["1", "0"], **options)[1]
            require_same(_distances(together), _distances(scenes.search("0", **options)), ROUNDING)
        with rule("an exact copy stays first", "give its order to `candidates.reordered`"):
            for name in ("3", "4", "5"):
                first = [hit.id for hit in scenes.search(images[name], k=1, **options)]
                require(first == [name], "another picture came first")


def check_promoter(trial: Trial[Promoter]) -> None:
    with trial.collection() as scenes:
        scenes.add({f"{n}": scene(n) for n in range(_FEW)})
        scenes.registry.defaults = dataclasses.replace(trial.registry.defaults, promoter=trial.spec)
        with rule("it changes only the order", "call `result.promote`, and leave the distances"):
            promoted, plain = (
                {hit.id: hit.distance for hit in scenes.search(scene(3), k=_FEW, trace=asked)}
                for asked in (True, False)
            )
            require(promoted == plain, "an item or a distance changed")


def _distances(hits: Hits) -> list[float]:
    return [hit.distance for hit in hits]
