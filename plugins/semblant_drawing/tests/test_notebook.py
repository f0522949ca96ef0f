"""What a notebook is given to draw."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import pictures
import semblant

MARKUP = '<script>alert("$x$")</script> &amp;'


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.texts, self.images = [], [], []
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "img":
            data = dict(attributes)["src"].removeprefix("data:image/jpeg;base64,")
            self.images.append(np.asarray(Image.open(io.BytesIO(base64.b64decode(data)))))

    def handle_data(self, data):
        self.texts.append(data)


class Words(semblant.Extractor):
    def extract(self, image):
        return image.rgb.reshape(-1, 3)

    def extract_text(self, texts):
        return np.ones((len(texts), 3))

    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("words", Words)


def test_hits_are_thumbnails_after_their_query_even_when_the_collection_is_closed(collection):
    hits = collection.search(pictures.picture("water", 9), unlike="grass/0.png", k=2)
    collection.close()
    page = Page(hits)
    assert [image.mean(axis=(0, 1)).argmax() for image in page.images] == [2, 1, 2, 2]
    assert [text for text in page.texts if "water/" in text] == pictures.ids(hits)


def test_a_box_is_drawn_where_the_part_lies(empty, tmp_path):
    scene = pictures.scene(1, (336, 252)).convert("L")
    empty.index(pictures.save(scene, tmp_path / "scene.png"), views="layout/template", jobs=1)
    hits = empty.search(scene.crop((80, 60, 240, 180)), locate=True)
    query, hit = (np.ptp(image, axis=2) > 120 for image in Page(hits).images)
    down, across = np.nonzero(hit)
    assert not query.any()
    corners = [across.min(), down.min(), across.max(), down.max()]
    assert corners == pytest.approx([40, 30, 120, 90], abs=2)


def test_ids_and_words_stay_text_and_a_missing_picture_is_said_to_be():
    with semblant.open(":memory:", registry=semblant.Registry([Words()])) as collection:
        collection.add([(MARKUP, pictures.picture())], views="words/point", previews=False)
        page = Page(collection.search(text=f"<b>{MARKUP}"))
    assert {MARKUP, f"<b>{MARKUP}", "no picture at hand"} <= set(page.texts)
    assert not {"script", "b", "img"} & set(page.tags)


def test_many_rankings_are_cut_short_and_say_so(collection):
    page = Page(collection.search_each(collection.ids(), k=11))
    assert len(page.images) == 10 + 100
    assert page.texts[-1] == "The first 100 of 132 hits; rows() has all."


def test_a_report_is_a_table_of_text_with_each_cell_under_its_heading():
    class Uneven(semblant.Report):
        def rows(self):
            return [{MARKUP: 0.5, "b": 1}, {"b": MARKUP, MARKUP: 2}, *[{"b": 3}] * 299]

    page = Page(Uneven())
    assert page.texts[:6] == [MARKUP, "b", "0.5000", "1", "2", MARKUP]
    assert (page.tags.count("tr"), page.tags.count("td"), "script" in page.tags) == (
        201,
        400,
        False,
    )
    assert page.texts[-1] == "The first 200 of 301 rows; rows() has all."


def test_the_built_in_reports_are_tables(by_class):
    study = by_class.studies.get("pilot")
    reports = by_class.info(), by_class.evaluate(), by_class.cluster(3), semblant.agreement(study)
    for report in (*reports, study, by_class.vectors("yuv/histogram")):
        assert set(report.tables()[0][0]) <= set(Page(report).texts)


def test_outliers_are_drawn_in_their_order_and_become_a_data_frame(collection):
    found = collection.outliers(k=3)
    page = Page(found)
    assert (len(page.images), page.texts[1:6:2]) == (3, pictures.ids(found))
    assert found.to_pandas().to_dict("records") == found.rows()
