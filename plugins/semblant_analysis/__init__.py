"""Distances, classes, outliers, clusters and maps of a collection."""

from typing import TYPE_CHECKING

import lazy_loader

from semblant import Commands, Hooks, Methods, Registrar, hookimpl, kindspec

if TYPE_CHECKING:
    from semblant_web import Pages

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


class Kinds:
    @kindspec("mapper", checks=f"{__name__}.conformance:check")
    def register_mappers(self, mappers: Registrar) -> None:
        """Add ways to turn distances into points in the plane."""


@hookimpl
def register_hooks(hooks: Hooks) -> None:
    hooks.add(Kinds)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("distances", f"{__name__}.methods:distances")
    methods.add("vectors", f"{__name__}.methods:vectors")
    methods.add("classify", f"{__name__}.methods:classify")
    methods.add("doubts", f"{__name__}.methods:doubts")
    methods.add("outliers", f"{__name__}.methods:outliers")
    methods.add("bayes_error", f"{__name__}.methods:bayes_error")
    methods.add("cluster", f"{__name__}.methods:cluster")
    methods.add("map", f"{__name__}.methods:map")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add(
        "outliers",
        f"{__name__}.commands.outliers:outliers",
        formats=f"{__name__}.commands.outliers:FORMATS",
    )
    commands.add("classify", f"{__name__}.commands.classify:classify")
    commands.add("distances", f"{__name__}.commands.distances:distances")
    commands.add("cluster", f"{__name__}.commands.cluster:cluster")
    commands.add("map", f"{__name__}.commands.maps:map_")


@hookimpl(optionalhook=True)
def register_pages(pages: "Pages") -> None:
    from semblant_analysis.web import register

    register(pages)
