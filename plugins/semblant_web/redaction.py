"""Keeping tokens, studies' links and participants' keys out of the host's logs and traces."""

from dataclasses import dataclass
from urllib.parse import quote

from opentelemetry import trace
from starlette.types import ASGIApp, Receive, Scope, Send

# OpenTelemetry's names for a request's address, present and former.
_ADDRESSES = ("url.path", "url.query", "url.full", "http.target", "http.url")


@dataclass(frozen=True)
class Redaction:
    """The routes get a copy of the request. The server logs the original, which is redacted."""

    app: ASGIApp
    public: tuple[str, ...]
    """How the paths start that anyone may ask for, and whose rest may therefore be a secret."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        own = dict(scope)
        prefix = next(filter(scope["path"].startswith, self.public), None)
        path = prefix or scope["path"]
        scope.update(path=path, raw_path=quote(path).encode(), query_string=b"")
        span = trace.get_current_span()
        span.set_attributes(dict.fromkeys(_ADDRESSES, path) | {"url.query": ""})
        try:
            return await self.app(own, receive, send)
        except Exception as error:
            if prefix is None:
                raise
            # The server logs it, and its message may quote a participant's code.
            bare = RuntimeError(f"{type(error).__name__} in a request to {prefix}")
            raise bare.with_traceback(error.__traceback__) from None
