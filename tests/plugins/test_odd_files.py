"""A picture whose pixels are all there is read, a cut one is not, and the host has no say in it."""

import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import GifImagePlugin, Image, ImageFile, PngImagePlugin, TiffImagePlugin

import semblant
from pictures import encoded, picture, scene
from semblant.images.reader import Decoding, Reader

SCENE = scene(1, (97, 64))
JPEGS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_rows": 1},
}
KINDS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIC", "ICO", "QOI", "PPM", "TGA"]
KINDS += ["PCX", "JPEG2000", "float TIFF", "LZW TIFF"]


@pytest.fixture
def reader(registry):
    return Reader.of(registry, Decoding())


@pytest.fixture(params=[False, True], ids=["plain host", "lenient host"])
def read(request, reader, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", request.param)
    return lambda data: reader.read(data).rgb.tobytes()


def written(kind, image=SCENE, **options):
    file = io.BytesIO()
    if kind == "HEIC":
        pillow_heif.from_pillow(image).save(file, **options)
    elif kind.endswith(" TIFF"):
        how = {"compression": "lzw"} if kind == "LZW TIFF" else {}
        tifffile.imwrite(file, np.float32(image) / 255, photometric="rgb", **how)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("options", JPEGS.values(), ids=JPEGS)
@pytest.mark.parametrize(
    "ending", [b"", b"\xff", bytes(999), b"junk", b"\xff\x02", b"\xff\xd8\xff"]
)
def test_a_jpeg_may_end_in_any_way(ending, options, read):
    whole = encoded(SCENE, "JPEG", **options)
    assert read(whole[:-2] + ending) == read(whole)


def test_a_jpeg_with_no_end_is_reduced_like_any_other(registry):
    whole, read = encoded(SCENE, "JPEG", progressive=True), Reader.of(registry, Decoding(16)).read
    assert read(whole[:-2]).rgb.tobytes() == read(whole).rgb.tobytes()


@pytest.mark.parametrize("options", JPEGS.values(), ids=JPEGS)
def test_a_jpeg_that_is_cut_anywhere_is_refused(options, read):
    whole = encoded(picture(), "JPEG", quality=90, **options)
    start = whole.index(b"\xff\xda")
    markers = [at for at in range(start, len(whole) - 2) if whole[at] == 255 and whole[at + 1]]
    for cut in {*range(start, len(whole) - 6, 37), *markers, len(whole) - 6}:
        with pytest.raises(semblant.ImageError):
            read(whole[:cut])


def test_a_cut_jpeg_is_refused_though_it_was_given_an_ending(read):
    whole = encoded(picture(), "JPEG", quality=90)
    for ending in (b"\xff\xd9", bytes(len(whole))):
        with pytest.raises(semblant.ImageError, match="truncated"):
            read(whole[:-500] + ending)
    assert set(read(encoded(Image.new("RGB", (64, 48), (128,) * 3), "JPEG"))) == {128}


@pytest.mark.parametrize(
    ("marker", "body"),
    [
        (0xE0, b"JFIF"),
        (0xE1, b"Exif\0\0II*\0\x08\0\0\0\xff\xff\1"),
        (0xE2, b"ICC_PROFILE\0"),
        (0xE2, b"MPF\0junk"),
        (0xED, b"Photoshop 3.0\08BIM\4\4"),
        (0xEE, b"Adobe"),
    ],
)
def test_a_jpeg_s_metadata_may_be_damaged(marker, body, read):
    whole = encoded(SCENE, "JPEG")
    segment = struct.pack(">BBH", 255, marker, len(body) + 2) + body
    assert read(whole[:2] + segment + whole[2:]) == read(whole)


def chunk(kind, body, check=None):
    return (
        struct.pack(">I4s", len(body), kind) + body + (check or zlib.crc32(kind + body)).to_bytes(4)
    )


CHUNKS = {
    "wrong checksum": chunk(b"tEXt", b"a\0b", 1),
    "long text": chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(20_000_000))),
    "unknown method": chunk(b"zTXt", b"a\0\7b"),
    "short": chunk(b"pHYs", b"\1") + chunk(b"gAMA", b"") + chunk(b"sRGB", b""),
    "no profile": chunk(b"iCCP", b"name\0"),
    "keywords": chunk(b"tEXt", b"transparency\0yes") + chunk(b"tEXt", b"interlace\0no"),
}


