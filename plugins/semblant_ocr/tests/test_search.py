"""Searching by words. The pictures carry their text as a document's pages do, so none is recognised."""

import json
import shutil
from dataclasses import dataclass

import pytest
from PIL import Image, ImageOps, PngImagePlugin

import semblant
from pictures import ids, picture
from semblant_ocr.letters import Letters

TEXTS = {
    "bill": "Invoice INV-20417\nDue date 1 May\nZürich",
    "other": "Invoice INV-20418\nThe date is due",
    "misread": "lnvoice for the café",
    "weather": "東京都の天気予報",
    "blank": "",
}
OPTIONS = {"views": "yuv/histogram", "annotators": "ocr(recognize=false)", "jobs": 1}


def write(path, text, image=None):
    """Each word has a cell of 40 by 20 pixels."""
    layer = [
        [[word, x / 4, y / 4, (x + 1) / 4, (y + 1) / 4] for x, word in enumerate(line.split())]
        for y, line in enumerate(text.splitlines())
    ]
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("text_layer", json.dumps(layer))
    (image or Image.new("RGB", (160, 80), "white")).save(path, "PNG", pnginfo=chunks)


@pytest.fixture
def pages(tmp_path):
    (folder := tmp_path / "pages").mkdir()
    for seed, (name, text) in enumerate(TEXTS.items()):
        write(folder / f"{name}.png", text, picture("brick", seed, (160, 80)))
    return folder


@pytest.fixture
def read(empty, pages):
    empty.index(pages, **OPTIONS)
    return empty


def found(collection, words, *images, **options):
    return [
        name.removesuffix(".png") for name in ids(collection.search(images, ocr=words, **options))
    ]


def test_ranking(read):
    assert found(read, "ZURICH") == found(read, "zurick") == ["bill"]
    assert found(read, "INV-20418") == ["other", "bill"]
    assert found(read, "invoice")[2:] == ["misread"]
    assert found(read, "天気") == ["weather"]
    assert found(read, "giraffe") == []
    assert found(read, "due date") == found(read, ["due", "date"]) == ["bill", "other"]
    assert found(read, '"due date"') == ["bill"]
    assert found(read, '"1 may zurich"') == ["bill"]
    assert found(read, "date cafe")[0] == "misread"  # The rarer word counts for more.
    assert found(read, "invoice", k=1, offset=2) == ["misread"]


@pytest.mark.parametrize("words", ['zurich"', "zurich AND (x* OR", "-zurich:", "zurich\0\udc80"])
def test_no_word_is_syntax(read, words):
    assert found(read, words) == ["bill"]


def test_filters_and_pictures(read, pages):
    assert read.ids(where="ocr contains 'invoice'") == ["bill.png", "other.png"]
    assert found(read, "invoice", where="ocr contains 'may'") == ["bill"]
    assert found(read, "invoice", within=["other.png", "blank.png"]) == ["other"]
    for name in ("bill", "other"):
        like = ImageOps.mirror(Image.open(pages / f"{name}.png"))
        assert found(read, "invoice", like)[0] == name
        assert found(read, "invoice zurich", like, exact=True) == ["bill"]
    assert found(read, "giraffe", "bill.png") == []
    assert found(read, "date", "bill.png", explain=True) == ["other"]
    each = read.search_each(["bill.png", "other.png"], ocr="date")
    assert [ids(hits) for hits in each] == [["other.png"], ["bill.png"]]
    assert ids(read.search("other.png", after=read.search(ocr="date"))) == ["bill.png"]


@dataclass(frozen=True)
class Brightness(semblant.Extractor):
    def extract(self, image):
        return [[image.grey.mean(), 255 - image.grey.mean()]]

    def extract_text(self, texts):
        return [{"light": [255, 0], "dark": [0, 255]}[text] for text in texts]


class BrightnessPlugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("brightness", Brightness)


def test_text_ranks_the_pictures_that_have_the_words(tmp_path):
    for name, text, grey in [("a", "sale", 60), ("b", "sale", 200), ("c", "shut", 255)]:
        write(tmp_path / f"{name}.png", text, Image.new("L", (40, 40), grey))
    with semblant.open(":memory:", registry=semblant.Registry([BrightnessPlugin()])) as signs:
        signs.index(tmp_path, **OPTIONS | {"views": "brightness/point"})
        assert found(signs, "sale", text="light") == ["b", "a"]
        assert found(signs, "sale", text="dark") == ["a", "b"]
        assert sorted(found(signs, "sale")) == ["a", "b"]


