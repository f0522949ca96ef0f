import json
import re
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin
from playwright.sync_api import expect

import pictures
import semblant
from pages import (
    MEAN_COLOURS,
    box_in,
    downloads,
    drag,
    exported,
    give,
    names,
    outline_in,
    press,
)
from semblant_web.access import Access


class Colours(semblant.Extractor):
    """The mean colour, which a class's name describes."""

    def extract(self, image):
        return image.rgb.mean(axis=(0, 1))[None]

    def extract_text(self, texts):
        return np.array([pictures.CLASSES[text][0] for text in texts], dtype=float)


class Patches(semblant.Extractor):
    """As a network's patch tokens: how near each patch is to each of some colours."""

    is_slow = True

    def extract(self, image):
        colours = np.reshape(image.image.resize((14, 14), Image.Resampling.BOX), (-1, 1, 3))
        anchors = np.random.default_rng(0).uniform(0, 255, (46, 3))
        places = (np.indices((14, 14))[::-1].reshape(2, -1).T + 0.5) / 14
        tokens = np.exp(-((colours - anchors) ** 2).sum(axis=2) / 5000)
        return semblant.Samples(tokens, places * image.size)


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("colours", Colours)
        extractors.add("patches", Patches)


@pytest.fixture(scope="module")
def registry():
    return semblant.Registry([Plugin()])