@pytest.mark.parametrize("odd", CHUNKS.values(), ids=CHUNKS)
@pytest.mark.parametrize("at", [33, -12], ids=["before", "after"])
def test_a_png_s_metadata_may_be_damaged(odd, at, read):
    whole = encoded(SCENE)
    assert read(whole[:at] + odd + whole[at:]) == SCENE.tobytes()


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("kind", ["AVIF", "HEIC"])
def test_the_exif_of_a_heic_or_avif_may_be_damaged(kind, read):
    exif = Image.Exif()
    exif[271] = "Acme"
    whole = written(kind, exif=exif.tobytes())
    assert whole.count(b"MM\0*") == 1
    assert read(whole.replace(b"MM\0*", b"junk")) == read(whole)


@pytest.mark.parametrize(
    "tag",
    [(700, "s", 0, "<x/>"), (700, "H", 2, (1, 2)), (34675, "H", 2, (1, 2)), (274, "H", 1, 99)],
)
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_a_tiff_s_tags_may_be_of_the_wrong_type(tag, scale, read):
    tifffile.imwrite(file := io.BytesIO(), np.asarray(SCENE) * scale, extratags=[tag])
    assert read(file.getvalue()) == SCENE.tobytes()


def test_other_formats_may_lose_what_follows_their_pixels(read):
    png, gif, xmp = encoded(SCENE), encoded(SCENE, "GIF"), b"<x>" + b" " * 99 + b"</x>"
    heic = written("HEIC", xmp=xmp)
    for odd, whole in [
        (png[:-12], png),
        (png[:-16], png),
        (png[:-12] + chunk(b"tEXt", xmp)[:50], png),
        (gif[:-1], gif),
        (png[:-12] + bytes(99_999), png),
        (heic[:-50], heic),
    ]:
        assert read(odd) == read(whole)


@pytest.mark.parametrize("kind", KINDS)
def test_junk_may_follow_any_file_and_none_may_be_cut(kind, read):
    whole = written(kind)
    assert read(whole + b"junk " * 99) == read(whole)
    for share in (0.5, 0.9):
        with pytest.raises(semblant.ImageError):
            read(whole[: int(len(whole) * share)])


def test_a_png_that_is_cut_between_its_chunks_or_zeroed_is_refused(read):
    whole = encoded(SCENE)
    pixels = whole[41:-16]
    start, rest = whole[:33] + chunk(b"IDAT", pixels[:999]), chunk(b"IDAT", pixels[999:])
    assert read(start + rest + whole[-12:]) == SCENE.tobytes()
    for cut in (start, whole[:-999] + bytes(999), whole[:-999] + bytes(987) + whole[-12:]):
        with pytest.raises(semblant.ImageError):
            read(cut)


def test_a_png_s_texts_are_read_however_long_and_wherever_they_are(reader):
    whole, xmp = encoded(SCENE), b"<x>" + b" " * 2_000_000 + b"</x>"
    texts = chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(xmp))
    texts += chunk(b"iTXt", "Title\0\0\0pl\0Tytuł\0żółw".encode()) + chunk(b"tEXt", b"a\0\xe9")
    texts += chunk(b"zTXt", b"b\0\0" + zlib.compress(b"packed"))
    with reader.opened(whole[:-12] + texts + whole[-12:]) as (_, image):
        assert image.info == {"xmp": xmp, "Title": "żółw", "a": "é", "b": "packed"}


def test_a_jpeg_is_turned_by_exif_whose_end_is_damaged(read):
    tags = b"Exif\0\0II*\0" + struct.pack("<IHHHII", 8, 2, 274, 3, 1, 3)
    turned = Image.open(io.BytesIO(encoded(SCENE, "JPEG"))).rotate(180)
    assert read(encoded(SCENE, "JPEG", exif=tags)) == turned.tobytes()


