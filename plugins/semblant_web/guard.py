"""The checks that every request passes before it reaches a route."""

import re
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semblant_web import errors
from semblant_web.access import Access

_OWNERS = "this is for the collection's owner; open the link that `semblant serve` printed"
_TAKE_PICTURES = ("/api/uploads", "/api/items", "/api/search", "/api/search/export")
_MAX_PUBLIC_JSON = 100_000
# Enough for the numbers of a million items.
_MAX_OWNERS_JSON = 16_000_000
_HOST = re.compile(r"(?:\[(?P<address>[\da-f:.]+)\]|(?P<name>[\w.-]+))(?::(?P<port>\d+))?")
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """Plain ASGI middleware, through which a route can see that its client has left."""

    app: ASGIApp
    access: Access
    max_upload: int
    public: tuple[str, ...]
    """How the paths start that need no token."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        """The reply to a request that is to go no further."""
        host = _HOST.fullmatch(request.headers.get("host", "").lower())
        if not host or not self.access.answers_to(host["address"] or host["name"]):
            return errors.reply(
                request, 400, "the server does not go by this name; add it with --allow-host"
            )
        if _is_from_another_site(request, host[0]):
            return errors.reply(
                request, 403, "the request comes from another site; use the server's own page"
            )
        # Browsers do not keep cookies apart by port, so each server names its own.
        cookie = f"semblant-{host['port'] or 'token'}"
        return self._check_owner(request, cookie) or self._check_size(request)

    def _check_owner(self, request: Request, cookie: str) -> Response | None:
        path = request.scope["path"]
        if (
            self.access.token
            and path == "/"
            and self.access.is_owner(request.query_params.get("token", ""))
        ):
            # The token moves out of the address, which people copy, and out of scripts' reach.
            response = RedirectResponse("/", 303)
            secure = request.scope["scheme"] == "https"
            response.set_cookie(cookie, self.access.token, httponly=True, secure=secure)
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        request.state.is_owner = any(
            map(self.access.is_owner, [bearer, request.cookies.get(cookie, "")])
        )
        if request.state.is_owner or path.startswith(self.public):
            return None
        return errors.reply(request, 401, _OWNERS)

    def _check_size(self, request: Request) -> Response | None:
        """The HTTP server holds a body to the length that it declares."""
        if "transfer-encoding" in request.headers:
            return errors.reply(request, 411, "the body's size is not given; send Content-Length")
        if (path := request.scope["path"]) in _TAKE_PICTURES:
            limit, remedy = self.max_upload, "use a smaller picture, or raise --max-upload"
        else:
            limit = _MAX_PUBLIC_JSON if path.startswith(self.public) else _MAX_OWNERS_JSON
            remedy = "send less"
        if int(request.headers.get("content-length", 0)) <= limit:
            return None
        return errors.reply(request, 413, f"that is over the limit of {limit / 1e6:g} MB; {remedy}")


async def require_owner(request: Request) -> None:
    if not request.state.is_owner:
        raise errors.UnauthorizedError(_OWNERS)


def _is_from_another_site(request: Request, host: str) -> bool:
    """Following a link from elsewhere is fine, and is how participants arrive."""
    headers = request.headers
    if "origin" in headers:
        return headers["origin"].lower() not in (f"http://{host}", f"https://{host}")
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_foreign and headers.get("sec-fetch-mode") != "navigate"
