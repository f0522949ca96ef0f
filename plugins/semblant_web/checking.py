"""The conformance check of a plugin that adds to the page."""

import http.client
import re
import secrets
from collections.abc import Callable, Iterator
from urllib.parse import urljoin

from fastapi.openapi.utils import get_openapi

import semblant
from semblant_web import server
from semblant_web.access import Access
from semblant_web.app import create_app
from semblant_web.pages import Pages
from semblant_web.site import Site

Get = Callable[[str], tuple[int, str]]

_IMPORT = re.compile(r"""^(?:import|export|})[^"'\n=(]*["'](.+?)["']""", re.MULTILINE)
_MARKUP = re.compile(r"\.(inner|outer)HTML|insertAdjacentHTML|\beval\(")


def check_pages(collection: semblant.Collection, plugin: str) -> list[str]:
    """What is wrong with the pages of the plugin of this name, on a real server, a line for each."""
    access = Access(token=secrets.token_urlsafe(24))
    app, own = create_app(collection, access), Pages(Site(collection), {})
    dict(collection.registry.implementations("register_pages"))[plugin](pages=own)
    with server.running(app) as port:

        def get(path: str) -> tuple[int, str]:
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("GET", path, headers={"Authorization": f"Bearer {access.token}"})
            with connection.getresponse() as reply:
                text = reply.read().decode(errors="replace")
            connection.close()
            return reply.status, text

        return [*_route_faults(own, get), *_script_faults(own, get)]


def _route_faults(own: Pages, get: Get) -> Iterator[str]:
    for path, methods in get_openapi(title="-", version="0", routes=own.api.routes)[
        "paths"
    ].items():
        if not all("description" in route for route in methods.values()):
            yield f"{path} is not described in /openapi.json; give its function a docstring"
        if "get" in methods and get(re.sub(r"{\w+}", "0", path))[0] >= 500:
            yield f"GET {path} fails; raise a SemblantError for what it cannot do"


def _script_faults(own: Pages, get: Get) -> Iterator[str]:
    screens = [f"/static/{screen['script']}" for screen in own.screens.values()]
    for path in (scripts := [*screens]):
        status, text = get(path)
        if status != 200:
            yield f"{path} is imported but not served; correct the import, or add the file"
        elif path in screens and "export default" not in text:
            yield f"{path} has no default export; export the function that draws the screen"
        elif _MARKUP.search(text):
            yield f"{path} turns text into markup or code; build elements with h()"
        scripts += {urljoin(path, name) for name in _IMPORT.findall(text)} - {*scripts}
