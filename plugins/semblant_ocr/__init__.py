"""The words in pictures: reading them, and searching by them."""

from __future__ import annotations

from collections.abc import Mapping

import semblant
from semblant import Defaults, Registrar, Spec, Switch, hookimpl

FIELD = "ocr"
BOXES = "_ocr_boxes"
"""A hidden field: as JSON, each word with its left, top, right and bottom in pixels."""


@hookimpl
def register_annotators(annotators: Registrar) -> None:
    annotators.add("ocr", f"{__name__}.annotator:Ocr")


@hookimpl
def register_first_stages(first_stages: Registrar) -> None:
    first_stages.add("ocr", f"{__name__}.stage:WordSearch")


@hookimpl
def register_defaults(defaults: Defaults) -> None:
    defaults.switches += (Switch("ocr", "Read the words in pictures.", extra="ocr"),)
    defaults.term_options["ocr"] = "Search by the words in the pictures, after `index --ocr`."


@hookimpl
def switched_annotators(
    snapshot: semblant.CollectionSnapshot, given: Mapping[str, bool]
) -> dict[str, str | None]:
    """Documents have text of their own, which is kept even if nothing is recognised."""
    manifest = snapshot.manifest
    specs = [Spec.parse(each.spec) for each in manifest.annotators if each.name == "ocr"]
    if given.get("ocr", any(spec.settings.get("recognize", True) for spec in specs)):
        return {"ocr": "ocr"} if "ocr" in given else {}
    return {"ocr": "ocr(recognize=false)" if "documents" in manifest.switches else None}


@hookimpl
def before_commit(snapshot: semblant.CollectionSnapshot) -> None:
    from semblant_ocr import index

    index.update(snapshot)
