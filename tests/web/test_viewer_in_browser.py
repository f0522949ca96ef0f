"""Looking closely, and tracing."""

import io
import re

import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

import pictures
from pages import downloaded, drag, give, is_chromium, names, on_screen, outline_in


def test_the_viewer_goes_through_the_hits_and_leaves_them_as_they_were(
    collection, photos, number_of, new_page
):
    collection.fields.set({name: {"note": "<b>bold</b>"} for name in collection.ids()})
    hits = collection.search("grass/0.png", k=20, explain=True)
    page = new_page(f"/#/search?like={number_of('grass/0.png')}")
    address, viewer = page.url, page.get_by_role("dialog")
    page.get_by_label(f"Look closely at {hits[1].id}").click()
    expect(viewer.get_by_alt_text("grass/0.png")).to_be_visible()
    for key in ("ArrowLeft", "ArrowLeft", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(viewer.get_by_role("status")).to_have_text("3 of 11")
    assert viewer.get_by_alt_text(hits[2].id).bounding_box()["width"] > 600
    share = max(view.share for view in hits[2].views.values())
    for fact in (str(hits[2].path), "<b>bold</b>", f"{hits[2].distance:.3g}", f"{share:.0%}"):
        expect(viewer.get_by_role("complementary")).to_contain_text(fact)
    assert downloaded(viewer.get_by_role("link", name="Download")) == hits[2].path.read_bytes()
    viewer.get_by_role("button", name="Copy path").click()
    viewer.get_by_label("More like this").click()

    page.keyboard.press("Escape")
    expect(viewer).to_have_count(0)
    expect(page.get_by_label(f"Look closely at {hits[1].id}")).to_be_focused()
    page.keyboard.press("Enter")
    expect(viewer).to_be_visible()
    page.go_back()
    expect(viewer).to_have_count(0)
    expect(page).to_have_url(address)
    expect(page.get_by_text("1 hit marked")).to_be_visible()

    page.get_by_role("link", name="All pictures").click()
    page.get_by_placeholder("Filter by name").press("Control+v")
    expect(page.get_by_placeholder("Filter by name")).to_have_value(str(hits[2].path))


def test_zoom_into_a_panorama_and_draw_a_box_on_it(collection, photos, number_of, new_page):
    size, middle = (6000, 300), (4500, 150)
    pictures.save(pictures.scene(0, (600, 30)).resize(size), photos / "wide.jpg")
    collection.index(jobs=1)
    page = new_page("/#/?name=wide")
    page.get_by_title("wide.jpg").press("Space")
    frame = page.locator(".pane .frame")
    expect(frame.locator("img")).to_have_js_property("naturalWidth", 1280)
    page.mouse.move(*(pointer := on_screen(frame, size, middle)))
    page.mouse.wheel(0, -1000)
    expect(frame.locator("img")).to_have_js_property("naturalWidth", 6000)
    assert on_screen(frame, size, middle) == pytest.approx(pointer, abs=8)
    drag(frame, size, middle, (4400, 150))
    assert on_screen(frame, size, (4600, 150)) == pytest.approx(pointer, abs=8)

    page.keyboard.press("b")
    drag(frame, size, (4500, 50), (4700, 250))
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(names(page)).to_have_count(12)
    number, *box = map(int, re.search(r"like=([\d_]+)", page.url)[1].split("_"))
    assert (number, box) == (number_of("wide.jpg"), pytest.approx([4500, 50, 200, 200], abs=2))
    page.locator(".hit .mount").first.click()
    expect(page.locator(".pane .box").first).to_be_in_viewport(ratio=1)
    assert page.locator(".pane .box").first.bounding_box()["width"] > 100
    page.go_back()
    page.go_back()
    expect(page.get_by_title("wide.jpg")).to_be_visible()


def test_a_screenshot_is_traced_whatever_view_was_chosen(empty, tmp_path, new_page):
    for seed in range(4):
        pictures.save(pictures.poster(seed), tmp_path / f"posters/{seed}.png")
    empty.index(tmp_path / "posters", jobs=1)
    screenshot = Image.new("RGB", (342, 300), "white")
    screenshot.paste(ImageOps.mirror(pictures.poster(2).crop((64, 0, 256, 192))), (150, 60))
    page = new_page("/#/search?like=0&view=lbp/histogram")
    expect(names(page)).to_have_count(3)

    give(page, "drop", pictures.encoded(screenshot, "JPEG", quality=95))
    source = page.get_by_role("list", name="Source")
    expect(source.locator(".name")).to_have_text(["2.png"])
    expect(page.locator("#view-0")).to_have_value("")
    in_query = outline_in(page.locator("#region"), screenshot.size)
    assert in_query == pytest.approx([150, 60, 192, 192], abs=12)
    page.locator("#view-0").select_option("yuv(stretched=True, coarse=True)/histogram(bins=16)")
    expect(page).to_have_url(re.compile("yuv"))
    page.reload()
    expect(source.locator(".name")).to_have_text(["2.png"])

    page.get_by_label("Look closely at 2.png").click()
    expect(page.get_by_text("The query shows it mirrored")).to_be_visible()
    frame, aligned = page.locator(".pane .frame").last, page.get_by_alt_text("The query, aligned")
    assert outline_in(frame, (256, 192)) == pytest.approx([64, 0, 192, 192], abs=12)
    expect(aligned).to_be_hidden()
    page.keyboard.press("f")
    expect(aligned).to_be_visible()
    assert aligned.bounding_box() == frame.get_by_alt_text("2.png").bounding_box()
    laid = Image.open(io.BytesIO(page.request.get(aligned.get_attribute("src")).body()))
    difference = np.subtract(laid.resize((256, 192)), pictures.poster(2), dtype=float)
    assert np.abs(difference[:, 70:]).mean() < 6

    give(page, "drop", pictures.encoded(pictures.poster(9), "JPEG"))
    expect(page.locator(".note")).to_contain_text("No source found")
    expect(page.get_by_role("list", name="Look-alikes").locator(".hit")).to_have_count(4)
    page.get_by_role("button", name="Look for it as a small detail").click()
    expect(page.locator(".note")).to_contain_text("No picture is likely to contain")


def test_a_file_from_the_desktop_and_a_picture_on_the_clipboard(collection, new_page):
    page = new_page()
    if not is_chromium(page):
        pytest.skip(
            "headless Firefox has no desktop to drag from, and no pictures on its clipboard"
        )
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    expect(page.locator(".grid img")).to_have_count(12)
    file = collection.gallery.entries(["water/0.png"])[0].path
    desktop = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        desktop.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 300, "data": data})
    expect(names(page).first).to_have_text("water/0.png")

    copy = """bytes => navigator.clipboard.write([
        new ClipboardItem({ "image/png": new Blob([new Uint8Array(bytes)], { type: "image/png" }) })
    ])"""
    page.evaluate(copy, list(pictures.encoded(pictures.picture("brick", 2))))
    page.keyboard.press("Control+v")
    expect(names(page).first).to_have_text("brick/2.png")
