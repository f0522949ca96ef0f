"""Every failure becomes a status and one line, with the cause and the remedy."""

import html
import logging
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

import semblant
from semblant_web import validation

_PAGE = Path(__file__).with_name("static") / "refused.html"
_OF_THE_ROUTER = {
    400: "the body cannot be read; send it again, as JSON in UTF-8",
    404: "there is nothing at this address; check the link",
    405: "this address does not take that method; see /openapi.json",
}

log = logging.getLogger("semblant.web")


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


def worded(error: Exception) -> str:
    """For the page. What names classes is for programmers, and goes to the server's log."""
    is_ours = isinstance(error, semblant.SemblantError)
    if is_ours and isinstance(error, AttributeError):
        return "this needs a plugin that is missing or disabled; see `semblant plugins`"
    if is_ours and not (isinstance(error, semblant.PluginError) and error.__cause__):
        return semblant.shown(error)
    log.error("%s", error, exc_info=None if is_ours else error)
    return f"{'a plugin' if is_ours else 'the server'} failed at this; see what the server printed"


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
        return reply(request, status, worded(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        return reply(request, 422, validation.explained(error.errors(), error.body))

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> Response:
        """No one reads it."""
        return Response(status_code=499)

    async def unrouted(request: Request, error: Any) -> Response:
        response = reply(request, error.status_code, _OF_THE_ROUTER[error.status_code])
        response.headers.update(error.headers or {})
        return response

    for status in _OF_THE_ROUTER:
        app.add_exception_handler(status, unrouted)
