import re
import socket
from pathlib import Path

import pytest
from PIL import Image

import pictures
import semblant_web
from semblant_web.access import Access
from semblant_web.app import create_app

TOKEN = "a-long-enough-token"


@pytest.fixture
def guarded(client_of, app_of, collection):
    """An application as it is when other machines can reach it."""
    return client_of(app_of(collection, Access.of("0.0.0.0", ["lab.test"], TOKEN)), "lab.test")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_loopback_needs_no_token(host):
    assert Access.of(host).token is None


@pytest.mark.parametrize(
    ("host", "names"),
    [("0.0.0.0", []), ("::", []), ("", []), ("192.0.2.7", []), ("127.0.0.1", ["proxy.test"])],
)
def test_any_other_address_gets_a_token(host, names):
    first, second = Access.of(host, names), Access.of(host, names)
    assert first.token != second.token
    assert first.link(80).endswith(f"/?token={first.token}")
    assert not first.is_owner("")


def test_the_link_has_a_name_that_a_browser_can_use():
    assert Access.of("::1").link(80) == "http://[::1]:80/"
    assert Access.of("0.0.0.0").link(80).startswith(f"http://{socket.gethostname().lower()}:80/")


@pytest.mark.parametrize(
    ("host", "on_loopback", "on_a_network"),
    [
        ("localhost:8765", 200, 200),
        ("[::1]:8765", 200, 200),
        ("LAB.test", 400, 200),
        ("192.0.2.7:8765", 400, 200),
        ("localhost.other.test", 400, 400),
        ("other.test@localhost", 400, 400),
        ("", 400, 400),
    ],
)
def test_the_host_is_checked(client, guarded, host, on_loopback, on_a_network):
    statuses = [c.get("/static/icon.svg", headers={"Host": host}) for c in (client, guarded)]
    assert [reply.status_code for reply in statuses] == [on_loopback, on_a_network]


def test_another_site_can_link_to_the_page_and_do_nothing_else(client, invitation):
    for origin in ("http://other.test", "http://localhost:9", "null"):
        assert client.delete("/api/study?name=pilot", headers={"Origin": origin}).status_code == 403
    foreign = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}
    assert client.get("/api/items/0/picture", headers=foreign).status_code == 403
    page = client.get(
        f"/sort/{invitation['link']}", headers=foreign | {"Sec-Fetch-Mode": "navigate"}
    )
    assert "default-src 'self'" in page.raise_for_status().headers["Content-Security-Policy"]
    assert client.get("/api/study?name=pilot", headers={"Origin": "http://localhost"}).is_success


def test_the_token_lets_the_owner_in_by_header_or_by_link(guarded):
    assert guarded.get("/?token=wrong-é").status_code == 401
    assert guarded.get("/api/items", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert guarded.get("/api/items", headers={"Authorization": f"Bearer {TOKEN}"}).is_success
    page = guarded.get(f"/?token={TOKEN}")
    assert (page.status_code, page.url) == (200, "http://lab.test/")
    assert "HttpOnly" in page.history[0].headers["Set-Cookie"]
    assert guarded.get("/api/items").is_success


def test_a_link_allows_sorting_its_study_and_nothing_else(guarded, client, invitation):
    link = invitation["link"]
    key = guarded.post(f"/api/sorting/{link}/sorts").json()["key"]
    assert guarded.get(f"/sort/{link}").is_success
    assert guarded.get(f"/api/sorting/{link}/sorts/{key}/pictures/11").is_success

    routes = client.get("/openapi.json").json()["paths"]
    owners = [(m, re.sub(r"{\w+}", "0", p)) for p in routes if "{link}" not in p for m in routes[p]]
    assert len(owners) > 15
    for method, path in [*owners, ("get", "/"), ("get", "/openapi.json")]:
        for secret in (link, key):
            reply = guarded.request(method, path, headers={"Authorization": f"Bearer {secret}"})
            assert reply.status_code == 401, path

    other = client.post("/api/studies", json={"study": "other", "items": [0, 1, 2]}).json()["link"]
    for path in (
        f"/sort/{link}x",
        f"/api/sorting/{other}/sorts/{key}",
        f"/api/sorting/{link}/sorts/{key}/pictures/12",
        f"/api/sorting/{link}/sorts/{key}/pictures/-1",
    ):
        assert guarded.get(path).status_code == 404, path


def test_a_path_never_names_a_picture(client, photos):
    for path in (str(photos / "brick/0.png"), "photos/brick/0.png", "photos"):
        assert client.post("/api/search", json={"like": [{"image": path}]}).status_code == 404
        assert client.get(f"/api/items/{path}/picture").is_client_error
    assert client.get("/static/%2e%2e/app.py").status_code == 404


def test_an_id_is_not_taken_for_a_file_of_that_name(client, number_of, tmp_path):
    pictures.save(pictures.picture("water"), tmp_path / "brick/0.png")
    query = {"like": [{"image": number_of("brick/0.png")}], "k": 3}
    hits = client.post("/api/search", json=query).json()["hits"]
    assert {hit["item"]["id"][:5] for hit in hits} == {"brick"}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "the file is empty"),
        (b"<svg onload='alert(1)'/>", 400, "not in a known image format"),
        (pictures.encoded(pictures.picture())[:500], 400, "cannot be decoded"),
        (bytes(20_001), 413, "over the limit of 0.02 MB"),
        ([b"in ", b"chunks"], 411, "size is not given"),
    ],
    ids=["empty", "no image", "cut short", "too large", "unsized"],
)
def test_a_bad_upload_gets_its_cause_and_a_remedy(client_of, app_of, empty, body, status, cause):
    reply = client_of(app_of(empty, max_upload=20_000)).post("/api/uploads", content=body)
    assert reply.status_code == status
    assert re.fullmatch(f".*{cause}.*; .+", reply.json()["detail"])


def test_uploads_are_forgotten_in_order_of_last_use(client_of, empty):
    files = [pictures.encoded(Image.new("L", (40, 40), shade), "BMP") for shade in range(9)]
    client = client_of(create_app(empty, max_upload=len(files[0])))
    first, second, *_ = [client.post("/api/uploads", content=f).json()["key"] for f in files[:8]]
    client.get(f"/api/uploads/{first}")
    client.post("/api/uploads", content=files[8])
    assert client.get(f"/api/uploads/{first}").json()["size"] == [40, 40]
    assert "drop it again" in client.get(f"/api/uploads/{second}").json()["detail"]


def test_an_error_page_keeps_a_name_as_text(client):
    reply = client.get("/api/study?name=<b>bold</b>", headers={"Accept": "text/html"})
    assert (reply.status_code, "&lt;b&gt;bold" in reply.text) == (404, True)


def test_no_script_turns_text_into_markup():
    scripts = list(Path(semblant_web.__file__).parents[1].glob("semblant_*/**/*.js"))
    assert scripts
    assert [s.name for s in scripts if re.search(r"HTML\(|erHTML|eval\(", s.read_text())] == []


def test_openapi_describes_every_route(client):
    routes = client.get("/openapi.json").json()["paths"]
    operations = [operation for methods in routes.values() for operation in methods.values()]
    assert {"/api/search", "/api/sorting/{link}/sorts/{key}"} <= routes.keys()
    assert all(each["description"] and "4XX" in each["responses"] for each in operations)
