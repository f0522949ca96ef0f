"""The conformance check of a plugin that adds to the page."""

import http.client
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import urljoin

from fastapi.openapi.utils import get_openapi
from starlette.routing import BaseRoute

import semblant
from semblant_web import server
from semblant_web.access import Access
from semblant_web.app import create_app
from semblant_web.pages import Pages

Get = Callable[[str], tuple[int, str]]
Paths = dict[str, dict[str, Any]]

_IMPORT = re.compile(r"""^(?:import|export|})[^"'\n=(]*["'](.+?)["']""", re.MULTILINE)
_MARKUP = re.compile(r"\.(inner|outer)HTML|insertAdjacentHTML|\beval\(")


def check_pages(collection: semblant.Collection, plugin: str) -> list[str]:
    """What is wrong with the pages of the plugin of this name, on a real server, a line for each."""
    access = Access(token=secrets.token_urlsafe(24))
    app = create_app(collection, access)
    pages: Pages = app.state.pages
    routes, screens = pages.added[plugin]
    own, earlier = _paths(pages.api.routes[routes]), _paths(pages.api.routes[: routes.start])
    scripts = [f"/static/{screen['script']}" for screen in pages.screens.values()][screens]
    with server.running(app) as port:

        def get(path: str) -> tuple[int, str]:
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("GET", path, headers={"Authorization": f"Bearer {access.token}"})
            with connection.getresponse() as reply:
                text = reply.read().decode(errors="replace")
            connection.close()
            return reply.status, text

        return [*_route_faults(own, earlier, get), *_script_faults(scripts, get)]


def _paths(routes: Sequence[BaseRoute]) -> Paths:
    paths: Paths = get_openapi(title="Semblant", version="0", routes=routes)["paths"]
    return paths


def _route_faults(own: Paths, earlier: Paths, get: Get) -> Iterator[str]:
    for path, methods in own.items():
        if methods.keys() & earlier.get(path, {}):
            yield f"{path} is taken, so it is never reached; put the plugin's name in its path"
        if not all("description" in route for route in methods.values()):
            yield f"{path} is not described in /openapi.json; give its function a docstring"
        if "get" in methods and get(re.sub(r"{\w+}", "0", path))[0] >= 500:
            yield f"GET {path} fails; raise a SemblantError for what it cannot do"


def _script_faults(screens: list[str], get: Get) -> Iterator[str]:
    for path in (scripts := [*screens]):
        status, text = get(path)
        if status != 200:
            yield f"{path} is imported but not served; correct the import, or add the file"
        elif path in screens and "export default" not in text:
            yield f"{path} has no default export; export the function that draws the screen"
        elif _MARKUP.search(text):
            yield f"{path} turns text into markup or code; build elements with h()"
        scripts += {urljoin(path, name) for name in _IMPORT.findall(text)} - {*scripts}
