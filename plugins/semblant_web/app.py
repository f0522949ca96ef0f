"""The application: the routes, behind the guard."""

import contextlib
import importlib.metadata
import mimetypes
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

import semblant
from semblant_web import errors
from semblant_web.access import Access
from semblant_web.guard import Guard
from semblant_web.keys import KnownKeys
from semblant_web.routes import (
    duplicates,
    editing,
    items,
    maps,
    people,
    results,
    search,
    sorting,
    state,
    studies,
    uploads,
)
from semblant_web.services import Services

_STATIC = Path(__file__).with_name("static")

# Some systems call scripts plain text, and a browser will not run such a module.
mimetypes.add_type("text/javascript", ".js")

_API = APIRouter(prefix="/api")
_OF_PICTURES = state, items, editing, search, uploads, maps, duplicates
for _routes in (*_OF_PICTURES, studies, people, results, sorting):
    _API.include_router(_routes.router)
_KNOWN_KEYS = Depends(KnownKeys(_API))


def create_app(
    collection: semblant.Collection,
    access: Access | None = None,
    *,
    max_upload: int = 32_000_000,
    index: Sequence[str] = (),
    aside: Path | None = None,
) -> FastAPI:
    """The page and its routes over an open collection, which stays the caller's to close.

    The folders in `index` are indexed in the background once it has started. Duplicates are
    moved to `aside`, or else to a folder beside the store.
    """
    services = Services(collection, max_upload, index, aside)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        services.indexing.start()
        yield
        services.indexing.stop()
        services.learning.stop()
        services.mapping.stop()
        services.cleanup.stop()

    app = FastAPI(
        title="Semblant",
        version=importlib.metadata.version("semblant"),
        lifespan=lifespan,
        responses={"4XX": {"model": errors.Problem, "description": "The cause and the remedy"}},
        # These two pages would load their scripts from the network.
        docs_url=None,
        redoc_url=None,
        # A trace would hand addresses, with their tokens and keys, to the host's collector.
        telemetry={"tracing": False},
    )
    app.state.services = services
    app.add_middleware(Guard, access or Access(), max_upload)
    errors.install(app)
    app.include_router(_API, dependencies=[_KNOWN_KEYS])
    app.mount("/static", StaticFiles(directory=_STATIC))

    # The pages take any key, as mail programs and recruiting sites add their own to a link.
    @app.get("/", include_in_schema=False)
    def owners_page() -> FileResponse:
        return FileResponse(_STATIC / "owner.html")

    @app.get("/sort/{link}", include_in_schema=False)
    def participants_page(link: str) -> FileResponse:
        services.invitations.with_link(link)
        return FileResponse(_STATIC / "participant.html")

    return app
