"""The map, through its routes and in a browser. Pictures are found on it by their colour."""

import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import pictures
from pages import downloaded, press, tap, touch
from semblant import Study

MAP = "/#/map?view=yuv/histogram&mapper=mds"
WHO = 'lab == "xyxy"'
# It lists the pictures that are on the canvas, each with its box and mean colour.
RECORDER = """
    window.drawn = [];
    const pens = CanvasRenderingContext2D.prototype;
    const { reset, drawImage } = pens;
    pens.reset = function () {
        drawn = [];
        reset.call(this);
    };
    pens.drawImage = function (image, ...box) {
        const dot = new OffscreenCanvas(1, 1).getContext("2d");
        dot.drawImage(image, 0, 0, 1, 1);
        drawn.push({ box, colour: dot.getImageData(0, 0, 1, 1).data.slice(0, 3) });
        drawImage.call(this, image, ...box);
    };
"""


def made(client, **asked):
    status = client.post("/api/maps", json={"mapper": "mds"} | asked).json()
    while status["progress"]:
        status = client.get(f"/api/maps/{status['key']}").json()
    return status


@pytest.fixture
def open_map(collection, new_page):
    def open_map(**options):
        page = new_page("/static/icon.svg", **options)
        page.add_init_script(RECORDER)
        page.goto(MAP)
        return page

    return open_map


def box_of(page, name):
    """Around the pictures of a class, once all four are drawn."""
    channel = sorted(pictures.CLASSES).index(name)
    boxes = page.evaluate(
        """async (channel) => {
            const own = () => drawn.filter(({ colour }) => colour[channel] === Math.max(...colour));
            for (let frames = 0; frames < 1800 && (frames < 2 || own().length < 4); frames++)
                await new Promise(requestAnimationFrame);
            return own().map(({ box }) => box);
        }""",
        channel,
    )
    assert len(boxes) == 4
    corner = [page.locator(".plane").bounding_box()[side] for side in "xy"]
    starts, sizes = np.hsplit(np.array(boxes), 2)
    return starts.min(axis=0) + corner, (starts + sizes).max(axis=0) + corner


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


def test_dragging_round_pictures_browses_them_and_starts_a_study(open_map):
    page = open_map()
    corners = around(box_of(page, "water"))
    page.get_by_role("button", name="Select", exact=True).click()
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner)
    page.mouse.up()
    page.get_by_label("Layout").select_option("tsne")
    expect(page).to_have_url(re.compile("tsne"))
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator(".grid img")).to_have_count(4)
    assert {image.get_attribute("alt")[:5] for image in page.locator(".grid img").all()} == {
        "water"
    }
    page.set_viewport_size({"width": 390, "height": 720})
    page.go_back()
    page.get_by_role("button", name="Study", exact=True).click()
    expect(page.get_by_role("button", name="Chosen (4)")).to_be_visible()


def test_a_legend_selects_and_the_colours_follow_tags_into_the_export(collection, open_map):
    page = open_map()
    page.get_by_label("Colour by").select_option("folder")
    entries = page.get_by_role("group", name="Legend").get_by_role("button")
    expect(entries).to_have_text(["brick4", "grass4", "water4"])
    for n in (0, 2, 0):
        entries.nth(n).click()
    page.get_by_label("Layout").select_option("tsne")
    expect(page.locator(".map-legend [aria-pressed=true]")).to_have_text(["water4"])
    press(page, "Tag")
    page.get_by_role("dialog").get_by_label("Tag").fill("wet")
    press(page, "Add")
    page.get_by_label("Colour by").select_option("tags")
    expect(entries).to_have_text(["wet4", "(none)8"])
    press(page, "Export the map")
    rows = downloaded(page.get_by_role("button", name="Table (CSV)")).decode().splitlines()
    assert [row.split(",")[0] for row in rows if row.endswith(",wet")] == collection.ids("water")


def test_the_keyboard_moves_selects_and_opens(open_map):
    page = open_map()
    low, high = box_of(page, "brick")
    plane = page.locator(".plane")
    left, top, width, height = (plane.bounding_box()[n] for n in ("x", "y", "width", "height"))
    away = (low + high) / 2 - [left + width / 2, top + height / 2]
    plane.focus()
    for pixels, ways in zip(away, [("Left", "Right"), ("Up", "Down")], strict=True):
        key, (long, short) = f"Arrow{ways[int(pixels > 0)]}", divmod(round(abs(pixels) / 10), 6)
        for each in [key] * long + [f"Shift+{key}"] * short:
            page.keyboard.press(each)
    page.keyboard.press("Space")
    expect(page.locator(".selection strong")).to_have_text("4 selected")
    page.keyboard.press("Escape")
    expect(page.locator(".selection")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(page.locator(".viewer h2").first).to_have_text(re.compile("^brick"))


def test_fingers_select_and_pinch(open_map):
    page = open_map(viewport={"width": 390, "height": 760}, has_touch=True)
    low, high = box = box_of(page, "grass")
    tap(page.get_by_role("button", name="Select", exact=True))
    touch(page, *([{"x": x, "y": y}] for x, y in around(box)))
    expect(page.locator(".selection strong")).to_have_text("4 selected")
    x, y = ((low + high) / 2).tolist()
    touch(page, *([{"x": x, "y": y - gap}, {"x": x, "y": y + gap}] for gap in (20, 25, 30)))
    expect(page.locator(".selection strong")).to_have_text("4 selected")
    assert np.diff(box_of(page, "grass"), axis=0).max() > 1.2 * (high - low).max()
