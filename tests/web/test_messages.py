"""No reply has a validator's wording, a class's name or an item's number, in a plugin's routes either."""

from datetime import date
from typing import Annotated, Literal

import pytest
from fastapi import APIRouter
from fastapi.testclient import TestClient
from pydantic import BaseModel, Field

import semblant
from semblant.utils.errors import blame
from semblant_web import SiteDep, create_app

router = APIRouter()


class Guest(BaseModel):
    name: Annotated[str, Field(min_length=1, pattern="^[a-z]*$")]
    age: int = Field(default=1, ge=1)
    meal: Literal["fish", "soup"] = "fish"


class Party(BaseModel):
    guests: list[Guest] = Field(default=[], max_length=1)
    when: date | Guest | None = None


@router.post("/party/{number}")
def party(number: int, party: Party, room: float = 0): ...


@router.get("/fault/{how}")
def fault(site: SiteDep, how: str):
    def work(progress=None):
        with blame(Guest):
            raise KeyError("inner")

    if how == "job":
        return {"detail": site.start(work).status(60).error}
    return work() if how == "component" else site.collection.absent


class Plugin:
    @semblant.hookimpl
    def register_pages(self, pages):
        pages.add_routes(router)


@pytest.fixture(scope="module")
def call():
    registry = semblant.Registry([Plugin()], disabled="analysis duplicates studies")
    with semblant.open(":memory:", registry=registry) as collection:
        client = TestClient(create_app(collection), base_url="http://localhost/api")
        yield lambda *request, **options: client.request(*request, **options).json()["detail"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ([], "the body cannot be used; give a JSON object"),
        ({"guests": [{}]}, "'name' is missing; give it"),
        ({"guests": [3]}, "'guests' cannot be used; give a JSON object"),
        ({"guests": [{"name": "a"}] * 2}, "'guests' cannot be used; give a list of 1 at most"),
        ({"guests": [{"name": ""}]}, "'name' cannot be used; give 1 or more characters"),
        (
            {"guests": [{"name": "A"}]},
            "'name' cannot be used; give it in the form that is asked for",
        ),
        ({"guests": [{"name": "a", "age": 0}]}, "'age' cannot be used; give 1 or more"),
        ({"guests": [{"name": "a", "meal": 1}]}, "'meal' cannot be used; give 'fish' or 'soup'"),
        (
            {"when": "soon"},
            "'when' cannot be used; give a date such as 2027-01-31, or a JSON object",
        ),
    ],
)
def test_a_wrong_value(call, body, said):
    assert call("POST", "/party/1", json=body) == said


def test_other_refusals_and_faults(call, caplog):
    broken = {"content": "{", "headers": {"Content-Type": "application/json"}}
    assert call("POST", "/party/1", **broken).startswith("the body is not JSON; ")
    assert call("POST", "/party/x", json={}) == "the address cannot be used; give a whole number"
    assert call("POST", "/party/1?room=x", json={}) == "'room' cannot be used; give a number"
    assert call("PUT", "/party/1").startswith("this address does not take that method; ")
    assert call("GET", "/items/4711") == "the collection has no such picture; choose another"
    assert call("GET", "/fault/member").startswith("this needs a plugin that is missing")
    for how in ("component", "job"):
        assert (
            call("GET", f"/fault/{how}") == "a plugin failed at this; see what the server printed"
        )
    assert caplog.text.count("Guest failed (KeyError: 'inner')") == 2
