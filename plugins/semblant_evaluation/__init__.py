"""Measuring retrieval, and tuning the views' weights."""

import lazy_loader

from semblant import Commands, Methods, hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("evaluate", f"{__name__}.experiment:evaluate")
    methods.add("tune", f"{__name__}.tuning.tuning:tune")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("evaluate", f"{__name__}.commands:evaluate", f"{__name__}.commands:FORMATS")
    commands.add("tune", f"{__name__}.commands:tune")