def test_boxes(read):
    def boxes(words, *images):
        [hit, *_] = read.search(images, ocr=words, locate=True)
        assert hit.box == hit.boxes[0]
        return list(hit.boxes)

    assert boxes("zurick") == boxes("zurich", "other.png") == [(0, 40, 40, 20)]
    assert boxes("due date") == [(0, 20, 80, 20)]
    assert boxes('"may zurich"') == [(120, 20, 40, 20), (0, 40, 40, 20)]
    assert boxes("may invoice") == [(0, 0, 40, 20), (120, 20, 40, 20)]
    assert boxes("天気") == [(20, 0, 10, 20)]
    assert not read.search(ocr="zurich")[0].boxes
    plain, marked = (read.search(ocr="zurich", locate=locate).sheet() for locate in (False, True))
    assert plain.tobytes() != marked.tobytes()
    assert [name for name in read.fields.get("bill.png") if "ocr" in name] == ["ocr"]


def test_a_pipeline_can_be_given_back(read):
    for images in ((), "blank.png"):
        hits = read.search(images, ocr="invoice")
        for pipeline in (hits.pipeline, str(read.plan(images, ocr="invoice"))):
            assert read.search(images, ocr="invoice", pipeline=pipeline) == hits


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ocr": "?!"}, "letters or digits"),
        ({"ocr": " "}, "no words"),
        ({"ocr": 3}, "one string"),
        ({"unlike": "bill.png"}, "nothing to search for"),
        ({"text": "a bill"}, "--neural"),
        ({"views": "yuv/histogram"}, "only words"),
        ({"part": True}, "only words"),
        ({"trace": True}, "only words"),
        ({"images": "bill.png", "first_stage": "none"}, "needs the first stage ocr"),
    ],
)
def test_refusals(read, options, message):
    with pytest.raises(semblant.InputError, match=message):
        read.search(**{"ocr": "invoice"} | options)


def test_the_index_follows_the_files_and_corrections(read, pages):
    (pages / "bill.png").rename(pages / "paid.png")
    (pages / "weather.png").unlink()
    write(pages / "other.png", "Receipt")
    read.index(jobs=1)
    assert found(read, "20418") == ["paid"]
    assert (found(read, "receipt"), found(read, "天気")) == (["other"], [])
    read.fields.set({"other.png": {"ocr": "Ticket"}})
    assert (found(read, "receipt"), found(read, "ticket")) == ([], ["other"])
    read.fields.set({"other.png": {"ocr": None}})
    assert (found(read, "receipt"), found(read, "ticket")) == (["other"], [])


def test_turning_it_off_forgets_the_words(read):
    read.index(ocr=False, jobs=1)
    with read.snapshot() as snapshot:
        assert not [key for key in snapshot.kv.keys("") if "ocr" in key]
    with pytest.raises(semblant.InputError, match="index --ocr"):
        read.search(ocr="receipt")


def test_only_writes_index_and_only_what_is_new(read, pages, tmp_path, monkeypatch):
    indexed, of = [], Letters.of
    monkeypatch.setattr(Letters, "of", lambda texts: indexed.append(texts) or of(texts))
    write(pages / "new.png", "Parcel")
    read.index(jobs=1)
    read.upkeep.backup(tmp_path / "copy")
    with semblant.open(tmp_path / "copy") as copy:
        assert found(read, "parcel") == found(copy, "parcel") == ["new"]
    assert indexed == [["Parcel"]]


def test_a_store_that_was_written_without_the_plugin(read, pages, tmp_path):
    read.close()
    shutil.copy(pages / "bill.png", pages / "late.png")
    (pages / "other.png").unlink()
    with semblant.open(tmp_path / "store", registry=semblant.Registry(disabled="ocr")) as without:
        without.index(jobs=1)
        with pytest.raises(TypeError, match="takes no 'ocr'"):
            without.search("bill.png", ocr="due")
    with semblant.open(tmp_path / "store") as back:
        assert found(back, "due") == ["bill"]
        assert "not been read yet" in back.search(ocr="due").caveats[0]
        back.index(jobs=1)
        assert found(back, "due") == ["bill", "late"]


def test_shards_have_an_index_each(read):
    read.split("shards", 2)
    with semblant.Shards("shards") as shards:
        for images in ((), "blank.png"):
            own, whole = (c.search(images, ocr="invoice", locate=True) for c in (shards, read))
            assert len(own) == 3
            assert own == whole


def test_the_command(program, pages):
    program("index", pages, "--annotator", OPTIONS["annotators"], "--jobs", 1)
    [hit] = program.json("search", "--ocr", "zurich", "--locate")
    assert (hit["id"], hit["box"], hit["boxes"]) == ("bill.png", [0, 40, 40, 20], [[0, 40, 40, 20]])
    hits = program.json("search", pages / "blank.png", "--ocr", "due", "--ocr", "may")
    assert [hit["id"] for hit in hits] == ["bill.png"]
