"""The rules for a re-ranker, which is tried in searches of a small collection."""

import copy
from typing import Any

from semblant import collection
from semblant.components.reranker import Reranker
from semblant.plugins import settings
from semblant.plugins.catalogue import Catalogue, Registration
from semblant.plugins.registry import Registry
from semblant.search.hits import Hits
from semblant.utils.errors import InputError
from semblant.views.view import DEFAULT_VIEWS
from semblant_testing import pictures
from semblant_testing.rules import ROUNDING, require, require_repeatable, require_same, rule
from semblant_testing.trial import Trial

_ITEMS = 48
_NAME = "the-reranker-under-check"


def check(trial: Trial[Reranker]) -> None:
    reranker, registry = trial.component, _with(trial.component, trial.registry)
    if bool(trial.extractor) != bool(trial.density):
        raise InputError("a re-ranker's own view needs both extractor= and density=; give both")
    images = {f"{n}": pictures.scene(n, (64, 48)) for n in range(_ITEMS)}
    options: dict[str, Any] = {"rerankers": str(settings.written(_NAME, reranker, every=True))}
    with collection.open(":memory:", registry=registry) as scenes:
        scenes.add(images, views=DEFAULT_VIEWS)
        own = reranker.view or (trial.extractor and f"{trial.extractor}/{trial.density}")
        if own:
            scenes.add(images, views=own)
        queries: dict[str, dict[str, Any]] = {
            "an item": {"images": "0"},
            "an outside picture": {"images": pictures.scene(99, (64, 48))},
            "several examples": {"images": ["0", "1"], "unlike": "2"},
            "one candidate": {"images": "0", "within": ["1"]},
        }
        for name, query in queries.items():
            with rule(
                "it gives a distance for each candidate", "return (n,), with no NaN", on=name
            ):
                scenes.search(**query, **options)
        require_repeatable(lambda: _distances(scenes.search("0", **options)))
        with rule("a query's hits do not depend on other queries", "keep no state"):
            together = scenes.search_each(["1", "0"], **options)[1]
            require_same(_distances(together), _distances(scenes.search("0", **options)), ROUNDING)
        with rule("an exact copy stays first", "give its order to `candidates.reordered`"):
            for name in ("3", "4", "5"):
                first = [hit.id for hit in scenes.search(images[name], k=1, **options)]
                require(first == [name], "another picture came first")


def _with(reranker: Reranker, registry: Registry) -> Registry:
    """A copy that has it, whether it is registered or not."""
    extended = copy.copy(registry)
    extended.rerankers = Catalogue("reranker")
    entry = Registration("reranker", _NAME, None, __name__, type(reranker))
    extended.rerankers.entries = registry.rerankers.entries | {(_NAME, None): entry}
    return extended


def _distances(hits: Hits) -> list[float]:
    return [hit.distance for hit in hits]
