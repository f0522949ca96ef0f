"""The rules for a first stage and for a promoter, which are tried in searches of a small collection."""

import contextlib
import copy
import dataclasses
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from semblant import collection
from semblant.components.first_stage import FirstStage
from semblant.components.promoter import Promoter
from semblant.plugins import settings
from semblant.plugins.catalogue import Catalogue, Registration
from semblant_testing import pictures
from semblant_testing.rules import require, rule
from semblant_testing.trial import Trial

_ITEMS = 12
_NAME = "the-stage-under-check"


def check_first_stage(trial: Trial[FirstStage]) -> None:
    stage, spec = trial.component, _spec(trial)
    with _scenes(trial, "first_stages") as scenes:
        with rule("`prepare` can be run again", "replace what it wrote"), scenes.snapshot() as now:
            stage.prepare(now)
            stage.prepare(now)
        query: dict[str, Any] = {"text": "scene"} if stage.reads_text else {"images": "scene 0.png"}
        for within in (None, ["scene 1.png"]):
            with rule("it gives a shortlist for each query", "return a list of them, or None"):
                hits = scenes.search(**query, first_stage=spec, within=within)
            with rule("the same query has the same hits", "keep no state"):
                again = scenes.search(**query, first_stage=spec, within=within)
                require(again == hits, "they differ")


def check_promoter(trial: Trial[Promoter]) -> None:
    query = pictures.scene(3, (64, 48))
    with _scenes(trial, "promoters") as scenes:
        scenes.registry.defaults = dataclasses.replace(
            trial.registry.defaults, promoter=_spec(trial)
        )
        with rule("it changes only the order", "call `result.promote`, and leave the distances"):
            promoted, plain = (
                {hit.id: hit.distance for hit in scenes.search(query, k=_ITEMS, trace=asked)}
                for asked in (True, False)
            )
            require(promoted == plain, "an item or a distance changed")


def _spec(trial: Trial[Any]) -> str:
    return str(settings.written(_NAME, trial.component, every=True))


@contextlib.contextmanager
def _scenes(trial: Trial[Any], kinds: str) -> Iterator[collection.Collection]:
    """Its registry has that component, and no other of its kind."""
    kind, registry = trial.component.kind, copy.copy(trial.registry)
    catalogue: Catalogue[Any] = Catalogue(kind)
    catalogue.entries[_NAME, None] = Registration(
        kind, _NAME, None, __name__, type(trial.component)
    )
    setattr(registry, kinds, catalogue)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        collection.open(Path(scratch, "store"), create=True, registry=registry) as scenes,
    ):
        scenes.add({f"scene {n}.png": pictures.scene(n, (64, 48)) for n in range(_ITEMS)})
        yield scenes
