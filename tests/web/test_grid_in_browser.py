"""The grid through changes and restarts, by keyboard, and what is done with a selection."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import pictures
import semblant
from pages import PHONE, names, press, zipped


@pytest.fixture
def following(collection, photos, site, monkeypatch):
    """Starts the server again as `serve photos/` does, but with no worker processes."""
    index = semblant.Collection.index
    monkeypatch.setattr(semblant.Collection, "index", lambda *a, **o: index(*a, **o, jobs=1))
    return lambda: site.restart(index=[str(photos)])


def test_the_page_follows_its_folder_and_outlasts_the_server(following, photos, site, new_page):
    following()
    page = new_page(f"/#/?folder={photos / 'grass'}")
    count, viewer = page.locator(".count"), page.locator(".viewer")
    for name in ("grass/0.png", "grass/3.png"):
        page.get_by_title(name).press("x")
    page.get_by_title("grass/2.png").press("Space")
    expect(viewer).to_contain_text("3 of 4")

    (photos / "grass/0.png").unlink()
    expect(viewer).to_contain_text("2 of 3")
    expect(viewer.get_by_role("alert")).to_contain_text("grass/0.png is no longer selected")
    pictures.save(pictures.picture("grass", 7), photos / "grass/new.png")
    expect(viewer).to_contain_text("2 of 4")
    for name in ("grass/3.png", "grass/new.png"):
        press(page, "Next")
        expect(viewer.locator("h2")).to_have_text(name)
    page.keyboard.press("Escape")
    expect(count).to_have_text("4 pictures")
    expect(page.locator("#collection")).to_contain_text("12 pictures")
    expect(page.get_by_text("1 selected")).to_be_visible()

    (photos / "grass").rename(photos / "lawn")
    expect(page.get_by_text("The filter leaves no picture")).to_be_visible()
    expect(count).to_have_text("0 pictures")
    press(page, "Show")
    expect(page.get_by_alt_text("lawn/3.png")).to_be_visible()

    site.stop()
    page.get_by_placeholder("Filter by name").fill("lawn")
    expect(page.locator(".browser")).to_contain_text("does not answer")
    following()
    expect(page.get_by_alt_text("lawn/3.png")).to_have_js_property("naturalWidth", 64)
    expect(page.locator(".warning")).to_have_count(0)


def test_arrows_move_in_the_grid_and_the_focus_returns(empty, new_page):
    empty.add_vectors("mine", [f"item-{n}" for n in range(900)], np.arange(1800.0).reshape(-1, 2))
    page = new_page(viewport={"width": 940, "height": 600})  # Six columns.

    def after(keys, focused):
        for key in keys:
            page.keyboard.press(key)
        expect(page.get_by_title(focused, exact=True)).to_be_focused()
        expect(page.get_by_title(focused, exact=True)).to_be_in_viewport()

    expect(page.get_by_title("item-0")).to_be_visible()
    page.get_by_role("button", name="Search by a file").focus()
    after(["Tab"], "item-0")
    after(["End"], "item-899")
    after(["Home", *["ArrowDown"] * 10, "ArrowRight"], "item-61")
    after(["Shift+Tab", "Tab"], "item-61")
    page.keyboard.press("Space")
    expect(page.locator(".viewer")).to_be_visible()
    after(["Escape"], "item-61")

    page.keyboard.press("Enter")
    hits = page.locator(".hit .mount")
    expect(hits.first).to_be_focused()
    for key in ("ArrowRight", "ArrowRight", "s"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="item-61")).to_have_count(0)
    page.go_back()
    expect(hits.nth(2)).to_be_focused()
    page.get_by_role("link", name="All pictures").click()
    after([], "item-61")


def tag(page, name, action="Add"):
    press(page, "Tag")
    page.get_by_role("dialog").get_by_label("Tag").fill(name)
    press(page, action)


def test_a_selection_of_hits_is_tagged_downloaded_and_searched_by(collection, photos, new_page):
    page = new_page("/#/search?like=0")
    expect(names(page)).to_have_count(11)
    chosen = [names(page).nth(n).text_content() for n in (1, 5)]
    for n in (1, 5):
        page.locator(".hit .mount").nth(n).press("x")
    page.get_by_label("Side by side").click()
    expect(page.locator('.tick[aria-pressed="true"]')).to_have_count(4)

    tag(page, "<best> ones")
    expect(page.get_by_role("alert")).to_contain_text("“<best> ones” was added to 2 pictures")
    assert collection.ids(where="tags contains '<best> ones'") == sorted(chosen)
    assert zipped(page) == {name: (photos / name).read_bytes() for name in chosen}
    tag(page, "<best> ones", "Remove")
    expect(page.get_by_role("alert")).to_contain_text("removed from 2 pictures")

    press(page, "Search by these")
    expect(names(page)).to_have_text(pictures.ids(collection.search(chosen, k=20)))


def test_a_read_only_folder_is_browsed_and_downloaded_on_a_phone_and_says_why_it_takes_no_tag(
    collection, photos, site, new_page, monkeypatch
):
    site.stop()
    Path("disc").mkdir()
    shutil.copy(collection.upkeep.backup("copy").store / "data.mdb", "disc")
    # Not by permissions, which do not bind root.
    monkeypatch.setattr(os, "access", lambda path, mode: "disc" not in Path(path).parts)
    site.store = Path("disc")
    site.start(index=[str(photos)])
    page = new_page(**PHONE)
    expect(page.locator("#status")).to_contain_text("read-only")

    page.get_by_placeholder("Filter by name").fill("water")
    expect(page.locator(".count")).to_have_text("4 pictures")
    page.locator(".tick").first.click()
    press(page, "All")
    tag(page, "sea")
    expect(page.get_by_role("alert")).to_contain_text("read-only")
    assert sorted(zipped(page)) == [f"water/{n}.png" for n in range(4)]
    assert os.listdir("disc") == ["data.mdb"]
