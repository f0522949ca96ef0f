import re

import numpy as np
import pytest
from playwright.sync_api import expect

import pictures
import semblant
from semblant_web.access import Access

GIVE_FILE = """([type, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "picture"));
    dispatchEvent(type === "drop"
        ? new DragEvent(type, { dataTransfer: data, cancelable: true })
        : new ClipboardEvent(type, { clipboardData: data }));
}"""


class Colours(semblant.Extractor):
    """The mean colour, which a class's name describes."""

    def extract(self, image):
        return image.rgb.mean(axis=(0, 1))[None]

    def extract_text(self, texts):
        return np.array([pictures.CLASSES[text][0] for text in texts], dtype=float)


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("colours", Colours)


@pytest.fixture(scope="module")
def registry():
    return semblant.Registry([Plugin()])


def give(page, how, data):
    page.evaluate(GIVE_FILE, [how, list(data)])


def names(page, column=0):
    return page.locator(".column").nth(column).locator(".hit .name")


def box_in(frame, size):
    """Where a frame shows its box, in pixels of the picture."""
    outer, inner = frame.bounding_box(), frame.locator(".box").bounding_box()
    inner["x"], inner["y"] = inner["x"] - outer["x"], inner["y"] - outer["y"]
    return [inner[name] * size[0] / outer["width"] for name in ("x", "y", "width", "height")]


def test_drop_a_picture_drag_a_box_and_refine(empty, tmp_path, new_page):
    for seed in range(8):
        pictures.save(pictures.scene(seed), tmp_path / f"scenes/{seed}.png")
    empty.index(tmp_path / "scenes", jobs=1)
    page, dropped = new_page(), pictures.encoded(pictures.scene(3), "JPEG", quality=95)
    expect(page.locator(".grid img")).to_have_count(8)

    give(page, "drop", dropped)
    expect(names(page)).to_have_text(pictures.ids(empty.search(dropped)))
    expect(page.locator(".hit", has_text="Source")).to_contain_text("3.png")
    whole = page.url

    frame = page.locator("#region").bounding_box()
    scale = frame["width"] / 160
    page.mouse.move(frame["x"] + 130 * scale, frame["y"] + 90 * scale)
    page.mouse.down()
    page.mouse.move(frame["x"] + 50 * scale, frame["y"] + 30 * scale, steps=3)
    page.mouse.up()
    expect(page.get_by_text("A part, 80 × 60 pixels")).to_be_visible()
    hits = empty.search(dropped, region=(50, 30, 80, 60), locate=True)
    expect(names(page)).to_have_text(pictures.ids(hits))
    first = page.locator(".hit").first
    expect(first).to_contain_text("3.png")
    assert box_in(first.locator(".frame"), (160, 120)) == pytest.approx([50, 30, 80, 60], abs=8)
    expect(first).to_contain_text("Contains it")

    page.get_by_label("More like this").first.click()
    page.get_by_label("Less like this").nth(2).click()
    page.get_by_role("button", name="Refine").click()
    refined = empty.search(
        [dropped, hits[0].id],
        region=[(50, 30, 80, 60), hits[0].box],
        unlike=hits[2].id,
    )
    expect(names(page)).to_have_text(pictures.ids(refined))

    page.reload()
    expect(names(page)).to_have_text(pictures.ids(refined))
    expect(page.get_by_label(f"Remove {hits[2].id}")).to_be_visible()
    page.go_back()
    expect(names(page)).to_have_text(pictures.ids(hits))
    page.get_by_role("button", name="Use the whole picture").click()
    expect(page).to_have_url(whole)


