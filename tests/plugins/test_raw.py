"""Camera RAW: upright and in the full picture's pixels, by its preview or developed."""

import importlib.util
import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

import semblant
from pictures import encoded, scene
from semblant.images.reader import Decoding, Reader
from semblant_plugins.decoders import raw_layouts

SIZE, XMP = (480, 320), b"<x:xmpmeta>five stars</x:xmpmeta>"
SHOT = scene(4, (120, 80)).resize(SIZE, Image.Resampling.BICUBIC)
OTHER = scene(5, SIZE)
XYZ_TO_SRGB = [3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.2040, 1.0570]


def dng(preview=None, orientation=1, exposure=1.0, crop=None, picture=SHOT):
    """A sensor with the primaries of sRGB, behind a Bayer filter."""
    light = ((np.asarray(picture) / 255 + 0.055) / 1.055) ** 2.4 * exposure * 65535
    y, x = np.indices(light.shape[:2])
    sensor = light[y, x, y % 2 + x % 2].astype(np.uint16)
    camera = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (271, "s", 0, "Acme"),
        (272, "s", 0, "One"),
        (274, "H", 1, orientation),
        (700, "B", len(XMP), XMP),
        (50721, "2i", 9, [n for value in XYZ_TO_SRGB for n in (round(value * 10000), 10000)]),
        (50728, "2I", 3, (1,) * 6),
        (50778, "H", 1, 21),
    ]
    layout = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    if crop:
        layout += [(50719, "I", 2, crop[:2]), (50720, "I", 2, crop[2:])]
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        if preview:
            how = {"compression": "jpeg", "rowsperstrip": 9999} if preview.width > 200 else {}
            first = {"subfiletype": 1, "subifds": 1, "extratags": camera, "metadata": None}
            writer.write(np.asarray(preview), **first, **how)
        tags = layout if preview else camera + layout
        writer.write(sensor, photometric="cfa", extratags=tags, metadata=None, subfiletype=0)
    return file.getvalue()


@pytest.fixture
def reader(registry):
    return lambda side=384: Reader.of(registry, Decoding(side))


def difference(pixels, image):
    expected = image.resize(pixels.size, Image.Resampling.BICUBIC)
    return np.abs(pixels.rgb - np.asarray(expected, dtype=float)).mean()


def upright(image, orientation):
    image = image.copy()
    image.getexif()[274] = orientation
    return ImageOps.exif_transpose(image)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("preview", [None, OTHER.resize((240, 160))], ids=["developed", "preview"])
def test_it_is_upright_and_a_region_is_in_the_full_picture(preview, orientation, reader):
    data, expected = dng(preview, orientation), upright(OTHER if preview else SHOT, orientation)
    pixels = reader(120).read(data)
    assert (pixels.full_size, max(pixels.size)) == (expected.size, 120)
    assert difference(pixels, expected) < 3
    part = reader(120).read(data, (40, 120, 200, 160))
    assert difference(part, expected.crop((40, 120, 240, 280))) < 3


