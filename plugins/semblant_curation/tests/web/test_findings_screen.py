"""Reviewing findings, by keys and by touch."""

import os

import pytest
from playwright.sync_api import expect

from pages import PHONE, press, tap

ODD = "train/water/<b>&$x.png"


def verdicts(collection):
    return [finding.verdict for finding in collection.findings()]


def test_keys_typed_at_once_all_count_and_are_undone_in_turn(faulty, new_page):
    page = new_page("/#/findings")
    press(page, "Check the set")
    expect(page.get_by_role("heading", name="Leaks between splits")).to_be_visible()
    for key in "xarx":
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Dark")).to_be_visible()
    assert verdicts(faulty) == ["leave out", "accept", "relabel", "leave out", None, None, None]
    assert faulty.fields.get(ODD)["labels"] == ["brick"]

    for key in "uue":
        page.keyboard.press(key)
    expect(page.get_by_label("New label")).to_be_focused()
    expect(page.locator("figcaption")).to_have_text(ODD)
    page.keyboard.type("<i>tax")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Blurred")).to_be_visible()
    assert faulty.fields.get(ODD)["labels"] == ["<i>tax"]

    page.reload()
    press(page, "Previous finding")
    expect(page.get_by_text("Now <i>tax")).to_be_visible()
    press(page, "Undo")
    expect(page.get_by_text("Now <i>tax")).to_be_hidden()
    assert verdicts(faulty) == ["leave out", "accept", None, None, None, None, None]


def test_on_a_phone_the_picture_and_its_verdicts_are_in_view(faulty, new_page):
    faulty.check_dataset()
    page = new_page("/#/findings", **PHONE)
    page.get_by_label("Which faults").select_option("label")
    for size in ({"width": 844, "height": 390}, {"width": 390, "height": 720}):
        page.set_viewport_size(size)
        for name in ("Accept as is", "Relabel", "Leave out", "Undo"):
            expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
        assert page.locator(".frame").bounding_box()["height"] > 200
    tap(page.get_by_role("button", name="Leave out"))
    expect(page.get_by_text("Left out")).to_be_visible()
    assert faulty.ids(where="left_out = true") == [ODD]


def test_a_verdict_on_a_finding_that_is_gone_is_refused(client, number_of):
    assert client.get("/api/findings").json()["caveats"] is None
    for number in (number_of("brick/0.png"), 10**9):
        given = {"number": number, "key": "gone", "verdict": "leave out"}
        assert client.post("/api/findings/verdicts", json=given).status_code == 409


@pytest.mark.slow
def test_a_class_whose_name_is_no_utf8_is_shown(faulty, client_of, app_of):
    for split in (b"set/train", b"set/val"):
        os.rename(split + b"/water", split + b"/w\xe4ter")
    faulty.index(jobs=1)
    faulty.check_dataset().save("page.html")
    with client_of(app_of(faulty)) as client:
        reasons = [finding["why"] for finding in client.get("/api/findings").json()["findings"]]
    assert "labelled w\\udce4ter, looks like brick" in reasons
