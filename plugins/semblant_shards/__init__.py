"""Indexing and searching on several machines."""

import lazy_loader

from semblant import Commands, Hooks, Methods, Registrar, Registry, hookimpl, kindspec

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


class Kinds:
    @kindspec("scheduler", checks=f"{__name__}.conformance:check")
    def register_schedulers(self, schedulers: Registrar) -> None:
        """Add ways to spread work over several machines."""


@hookimpl
def register_hooks(hooks: Hooks) -> None:
    hooks.add(Kinds)


@hookimpl
def register_schedulers(schedulers: Registrar) -> None:
    schedulers.add("dask", f"{__name__}.dask:Dask")


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("split", f"{__name__}.splitting:split")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("split", f"{__name__}.command:split")


@hookimpl
def open_scheduler(address: str, registry: Registry) -> object:
    from semblant_shards import indexing

    return indexing.connected(address, registry)
