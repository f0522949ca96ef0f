"""The map, through its routes and in a browser. Pictures are found on it by their colour."""

import io
import re
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import pictures
from semblant import Study

MAP = "/#/map?view=yuv/histogram&mapper=mds"
WHO = 'lab == "xyxy"'


def made(client, **asked):
    status = client.post("/api/maps", json={"mapper": "mds"} | asked).json()
    while status["progress"]:
        status = client.get(f"/api/maps/{status['key']}").json()
    return status


def box_of(page, name):
    """Around the pictures of a class, once all four are drawn."""
    plane = page.locator(".plane")
    for _ in range(100):
        pixels = np.asarray(Image.open(io.BytesIO(plane.screenshot())).convert("RGB"), dtype=int)
        offsets = pixels - pictures.CLASSES[name][0]
        y, x = np.nonzero((np.ptp(offsets, axis=2) < 25) & (np.abs(offsets).max(axis=2) < 60))
        if len(x) > 3.3 * 0.75 * 70**2 * min(1, pixels.size / 1e6) ** 2:
            corner = [plane.bounding_box()[side] for side in "xy"]
            return np.add(corner, [x.min(), y.min()]), np.add(corner, [x.max(), y.max()])
    raise AssertionError(f"no {name} is drawn")


def around(box):
    (left, top), (right, bottom) = (corner.tolist() for corner in box)
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def test_a_map_follows_its_study_and_names_what_has_no_picture(client, collection):
    items = [*collection.ids()[:3], "a word"]
    sorts = {"ann": dict(zip(items, "xxyy", strict=True)), "bo": dict.fromkeys([*items, "b"], "x")}
    collection.studies.add(Study.of_sorts(sorts))
    first = made(client, study="study")
    assert sorted(first["layout"]["names"].values()) == ["a word", "b"]
    assert made(client, study="study") == first
    collection.studies.leave_out("study", ["bo"])
    assert [*made(client, study="study")["layout"]["names"].values()] == ["a word"]
    assert "did you mean" in made(client, mapper="mdz")["error"]
    assert client.get("/api/maps/forgotten").status_code == 404


def test_a_map_of_some_subjects_is_exported_as_python_gives_it(client, collection):
    rows = [
        f"{s},{item},{g},{s}" for s in ("xxyy", "xyxy") for item, g in zip("abc=", s, strict=True)
    ]
    Path("sorts.csv").write_text("\n".join(["subject,item,group,lab", *rows]))
    collection.studies.read("sorts.csv", "words")
    route = f"/api/maps/{made(client, study='words', who=WHO)['key']}/export?format="
    expected = collection.map(collection.studies.get("words", who=WHO)).to_csv()
    assert client.get(f"{route}csv").content.decode("utf-8-sig") == expected
    assert expected != collection.map("words").to_csv()
    assert client.get(f"{route}pdf").content.startswith(b"%PDF")


def test_a_learned_view_is_mapped(client, collection):
    ids = collection.ids()
    collection.studies.add(Study.of_sorts({"ann": {item: item[0] for item in ids}}))
    collection.learn("study", "people", validate=False)
    layout = made(client, view="people", mapper="tsne")["layout"]
    points = np.array(layout["x"]) + 1j * np.array(layout["y"])
    nearest = np.abs(points[:, None] - points).argsort(axis=1)[:, 1]
    assert [ids[n][0] for n in nearest] == [item[0] for item in ids]


def test_dragging_round_pictures_browses_them_and_starts_a_study(collection, new_page):
    page = new_page(MAP)
    corners = around(box_of(page, "water"))
    page.get_by_role("button", name="Select", exact=True).click()
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner)
    page.mouse.up()
    page.get_by_role("button", name="Browse").click()
    expect(page.locator(".grid img")).to_have_count(4)
    assert {image.get_attribute("alt")[:5] for image in page.locator(".grid img").all()} == {
        "water"
    }
    page.go_back()
    page.get_by_role("button", name="Start a study").click()
    expect(page.get_by_role("button", name="Chosen (4)")).to_be_visible()


def test_the_keyboard_moves_selects_and_opens(collection, new_page):
    page = new_page(MAP)
    low, high = box_of(page, "brick")
    plane = page.locator(".plane")
    left, top, width, height = (plane.bounding_box()[n] for n in ("x", "y", "width", "height"))
    across, down = (
        (((low + high) / 2 - [left + width / 2, top + height / 2]) / 60).round().astype(int)
    )
    plane.focus()
    for key in ["ArrowRight"] * across + ["ArrowLeft"] * -across:
        page.keyboard.press(key)
    for key in [*["ArrowDown"] * down, *["ArrowUp"] * -down, "Space"]:
        page.keyboard.press(key)
    expect(page.locator(".map-selection strong")).to_have_text("4 pictures")
    page.keyboard.press("Escape")
    expect(page.locator(".map-selection")).to_be_empty()
    page.keyboard.press("Enter")
    expect(page.locator(".viewer h2").first).to_have_text(re.compile("^brick"))


def test_fingers_select_and_pinch(collection, new_page):
    page = new_page(MAP, viewport={"width": 390, "height": 760}, has_touch=True)
    low, high = box = box_of(page, "grass")
    screen = page.context.new_cdp_session(page)

    def touch(*steps):
        kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, [*steps, []], strict=True):
            points = [{"x": x, "y": y} for x, y in fingers]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    page.get_by_role("button", name="Select", exact=True).tap()
    touch(*([corner] for corner in around(box)))
    expect(page.locator(".map-selection strong")).to_have_text("4 pictures")
    x, y = ((low + high) / 2).tolist()
    touch(*([(x, y - gap), (x, y + gap)] for gap in (20, 25, 30)))
    expect(page.locator(".map-selection strong")).to_have_text("4 pictures")
    assert np.diff(box_of(page, "grass"), axis=0).max() > 1.2 * (high - low).max()
