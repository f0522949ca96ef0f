import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from pictures import encoded, poster, save
from semblant_documents import containers, pdf

VIEWS = ["yuv/histogram"]
LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)


def prose(seed):
    random = np.random.default_rng(seed)
    words = ["".join(random.choice([*"etaoinshr"], random.integers(2, 9))) for _ in range(300)]
    return [" ".join(words[start : start + 12]) for start in range(0, 300, 12)]


def document(path, pages, *, rotate=0, trailer=b""):
    """Each page is its lines, or those with the seed and the width of a photograph."""
    objects, kids = [b"<</Type/Catalog/Pages 2 0 R>>", b""], []

    def add(entries, stream=None):
        length = b"" if stream is None else b"/Length %d" % len(stream)
        body = b"" if stream is None else b"stream\n%s\nendstream" % stream
        objects.append(b"<<%s%s>>%s" % (entries, length, body))
        return b"%d 0 R" % len(objects)

    for page in pages:
        lines, seed, width = page if isinstance(page, tuple) else (page, 0, 0)
        drawing = (
            "BT/F 12 Tf 16 TL 40 560 Td " + "".join(f"({line})Tj T* " for line in lines) + "ET"
        )
        drawing += f" {width} 0 0 {width * 0.75} 40 20 cm/I Do" * bool(width)
        image = add(
            b"/Subtype/Image/Width 256/Height 192/ColorSpace/DeviceRGB/BitsPerComponent 8"
            b"/Filter/DCTDecode",
            encoded(poster(seed), "JPEG"),
        )
        kids.append(
            add(
                b"/Type/Page/Parent 2 0 R/MediaBox[0 0 400 600]/Rotate %d/Contents %s/Resources"
                b"<</XObject<</I %s>>/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
                % (rotate, add(b"", drawing.encode()), image)
            )
        )
    objects[1] = b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(kids), b" ".join(kids))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, start=1))
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(b"%%PDF-1.4\n%strailer<</Root 1 0 R%s>>\n%%%%EOF" % (body, trailer))
    return str(path)


def scan(path, seeds):
    Path(path).parent.mkdir(exist_ok=True)
    first, *others = (poster(seed).copy() for seed in seeds)
    first.save(path, save_all=True, append_images=others)


def pages(collection, where=None):
    return [(item.path.name, item.page) for item in collection.items(where=where)]


def index(collection, **options):
    return collection.index("library", views=VIEWS, jobs=1, **options)


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(pdf, "PAGE_SIDE", 450)


def test_pages_count_from_one_and_are_listed_in_order(empty):
    document("library/a.pdf", [["one"], ["two"]])
    scan("library/b.tif", range(11))
    report = index(empty)
    assert (report.switches, index(empty).switches) == ({"documents": 2}, {"documents": 2})
    assert "2 files, add --documents" in report.notes()[-1]
    index(empty, documents=True)
    assert pages(empty) == [("a.pdf", 1), ("a.pdf", 2), *(("b.tif", n) for n in range(1, 12))]
    [row] = empty.search(poster(9), k=1).to_json()
    assert (row["path"], row["page"]) == (os.path.abspath("library/b.tif"), 10)
    assert index(empty).unchanged == 13


@pytest.mark.parametrize("rotate", [0, 90])
def test_a_page_has_its_own_words_with_their_boxes(rotate):
    path = document("a.pdf", [["Invoice INV-20417", "paid"], []], rotate=rotate)
    page, blank = (Image.open(io.BytesIO(pdf.drawn(path, n, 0))) for n in (1, 2))
    lines, ink = json.loads(page.info["text_layer"]), np.asarray(page.convert("L")) < 128
    assert [[word for word, *_ in line] for line in lines] == [["Invoice", "INV-20417"], ["paid"]]
    for _, *box in (word for line in lines for word in line):
        left, top, right, bottom = (np.array(box) * np.tile(page.size, 2)).round().astype(int)
        assert ink[top:bottom, left:right].mean() > 0.03
        ink[top - 1 : bottom + 1, left - 1 : right + 1] = False
    assert not ink.any()
    assert "text_layer" not in blank.info


@pytest.mark.parametrize("rotate", [0, 270])
def test_a_small_photograph_is_a_part_too_unless_it_is_a_letterhead(rotate):
    path = document("a.pdf", [([], 1, 40), ([], 1, 40), ([], 2, 40)], rotate=rotate)
    fragments = [fragment for fragment, _ in containers.Pdf().parts(path)]
    assert fragments == ["page=1", "page=1&picture=1", "page=2", "page=3", "page=3&picture=1"]
    with ThreadPoolExecutor(4) as pool:
        [data] = {*pool.map(containers.Pdf().read, [path] * 8, fragments[-1:] * 8)}
    found = Image.open(io.BytesIO(data)).rotate(rotate, expand=True).resize((64, 48))
    assert np.abs(np.asarray(found, float) - np.asarray(poster(2).resize((64, 48)))).mean() < 6


