"""Cleaning up, through the routes and in a browser. No file may be lost."""

import errno
import io
import itertools
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

import pictures
from pages import double_click, press, tap

SIZE = 128, 96


@pytest.fixture
def copied(empty):
    """The groups are a with an exact copy, b with a mirrored crop, and c with both kinds."""
    a, b, c = (pictures.scene(seed, SIZE) for seed in range(3))
    images = {"a": a, "b": b, "b2": ImageOps.mirror(b.crop((12, 0, *SIZE))), "c": c}
    for name, image in (images | {"c3": c.resize((64, 48))}).items():
        os.utime(pictures.save(image, Path(f"in/{name}.png")), (1.6e9, 1.6e9))
    for name in "ac":
        shutil.copy(f"in/{name}.png", f"in/{name}2.png")
    for name in ("a", "a2"):
        Path(f"in/{name}.png.xmp").write_text("<sidecar/>")
    empty.index("in", views="layout/template", jobs=1)
    return empty


def names(folder="in"):
    return " ".join(sorted(file.name.replace(".png", "") for file in Path(folder).glob("*.*")))


def card(page, name):
    return page.get_by_label(name, exact=True)


class Owner:
    def __init__(self, client):
        self.client = client
        client.post("/api/duplicates", json={})

    def found(self):
        while not (status := self.client.get("/api/duplicates").json())["found"]:
            assert status["error"] is None
        return status["found"]

    def __call__(self, route, *body, status=200, key=None):
        reply = self.client.post(f"/api/duplicates/{key or self.found()['key']}/{route}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()


@pytest.fixture
def owner(copied, client_of, app_of):
    with client_of(app_of(copied, aside=Path("aside"))) as client:
        yield Owner(client)


def test_a_second_tab_cannot_move_the_copy_that_the_first_kept(owner):
    owner("moves", {"group": 0, "place": 0})
    assert "has left its group" in owner("moves", {"group": 0, "place": 1}, status=409)["detail"]
    owner("moves", {"group": 1, "place": 0}, key="earlier", status=409)
    owner("moves", {"group": 1, "place": -1}, status=404)
    assert (names(), names("aside/in")) == ("a a.xmp b b2 c c2 c3", "a2 a2.xmp")
    assert not owner.found()["is_stale"]


def test_nothing_moves_if_the_one_to_keep_has_changed(owner, copied):
    owner.found()
    pictures.save(pictures.scene(9, SIZE), Path("in/b.png"))
    [group] = owner("moves", {"group": 1, "place": 0})
    assert "b.png was to be kept, but its file has changed" in group["copies"][1]["note"]
    assert (group["can_undo"], "b2" in names()) == (False, True)
    copied.index(jobs=1)
    found = owner.found()
    assert (found["is_stale"], found["groups"][1]["copies"][0]["item"]) == (True, None)


def test_undo_overwrites_nothing_and_can_be_tried_again(owner):
    owner("moves", {"group": 1, "place": 0}, {"group": 2, "place": 0})
    Path("in/b2.png").write_text("another file")
    [group] = owner("undo", 1)
    assert "another file has its name" in group["copies"][1]["note"]
    assert Path("in/b2.png").read_text() == "another file"
    os.remove("in/b2.png")
    [group] = owner("undo", 1)
    assert [copy["state"] for copy in group["copies"]] == ["here", "here"]
    assert names("aside/in") == "c2 c3"


def test_a_verdict_holds_for_exact_copies_too(owner, copied):
    [group] = owner("verdicts", {"group": 2, "place": 0})
    assert [copy["state"] for copy in group["copies"]] == ["apart", "apart", "here"]
    assert copied.verdicts.list() == [("c.png", "c3.png")]


def test_a_verdict_parts_two_with_the_same_bytes(owner, copied):
    owner("verdicts", {"group": 0, "place": 1})
    assert [group[0].id for group in copied.duplicates()] == ["b.png", "c.png"]


def test_the_differences_are_red_where_a_picture_was_marked(copied):
    marked = pictures.scene(0, SIZE)
    marked.paste(ImageOps.invert(marked.crop((60, 40, 70, 50))), (60, 40))
    for name in ("d", "d2"):
        pictures.save(marked, Path(f"in/{name}.png"))
    copied.index(jobs=1)
    found = copied.duplicates()
    layer = found.differences(found[0][0], found[-1][0])
    assert layer.getpixel((65, 45))[:3] == (255, 45, 85)
    visible = layer.getchannel("A").point(lambda alpha: alpha > 40)
    assert visible.getbbox() == pytest.approx((60, 40, 70, 50), abs=4)


def test_the_differences_show_what_a_mirrored_crop_lacks(owner):
    def layer(place):
        query = {"group": 1, "place": place, "other": 1 - place}
        reply = owner.client.get(
            f"/api/duplicates/{owner.found()['key']}/differences", params=query
        )
        return np.asarray(Image.open(io.BytesIO(reply.content)))[..., 3]

    assert np.flatnonzero(layer(0).any(axis=0)).tolist() == [*range(12)]
    assert not layer(1).any()


def test_a_mirrored_crop_is_laid_on_its_original(owner):
    query = {"group": 1, "place": 0, "other": 1, "size": "full"}
    reply = owner.client.get(f"/api/duplicates/{owner.found()['key']}/aligned", params=query)
    laid = np.asarray(Image.open(io.BytesIO(reply.content)), dtype=int)
    assert np.abs(laid - pictures.scene(1, SIZE))[:, 16:].mean() < 4


def test_groups_are_cleaned_up_by_keyboard_and_all_of_it_is_undone(copied, new_page):
    before, page = names(), new_page("/#/duplicates")
    kept, lines = page.locator(".copy.kept h3"), page.locator(".groups .quiet")

    def type_keys(*keys):
        for key in keys:
            page.keyboard.press(key)

    expect(kept).to_have_text("a.png")
    expect(page.locator(".copy").first.locator("dd").first).to_have_text("128 × 96")
    expect(page.locator(".copy mark")).to_have_count(1)  # Only the date differs.
    type_keys("ArrowDown")
    expect(page.locator("img.differences")).to_have_count(2)
    type_keys("ArrowUp", "ArrowRight")
    expect(card(page, "a.png").get_by_label("Moves with it")).to_contain_text("a.png.xmp")
    type_keys("Enter", "n", "Enter")
    expect(lines).to_have_text(["1 moved", "not the same", "2 moved"])
    assert (names(), names("store-copies/in")) == ("a2 a2.xmp b b2 c", "a a.xmp c2 c3")
    assert (copied.verdicts.list(), len(copied)) == ([("b.png", "b2.png")], 4)
    type_keys("u", "u", "Control+z")
    expect(lines).to_have_text(["2 files", "2 files", "3 files"])
    assert (names(), copied.verdicts.list(), len(copied)) == (before, [], 7)
    page.get_by_label("Which to keep").select_option("smallest")
    expect(page.locator(".groups bdi")).to_have_text(["a.png", "b2.png", "c3.png"])


def test_all_are_moved_on_a_phone_and_put_back_after_a_restart(copied, site, new_page):
    before = names()
    page = new_page("/#/duplicates", viewport={"width": 360, "height": 700}, has_touch=True)
    tap(card(page, "a2.png").get_by_role("button", name="Keep"))
    expect(card(page, "a.png").get_by_label("Moves with it")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    tap(page.get_by_role("button", name="Move all"))
    tap(page.get_by_role("button", name="Move", exact=True))
    expect(page.locator(".groups .quiet")).to_have_text(["1 moved", "1 moved", "2 moved"])
    assert names() == "a2 a2.xmp b c"
    site.restart()
    page.reload()
    expect(page.get_by_text("No duplicates")).to_be_visible()
    tap(page.get_by_role("button", name="Put all back"))
    tap(page.get_by_role("button", name="Put back", exact=True))
    expect(page.get_by_text("3 of 3 groups to go")).to_be_visible()
    assert names() == before


def test_a_choice_outlasts_a_reload_a_verdict_a_new_search_and_a_restart(copied, site, new_page):
    page = new_page("/#/duplicates")
    lines = page.locator(".groups bdi")
    lines.last.click()
    with page.expect_response("**/keeps"):
        card(page, "c2.png").get_by_role("button", name="Keep").click()
    page.reload()
    expect(page.locator(".copy.kept h3")).to_have_text("c2.png")
    card(page, "c3.png").get_by_role("button", name="Not the same").click()
    expect(card(page, "c3.png").locator(".verdict")).to_have_text("Not the same")
    expect(page.locator(".copy.kept h3")).to_have_text("c2.png")
    site.restart()
    page.reload()
    expect(lines.filter(has_text="c")).to_have_text("c2.png")
    press(page, "Move all")
    press(page, "Move")
    expect(page.get_by_text("All groups are done")).to_be_visible()
    assert [name for name in names().split() if "c" in name] == ["c2", "c3"]


def slow_double_click(control):
    double_click(control, delay=60)


def two_clicks(control):
    """As from a browser that does not count them."""
    box, mouse = control.bounding_box(), control.page.mouse
    for _ in range(2):
        mouse.click(box["x"] + 20, box["y"] + 10)


def held_enter(control):
    control.click()
    for _ in range(12):
        control.page.keyboard.down("Enter")
        control.page.wait_for_timeout(30)
    control.page.keyboard.up("Enter")


def bounced_enter(control):
    control.click()
    for _ in range(2):
        control.page.keyboard.press("Enter")


@pytest.mark.parametrize(
    ("name", "gesture"),
    [
        ("Move 1 copy away", slow_double_click),
        ("Move 1 copy away", two_clicks),
        ("Not the same", slow_double_click),
        ("Not the same", two_clicks),
        ("Keep", held_enter),
        ("Keep", bounced_enter),
    ],
)
def test_one_gesture_settles_one_group(empty, new_page, name, gesture):
    for seed, suffix in itertools.product(range(3), "ab"):
        pictures.save(pictures.scene(seed, SIZE), Path(f"in/{seed}{suffix}.png"))
    empty.index("in", views="layout/template", jobs=1)
    page = new_page("/#/duplicates")
    gesture(page.get_by_role("button", name=name).last)
    expect(page.get_by_text("Working…")).to_have_count(0)
    expect(page.get_by_text("2 of 3 groups to go")).to_be_visible()
    assert len(empty.duplicates()) == 2


def test_the_page_names_all_that_will_move_and_no_more_does(empty, new_page):
    for folder in ("in/kept", "in/spare"):
        pictures.save(pictures.scene(0, SIZE), Path(folder, "notes.png"))
        Path(folder, "notes.txt").write_text("a caption")
    empty.index("in", views="layout/template", jobs=1)
    page = new_page("/#/duplicates")
    along = card(page, "spare/notes.png").get_by_label("Moves with it").locator("bdi")
    expect(along).to_have_text(["notes.txt"])

    for folder in ("in/kept", "in/spare"):
        Path(folder, "notes.json").write_text("{}")
    press(page, "Move 1 copy and 1 other file away")
    expect(page.get_by_role("alert")).to_contain_text("more would move than was shown")
    expect(along).to_have_text(["notes.json, notes.txt"])
    assert names("in/spare") == "notes notes.json notes.txt"

    press(page, "Move all")
    expect(page.get_by_role("dialog")).to_contain_text("spare/notes.png with notes.json, notes.txt")
    press(page, "Move")
    expect(page.get_by_text("All groups are done")).to_be_visible()
    assert (names("in/kept"), names("in/spare")) == ("notes notes.json notes.txt", "")


def test_the_page_says_what_each_alone_has_and_moves_neither(empty, new_page):
    for name, suffix in [("a", "txt"), ("b", "json")]:
        pictures.save(pictures.scene(0, SIZE), Path(f"in/{name}.png"))
        Path(f"in/{name}.{suffix}").write_text("[1]")
    empty.index("in", views="layout/template", jobs=1)
    page = new_page("/#/duplicates")
    expect(card(page, "a.png").get_by_label("Has more")).to_contain_text("a.txt")
    expect(card(page, "b.png").get_by_label("Has more")).to_contain_text("b.json")
    expect(page.locator(".stays")).to_have_count(1)
    expect(page.get_by_role("button", name="Move all")).to_be_disabled()
    press(page, "Keep all")
    expect(page.get_by_text("All groups are done")).to_be_visible()
    expect(page.locator(".groups .done .quiet")).to_have_text("2 files kept")
    page.keyboard.press("u")
    expect(page.get_by_text("1 of 1 group to go")).to_be_visible()
    assert names() == "a a.txt b b.json"


def test_a_copy_that_another_tab_brought_back_is_not_settled_unseen(owner):
    owner("verdicts", {"group": 2, "place": 2})
    owner("undo", 2)
    owner("verdicts", {"group": 2, "place": 0, "shown": {0: [], 1: []}}, status=409)
    stale, other = owner(
        "moves",
        {"group": 2, "place": 0, "shown": {1: []}},
        {"group": 1, "place": 0, "shown": {1: []}},
    )
    assert "more would move than was shown" in stale["copies"][2]["note"]
    assert (stale["can_undo"], other["can_undo"], names("aside/in")) == (False, True, "b2")


def test_a_group_that_is_out_of_date_stops_no_other(owner, copied):
    owner.found()
    copied.remove("b.png")
    stale, _ = owner("moves", {"group": 1, "place": 0}, {"group": 2, "place": 0})
    assert "has left its group" in stale["copies"][0]["note"]
    assert names("aside/in") == "c2 c3"
    owner("moves", {"group": 0, "place": 0}, {"group": 0, "place": 1}, status=422)


def test_keys_typed_at_once_all_act_and_enter_repeats_no_click(copied, new_page):
    page = new_page("/#/duplicates")
    back = page.get_by_role("button", name="Put all back")
    press(page, "Differences")
    expect(back).to_be_hidden()
    page.keyboard.press("Enter")
    expect(back).to_be_visible()
    assert names("store-copies/in") == "a2 a2.xmp"
    held = []
    page.route("**/undo", lambda route: held.append(route))
    for key in ("u", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Working…").first).to_be_visible()
    held[0].continue_()
    expect(page.locator(".groups bdi").first).to_have_text("a2.png")
    expect(page.locator(".groups .quiet").first).to_have_text("1 moved")
    assert names("store-copies/in") == "a a.xmp"


def test_verdicts_are_listed_and_taken_back(copied, new_page):
    copied.verdicts.add(["b.png", "b2.png"], ["c.png", "c3.png"])
    page = new_page("/#/duplicates")
    expect(page.get_by_text("2 of 2 groups to go")).to_be_visible()
    press(page, "Verdicts")
    pairs = page.get_by_role("dialog").locator("p")
    expect(pairs).to_have_text(["b.png and b2.png", "c.png and c3.png"])
    press(page, "Take back")
    expect(pairs).to_have_count(1)
    press(page, "Close")
    expect(page.get_by_text("3 of 3 groups to go")).to_be_visible()
    assert copied.verdicts.list() == [("c.png", "c3.png")]


def test_copies_are_compared_with_one_zoom_that_stays(copied, new_page):
    page = new_page("/#/duplicates")
    page.locator(".groups bdi").last.click()
    press(page, "Compare")
    labels, frames = page.locator(".pane .label"), page.locator(".pane .frame")

    def places():
        return frames.evaluate_all("all => all.map(({ style }) => [style.left, style.width])")

    expect(labels).to_have_text(["To keep: c.png", "c2.png"])
    expect(frames.last).to_have_attribute("style", re.compile("width"))
    whole = places()
    for key in ("+", "+", "Shift+ArrowLeft"):
        page.keyboard.press(key)
    close = places()
    assert close[0] == close[1] != whole[0]
    page.keyboard.press("ArrowRight")
    expect(labels.last).to_have_text("c3.png")
    assert places() == close
    for shown in ("c3.png", "To keep: c.png"):
        page.keyboard.press("f")
        expect(labels.locator("visible=true")).to_have_text([shown])


def test_cards_tell_of_the_shot_and_of_what_would_be_lost(empty, new_page):
    exif = Image.Exif()
    exif[272], exif[306] = "Box 7", "2021:06:05 14:30:00"
    exif.get_ifd(0x8769)[0x9003] = exif[306]
    exif.get_ifd(0x8825).update({1: "N", 2: (48, 30, 0), 3: "E", 4: (2, 15, 0)})
    for name, size in (("large", SIZE), ("small", (64, 48))):
        pictures.save(pictures.scene(0, SIZE).resize(size), Path(f"in/{name}.jpg"), exif=exif)
        Path(f"in/{name}.txt").write_text("a caption")
    empty.index("in", views="layout/template", jobs=1)
    page = new_page("/#/duplicates")
    told = ["JPEG", "2021-06-05 14:30", "Box 7", "48.5000, 2.2500", "large.txt"]
    expect(card(page, "large.jpg").locator("dd")).to_contain_text(told)
    expect(card(page, "small.jpg")).to_contain_text("Nothing would be lost")
    page.keyboard.press("ArrowRight")
    expect(card(page, "large.jpg").get_by_label("Would be lost")).to_contain_text("better picture")


@pytest.mark.parametrize(("width", "height"), [(390, 720), (844, 390)])
def test_a_phone_shows_large_pictures_and_that_there_are_more(empty, new_page, width, height):
    for n in range(11):
        pictures.save(pictures.scene(0, SIZE), Path(f"in/{n}.png"))
    empty.index("in", views="layout/template", jobs=1)
    page = new_page("/#/duplicates", viewport={"width": width, "height": height}, has_touch=True)
    expect(page.get_by_role("heading", name="11 files")).to_be_in_viewport()
    expect(page.locator(".copy").nth(2)).to_be_in_viewport()
    expect(page.locator(".copy .frame").first).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Move 10 copies away")).to_be_in_viewport(ratio=1)
    assert page.locator(".copy .frame").first.bounding_box()["width"] > 130


def refuse(monkeypatch, owner, name, code, when=lambda *_: True):
    real = getattr(owner, name)

    def refusing(*arguments, **options):
        if when(*arguments):
            raise OSError(code, os.strerror(code))
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, refusing)


def on_another_disk(monkeypatch):
    refuse(monkeypatch, os, "link", errno.EXDEV, lambda old, new: old.parent != new.parent)


def read_only(monkeypatch):
    refuse(monkeypatch, Path, "unlink", errno.EROFS, lambda path: path.parent == Path.cwd() / "in")


def full_for_the_list(monkeypatch):
    refuse(monkeypatch, os, "fsync", errno.ENOSPC)


def full_for_the_file(monkeypatch):
    on_another_disk(monkeypatch)
    refuse(monkeypatch, shutil, "copyfileobj", errno.ENOSPC)


@pytest.mark.parametrize(
    ("fault", "words"),
    [(read_only, "read-only disk"), (full_for_the_list, "is full"), (full_for_the_file, "is full")],
)
def test_a_disk_that_refuses_loses_nothing_and_can_be_tried_again(
    copied, new_page, monkeypatch, fault, words
):
    before, page = names(), new_page("/#/duplicates")
    with monkeypatch.context() as faulty:
        fault(faulty)
        press(page, "Move all")
        press(page, "Move")
        expect(page.get_by_text("All groups are done, but 4 files did not move")).to_be_visible()
    expect(card(page, "a2.png").locator(".reason")).to_contain_text(words)
    assert (names(), names("store-copies/in"), len(copied)) == (before, "", 7)
    on_another_disk(monkeypatch)
    page.keyboard.press("Enter")
    expect(page.locator(".groups .quiet").first).to_have_text("1 moved")
    assert names("store-copies/in") == "a2 a2.xmp"
    page.keyboard.press("u")
    expect(page.locator(".groups .quiet").first).to_have_text("2 files")
    assert names() == before
