"""What the tests of the web page do in a browser."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
MEAN_COLOURS = """images => Promise.all(images.map(async (image) => {
    await image.decode();
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(image, 0, 0, 1, 1);
    return [...context.getImageData(0, 0, 1, 1).data];
}))"""
_BOUNDS = "shape => ['x', 'y', 'width', 'height'].map((name) => shape.getBBox()[name])"
_GIVE_FILE = """([type, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "picture"));
    const event = new Event(type, { cancelable: true });
    dispatchEvent(Object.assign(event, { dataTransfer: data, clipboardData: data }));
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def finish(page):
    press(page, "Finish")
    press(page, "Yes, finish")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()


def give(page, how, data):
    """A simulated "drop" or "paste" of a file, which works in any browser."""
    page.evaluate(_GIVE_FILE, [how, list(data)])


def names(page, column=0):
    return page.locator(".column").nth(column).locator(".hit .name")


def box_in(frame, size):
    """Where a frame shows its box, in pixels of the picture."""
    outer, inner = frame.bounding_box(), frame.locator(".box").bounding_box()
    inner["x"], inner["y"] = inner["x"] - outer["x"], inner["y"] - outer["y"]
    return [inner[name] * size[0] / outer["width"] for name in ("x", "y", "width", "height")]


def outline_in(frame, size):
    """The box round a frame's outline, in pixels of the picture."""
    assert frame.locator("svg").bounding_box() == pytest.approx(frame.bounding_box(), abs=1)
    shares = frame.locator("polygon").evaluate(_BOUNDS)
    return [share * side for share, side in zip(shares, size * 2, strict=True)]


def on_screen(frame, size, point):
    outer = frame.bounding_box()
    return [
        outer[axis] + at * outer["width"] / size[0] for axis, at in zip("xy", point, strict=True)
    ]


def drag(frame, size, start, end):
    """Between two points of the picture, which has that size."""
    mouse, start, end = frame.page.mouse, *(on_screen(frame, size, point) for point in (start, end))
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=3)
    mouse.up()


def downloaded(control):
    with control.page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def exported(page, label):
    page.get_by_label(label).click()
    return downloaded(page.get_by_role("button", name="Paths only")).decode().splitlines()


def zipped(page):
    """The files in the selection's zip, by name."""
    press(page, "Download")
    with zipfile.ZipFile(io.BytesIO(downloaded(page.get_by_text("Download a zip")))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
