"""The web page: `serve`, and the hook by which plugins add their own routes and screens."""

from typing import TYPE_CHECKING

import lazy_loader

from semblant import Commands, Hooks, hookimpl, hookspec

if TYPE_CHECKING:
    from semblant_web.pages import Pages

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


class Specs:
    @hookspec
    def register_pages(self, pages: "Pages") -> None:
        """Add to the web page. It runs only when a server is made, so do its imports in it."""


@hookimpl
def register_hooks(hooks: Hooks) -> None:
    hooks.add(Specs)


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("serve", f"{__name__}.command:serve")
