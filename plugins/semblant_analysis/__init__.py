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
    methods.add("distances", f"{__name__}.distances:distances")
    methods.add("vectors", f"{__name__}.vectors:vectors")
    methods.add("classify", f"{__name__}.classification.classify:classify")
    methods.add("doubts", f"{__name__}.classification.doubts:doubts")
    methods.add("outliers", f"{__name__}.outliers:outliers")
    methods.add("bayes_error", f"{__name__}.classification.bayes_error:bayes_error")
    methods.add("cluster", f"{__name__}.clustering.cluster:cluster")
    methods.add("map", f"{__name__}.mapping.mapping:map_")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("outliers", f"{__name__}.commands:outliers", "semblant_cli:PATH_FORMATS")
    commands.add("classify", f"{__name__}.commands:classify")
    commands.add("distances", f"{__name__}.commands:distances")
    commands.add("cluster", f"{__name__}.commands:cluster")
    commands.add("map", f"{__name__}.commands:map_")


@hookimpl(optionalhook=True)
def register_pages(pages: "Pages") -> None:
    from semblant_analysis.web import register

    register(pages)