def test_click_a_picture_compare_two_views_and_box_by_keyboard(collection, new_page):
    page = new_page()
    expect(page.get_by_placeholder("Filter by name")).to_be_visible()
    expect(page.get_by_placeholder("Search by words")).to_have_count(0)
    page.get_by_placeholder("Filter by name").fill("grass")
    expect(page.locator(".grid img")).to_have_count(4)
    page.get_by_alt_text("grass/2.png").click()

    page.get_by_label("Side by side").click()
    page.locator("#view-1").select_option("mrsar/gaussian")
    page.locator("#criterion-1").select_option("mahalanobis")
    texture = collection.search(
        "grass/2.png", views="mrsar/gaussian", criterion="mahalanobis", k=20
    )
    expect(page).to_have_url(re.compile("mrsar.*mahalanobis"))
    expect(names(page, 1)).to_have_text(pictures.ids(texture))
    expect(names(page, 0)).to_have_text(pictures.ids(collection.search("grass/2.png", k=20)))

    page.get_by_label("Close this column").nth(1).click()
    expect(page.locator(".column")).to_have_count(1)
    for key in ("ArrowRight", "ArrowLeft", "Shift+ArrowDown", "Enter"):
        page.locator("#region").press(key)
    expect(page).to_have_url(re.compile(r"like=\d+_12_12_32_27&name=grass$"))


def test_the_stages_are_offered_and_kept_in_the_address(collection, new_page):
    page = new_page()
    page.get_by_alt_text("grass/2.png").click()
    page.get_by_text("Fusion and re-ranking").click()
    expect(page.locator("#feedback-0")).to_have_count(0)
    page.locator("#fusion-0").select_option("rrf")
    expect(page).to_have_url(re.compile("fusion=rrf"))
    page.locator("#reranker-0").select_option("expansion")
    expect(page).to_have_url(re.compile("fusion=rrf.*reranker=expansion"))
    page.reload()
    expected = collection.search("grass/2.png", fusion="rrf", rerankers="expansion", k=20)
    assert pictures.ids(expected) != pictures.ids(collection.search("grass/2.png", k=20))
    expect(names(page)).to_have_text(pictures.ids(expected))
    expect(page.locator("#reranker-0")).to_have_value("expansion")


def test_search_by_words_and_by_paste(collection, site, new_page):
    collection.index(views="colours/point", jobs=1)
    page = new_page()
    page.get_by_placeholder("Search by words").fill("water")
    page.keyboard.press("Enter")
    expect(names(page).first).to_contain_text("water/")
    expect(page.locator("#view-0 option")).to_have_text(["Default", "colours/point"])

    give(page, "paste", b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text("not in a known image format")
    give(page, "paste", pictures.encoded(pictures.picture("brick", 9)))
    expect(names(page).first).to_contain_text("brick/")

    site.restart(max_upload=1000)
    page.reload()
    expect(page.locator(".column")).to_contain_text("drop it again")
    give(page, "drop", bytes(1001))
    expect(page.get_by_role("alert")).to_contain_text("over the limit")


def test_a_long_grid_has_only_the_rows_in_sight(empty, new_page):
    page = new_page()
    expect(page.get_by_text("The collection is empty")).to_be_visible()
    empty.add_vectors("mine", [f"item-{n}" for n in range(20_000)], np.ones((20_000, 2)))
    page.reload()
    expect(page.get_by_title("item-0")).to_be_in_viewport()
    page.locator(".grid").evaluate("grid => grid.scrollTop = grid.scrollHeight")
    expect(page.get_by_title("item-19999")).to_be_in_viewport()
    assert page.locator(".cell").count() < 100

    page.get_by_title("item-19999").click()
    expect(page.get_by_role("heading", name="item-19999")).to_be_visible()
    page.go_back()
    expect(page.get_by_title("item-19999")).to_be_in_viewport()


def test_with_a_token_only_the_printed_link_opens_the_page(collection, site, new_page):
    site.restart(access=Access(token="a-long-enough-token"))
    page = new_page()
    expect(page.get_by_text("for the collection's owner")).to_be_visible()
    page.goto("/?token=a-long-enough-token")
    expect(page.get_by_alt_text("brick/0.png")).to_have_js_property("naturalWidth", 64)
    assert "token" not in page.url