def test_the_sensor_is_developed_where_the_preview_is_too_small(reader):
    data = dng(OTHER.resize((240, 160)).point(lambda value: value // 2))
    assert difference(reader(240).read(data), SHOT) > 30
    assert difference(reader(384).read(data), SHOT) < 3
    assert difference(reader(120).read(data, (50, 50, 40, 40)), SHOT.crop((50, 50, 90, 90))) < 3
    assert reader().read_whole(data).first.values.shape == (320, 480, 3)


def test_a_preview_with_bars_gives_only_the_brightness(reader):
    data = dng(ImageOps.pad(SHOT, (160, 120)), exposure=0.4)
    assert difference(reader(96).read(data), SHOT) < 3


def test_a_preview_that_is_upright_already_is_not_turned_again(reader):
    expected = upright(OTHER, 6)
    assert difference(reader(120).read(dng(expected, 6)), expected) < 3


def test_the_camera_s_crop_is_the_picture(reader):
    pixels = reader(None).read(dng(crop=(16, 8, 448, 300)))
    assert pixels.full_size == pixels.size == (448, 300)
    assert difference(pixels, SHOT.crop((16, 8, 464, 308))) < 3


def test_a_cut_file_is_refused_though_its_preview_is_whole(reader):
    whole = dng(OTHER)
    [sensor] = tifffile.TiffFile(io.BytesIO(whole)).pages[0].subifds
    for cut in (-5000, sensor):
        with pytest.raises(semblant.ImageError, match="truncated"):
            reader(120).read(whole[:cut])


def test_its_metadata_is_where_pillow_has_it(reader):
    with reader().opened(dng(OTHER)) as (_, image):
        seen = [image.format, image.getexif()[271], image.getexif()[272], image.info]
    assert seen == ["RAW", "Acme", "One", {"xmp": XMP}]
    assert [type(d).__name__ for d in reader().decoders if d.is_raw] == ["Raw"]


def block(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()[6:]


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def test_each_maker_s_metadata_is_found():
    camera, taken, place = {271: "Acme"}, {36867: "2019:06:01 12:00:00"}, {1: "N"}
    whole = block(camera | {ExifTags.IFD.Exif: taken, ExifTags.IFD.GPSInfo: place})
    groups = [box(b"CMT%d" % n, block(tags)) for n, tags in ((1, camera), (2, taken), (4, place))]
    canon = box(b"uuid", bytes.fromhex("85c0b687820f11e08111f4ce462b6a48"), *groups)
    for data, preview in [
        (whole, {}),
        (b"MMOR" + whole[4:], {}),
        (b"\0MRM\0\0\0\0\0TTW\0\0\0\0" + whole, {}),
        (box(b"ftyp", b"crx ") + box(b"moov", canon), {}),
        (b"FUJIFILMCCD-RAW ", {"exif": whole}),
    ]:
        tags = raw_layouts.metadata(data, preview.copy)[0]
        found = tags[271], tags.get_ifd(ExifTags.IFD.Exif), tags.get_ifd(ExifTags.IFD.GPSInfo)
        assert found == ("Acme", taken, place)


def test_a_tiff_from_a_camera_is_no_raw(reader):
    assert reader().read_whole(encoded(SHOT, "TIFF", tiffinfo={271: "Acme"})).format == "TIFF"


def test_without_its_extra_a_file_is_skipped_and_the_extra_is_named(reader, monkeypatch):
    assert reader().extras_for([".dng", ".jxl"]) == {}
    find = importlib.util.find_spec
    absent = "rawpy", "pyjpegxl"
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n in absent else find(n))
    assert not reader().suffixes & {".dng", ".jxl"}
    assert reader().extras_for([".nef", ".jxl", ".txt"]) == {".nef": "raw", ".jxl": "jxl"}
    for data, extra in [(dng(OTHER), "raw"), (b"\xff\x0a" + bytes(30), "jxl")]:
        with pytest.raises(semblant.ImageError, match=rf'pip install "\.\[{extra}\]"'):
            reader().read(data)


def test_the_report_names_the_extra_that_would_read_what_it_skipped(empty, photos, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "rawpy" else find(n))
    (photos / "a.DNG").write_bytes(dng(OTHER))
    report = empty.index(photos, views="yuv/histogram", jobs=1)
    assert report.extras == {".dng": "raw"}
    assert any(note.endswith('pip install ".[raw]"') for note in report.notes())


def test_a_raw_and_its_jpeg_are_a_pair_and_no_copies(empty, tmp_path):
    (folder := tmp_path / "card").mkdir()
    (folder / "a.DNG").write_bytes(dng(SHOT))
    SHOT.save(folder / "a.JPG", quality=95)
    empty.index(folder, views="layout/template", jobs=1)
    assert [item.fields["pair"] for item in empty.items()] == ["a.JPG", "a.DNG"]
    assert empty.duplicates() == []
    (folder / "a.JPG").rename(folder / "b.JPG")
    empty.index(jobs=1)
    assert (empty.ids(where="pair is missing"), len(empty.duplicates())) == (["a.DNG", "b.JPG"], 1)


def test_the_content_decides_whether_a_raw_file_is_a_cameras(empty, tmp_path):
    # LibRaw knows the AVT F-080C, which writes no header, by the size of its files.
    bare = SHOT.convert("L").resize((1024, 768)).tobytes()
    files = {"a.RAW": dng(), "b.raw": bare, "sound.raw": bytes(range(256)) * 99, "none.raw": b""}
    (tmp_path / "p").mkdir()
    for name, data in (files | {"cut.raw": dng()[:9999], "wiped.jpg": bytes(len(bare))}).items():
        (tmp_path / "p" / name).write_bytes(data)
    report = empty.index(tmp_path / "p", views="yuv/histogram", jobs=1)
    assert (empty.ids(), report.skipped) == (["a.RAW", "b.raw"], {".raw": 2})
    assert [str(failure.path)[-7:] for failure in report.failed] == ["cut.raw", "ped.jpg"]
