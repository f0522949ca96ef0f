"""Every failure becomes a status and one line, with the cause and the remedy."""

import html
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

import semblant

_PAGE = Path(__file__).with_name("static") / "refused.html"


class NotFoundError(semblant.SemblantError):
    """What a request names is not there."""


class ConflictError(semblant.SemblantError):
    """A request would overwrite something, or comes too late."""


class MalformedError(semblant.SemblantError):
    """A request has a key that would have no effect."""


class UnauthorizedError(semblant.SemblantError):
    """A request lacks the owner's token."""


class Problem(BaseModel):
    detail: str


_STATUSES = {
    UnauthorizedError: 401,
    NotFoundError: 404,
    # A collection lacks the methods of a plugin that is disabled.
    AttributeError: 404,
    ConflictError: 409,
    MalformedError: 422,
    semblant.StoreError: 503,
    semblant.PluginError: 500,
}


def reply(request: Request, status: int, message: str) -> Response:
    """A page for someone who followed a link, and JSON for a program."""
    message = semblant.shown(message)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    if "text/html" in request.headers.get("accept", ""):
        page = _PAGE.read_text("utf-8").replace("{message}", html.escape(message))
        return HTMLResponse(page, status, headers)
    return JSONResponse(Problem(detail=message).model_dump(), status, headers)


def install(app: FastAPI) -> None:
    @app.exception_handler(semblant.SemblantError)
    async def refused(request: Request, error: semblant.SemblantError) -> Response:
        status = next((s for kind, s in _STATUSES.items() if isinstance(error, kind)), 400)
        return reply(request, status, str(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:])) or "the body"
        return reply(request, 422, f"{field} is not valid ({first['msg']}); correct it")

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> Response:
        """No one reads it."""
        return Response(status_code=499)

    @app.exception_handler(404)
    async def unknown(request: Request, error: Exception) -> Response:
        return reply(request, 404, "there is nothing at this address; check the link")
