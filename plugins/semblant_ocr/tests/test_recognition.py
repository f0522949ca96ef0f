"""Reading pictures that are drawn here."""

import importlib.util
import json

import pytest
from PIL import Image, ImageDraw, ImageFont

import semblant
from pictures import ids, save

slow = pytest.mark.slow
LINES = "Parcel for Lisbon", "Invoice number 20417"


def page(size=(420, 180), top=30):
    image = Image.new("RGB", size, "white")
    for row, line in enumerate(LINES):
        ImageDraw.Draw(image).text((30, top + 50 * row), line, "black", ImageFont.load_default(28))
    return image


def word_alone(size, top):
    """Where "Lisbon" is."""
    image, font = Image.new("L", size), ImageFont.load_default(28)
    ImageDraw.Draw(image).text((30 + font.getlength("Parcel for "), top), "Lisbon", 255, font)
    return image


@slow
@pytest.mark.parametrize(
    ("size", "top", "angle"),
    [*(((420, 300), 90, angle) for angle in (0, 90, 180, 270, 7)), ((800, 4200), 1900, 0)],
)
def test_words_are_read_in_order_and_placed(size, top, angle):
    image = page(size, top).rotate(angle, Image.Resampling.BICUBIC, True, fillcolor="white")
    with semblant.open(":memory:") as pictures:
        pictures.add({"page": image}, views="yuv/histogram", annotators="ocr")
        assert pictures.fields.get("page")["ocr"] == "\n".join(LINES)
        x, y, width, height = pictures.search(ocr="lisbon", locate=True)[0].box
    expected = word_alone(size, top).rotate(angle, expand=True).getbbox()
    assert (x, y, x + width, y + height) == pytest.approx(expected, abs=12)


@slow
def test_old_items_are_read_and_the_switch_is_remembered(empty, tmp_path, capfd):
    for name, image in {"a": page(), "b": page((420, 200)), "c": Image.new("L", (1, 900))}.items():
        save(image, tmp_path / "pages" / f"{name}.png")
    empty.index(tmp_path / "pages", views="yuv/histogram", jobs=1)

    def stop(task, done, total):
        if "ocr" in task and done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        empty.index(ocr=True, jobs=1, progress=stop)
    assert ids(empty.search(ocr="lisbon")) == ["a.png"]
    assert capfd.readouterr().out == ""
    report = empty.index(jobs=1)
    assert (report.fields_read, report.failed) == (2, [])
    assert ids(empty.search(ocr="lisbon")) == ["a.png", "b.png"]


@slow
def test_a_pages_own_text_is_kept_unless_it_is_only_a_stamp(empty):
    def with_layer(text):
        image = page()
        image.info["text_layer"] = json.dumps([[[word, 0, 0, 1, 1] for word in text.split()]])
        return image

    whole = "one two three four five six seven eight nine ten"
    pages = {"typed": with_layer(whole), "scan": with_layer("Scanned")}
    empty.add(pages, views="yuv/histogram", annotators="ocr")
    assert [empty.fields.get(name)["ocr"] for name in pages] == [whole, "\n".join(LINES)]


def test_the_extra_is_named_if_it_is_missing(photos, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda n: (n != "rapidocr" and find(n)) or None
    )
    for options in ({"ocr": True}, {"annotators": "ocr"}):
        with pytest.raises(semblant.SemblantError, match=r"needs rapidocr; .*\[ocr\]"):
            semblant.open(":memory:").index(photos, jobs=1, **options)
