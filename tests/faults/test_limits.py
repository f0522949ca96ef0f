"""Past each stated limit comes a clear refusal, and none needs 2 GB of memory."""

import functools
import gc
import struct
import tracemalloc
import zlib
from pathlib import Path

import pytest
from PIL import Image

import semblant
from faults import victims
from pictures import encoded, picture, poster
from semblant.indexing import writer
from semblant.scoring.scorer import Scorer

COLOUR = "yuv/histogram"


@pytest.fixture
def capped(start, forks):
    """Runs a command with 2 GB of memory, or `megabytes`, more than it has once it is imported."""

    if not Path("/proc/self/statm").exists():
        pytest.skip("memory is capped through Linux's /proc")

    def run(*arguments, megabytes=2000):
        told, sent = forks.Pipe(duplex=False)
        process = start(victims.command_with_memory, megabytes * 10**6, sent, arguments)
        sent.close()
        result = told.recv()
        process.join()
        return result

    return run


@functools.cache
def blank_png(side):
    """A real one-bit file. Each row is compressed by itself, so that one can be repeated."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    row, packer = bytes(1 + side // 8), zlib.compressobj(wbits=-15)
    rows = (packer.compress(row) + packer.flush(zlib.Z_FULL_FLUSH)) * side + packer.flush()
    adler = struct.pack(">HH", side * len(row) % 65521, 1)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", b"x\x9c" + rows + adler)
        + chunk(b"IEND", b"")
    )


@pytest.mark.slow
def test_an_image_past_the_pixel_limit_names_the_limit_and_its_option(capped, photos):
    (photos / "vast.png").write_bytes(blank_png(60_000))
    refusal = "60,000 x 60,000 pixels is past the limit of 250,000,000; raise it with --max-pixels"
    status, errors = capped("index", "photos", "--view", COLOUR, "--jobs", "1")
    assert (status, errors) == (0, f"warning: {photos / 'vast.png'}: {refusal}\n")
    assert capped("search", "photos/vast.png") == (1, f"error: photos/vast.png: {refusal}\n")
    status, errors = capped("search", "photos/vast.png", "--max-pixels", str(10**10), megabytes=200)
    assert (status, "too large for the memory" in errors) == (1, True)


def test_the_pixel_limit_is_the_collection_s_own(registry):
    for limit, added in ((80 * 80 - 1, 0), (80 * 80, 1)):
        with semblant.open(":memory:", registry=registry, max_pixels=limit) as collection:
            assert collection.add([("a", blank_png(80))], views=COLOUR).added == added


@pytest.mark.slow
def test_a_200_megapixel_jpeg_is_decoded_at_reduced_size(capped):
    Image.new("L", (16_320, 12_240), 90).save("phone.jpg")
    assert capped("index", "phone.jpg", "--view", COLOUR, "--jobs", "1", megabytes=150) == (0, "")
    with semblant.open() as collection:
        pixels = collection.gallery.picture("phone.jpg", 384)
    assert (pixels.full_size, pixels.size, pixels.grey.mean()) == ((16_320, 12_240), (384, 288), 90)


@pytest.mark.parametrize(
    ("view", "limit"),
    [
        ("yuv/histogram(bins=100000)", "from 2 to 4096"),
        ("yuv/histogram(bins=4096)", "262,144 cells"),
        ("yuv/mixture(components=1000000000)", "from 1 to 256"),
        ("mrsar(window=100001)/gaussian", "from 5 to 101"),
        ("yuv/histogram(bins=" + "9" * 10**6 + ")", "at most 2000"),
        ("yuv/histogram(range=" + "(" * 900 + ")", "cannot read the spec"),
    ],
    ids=["bins", "cells", "components", "window", "length", "nesting"],
)
@pytest.mark.slow
def test_a_spec_past_a_limit_is_refused_before_a_store_is_made(view, limit, capped):
    picture().save("a.png")
    status, errors = capped("index", "a.png", "--view", view)
    assert (status, limit in errors, errors.count("\n")) == (1, True, 1)
    assert not Path(".semblant").exists()


@pytest.mark.slow
def test_a_table_past_the_size_limit_is_refused(capped):
    with open("sorts.csv", "wb") as table:
        table.truncate(3 * 10**9)  # A hole, which takes no room on the disk.
    status, errors = capped("sorts", "import", "sorts.csv", "--study", "vast")
    assert (status, "limit of 200 MB" in errors) == (1, True)


@pytest.mark.slow
def test_each_further_file_costs_little_memory_and_room(registry, monkeypatch):
    """Its models are committed and let go. benchmarks/growth.py measures the time."""
    monkeypatch.setattr(writer, "_COMMIT_IMAGES", 16)
    data, peaks, sizes = encoded(picture(size=(16, 16))), {}, {}
    # The last twice, as one of the interpreter's own tables may double during a run.
    for run, count in enumerate((16, 48, 480, 480)):
        Path(str(count)).mkdir(exist_ok=True)
        for number in range(count):
            Path(f"{count}/{number}.png").write_bytes(data)
        with semblant.open(f"store {run}", create=True, registry=registry) as collection:
            collection._workspace.write(lambda contents: setattr(contents.manifest, "span", 48))
            tracemalloc.start()
            collection.index(str(count), views=COLOUR, jobs=1)
            peaks[count] = min(tracemalloc.get_traced_memory()[1], peaks.get(count, float("inf")))
            tracemalloc.stop()
            sizes[count] = (collection.path / "data.mdb").stat().st_size
    assert (peaks[480] - peaks[48]) / (480 - 48) < 3000
    assert sizes[480] < 10 * sizes[48]


@pytest.mark.parametrize(
    "work",
    [
        lambda collection: collection.add({"small": picture(size=(64, 64))}),
        lambda collection: collection.search("0"),
        lambda collection: collection.search(poster(9)),
        lambda collection: collection.search(poster(1), region=(20, 20, 120, 90), locate=True),
        lambda collection: collection.trace(poster(9)),
    ],
    ids=["add", "by an item", "by a picture", "for a part", "trace"],
)
@pytest.mark.slow
def test_pixels_and_models_are_freed_with_no_garbage_collector(empty, work):
    """It counts objects and not bytes, so a server could hold gigabytes before it runs."""

    def held():
        return sum(type(kept) in (semblant.Pixels, Scorer) for kept in gc.get_objects())

    empty.add({str(n): poster(n) for n in range(4)})
    gc.collect()
    gc.disable()
    try:
        before = held()
        work(empty)
        assert held() == before
    finally:
        gc.enable()
