"""The built-in commands, one in each file. They register through the public hook."""

import lazy_loader

from semblant import Commands, hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("index", f"{__name__}.index:index")
    commands.add("search", f"{__name__}.search:search", formats=f"{__name__}.search:FORMATS")
    commands.add("list", f"{__name__}.fields:items", formats="semblant_cli:PATH_FORMATS")
    commands.group("fields", "Give items fields of your own, to filter and label them by.")
    commands.add("fields import", f"{__name__}.fields:import_")
    commands.add("fields list", f"{__name__}.fields:list_")
    commands.add("fields remove", f"{__name__}.fields:remove")
    commands.group("tag", "Add a tag to items, or take one away.")
    commands.add("tag add", f"{__name__}.tag:add")
    commands.add("tag remove", f"{__name__}.tag:remove")
    commands.add("info", f"{__name__}.info:info")
    commands.add("remove", f"{__name__}.remove:remove")
    commands.add("plugins", f"{__name__}.plugins:plugins")
    commands.add("plugins new", f"{__name__}.plugins:new")
    commands.add("demo", f"{__name__}.demo:demo")
