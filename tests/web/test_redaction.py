"""A host's own uvicorn and OpenTelemetry providers are handed no token, link, key or code."""

import logging
import threading
from unittest.mock import MagicMock

import httpx2
import pytest
import uvicorn
from opentelemetry import logs, trace
from starlette.middleware.opentelemetry import OpenTelemetryMiddleware

from semblant_studies.web.participants import Participants
from semblant_web import Access, create_app, server

TOKEN, CODE = "a-long-enough-token", "PARTICIPANT42"


class Span(trace.NonRecordingSpan):
    def __init__(self, attributes):
        super().__init__(trace.INVALID_SPAN_CONTEXT)
        self.attributes = dict(attributes or {})

    def set_attributes(self, attributes):
        self.attributes |= attributes

    def set_attribute(self, key, value):
        self.attributes[key] = value


class InMemory(trace.TracerProvider, trace.Tracer):
    def __init__(self):
        self.spans = []

    def get_tracer(self, *_, **__):
        return self

    def start_span(self, name, attributes=None, **_):
        self.spans.append(Span(attributes))
        return self.spans[-1]

    def start_as_current_span(self, name, **options):
        return trace.use_span(self.start_span(name, **options))


@pytest.fixture(scope="session")
def providers():
    """A process can set them only once."""
    trace.set_tracer_provider(tracing := InMemory())
    logs.set_logger_provider(logged := MagicMock())
    return tracing, logged


def test_no_secret_reaches_a_log_or_a_provider(collection, providers, caplog, monkeypatch):
    def fail(*_):
        raise KeyError(CODE)

    monkeypatch.setattr(Participants, "with_code", fail)
    for name in ("uvicorn.access", "uvicorn.error"):
        monkeypatch.setattr(logging.getLogger(name), "handlers", [caplog.handler])
        caplog.set_level("INFO", name)
    caplog.set_level("DEBUG", "semblant")
    app = OpenTelemetryMiddleware(create_app(collection, Access(token=TOKEN)))
    host = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with server.listen("127.0.0.1", 0) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=host.run, args=([listener],))).start()
        try:
            with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client:
                assert client.get("/", params={"token": TOKEN}).status_code == 303
                plan = {"study": "pilot", "items": collection.gallery.numbers()}
                link = client.post("/api/studies", json=plan).json()["link"]
                assert client.get(f"/sort/{link}", params={"code": CODE}).status_code == 200
                key = client.post(f"/api/sorting/{link}/sorts", json={"code": CODE}).json()["key"]
                assert client.get(f"/api/sorting/{link}/sorts/{key}").json()["code"] == CODE
                resumed = client.post(f"/api/sorting/{link}/resume", json={"code": CODE})
                assert resumed.status_code == 500
        finally:
            host.should_exit = True
            thread.join()
    tracing, logged = providers
    traced = str([span.attributes for span in tracing.spans])
    assert "/api/studies" in traced
    assert "POST /api/studies" in caplog.text
    assert "KeyError" in caplog.text
    seen = caplog.text + traced + str(logged.mock_calls)
    assert [secret for secret in (TOKEN, CODE, link, key) if secret in seen] == []
