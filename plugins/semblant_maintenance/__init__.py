"""Checking a store, backing it up, and following its folders when they move."""

import lazy_loader

from semblant import Commands, Methods, hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add_property("upkeep", f"{__name__}.upkeep:Upkeep")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("check", f"{__name__}.commands:check")
    commands.add("backup", f"{__name__}.commands:backup")
    commands.add("relocate", f"{__name__}.commands:relocate")
