"""The application: the host's routes and its plugins', behind the guard."""

import contextlib
import importlib.metadata
import mimetypes
from collections.abc import AsyncIterator, Sequence
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

import semblant
from semblant_web import errors
from semblant_web.access import Access
from semblant_web.guard import Guard
from semblant_web.indexing import Indexing
from semblant_web.keys import KnownKeys
from semblant_web.pages import STATIC, Pages
from semblant_web.redaction import Redaction
from semblant_web.routes import containers, editing, items, search, state, uploads
from semblant_web.site import MAX_UPLOAD, Site, note_writing

# Some systems call scripts plain text, and a browser will not run such a module.
mimetypes.add_type("text/javascript", ".js")


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with app.state.site.running():
        yield


def create_app(
    collection: semblant.Collection,
    access: Access | None = None,
    *,
    max_upload: int = MAX_UPLOAD,
    index: Sequence[str] = (),
    watch: bool | None = None,
    **options: Any,
) -> FastAPI:
    """The page and its routes over an open collection, which stays the caller's to close.

    The folders in `index` are indexed in the background once it has started, and again after each
    change unless `watch` is False. With no `index`, `watch` follows the collection's own folders.
    `options` are for plugins, such as `aside`, the folder that duplicates are moved to.
    """
    site = Site(collection, max_upload)
    pages = Pages(site, options)
    pages.add_service(Indexing(site, index, watch=bool(index) if watch is None else watch))
    for routes in (state, items, containers, editing, search, uploads):
        pages.add_routes(routes.router)
    pages.add_screen("/", "search/browse.js", menu="Search", needs_items=True)
    pages.add_screen("/search", "search/search.js", menu="Search", needs_items=True)
    pages.add_document("/", lambda: HTMLResponse(pages.owners_page()))
    pages.gather()

    app = FastAPI(
        title="Semblant",
        version=importlib.metadata.version("semblant"),
        lifespan=_lifespan,
        responses={"4XX": {"model": errors.Problem, "description": "The cause and the remedy"}},
        # These two pages would load their scripts from the network.
        docs_url=None,
        redoc_url=None,
        # These would hand requests, with their tokens and codes, to the host's OpenTelemetry.
        telemetry={"tracing": False, "logs": False},
    )
    app.state.site, app.state.pages = site, pages
    app.add_middleware(Guard, access or Access(), max_upload, tuple(pages.public))
    app.add_middleware(Redaction, tuple(pages.public))
    errors.install(app)
    checks = [Depends(KnownKeys(pages.api)), Depends(note_writing)]
    app.include_router(pages.api, dependencies=checks)
    app.include_router(pages.documents)
    for name, folder in pages.folders.items():
        app.mount(f"/static/{name}", StaticFiles(directory=folder))
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
