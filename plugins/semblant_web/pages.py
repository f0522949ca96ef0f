"""What plugins add to the web page."""

import html
import json
import re
import string
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from fastapi import APIRouter, Depends, Response

from semblant import InputError, PluginError, SemblantError
from semblant_web.guard import require_owner
from semblant_web.site import Site

T = TypeVar("T")

STATIC = Path(__file__).with_name("static")


class Pages:
    """What `register_pages` is handed. All that it adds is the owner's alone, unless `public`."""

    def __init__(self, site: Site, options: dict[str, Any]) -> None:
        self.site = site
        self.api, self.documents = APIRouter(prefix="/api"), APIRouter(include_in_schema=False)
        self.public = ["/static/"]
        self.folders: dict[str, Path] = {}
        self.added: dict[str, tuple[slice, slice]] = {}
        """Which of the routes and of the screens each plugin has added."""
        self._unused = {name: value for name, value in options.items() if value is not None}
        self.screens: dict[str, dict[str, Any]] = {}
        self._actions: list[dict[str, str]] = []

    def add_routes(self, router: APIRouter, *, public: bool = False) -> None:
        """Serve a router under `/api`. A public one needs a prefix, and no token."""
        self.api.include_router(router, dependencies=self._access("/api", router.prefix, public))

    def add_document(
        self, path: str, endpoint: Callable[..., Response], *, public: bool = False
    ) -> None:
        """Serve a page of its own. It takes any key, as mail programs add theirs to a link."""
        self.documents.add_api_route(path, endpoint, dependencies=self._access("", path, public))

    def add_static(self, name: str, folder: Path) -> None:
        """Serve a folder to anyone, at `/static/NAME/`. The owner's page loads its `NAME.css`."""
        if name in self.folders or (STATIC / name).exists() or not re.fullmatch(r"[\w-]+", name):
            raise PluginError(f"the static folder {name!r} is taken or is no word; rename it")
        if not folder.is_dir():
            raise PluginError(f"there is no folder {folder}; put it in the plugin's package")
        self.folders[name] = folder

    def add_screen(self, path: str, script: str, *, menu: str, needs_items: bool = False) -> None:
        """Show at `#PATH` what the default export of `/static/SCRIPT` gives.

        Screens that name one `menu` entry share it, and it leads to the first.
        """
        if path in self.screens or not re.fullmatch(r"/[\w/-]*", path):
            raise PluginError(f"the screen {path!r} is taken or is not like /name; rename it")
        name, _, file = script.partition("/")
        if not (self.folders.get(name, STATIC / name) / file).is_file():
            raise PluginError(f"there is no script /static/{script}; call add_static first")
        self.screens[path] = {"script": script, "menu": menu, "needsItems": needs_items}

    def add_action(self, label: str, path: str, *, short: str = "") -> None:
        """Offer a button on any selection of items, which leads to `#PATH?selection=KEY`."""
        if path not in self.screens:
            raise PluginError(f"the action {label!r} leads to no screen; call add_screen first")
        self._actions.append({"label": label, "short": short or label, "path": path})

    def add_service(self, service: T) -> T:
        """Keep an object for routes. A context manager is entered and left with the server."""
        if type(service) in self.site.services:
            raise PluginError(f"there is a {type(service).__name__} already; add only one")
        self.site.services[type(service)] = service
        return service

    def option(self, name: str) -> Any:
        """Take a keyword argument of `create_app`, or None. One that no plugin takes is refused."""
        return self._unused.pop(name, None)

    def gather(self) -> None:
        """Call every plugin's hook."""
        for owner, register in self.site.collection.registry.implementations("register_pages"):
            routes, screens = len(self.api.routes), len(self.screens)
            try:
                register(pages=self)
            except Exception as error:
                cause = (
                    error if isinstance(error, SemblantError) else f"{error!r}; mend or disable it"
                )
                raise PluginError(f"register_pages of {owner} failed: {cause}") from error
            self.added[owner] = (
                slice(routes, len(self.api.routes)),
                slice(screens, len(self.screens)),
            )
        for name in self._unused:
            raise InputError(f"no plugin takes --{name}; leave it out, or enable the one that does")

    def owners_page(self) -> str:
        styles = [
            f"{n}/{n}.css" for n, folder in self.folders.items() if (folder / f"{n}.css").exists()
        ]
        return string.Template((STATIC / "owner.html").read_text("utf-8")).substitute(
            styles="".join(f'<link rel="stylesheet" href="/static/{path}">' for path in styles),
            pages=html.escape(json.dumps({"screens": self.screens, "actions": self._actions})),
        )

    def _access(self, root: str, path: str, public: bool) -> list[Any]:
        """The guard lets anyone past a public prefix, so every other route checks for itself."""
        if not public:
            return [Depends(require_owner)]
        if not (prefix := path.partition("{")[0]).strip("/"):
            raise PluginError("public routes have no prefix; give them one, such as /guests")
        self.public.append(root + prefix)
        return []
