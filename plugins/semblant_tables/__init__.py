"""Reading a table as people save it: CSV in any dialect and encoding, or a workbook."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import lazy_loader

from semblant import hookimpl

if TYPE_CHECKING:
    from semblant import Array, CollectionSnapshot, Labels, Methods, Priors

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("read", f"{__name__}.fields:read", on="Fields")
    for result in ("Hits", "Rankings"):
        methods.add("to_trec", f"{__name__}.trec:to_trec", on=result)


@hookimpl
def read_text_file(path: os.PathLike[str] | str) -> str:
    from semblant_tables.text import read_text

    return read_text(path)


@hookimpl
def item_priors(
    snapshot: CollectionSnapshot, priors: Priors, labels: Labels | None
) -> Callable[[Array], Array]:
    from semblant_tables.priors import negative_logs

    return negative_logs(snapshot, priors, labels)
