"""Finding copies of pictures, and setting them aside with nothing lost."""

from typing import TYPE_CHECKING

import lazy_loader

from semblant import Commands, Hooks, Methods, Registrar, hookimpl, kindspec

if TYPE_CHECKING:
    from semblant_web import Pages

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


class Kinds:
    @kindspec("comparer", checks=f"{__name__}.conformance:check")
    def register_comparers(self, comparers: Registrar) -> None:
        """Add ways to find copies of a picture, and to confirm them against the files."""


@hookimpl
def register_hooks(hooks: Hooks) -> None:
    hooks.add(Kinds)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("duplicates", f"{__name__}.finding:duplicates")
    methods.add("put_back", f"{__name__}.returning:put_back")
    methods.add_property("verdicts", f"{__name__}.verdicts:Verdicts")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("duplicates", f"{__name__}.command:duplicates")


@hookimpl(optionalhook=True)
def register_pages(pages: "Pages") -> None:
    from semblant_duplicates.web import register

    register(pages)
