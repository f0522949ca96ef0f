"""Finding the faults of a training set, reviewing them, and choosing from it."""

from typing import TYPE_CHECKING

import lazy_loader

from semblant import Commands, Methods, Registrar, hookimpl

if TYPE_CHECKING:
    from semblant_web import Pages

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_annotators(annotators: Registrar) -> None:
    annotators.add("quality", f"{__name__}.quality:Quality")


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("check_dataset", f"{__name__}.checking:check_dataset")
    methods.add("findings", f"{__name__}.review:findings")
    methods.add("decide", f"{__name__}.review:decide")
    methods.add("search_box", f"{__name__}.box_search:search_box")
    methods.add("sample", f"{__name__}.sampling:sample")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.group("dataset", "Import, check and export training sets.")
    commands.add("dataset check", f"{__name__}.commands:check")
    commands.add("dataset search", f"{__name__}.commands:search", "semblant_cli:PATH_FORMATS")
    commands.add("sample", f"{__name__}.commands:sample", "semblant_cli:PATH_FORMATS")


@hookimpl(optionalhook=True)
def register_pages(pages: "Pages") -> None:
    from semblant_curation.web import register

    register(pages)
