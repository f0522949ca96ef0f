"""As the manual advises for a network that is not trusted: TLS in front, and `--allow-host`."""

import http.client
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from semblant_web.access import Access

# Browsers take any name under localhost for loopback, and ask no name server.
NAME = "lab.localhost"


class Forwarder(BaseHTTPRequestHandler):
    """It passes `Host` on."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {**self.headers, "X-Forwarded-Proto": "https", "Connection": "close"}
        upstream = http.client.HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, body, headers)
        with upstream.getresponse() as reply:
            self.send_response_only(reply.status)
            for header in reply.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.read())

    do_GET = do_POST = do_PUT = forward  # noqa: N815


@pytest.fixture
def proxy(site):
    """It stands in front of `site`, whose `url` becomes its own."""
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    )
    subprocess.run([*make.split(), "-subj", f"/CN={NAME}"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert", "key")
    access = Access.of("127.0.0.1", [NAME])
    site.restart(access=access)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server:
        server.socket = tls.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        server.upstream, server.token = urlsplit(site.url).netloc, access.token
        site.url = f"https://{NAME}:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_participant_sorts_and_only_the_owner_gets_further(invitation, proxy, site, new_page):
    owner = new_page(f"/?token={proxy.token}#/study?name=pilot", ignore_https_errors=True)
    link = owner.get_by_label("Link for participants").input_value()
    assert link == f"{site.url}/sort/{invitation['link']}"
    assert [cookie["secure"] for cookie in owner.context.cookies()] == [True]

    page = new_page(link, ignore_https_errors=True)
    page.get_by_role("button", name="Start", exact=True).click()
    picture = page.get_by_role("option", name="Picture 1", exact=True)
    expect(picture.locator("img")).to_have_js_property("naturalWidth", 64)
    picture.press("Space")
    with page.expect_response(lambda reply: reply.request.method == "PUT") as saved:
        page.keyboard.press("1")
    assert saved.value.ok

    for path in ("/", "/api/items/0/details", "/api/items/0/original"):
        page.goto(path)
        expect(page.get_by_text("for the collection's owner")).to_be_visible()