def stop_half_way(task, done, total):
    if total > done >= 6:
        raise KeyboardInterrupt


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

    drag(page.locator("#region"), (160, 120), (130, 90), (50, 30))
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
    expect(page.locator(".note")).to_contain_text("Apart from those that you marked")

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
    page.get_by_placeholder("Filter by name").fill("grass ")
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
    expect(page.get_by_text("Shift+arrows resize it")).to_be_visible()
    for key in ("ArrowRight", "ArrowLeft", "Shift+ArrowDown", "Enter"):
        page.locator("#region").press(key)
    expect(page).to_have_url(re.compile(r"like=\d+_12_12_32_27&"))
    page.get_by_role("link", name="All pictures").click()
    expect(page.locator(".grid img")).to_have_count(4)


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

    def refine():
        page.get_by_label("More like this").first.click()
        page.get_by_role("button", name="Refine").click()
        expect(page.locator(".chip")).to_have_count(1)

    by_words = page.url
    refine()
    page.locator(".chip").click()
    expect(page).to_have_url(by_words)
    expect(page.locator(".chip")).to_have_count(0)
    refine()
    page.get_by_placeholder("Search by words").fill("grass")
    page.keyboard.press("Enter")
    expect(page).to_have_url(by_words.replace("water", "grass"))
    expect(names(page).first).to_contain_text("grass/")

    give(page, "paste", b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text("not in a known image format")
    give(page, "paste", pasted := pictures.encoded(pictures.picture("brick", 9)))
    expect(names(page).first).to_contain_text("brick/")
    expect(page.locator(".note")).to_contain_text("index --view keypoints/kernel")

    with pytest.raises(KeyboardInterrupt):
        collection.index(views="keypoints/kernel", jobs=1, progress=stop_half_way)
    page.get_by_role("button", name="Search again").click()
    expect(page.locator(".column .warning")).to_contain_text("of 12 images, so a source among")

    site.restart(max_upload=len(pasted))
    page.reload()
    expect(page.locator(".column")).to_contain_text("drop it again")
    give(page, "drop", pasted)
    expect(names(page).first).to_contain_text("brick/")
    give(page, "drop", pasted + b".")
    expect(page.get_by_role("alert")).to_contain_text("over the limit")


def test_a_long_grid_has_only_the_rows_in_sight(empty, new_page):
    page = new_page()
    expect(page.get_by_text("The collection is empty")).to_be_visible()
    empty.add_vectors("mine", [f"item-{n}" for n in range(20_000)], np.ones((20_000, 2)))
    expect(page.get_by_title("item-0")).to_be_in_viewport()
    page.locator(".grid").evaluate("grid => grid.scrollTop = grid.scrollHeight")
    expect(page.get_by_title("item-19999")).to_be_in_viewport()
    assert page.locator(".cell").count() < 100

    page.get_by_title("item-19999").click()
    expect(page.get_by_role("heading", name="item-19999")).to_be_visible()
    # In Firefox, `go_back` to an address with no fragment waits for a load that does not come.
    page.evaluate("history.back()")
    expect(page.get_by_title("item-19999")).to_be_in_viewport()


def test_with_a_token_only_the_printed_link_opens_the_page(collection, site, new_page):
    site.restart(access=Access(token="a-long-enough-token"))
    page = new_page()
    expect(page.get_by_text("for the collection's owner")).to_be_visible()
    page.goto("/?token=a-long-enough-token")
    expect(page.get_by_alt_text("brick/0.png")).to_have_js_property("naturalWidth", 64)
    assert "token" not in page.url


def test_an_open_grid_follows_the_collection_and_shows_each_item_its_own_picture(
    collection, photos, new_page, class_of
):
    def classes():
        return [*map(class_of, page.locator(".grid img").evaluate_all(MEAN_COLOURS))]

    (photos / "grass/0.png").replace(photos / "brick/0.png")
    page = new_page("/#/?name=0.png")
    expect(page.locator(".grid img")).to_have_count(3)
    assert classes() == ["brick", "grass", "water"]

    collection.index(jobs=1)
    expect(page.locator(".count")).to_have_text("2 pictures")
    expect(page.get_by_title("grass/0.png")).to_have_count(0)
    expect(page.locator(".grid img")).to_have_count(2)
    assert classes() == ["grass", "water"]

    page.get_by_title("brick/0.png").click()
    expect(names(page)).to_have_count(10)
    collection.remove("water/0.png")
    page.get_by_role("button", name="Search again").click()
    expect(names(page)).to_have_count(9)


def test_results_survive_back_a_reload_a_failure_and_a_second_column(empty, new_page):
    empty.add_vectors("mine", [f"item-{n}" for n in range(150)], np.arange(300.0).reshape(-1, 2))
    page = new_page("/#/search?like=0")
    more, marked = page.get_by_role("button", name="Show more"), page.get_by_text("1 hit marked")
    more.click()
    expect(names(page)).to_have_count(96)
    hit = page.locator(".hit").nth(70)
    hit.get_by_label("Less like this").click()
    hit.get_by_label("Search by this").hover()
    top = page.locator(".column").evaluate("column => column.scrollTop")
    assert top > 1000

    hit.get_by_label("Search by this").click()
    expect(page.get_by_role("heading", name="item-71")).to_be_visible()
    for step in (page.go_back, page.reload):
        step()
        expect(names(page)).to_have_count(96)
        expect(page.locator(".column")).to_have_js_property("scrollTop", top)
        expect(marked).to_be_visible()

    page.route("**/api/search", lambda route: route.abort(), times=1)
    more.click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(names(page)).to_have_count(96)

    page.get_by_label("Side by side").click()
    expect(page.locator(".column")).to_have_count(2)
    expect(marked).to_be_visible()
    assert "unlike" not in page.url


def test_refining_by_keyboard_goes_on_without_a_deleted_example(collection, number_of, new_page):
    page = new_page(f"/#/search?like={number_of('grass/0.png')}")
    hits = pictures.ids(collection.search("grass/0.png"))
    page.locator(".hit .mount").first.focus()
    for key in ("+", "ArrowRight", "ArrowRight", "ArrowRight", "-", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Refine")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("r")
    expect(page.get_by_label(f"Remove {hits[3]}")).to_be_visible()

    collection.remove(hits[0])
    page.reload()
    expect(page.get_by_text("1 picture is no longer here")).to_be_visible()
    left = collection.search("grass/0.png", unlike=hits[3], k=20)
    expect(names(page)).to_have_text(pictures.ids(left))


def test_a_filter_narrows_the_grid_a_search_and_their_exports(collection, photos, new_page):
    for n, item_id in enumerate(collection.ids()):
        own = {"rating": n % 4, "taken": f"{2010 + n}-06-15", "keywords": ["sea", "sky"][: n % 3]}
        collection.fields.set({item_id: own | {"the client": "O'Neil" if n else "Acme"}})
    page = new_page()
    page.get_by_role("button", name="Filter").click()
    page.get_by_label("Date taken to").fill("soon")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("write a date with its year first")
    entered = {
        "Date taken to": "2020",
        "Rating from": "1",
        "Keywords": "sea",
        "File size to": "1MB",
    }
    for label, value in entered.items():
        page.get_by_label(label).fill(value)
    page.get_by_label("the client").select_option("O'Neil")
    page.get_by_role("button", name="Apply").click()
    kept = ["brick/1.png", "brick/2.png", "grass/1.png", "grass/3.png", "water/2.png"]
    expect(page.locator(".count")).to_have_text("5 pictures")
    assert exported(page, "Export these pictures") == [str(photos / name) for name in kept]

    page.get_by_title("water/2.png").click()
    hits = collection.search("water/2.png", within=kept)
    expect(names(page)).to_have_text(pictures.ids(hits))
    assert exported(page, "Export the hits") == [str(hit.path) for hit in hits]
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_label("Rating from")).to_have_value("1")
    page.get_by_label("Folder").select_option(str(photos / "grass"))
    page.get_by_role("button", name="Apply").click()
    expect(names(page)).to_have_count(2)
    page.get_by_label("Remove the condition keywords has sea").click()
    expect(names(page)).to_have_count(3)

    page.get_by_role("link", name="All pictures").click()
    page.reload()
    expect(page.locator(".count")).to_have_text("3 pictures")
    for name in ("grass/3.png", "grass/1.png"):
        page.get_by_title(name).press("x")
    selected = [str(photos / name) for name in ("grass/3.png", "grass/1.png")]
    assert exported(page, "Export the selection") == selected
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator(".count")).to_have_text("2 pictures")


