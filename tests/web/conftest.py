import os
import shutil
import threading

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

import pictures
import semblant
from semblant_web import server
from semblant_web.app import create_app

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def client_of():
    """Calls an application in this process, with no socket."""
    return lambda app, host="localhost": TestClient(app, base_url=f"http://{host}")


@pytest.fixture
def client(client_of, collection):
    with client_of(create_app(collection)) as client:
        yield client


@pytest.fixture
def number_of(collection):
    return lambda item_id: collection.gallery.entries([item_id])[0].number


@pytest.fixture
def invitation(client, collection):
    """Of a study of all twelve pictures."""
    plan = {"study": "pilot", "max_groups": 4, "items": collection.gallery.numbers()}
    return client.post("/api/studies", json=plan).json()


@pytest.fixture
def class_of():
    """How a simulated participant tells a picture's class: by its strongest colour."""
    return lambda colour: sorted(pictures.CLASSES)[max(range(3), key=colour.__getitem__)]


class Site:
    """A server on loopback, which can be stopped and started again at the same address."""

    def __init__(self, store, registry):
        self._store, self._registry, self._port = store, registry, 0

    def start(self, **options):
        listener = server.listen("127.0.0.1", self._port)
        self._port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self._collection = semblant.open(self._store, registry=self._registry)
        self._server = server.create_server(create_app(self._collection, **options))
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def stop(self):
        self._server.should_exit = True
        self._thread.join()
        self._collection.close()

    def restart(self, **options):
        self.stop()
        self.start(**options)


@pytest.fixture
def site(empty):
    """It serves the store of the fixtures `empty` and `collection`."""
    site = Site(empty.path, empty.registry)
    site.start()
    yield site
    site.stop()


# Playwright keeps an event loop running, which must end before other modules' tests begin.
@pytest.fixture(scope="module")
def browser():
    """Chromium, unless $SEMBLANT_FIREFOX names a Firefox to use instead."""
    firefox = os.environ.get("SEMBLANT_FIREFOX")
    program = firefox or next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip("there is no Chromium on PATH; install it")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        if firefox:
            yield playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            flags = ["--disable-gpu", "--disable-quic"]
            yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def new_page(browser, site):
    """Opens a page as a new person would. It must throw no error, and ask no other server."""
    contexts, faults = [], []

    def check(request):
        if not request.url.startswith(site.url):
            faults.append(request.url)

    def new_page(path="/", **options):
        contexts.append(context := browser.new_context(base_url=site.url, **options))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", check)
        page = context.new_page()
        page.goto(path)
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []
