"""Measuring retrieval, and tuning the views' weights."""

import lazy_loader

from semblant import Commands, Methods, hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("evaluate", f"{__name__}.methods:evaluate")
    methods.add("evaluate_study", f"{__name__}.methods:evaluate_study")
    methods.add("tune", f"{__name__}.methods:tune")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add(
        "evaluate",
        f"{__name__}.commands.evaluate:evaluate",
        formats=f"{__name__}.commands.evaluate:FORMATS",
    )
    commands.add("tune", f"{__name__}.commands.tune:tune")