def test_the_page_is_there_while_a_folder_is_indexed(photos, site, new_page, monkeypatch):
    may_go_on, index = threading.Event(), semblant.Collection.index

    def paused(collection, paths, progress):
        progress("Indexing", 3, 12)
        assert may_go_on.wait(60)
        return index(collection, paths, views="yuv/histogram", jobs=1, progress=progress)

    monkeypatch.setattr(semblant.Collection, "index", paused)
    site.restart(index=[str(photos)])
    page = new_page()
    try:
        expect(page.locator("#status")).to_contain_text("3 of 12")
    finally:
        may_go_on.set()
    expect(page.locator(".grid img")).to_have_count(12)
    expect(page.locator("#status")).to_be_empty()


def overwrite(collection, photos, item_id):
    pictures.save(pictures.picture("water", 9), photos / item_id)
    collection.index(jobs=1)


def test_nothing_is_done_with_the_picture_that_took_a_hits_place(
    collection, photos, number_of, new_page
):
    page = new_page(f"/#/search?like={number_of('grass/0.png')}")
    hit, alert = page.locator(".hit", has_text="grass/1.png"), page.get_by_role("alert")
    before, viewer = downloads(page), page.get_by_role("dialog")
    hit.get_by_label("More like this").click()
    hit.locator(".mount").click()
    expect(viewer.get_by_role("link", name="Download")).to_be_visible()
    overwrite(collection, photos, "grass/1.png")

    viewer.get_by_role("link", name="Download").click()
    expect(alert).to_contain_text("its file has changed, so grass/1.png is no longer")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowLeft")
    expect(viewer.get_by_role("complementary")).to_contain_text("its file has changed")
    page.keyboard.press("Escape")
    expect(hit).to_contain_text("Its file has changed")
    page.get_by_label("Export the hits").click()
    page.get_by_role("button", name="Paths only").click()
    expect(alert).to_contain_text("its file has changed: grass/1.png")
    assert downloads(page) == before

    by_it = hit.get_by_label("Search by this").get_attribute("href")
    page.get_by_role("button", name="Refine").click()
    expect(page.locator(".panel")).to_contain_text("Its file has changed since you chose it")
    expect(names(page)).to_have_text(pictures.ids(collection.search("grass/0.png", k=20)))

    page.goto(f"/{by_it}")
    expect(page.locator(".column")).to_contain_text("its file has changed")
    page.get_by_role("button", name="Use what is there now").click()
    expect(names(page).first).to_contain_text("water/")


