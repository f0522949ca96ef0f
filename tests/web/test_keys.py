"""No route passes over a key."""

import re

import pytest

import pictures

LIKE = {"like": [{"image": 0}]}
JSON = {"Content-Type": "application/json"}


def refusal(reply):
    assert reply.status_code == 422, (reply.request, reply.text)
    [line] = reply.json()["detail"].splitlines()
    assert "; " in line
    return line


def with_a_stray_key(schema, schemas):
    """A value for each object of a schema, at any depth, in which that one has the key "stray"."""
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    for option in schema.get("anyOf", ()):
        yield from with_a_stray_key(option, schemas)
    if "items" in schema:
        yield from ([value] for value in with_a_stray_key(schema["items"], schemas))
    if "properties" in schema:
        yield {"stray": 1}
    inner = schema.get("properties") or {"any": schema.get("additionalProperties")}
    for name, own in inner.items():
        if isinstance(own, dict):
            yield from ({name: value} for value in with_a_stray_key(own, schemas))


@pytest.mark.slow
def test_every_route_refuses_keys_that_it_would_pass_over(client):
    document, bodies = client.get("/openapi.json").json(), []
    routes = [(m, p, route) for p, own in document["paths"].items() for m, route in own.items()]
    for method, path, route in routes:

        def refused(method=method, path=path, **request):
            return refusal(client.request(method, re.sub(r"{\w+}", "0", path), **request))

        assert "takes no 'stray'" in refused(params={"stray": 1})
        assert re.search("form|no body", refused(files={"stray": b"1"}))
        for p in route.get("parameters", ()):
            if p["in"] == "query" and "array" not in str(p["schema"]):
                assert "given 2 times" in refused(params={p["name"]: [1, 2]})
        kinds = route.get("requestBody", {}).get("content", {})
        if not kinds:
            assert "takes no body" in refused(json={"stray": 1})
        elif "application/json" in kinds:
            assert "given 2 times" in refused(content='{"a": 1, "a": 2}', headers=JSON)
            assert "Content-Type" in refused(content="{}")
            schema = kinds["application/json"]["schema"]
            for body in with_a_stray_key(schema, document["components"]["schemas"]):
                assert "takes no 'stray'" in refused(json=body)
                bodies.append(body)
    assert len(routes) > 50
    assert {"groups": [{"stray": 1}]} in bodies
    assert {"any": {"any": {"stray": 1}}} in bodies


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/search", LIKE | {"sources": True}, "`sources` is for one whole file"),
        ("/search", {"like": [{"image": 0, "id": "brick/0.png"}]}, "either `image` or `id`"),
        ("/search", {"like": [{"image": "u0", "version": "1"}]}, "an upload has no `version`"),
        ("/search?k=2", LIKE | {"k": 3}, "both the address and the body"),
        ("/search?region=0,0,9,9", LIKE, "is for a file"),
        ("/search?format=csv", LIKE, "takes no 'format'"),
        ("/search/export", LIKE | {"explain": True}, "leave out `fields` and `explain`"),
        ("/maps", {"who": "age > 30"}, "give `study` too"),
    ],
)
def test_a_key_that_has_no_effect_beside_the_others_is_refused(client, path, body, cause):
    assert cause in refusal(client.post(f"/api{path}", json=body))


def test_fields_in_the_address_are_held_to_the_same(client):
    file = pictures.encoded(pictures.scene(0))
    for fields in ('{"a": 1, "a": 2}', '{"a": {"date": "2027-01-31", "zone": "UTC"}}'):
        reply = client.post("/api/items", params={"id": "new", "fields": fields}, content=file)
        assert reply.is_client_error


def test_a_link_to_a_page_may_have_gained_keys(client, invitation):
    for path in ("/", f"/sort/{invitation['link']}"):
        assert client.get(path, params={"utm_source": "mail"}).is_success
