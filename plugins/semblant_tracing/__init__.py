"""Finding where a picture came from: `trace`, and the sources that a search puts first."""

import lazy_loader

from semblant import Commands, Defaults, Methods, Recipe, Registrar, hookimpl

# Not its `__dir__`, which would hide the hooks from pluggy.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_promoters(promoters: Registrar) -> None:
    promoters.add("sources", f"{__name__}.sources:Sources")


@hookimpl
def register_defaults(defaults: Defaults) -> None:
    defaults.promoter = "sources"
    defaults.recipes["trace"] = Recipe(
        "sum",
        ("likelihood",),
        "rescore",
        rerankers=("geometry", "pixels"),
        fallback=("correlation", "pixels(depth=3)"),
    )
    # For every picture of a collection. A source's votes nearly always lead, so it stops sooner.
    quick = "geometry(patience=2)", "pixels"
    defaults.recipes["versions"] = Recipe("sum", ("likelihood",), "rescore", rerankers=quick)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("trace", f"{__name__}.tracing:trace", on="Searchable")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("trace", f"{__name__}.command:trace", formats="semblant_cli:PATH_FORMATS")
