"""These find the plugin by its entry point, so install it first."""

import numpy as np
from PIL import Image, ImageFilter

import semblant

SHARP = Image.fromarray(np.random.default_rng(0).integers(256, size=(48, 64), dtype=np.uint8))
BLURRED = SHARP.filter(ImageFilter.GaussianBlur(3))


def test_its_field_can_be_filtered_on():
    with semblant.open(":memory:") as collection:
        collection.add({"sharp": SHARP, "blurred": BLURRED}, views="yuv/histogram")
        assert collection.ids(where="example_annotator < 5") == ["blurred"]


def test_its_field_is_filled_in_for_old_items(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    SHARP.save(photos / "sharp.png")
    BLURRED.save(photos / "blurred.png")
    without = semblant.Registry(disabled="example-annotator")
    with semblant.open(tmp_path / "store", create=True, registry=without) as collection:
        collection.index(photos, views="yuv/histogram", jobs=1)
        assert "example_annotator" not in collection.fields.get("sharp.png")
    with semblant.open(tmp_path / "store") as collection:
        report = collection.index(jobs=1)
        assert (report.fields_read, report.updated) == (2, 0)
        assert collection.ids(where="example_annotator >= 5") == ["sharp.png"]


def test_it_keeps_the_protocol():
    semblant.testing.check("example-annotator")