def test_a_tick_does_not_pass_to_the_picture_that_took_its_place(collection, photos, new_page):
    page = new_page()
    for name in ("grass/1.png", "grass/2.png"):
        page.get_by_title(name).focus()
        for _ in range(4):  # Held down.
            page.keyboard.down("x")
        page.keyboard.up("x")
    page.route("**/api/status", lambda route: None)  # So the page has no news of it.
    overwrite(collection, photos, "grass/1.png")
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("grass/1.png is no longer selected")
    assert exported(page, "Export the selection") == [str(photos / "grass/2.png")]


def test_a_drop_during_the_first_indexing_says_how_much_was_searched(
    empty, tmp_path, site, new_page, monkeypatch
):
    files = [pictures.save(pictures.poster(n), tmp_path / f"posters/{n}.png") for n in range(4)]
    may_go_on, index = threading.Event(), semblant.Collection.index

    def paused(collection, paths, progress):
        index(collection, files[:3], jobs=1)
        progress("Indexing", 3, 4)
        assert may_go_on.wait(60)
        return index(collection, paths, jobs=1, progress=progress)

    monkeypatch.setattr(semblant.Collection, "index", paused)
    site.restart(index=[str(tmp_path / "posters")])
    page = new_page()
    try:
        expect(page.locator("#status")).to_contain_text("3 of 4")
        give(page, "drop", pictures.encoded(pictures.poster(3), "JPEG"))
        column = page.locator(".column")
        expect(column).to_contain_text("No source so far. It was looked for among 3 indexed")
        expect(column.locator(".warning")).to_contain_text("still going on (3 of 4 pictures)")
    finally:
        may_go_on.set()
    expect(page.locator("#status")).to_be_empty()
    page.get_by_role("button", name="Search again").click()
    expect(page.get_by_role("list", name="Source")).to_contain_text("3.png")
    expect(column.locator(".warning")).to_have_count(0)


def test_a_source_stays_through_refining_and_a_drop_speaks_above_the_viewer(empty, new_page):
    empty.add({f"poster-{seed}": pictures.poster(seed) for seed in range(6)})
    page, held = new_page(), []
    expect(page.locator(".grid img")).to_have_count(6)
    page.route("**/api/uploads", lambda route: held.append(route), times=1)
    page.get_by_title("poster-0").press("Space")
    alert = page.locator(".viewer").get_by_role("alert")
    expect(page.locator(".viewer")).to_be_visible()
    with page.expect_request("**/api/uploads"):
        give(page, "drop", b"not a picture")
    expect(alert).to_contain_text("Reading your picture")
    held[0].continue_()
    expect(alert).to_contain_text("not in a known image format")
    alert.get_by_label("Dismiss").click()

    give(page, "drop", pictures.encoded(pictures.poster(2).crop((40, 20, 230, 180)), "JPEG"))
    source, others = (page.get_by_role("list", name=name) for name in ("Source", "Look-alikes"))
    for n in (0, 1):
        others.get_by_label("More like this").nth(n).click()
    source.get_by_label("More like this").click()
    press(page, "Refine")
    expect(page.locator(".chip")).to_have_count(3)
    expect(source.locator(".name")).to_have_text(["poster-2"])
    expect(page.locator("#region polygon")).to_have_count(1)

    others.get_by_label("Less like this").first.click()
    page.locator(".chip").first.click()
    expect(page.locator(".chip")).to_have_count(2)
    expect(page.get_by_text("1 hit marked")).to_be_visible()


