"""What plugins add to the page, and the page without them."""

import contextlib
import re
from typing import Annotated

import pytest
from fastapi import APIRouter

import semblant
from semblant_web import Access, NotFoundError, check_pages, create_app, service

TOKEN = "a-long-enough-token"
SCRIPT = 'import { h } from "/static/semblant.js";\nexport default () => h("h1", "Hello");\n'


class Log(contextlib.AbstractContextManager, list):
    def __enter__(self):
        self.append("started")

    def __exit__(self, *_):
        self.append("stopped")


@pytest.fixture
def having(tmp_path):
    """An empty collection, with a plugin whose hook is the function that is given."""
    (tmp_path / "screen.js").write_text(SCRIPT)

    def having(register):
        class Stranger:
            @semblant.hookimpl
            def register_pages(self, pages):
                register(pages)

        registry = semblant.Registry([Stranger()], disabled="analysis duplicates studies")
        return stack.enter_context(semblant.open(":memory:", registry=registry))

    with contextlib.ExitStack() as stack:
        yield having


def test_a_plugins_routes_are_guarded_and_checked_as_the_hosts_are(having, client_of, tmp_path):
    log, private, public = Log(), APIRouter(), APIRouter(prefix="/guests")

    @private.get("/guests/list/{name:path}")
    def guests(held: Annotated[Log, service(Log)], name: str):
        if name != "a/b":
            raise NotFoundError("there is no such list; choose another")
        return held

    @public.get("/hello")
    def hello():
        return "hello"

    def register(pages):
        pages.add_service(log)
        pages.add_routes(private)
        pages.add_routes(public, public=True)
        pages.add_static("guests", tmp_path)
        pages.add_screen("/guests", "guests/screen.js", menu="<b>Guests")

    with client_of(create_app(having(register), Access(token=TOKEN))) as client:
        assert client.get("/api/guests/hello").json() == "hello"
        assert client.get("/static/guests/screen.js").text == SCRIPT
        assert client.get("/api/guests/list/a/b").status_code == 401
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        assert client.get("/api/guests/list/a/b").json() == ["started"]
        assert client.get("/api/guests/list/a/b?stray=1").status_code == 422
        assert client.get("/api/guests/list/c").json()["detail"].endswith("choose another")
        assert "&lt;b&gt;Guests" in client.get("/").text
    assert log == ["started", "stopped"]


@pytest.mark.parametrize(
    ("register", "cause"),
    [
        (lambda pages: pages.add_routes(APIRouter(), public=True), "no prefix"),
        (lambda pages: pages.add_screen("/search", "owner.js", menu="Mine"), "is taken"),
        (lambda pages: pages.add_screen("/mine", "mine/screen.js", menu="Mine"), "no script"),
        (lambda pages: pages.add_static("shared", None), "is taken"),
        (lambda pages: pages.add_action("Mine", "/mine"), "leads to no screen"),
        (lambda pages: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_mistake_names_its_plugin_in_one_line(having, register, cause):
    with pytest.raises(semblant.PluginError, match=f"of Stranger failed.*{cause}.*; "):
        create_app(having(register))


def test_an_option_that_no_plugin_takes_is_refused(having, tmp_path):
    with pytest.raises(semblant.InputError, match="no plugin takes --aside"):
        create_app(having(lambda pages: None), aside=tmp_path)


@pytest.mark.slow
def test_the_conformance_check_finds_each_fault(having, tmp_path):
    router = APIRouter()
    router.add_api_route("/broken", lambda: 1 / 0)
    router.add_api_route("/status", lambda: 1, description="Mine.")
    (tmp_path / "bad.js").write_text('import { a } from "./none.js";\nimport "./markup.js";\n')
    (tmp_path / "markup.js").write_text("document.body.innerHTML = name;\n")

    def register(pages):
        pages.add_routes(router)
        pages.add_static("mine", tmp_path)
        for name in ("screen", "bad"):
            pages.add_screen(f"/{name}", f"mine/{name}.js", menu="Mine")

    assert {fault.partition(";")[0] for fault in check_pages(having(register), "Stranger")} == {
        "/api/broken is not described in /openapi.json",
        "GET /api/broken fails",
        "/api/status is taken, so it is never reached",
        "/static/mine/bad.js has no default export",
        "/static/mine/none.js is imported but not served",
        "/static/mine/markup.js turns text into markup or code",
    }


@pytest.mark.slow
@pytest.mark.parametrize("plugin", ["analysis", "duplicates", "studies"])
def test_the_bundled_pages_conform(collection, plugin):
    assert check_pages(collection, f"semblant_{plugin}") == []


def test_styles_tell_safari_too_what_can_be_selected(pytestconfig):
    styles = "".join(file.read_text() for file in pytestconfig.rootpath.glob("plugins/**/*.css"))
    assert styles.count(" user-select:") == styles.count(" -webkit-user-select:") > 0


def test_what_needs_a_disabled_plugin_is_refused_in_one_line(collection, client_of):
    ids = [entry.id for entry in collection.gallery.entries(range(12))]
    collection.studies.add(
        semblant.Study.of_sorts({"al": {name: name[:5] for name in ids}}, "pilot")
    )
    registry = semblant.Registry(disabled="analysis drawing evaluation maintenance tracing")
    with semblant.open(collection.path, registry=registry) as without:
        client = client_of(create_app(without))
        part = {"like": [{"image": 0, "region": [0, 0, 20, 20]}], "sources": True}
        for reply in (
            client.post("/api/search", json=part),
            client.post("/api/samples", json={"method": "varied", "count": 3}),
            client.post("/api/maps", json={}),
            client.get("/api/study/consensus?name=pilot"),
        ):
            assert reply.is_client_error, reply.url
            assert re.fullmatch(".+; .+", reply.json()["detail"])
        assert client.get("/api/study/views?name=pilot").is_success
        assert client.get("/api/items/0/picture").is_success