@pytest.mark.slow
def test_a_small_photograph_is_traced_to_its_page(empty):
    document("library/a.pdf", [(prose(n), n, 30) for n in (1, 2, 3)])
    empty.index("library", documents=True, jobs=1)
    [row] = empty.trace(poster(2)).to_json()
    assert (row["path"], row["page"], row["verdict"]) == (
        os.path.abspath("library/a.pdf"),
        2,
        "source",
    )
    assert sorted(hit.page for hit in empty.search(poster(2))) == [1, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("is_numbered", [False, True])
def test_pages_keep_their_data_when_others_come_and_go(empty, is_numbered):
    def write(*seeds):
        own = [prose(seed) + [f"Page {n}"] * is_numbered for n, seed in enumerate(seeds, start=1)]
        document("library/a.pdf", own)
        index(empty, documents=True)
        return [item.fields.get("mark") for item in empty.items()]

    write(1, 2, 3)
    empty.fields.set({f"a.pdf#page={n}": {"mark": n} for n in (1, 2, 3)})
    assert write(0, 1, 2, 3) == [None, 1, 2, 3]
    assert write(3, 1, 4) == [3, 1, None]
    os.rename("library/a.pdf", "library/b.pdf")
    assert index(empty).moved == 3
    assert pages(empty, "mark == 1") == [("b.pdf", 2)]
    assert empty.upkeep.check().faults == []


def test_locked_damaged_and_long_files_are_listed_with_their_reasons(empty, monkeypatch):
    monkeypatch.setattr(containers, "MOST_PAGES", 2)
    document("library/locked.pdf", [["a"]], trailer=LOCK)
    document("library/long.pdf", [["a"], ["b"], ["c"]])
    Path("library/damaged.pdf").write_bytes(b"%PDF-1.4\nnothing")
    reasons = [failure.reason for failure in index(empty, documents=True).failed]
    for reason, expected in zip(reasons, ["damaged", "password", "first 2 pages"], strict=True):
        assert expected in reason
    assert pages(empty) == [("long.pdf", 1), ("long.pdf", 2)]


@pytest.mark.parametrize("share", [0, 0.4, 0.8])
def test_a_file_that_is_cut_off_loses_no_page(empty, share):
    scan("library/a.tif", [1, 2, 3])
    index(empty, documents=True)
    os.truncate("library/a.tif", int(os.path.getsize("library/a.tif") * share))
    for _ in range(2):
        assert index(empty).failed
        assert pages(empty) == [("a.tif", 1), ("a.tif", 2), ("a.tif", 3)]


@pytest.mark.parametrize("previews", [True, False])
def test_a_tiff_that_was_one_item_keeps_its_data_as_its_first_page_and_back(empty, previews):
    scan("library/a.tif", [1, 2])
    index(empty, previews=previews)
    empty.fields.set({"a.tif": {"mark": 1}})
    index(empty, documents=True)
    assert (len(empty), empty.ids(where="mark == 1")) == (2, ["a.tif#page=1"])
    assert index(empty).unchanged == 2
    index(empty, documents=False)
    assert (len(empty), empty.ids(where="mark == 1")) == (1, ["a.tif"])
    assert index(empty).unchanged == 1


def test_thumbnails_levels_and_channels_are_no_pages(empty):
    large = np.asarray(poster(1))
    small, other = (np.asarray(poster(seed).resize((128, 96))) for seed in (1, 2))
    written = {
        "marked": [(large, {}), (other, {"subfiletype": 1})],
        "unmarked": [(large, {}), (small, {})],
        "pyramid": [(large, {"tile": (64, 64)}), (small, {"tile": (64, 64)})],
        "channels": [(large.T[:2], {"metadata": {"axes": "CYX"}})],
        "two": [(large, {}), (small, {"subfiletype": 1}), (other, {})],
    }
    save(poster(3), Path("library/one.tif"))
    for name, directories in written.items():
        with tifffile.TiffWriter(f"library/{name}.tif") as file:
            for values, options in directories:
                file.write(values, **options)
    assert not index(empty, documents=True).failed
    assert [pair for pair in pages(empty) if pair[1]] == [("two.tif", 1), ("two.tif", 2)]
    assert len(empty) == 7


@pytest.mark.parametrize(
    "options",
    [{}, {"tile": (16, 16), "compression": "zlib"}, {"bigtiff": True, "byteorder": ">"}],
)
def test_a_page_of_a_tiff_keeps_its_own_numbers(options):
    stack = np.random.default_rng(0).integers(4096, size=(2, 33, 35, 3), dtype=np.uint16)
    tifffile.imwrite("a.tif", stack, photometric="rgb", **options)
    for (fragment, data), values in zip(containers.Tiff().parts("a.tif"), stack, strict=True):
        assert np.array_equal(tifffile.imread(io.BytesIO(data)), values)
        assert containers.Tiff().read("a.tif", fragment) == data


def test_a_fax_is_indexed_and_a_pdf_is_found_by_its_own_words(empty):
    document("library/a.pdf", [["one"], ["Invoice INV-20417"]])
    first, second = (poster(seed).convert("1") for seed in (1, 2))
    first.save("library/b.tif", save_all=True, append_images=[second], compression="group4")
    assert not index(empty, documents=True).failed
    assert pages(empty, "ocr contains 'invoice'") == [("a.pdf", 2)]
    assert [hit.page for hit in empty.search(ocr="INV-20417")] == [2]
    assert empty.search(second, k=1)[0].id == "b.tif#page=2"
