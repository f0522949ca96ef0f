"""Training sets, read and written in their usual formats."""

import lazy_loader

from semblant import Commands, Methods, hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("import_dataset", f"{__name__}.importing:import_dataset")
    methods.add("export_dataset", f"{__name__}.exporting:export_dataset")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.group("dataset", "Import, check and export training sets.")
    commands.add("dataset import", f"{__name__}.commands:import_")
    commands.add("dataset export", f"{__name__}.commands:export")