def test_on_a_phone_the_answer_is_in_view_and_a_swipe_draws_no_box(collection, new_page):
    collection.index(views="colours/point", jobs=1)
    page = new_page("/#/search?like=0", viewport={"width": 390, "height": 720}, has_touch=True)
    expect(page.locator(".hit").first).to_be_in_viewport(ratio=1)
    region, address = page.locator("#region"), page.url
    expect(region).to_have_css("touch-action", "auto")
    x, y = (region.bounding_box()[axis] for axis in "xy")
    for kind, by in [("pointerdown", 70), ("pointermove", 10), ("pointerup", 10)]:
        finger = {"pointerType": "touch", "isPrimary": True, "clientX": x + by, "clientY": y + by}
        region.dispatch_event(kind, finger)
    assert page.url == address

    # With a field in focus, one tap is enough, and the field then gives way to the answer.
    words = page.get_by_placeholder("Add words to the picture")
    words.focus()
    press(page, "Draw a box")
    drag(page.locator(".pane .frame"), (64, 48), (8, 8), (40, 40))
    expect(page).to_have_url(re.compile("like=0_8_8_32_32"))
    expect(page.locator(".hit").first).to_be_in_viewport()
    press(page, "Use the whole picture")
    expect(page.get_by_role("button", name="Use the whole picture")).to_have_count(0)
    page.get_by_placeholder("Words to avoid").fill("grass")
    page.keyboard.press("Enter")
    expected = collection.search("brick/0.png", unlike_text="grass", k=20)
    assert pictures.ids(expected) != pictures.ids(collection.search("brick/0.png", k=20))
    expect(names(page)).to_have_text(pictures.ids(expected))
    expect(page.locator("input:focus")).to_have_count(0)


def test_a_boxed_object_is_found_apart_from_its_pixels_and_hits_can_be_varied(empty, new_page):
    def photo(seed, colour):
        image = pictures.poster(seed, (112, 112)).convert("L").convert("RGB")
        tinted = ImageOps.colorize(image.convert("L"), "black", "white", colour)
        image.paste(tinted.crop((0, 0, 48, 48)), (8 * seed, 32))
        return image

    photos = {f"{colour}-{n}": photo(n, colour) for n, colour in enumerate(["red", "blue"] * 4)}
    photos |= {f"copy-{n}": photos["red-0"].crop((0, n, 112, 112)) for n in (1, 2)}
    for name, image in photos.items():
        pictures.save(image, Path("objects", f"{name}.png"))
    empty.index("objects", views=["yuv/histogram", "layout/template", "patches/regions"], jobs=1)
    boxed, whole = empty.gallery.entries(["red-0.png", "red-2.png"])
    page = new_page(f"/#/search?like={boxed.number}_0_32_48_48")
    same = page.get_by_role("list", name="The same pixels")
    elsewhere = page.get_by_role("list", name="The object in other pictures")
    expect(same.locator(".name")).to_have_text([re.compile("copy")] * 2)
    expect(elsewhere.locator(".name").first).to_contain_text("red")
    hit = empty.search(boxed.id, region=(0, 32, 48, 48), locate=True)[2]
    shown = box_in(elsewhere.locator(".frame").first, (112, 112))
    assert shown == pytest.approx(hit.box, abs=2)

    page.goto(f"/#/search?like={whole.number}&view=yuv/histogram")
    plain = pictures.ids(empty.search(whole.id, views="yuv/histogram"))
    expect(names(page)).to_have_text(plain)
    page.get_by_label("Varied").check()
    varied = empty.search(whole.id, views="yuv/histogram", rerankers="diverse")
    assert pictures.ids(varied) != plain
    expect(names(page)).to_have_text(pictures.ids(varied))


def test_words_in_pictures_are_found_and_marked(collection, photos, new_page):
    layer = PngImagePlugin.PngInfo()
    layer.add_text("text_layer", json.dumps([[["Zürich", 0.25, 0.5, 0.75, 0.75]]]))
    pictures.save(pictures.picture("water", 9), photos / "sign.png", pnginfo=layer)
    page = new_page()
    expect(page.locator(".grid img")).to_have_count(12)
    expect(page.get_by_placeholder("Words in the picture")).to_have_count(0)
    collection.index(photos, annotators="ocr(recognize=false)", jobs=1)
    page.reload()
    page.get_by_placeholder("Words in the picture").fill("zurich")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["sign.png"])
    marked = pytest.approx([16, 24, 32, 12], abs=1)
    assert outline_in(page.locator(".hit .frame"), (64, 48)) == marked
    page.locator(".hit .mount").click()
    expect(page.get_by_text("It has the words")).to_be_visible()
    assert outline_in(page.locator(".pane .frame"), (64, 48)) == marked
    page.keyboard.press("Escape")
    page.get_by_placeholder("Words in the picture").fill("giraffe")
    press(page, "Search")
    expect(page.get_by_text("No picture has those words")).to_be_visible()