def test_an_mpo_s_later_frames_are_its_other_pictures(reader):
    other = scene(2, (40, 30))
    whole = written("MPO", save_all=True, append_images=[other])
    [frame] = reader.read_whole(whole).later()
    assert frame.values.tobytes() == Image.open(io.BytesIO(encoded(other, "JPEG"))).tobytes()
    second = whole.rindex(b"\xff\xd8\xff")
    size = struct.pack("<I", len(whole) - second)
    as_thumbnail = whole.replace(bytes(4) + size, struct.pack("<I", 0x010001) + size)
    for alone in (as_thumbnail, whole[:second]):
        assert list(reader.read_whole(alone).later()) == []
    with pytest.raises(semblant.ImageError, match="truncated"):
        list(reader.read_whole(whole[:-99]).later())


def test_an_ome_tiff_opens_none_of_the_files_that_it_names(reader, tmp_path):
    planes = np.moveaxis(np.asarray(SCENE), 2, 0)[:2]
    link = '<TiffData FirstC="{0}" IFD="0"><UUID FileName="{0}.tif">{0}</UUID></TiffData>'.format
    shape = 'DimensionOrder="XYCZT" SizeX="97" SizeY="64" SizeC="2" SizeZ="1" SizeT="1"'
    for n, plane in enumerate(planes):
        xml = f'<OME UUID="{n}"><Image><Pixels {shape}>{link(0)}{link(1)}</Pixels></Image></OME>'
        tifffile.imwrite(tmp_path / f"{n}.tif", plane / 255, description=xml, metadata=None)
    assert tifffile.imread(tmp_path / "0.tif").shape == planes.shape
    for n, plane in enumerate(planes):
        np.testing.assert_allclose(reader.read(tmp_path / f"{n}.tif").grey, plane, atol=0.01)


def test_the_host_s_settings_change_nothing_and_stay_as_they_are(reader, monkeypatch):
    # Pillow has no way to open an ICO or an animation without the host's pixel limit.
    limited = [written("ICO")]
    files = [written(kind) for kind in KINDS if kind != "ICO"]
    for kind in ("GIF", "PNG", "MPO", "TIFF"):
        first, *more = (scene(seed, (64, 48)) for seed in range(3))
        several = written(kind, first, save_all=True, append_images=more, disposal=2)
        (limited if kind in ("GIF", "PNG") else files).append(several)
    files += [written("WEBP", SCENE.convert("RGBA").rotate(9), lossless=n) for n in (False, True)]

    def seen(datas):
        wholes = map(reader.read_whole, datas)
        return [[f.values.tobytes() for f in (w.first, *w.later())] for w in wholes]

    before = seen(files), seen(limited)
    settings = [
        (Image, "OPEN", {}),
        (ImageFile, "LOAD_TRUNCATED_IMAGES", True),
        (GifImagePlugin, "LOADING_STRATEGY", GifImagePlugin.LoadingStrategy.RGB_ALWAYS),
        (PngImagePlugin, "MAX_TEXT_CHUNK", 1),
        (TiffImagePlugin, "READ_LIBTIFF", True),
    ]
    for setting in settings:
        monkeypatch.setattr(*setting)
    assert (seen(files), seen(limited)) == before
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert seen(files) == before[0]
    for data in limited:
        with pytest.raises(semblant.ImageError, match="pixel limit that Pillow keeps"):
            seen([data])
    assert [getattr(owner, name) for owner, name, _ in settings] == [s[2] for s in settings]
    assert (Image.OPEN, Image.MAX_IMAGE_PIXELS) == ({}, 10)


def test_a_jpeg_loads_no_other_library_or_format(tmp_path):
    SCENE.save(tmp_path / "a.jpg")
    program = """
import sys, semblant, PIL.Image
from semblant.images.reader import Decoding, Reader
Reader.of(semblant.Registry(), Decoding()).read(sys.argv[1])
others = {"cv2", "imagecodecs", "pillow_heif", "pyjpegxl", "rawpy", "tifffile"}
print(others & set(sys.modules), *PIL.Image.OPEN)
"""
    command = [sys.executable, "-c", program, tmp_path / "a.jpg"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "set() JPEG\n"
