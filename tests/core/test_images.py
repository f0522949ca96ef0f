"""The one way in for images: every kind of file gives the upright sRGB picture that a viewer shows."""

import io
import os
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps

import semblant
from pictures import encoded, ids, picture, save, scene

COLOUR = "yuv/histogram"
# What a camera does to the upright picture before it writes each orientation tag.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.fixture
def memory(registry):
    with semblant.open(":memory:", registry=registry) as collection:
        yield collection


@pytest.fixture
def read(memory):
    return memory.gallery.picture


def difference(pixels, image):
    return np.abs(pixels.rgb - np.asarray(image.convert("RGB"), dtype=float)).mean()


def turned(image, orientation, kind="PNG", **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = image.transpose(STORED_AS[orientation]) if orientation in STORED_AS else image
    return encoded(stored, kind, exif=exif.tobytes(), **options)


def deep(grey, white=65535, dtype=np.uint16):
    return Image.fromarray((np.asarray(grey) * (white / 255)).astype(dtype))


def heic(image, **options):
    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, quality=95, **options)
    return file.getvalue()


def display_p3():
    """The sRGB profile, whose curves Display P3 shares, with the primaries of P3 under D50."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, primary in {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }.items():
        [start] = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, start + 8, *(round(x * 65536) for x in primary))
    return bytes(profile)


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize(
    ("kind", "options", "tolerance"),
    [
        ("PNG", {}, 0),
        ("TIFF", {}, 0),
        ("WEBP", {"lossless": True}, 0),
        ("JPEG", {"quality": 95, "subsampling": 0}, 3),
    ],
)
def test_every_orientation_is_upright(kind, options, tolerance, orientation, read):
    original = scene(1, (48, 32))
    pixels = read(turned(original, orientation, kind, **options))
    assert pixels.full_size == (48, 32)
    assert difference(pixels, original) <= tolerance


def test_formats_whose_library_turns_them_are_turned_once(read):
    original = scene(1, (96, 64))
    exif = Image.open(io.BytesIO(turned(original, 6))).info["exif"]
    for data in (
        heic(original.transpose(STORED_AS[6]), exif=exif),
        turned(original, 6, "AVIF", quality=95, speed=10),
        turned(original, 6, "TIFF", compression="tiff_lzw"),
    ):
        assert difference(read(data), original) < 4


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_region_is_in_the_upright_full_size_image(orientation, memory):
    whole = Image.new("RGB", (1200, 800), (60, 160, 70))
    whole.paste((190, 70, 50), (800, 100, 1100, 300))
    flat = [
        (name, Image.new("RGB", (40, 40), whole.getpixel(at)))
        for name, at in (("patch", (900, 200)), ("ground", (0, 0)))
    ]
    memory.add(flat, views=COLOUR)
    query = turned(whole, orientation, "JPEG")
    assert ids(memory.search(query, region=(800, 100, 300, 200))) == ["patch", "ground"]


@pytest.mark.parametrize(
    "region", [(60, 0, 10, 10), (0, 40, 10, 10), (-1, 0, 10, 10), (5, 5, 0, 10), (9, 9, -4, -4)]
)
def test_a_region_outside_or_empty_is_refused_with_the_size(region, memory):
    memory.add([("a", picture())], views=COLOUR)
    with pytest.raises(semblant.ImageError, match="which is 64 x 48"):
        memory.search(turned(picture(), 6), region=region)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize(
    "junk", [b"junk", b"Exif\0\0junk" * 9, b"Exif\0\0II*\0\x08\0\0\0\xff\xff\1"]
)
def test_damaged_exif_does_not_spoil_the_pixels(kind, junk, read):
    clean = Image.open(io.BytesIO(encoded(picture(), kind)))
    assert difference(read(encoded(picture(), kind, exif=junk)), clean) == 0


@pytest.mark.parametrize(
    ("kind", "white", "dtype"),
    [
        ("PNG", 65535, np.uint16),
        ("TIFF", 65535, np.uint16),
        ("TIFF", 65535, ">u2"),
        ("TIFF", 65535, np.int32),
        ("TIFF", 1, np.float32),
        ("PPM", 65535, np.uint16),
        ("JPEG2000", 65535, np.uint16),
    ],
)
def test_deep_grey_matches_its_eight_bit_copy(kind, white, dtype, read):
    grey = scene(2).convert("L")
    assert difference(read(encoded(deep(grey, white, dtype), kind)), grey) == 0


@pytest.mark.parametrize("bits", [8, 16])
def test_a_tiff_in_which_zero_is_white(bits, read):
    grey = scene(2).convert("L")
    data = encoded(grey if bits == 8 else deep(grey), "TIFF")
    black_is_zero, white_is_zero = (struct.pack("<HHIH", 262, 3, 1, value) for value in (1, 0))
    assert difference(read(data.replace(black_is_zero, white_is_zero)), ImageOps.invert(grey)) == 0


def test_texture_finer_than_eight_bits_is_kept(read):
    values = np.random.default_rng(0).integers(30_000, 30_100, (32, 32)).astype(np.uint16)
    np.testing.assert_allclose(read(encoded(Image.fromarray(values))).grey * 257, values, atol=0.01)


def test_nan_and_infinity_in_float_grey_are_black_and_white(read):
    values = np.array([[np.nan, -np.inf, 0.2, np.inf]], dtype=np.float32)
    assert read(encoded(Image.fromarray(values), "TIFF")).rgb[0, :, 0].tolist() == [0, 0, 51, 255]


def test_the_range_is_a_remembered_setting_and_never_a_guess(empty, tmp_path, registry):
    greys = [scene(seed).convert("L") for seed in range(3)]
    greys.append(greys[0].point(lambda value: value // 2))
    for number, grey in enumerate(greys):
        save(deep(grey, 4095), tmp_path / "slides" / f"{number}.tif")
    assert "4 deep " in empty.index("slides", views=COLOUR, jobs=1).notes()[0]
    report = empty.index(range=(0, 4095), jobs=1)
    assert (report.updated, report.notes()) == (4, [])
    empty.close()
    with semblant.open(empty.path, registry=registry) as again:
        for number, grey in enumerate(greys):
            assert difference(again.gallery.picture(f"{number}.tif"), grey) == 0
            assert ids(again.search(grey, k=1)) == [f"{number}.tif"]


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("RGBA", "PNG"),
        ("LA", "PNG"),
        ("P", "PNG"),
        ("RGBA", "GIF"),
        ("RGBA", "TIFF"),
        ("RGBA", "ICO"),
    ],
)
def test_transparency_is_laid_on_white(mode, kind, read):
    square = Image.new("RGBA", (32, 32), (0, 0, 0, 0))
    square.paste((0, 0, 0, 255), (8, 8, 24, 24))
    image = square.quantize() if mode == "P" else square.convert(mode)
    expected = ImageOps.invert(square.getchannel("A"))
    assert difference(read(encoded(image, kind)), expected) == 0


@pytest.mark.parametrize(("mode", "key"), [("L", 7), ("RGB", (7, 7, 7)), ("I;16", 7)])
def test_a_transparent_colour_is_white(mode, key, read):
    image = Image.new(mode, (2, 1))
    image.putpixel((0, 0), key)
    assert read(encoded(image, transparency=key)).rgb[0].tolist() == [[255] * 3, [0] * 3]


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF"), ("YCbCr", "TIFF")]
)
def test_other_colour_spaces_become_srgb(mode, kind, read):
    options = {"quality": 95} if kind == "JPEG" else {}
    assert difference(read(encoded(scene(3).convert(mode), kind, **options)), scene(3)) < 3


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "HEIC"])
def test_display_p3_becomes_srgb(kind, read):
    image, options = Image.new("RGB", (64, 64), (200, 90, 60)), {"icc_profile": display_p3()}
    data = heic(image, **options) if kind == "HEIC" else encoded(image, kind, **options)
    to_srgb = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
    linear = to_srgb @ ((np.array([200, 90, 60]) / 255 + 0.055) / 1.055) ** 2.4
    expected = 255 * (1.055 * linear ** (1 / 2.4) - 0.055)
    np.testing.assert_allclose(read(data).rgb[32, 32], expected, atol=3)


@pytest.mark.parametrize(
    ("mode", "profile"), [("RGB", b"junk" * 99), ("L", display_p3())], ids=["junk", "unfit"]
)
def test_a_profile_that_cannot_be_used_is_ignored(mode, profile, read):
    image = picture().convert(mode)
    assert difference(read(encoded(image, icc_profile=profile)), image) == 0


@pytest.mark.parametrize("suffix", ["gif", "webp", "avif", "png", "tiff", "mpo", "heic"])
def test_the_first_frame_stands_for_a_file_of_several(suffix, memory, tmp_path):
    first, second = (Image.new("RGB", (64, 64), colour) for colour in ("red", "blue"))
    (tmp_path / "clips").mkdir()
    if suffix == "heic":
        frames = pillow_heif.from_pillow(first)
        frames.add_from_pillow(second)
        frames.save("clips/a.heic")
    else:
        first.save(f"clips/a.{suffix}", save_all=True, append_images=[second])
    assert memory.index("clips", views=COLOUR, jobs=1).added == 1
    assert difference(memory.gallery.picture(f"a.{suffix}"), first) < 2


def test_the_content_decides_the_format_and_the_suffix_has_no_case(memory, tmp_path):
    (tmp_path / "card").mkdir()
    for name, kind in {"A.JPG": "JPEG", "b.jpg": "PNG", "c.Heic": "JPEG", "d.png": "WEBP"}.items():
        (tmp_path / "card" / name).write_bytes(encoded(picture(), kind))
    report = memory.index("card", views=COLOUR, jobs=1)
    assert (report.added, report.failed) == (4, [])


def test_formats_with_no_decoder_are_counted_by_suffix(memory, photos):
    for name in ("a.XCF", "b.xcf", "c.svg", "d.mov", "README"):
        (photos / name).write_bytes(b"II*\0")
    report = memory.index(photos, views=COLOUR, jobs=1)
    assert report.skipped == {".xcf": 2, ".svg": 1, ".mov": 1, "": 1}
    assert "2 .xcf" in report.notes()[0]


def test_postscript_never_reaches_an_interpreter(read):
    with pytest.raises(semblant.ImageError, match="not in a known image format"):
        read(encoded(picture(), "EPS"))


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIC"])
def test_a_truncated_file_is_refused_in_one_line(kind, share, read):
    whole = heic(picture()) if kind == "HEIC" else encoded(picture(), kind)
    with pytest.raises(semblant.ImageError, match=r"\A[^\n]+; [^\n]+\Z"):
        read(whole[: int(len(whole) * share)])


def test_a_jpeg_cut_in_its_header_is_called_damaged(read):
    with pytest.raises(semblant.ImageError, match="JPEG header is damaged, cut"):
        read(encoded(picture(), "JPEG")[:21])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_the_host_s_pixel_limit_is_neither_applied_nor_changed(kind, read, monkeypatch):
    data = encoded(picture(), kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert (read(data).size, Image.MAX_IMAGE_PIXELS) == ((64, 48), 100)


def test_an_image_is_a_path_bytes_a_pillow_image_or_an_array(read, tmp_path):
    image = picture()
    array, path = np.asarray(image), save(image, tmp_path / "a.png")
    wide = array.astype(np.uint16) * 257
    for given in (
        path,
        str(path),
        encoded(image),
        image,
        array,
        array / 255,
        wide,
        wide.astype(">u2"),
    ):
        assert difference(read(given), image) == 0


@pytest.mark.parametrize(
    "array",
    [np.full((4, 4), 200.0), np.full((4, 4, 3), 200.0), np.zeros((4, 4, 5)), np.zeros((0, 4))],
)
def test_an_array_that_is_no_picture_is_refused(array, read):
    with pytest.raises(semblant.ImageError, match=r"must lie in 0 to 1|is no image|no pixels"):
        read(array)


def test_an_image_can_come_through_a_pipe(read):
    out, into = os.pipe()
    os.write(into, encoded(picture(size=(16, 16))))
    os.close(into)
    assert difference(read(f"/dev/fd/{out}"), picture(size=(16, 16))) == 0
    os.close(out)


def test_the_caller_s_image_is_left_as_it_was(read):
    with Image.open(io.BytesIO(encoded(scene(0), "JPEG"))) as image:
        assert (read(image, 16).size, image.size) == ((16, 12), (160, 120))


ODD = {
    "pixel": Image.new("RGB", (1, 1), (120, 130, 110)),
    "flat": Image.new("RGB", (160, 120), (128, 128, 128)),
    "black": Image.new("L", (160, 120)),
    "tiny": scene(90).resize((5, 4)),
    "strip": scene(91).resize((20_000, 10)),
    "column": scene(92).resize((1, 300)),
}


@pytest.fixture(scope="module")
def by_default(registry):
    """Scenes, a second look at each, and the odd images, in the default views."""
    with semblant.open(":memory:", registry=registry) as collection:
        scenes = [(f"scene {seed}", scene(seed)) for seed in range(10)]
        again = [(f"again {seed}", scene(seed).crop((8, 6, 160, 120))) for seed in range(10)]
        grey = [("grey", scene(30).convert("L")), ("other grey", scene(31).convert("L"))]
        assert not collection.add([*scenes, *again, *grey, *ODD.items()]).failed
        yield collection


@pytest.mark.slow
def test_copies_of_every_kind_find_the_original_first(by_default):
    copies = [turned(scene(0), orientation, "JPEG", quality=95) for orientation in range(1, 9)]
    copies += [encoded(scene(0).convert("CMYK"), "TIFF"), encoded(scene(0))]
    assert [ids(hits) for hits in by_default.search_each(copies, k=1)] == [["scene 0"]] * 10
    assert ids(by_default.search(encoded(deep(scene(30).convert("L"))), k=1)) == ["grey"]


@pytest.mark.parametrize("name", ODD)
def test_an_odd_image_finds_itself_with_no_nan(name, by_default):
    hits = by_default.search(ODD[name], k=len(by_default))
    assert (hits[0].id, len(hits)) == (name, len(by_default))
    assert np.isfinite([hit.distance for hit in hits]).all()


@pytest.mark.slow
@pytest.mark.parametrize("part", [False, True])
def test_odd_images_are_never_at_the_top_of_unrelated_searches(part, by_default):
    strangers = [scene(seed) for seed in range(50, 62)]
    tops = {hits[0].id for hits in by_default.search_each(strangers, part=part, k=1)}
    assert not tops & ODD.keys()


def test_every_real_file_is_indexed_and_orientations_find_each_other(data, memory):
    files = [file for file in (data / "formats").rglob("*.*") if file.suffix != ".txt"]
    report = memory.index(data / "formats", views=[COLOUR, "dct/gaussian"], jobs=1)
    assert (report.added, report.failed, list(report.skipped)) == (len(files), [], [".txt"])
    upright = memory.gallery.picture("exif_orientation/Landscape_1.jpg", 64).image
    for hit in memory.search("exif_orientation/Landscape_1.jpg", k=8):
        assert difference(memory.gallery.picture(hit.id, 64), upright) < 2
