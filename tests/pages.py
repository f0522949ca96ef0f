"""What the tests of the web page do in a browser.

In Firefox, Playwright's own `tap` does nothing, `dblclick` gives two single clicks, and `fill` appends
to a number field and leads to no "change". Use `tap`, `touch`, `slide`, `double_click` and `retype`.
"""

import io
import time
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
_SIMULATED_FINGERS = """async ([steps, held]) => {
    const target = document.elementFromPoint(steps[0][0].x, steps[0][0].y);
    const send = (type, fingers) => fingers.forEach(({ x, y }, n) => {
        const finger = { pointerType: "touch", pointerId: n + 2, isPrimary: n === 0 };
        const event = { ...finger, clientX: x, clientY: y, bubbles: true, cancelable: true };
        target.dispatchEvent(new PointerEvent(type, event));
    });
    // Only a real pointer can be captured. These stay with their target anyway.
    const { setPointerCapture } = Element.prototype;
    Element.prototype.setPointerCapture = () => {};
    send("pointerdown", steps[0]);
    if (held) await new Promise((done) => setTimeout(done, 1000 * held));
    for (const fingers of steps.slice(1)) send("pointermove", fingers);
    send("pointerup", steps.at(-1));
    Element.prototype.setPointerCapture = setPointerCapture;
}"""
_SIMULATED_SECOND_CLICK = """({ x, y }) => {
    const target = document.elementFromPoint(x, y);
    const event = { clientX: x, clientY: y, detail: 2, bubbles: true, cancelable: true };
    for (const type of ["pointerdown", "pointerup", "click", "dblclick"])
        target.dispatchEvent(new PointerEvent(type, { ...event, pointerType: "mouse", isPrimary: true }));
}"""


def is_chromium(page):
    return page.context.browser.browser_type.name == "chromium"


def centre(element):
    box = element.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def tap(element):
    """In Firefox, the mouse stands in for the finger."""
    (element.tap if is_chromium(element.page) else element.click)()


def touch(page, *steps, held=0):
    """Fingers go down at the first step's points, rest for some seconds, and go through the others.

    In Firefox they are simulated, so the page follows them but the browser does not scroll.
    """
    if not is_chromium(page):
        page.evaluate(_SIMULATED_FINGERS, [steps, held])
        return
    screen, now = page.context.new_cdp_session(page), time.time()
    moves = [("Move", points, held) for points in steps[1:]]
    for kind, points, delay in [("Start", steps[0], 0), *moves, ("End", [], held + 1)]:
        event = {"type": f"touch{kind}", "touchPoints": points, "timestamp": now + delay}
        screen.send("Input.dispatchTouchEvent", event)


def slide(page, start, end, held=0):
    """One finger, in a straight line."""
    path = [{n: start[n] + (end[n] - start[n]) * step / 4 for n in "xy"} for step in range(5)]
    touch(page, *([point] for point in path), held=held)


def double_click(element, delay=0):
    """The button is held for some milliseconds. In Firefox, the second click is simulated."""
    if is_chromium(element.page):
        element.dblclick(delay=delay)
        return
    element.hover()
    point = centre(element)
    element.click(delay=delay)
    element.page.wait_for_timeout(2 * delay)
    element.page.evaluate(_SIMULATED_SECOND_CLICK, point)


def retype(field, text):
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)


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


def downloads(page):
    """The files that the browser has saved, for any of its pages."""
    return set(page.context.browser.downloads.iterdir())


def downloaded(control):
    if is_chromium(page := control.page):
        with page.expect_download() as download:
            control.click()
        return download.value.path().read_bytes()
    # Playwright hears of no file that a script saves in Firefox. It is empty until it is whole.
    before = downloads(page)
    control.click()
    for _ in range(300):
        page.wait_for_timeout(100)
        match [*downloads(page) - before]:
            case [file] if file.suffix != ".part" and (content := file.read_bytes()):
                return content
    pytest.fail("nothing was downloaded")


def exported(page, label):
    page.get_by_label(label).click()
    return downloaded(page.get_by_role("button", name="Paths only")).decode().splitlines()


def zipped(page):
    """The files in the selection's zip, by name."""
    press(page, "Download")
    with zipfile.ZipFile(io.BytesIO(downloaded(page.get_by_text("Download a zip")))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
