"""Scientific TIFF, deep colour, PSD, HDR, JPEG XL and white drawings match their ordinary copies."""

import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import pyjpegxl
import pytest
import tifffile
from PIL import ExifTags, Image, ImageDraw, ImageOps

import semblant
from pictures import encoded, scene
from semblant.images import depth
from semblant.images.reader import Decoding, Reader

SCENE = scene(3, (80, 48))
RGB, GREY = np.asarray(SCENE), np.asarray(SCENE.convert("L"))
WIDE, XMP = RGB.astype(np.uint16), b"<x:xmpmeta>five stars</x:xmpmeta>"
WHITES = {"u1": 255, "i1": 127, "u2": 65535, "i2": 32767, "u4": 2**32 - 1, "i4": 65535}
WHITES |= {"u8": 2**64 - 2**12, "f2": 1, "f4": 1, "f8": 1, "c8": 1}


@pytest.fixture
def reader(registry):
    return lambda **settings: Reader.of(registry, Decoding(**settings))


def error(pixels, expected):
    return np.abs(pixels.rgb - np.atleast_3d(expected).astype(float))


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", WHITES)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "layout",
    [{}, {"compression": "lzw"}, {"compression": "zstd", "tile": (32, 32)}, {"bigtiff": True}],
    ids=["plain", "lzw", "tiles", "big"],
)
def test_a_tiff_of_any_type_order_and_layout(kind, order, layout, reader):
    def written(values, **options):
        numbers = (values / 255 * WHITES[kind]).astype(kind)
        return reader().read(tiff(numbers, byteorder=order, **layout, **options))

    planes, most = np.moveaxis(RGB, 2, 0), 2 if kind == "i1" else 1
    assert error(written(GREY), GREY).max() <= most
    assert error(written(255 - GREY, photometric="miniswhite"), GREY).max() <= most
    assert error(written(RGB, photometric="rgb"), RGB).max() <= most
    assert error(written(planes, photometric="rgb", planarconfig="separate"), RGB).max() <= most


@pytest.mark.parametrize("count", [2, 3, 4, 5, pytest.param(9, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["u1", "u2"])
@pytest.mark.parametrize("layout", ["contig", "separate", "imagej", "ome", "untold"])
def test_every_channel_of_a_tiff_shows(layout, kind, count, reader):
    def written(channels):
        planes = np.array(channels, kind) * (WHITES[kind] // 255)
        if layout in ("imagej", "ome"):
            return tiff(
                planes, photometric="minisblack", metadata={"axes": "CYX"}, **{layout: True}
            )
        values = planes if layout == "separate" else np.moveaxis(planes, 0, 2)
        told = {} if layout == "untold" else {"planarconfig": layout}
        return tiff(values, photometric="minisblack", **told)

    assert error(reader().read(written([GREY] * count)), GREY).max() <= 1
    for lit in range(count):
        pixels = reader().read(written([GREY * (n == lit) for n in range(count)]))
        assert np.corrcoef(pixels.rgb.max(axis=2).ravel(), GREY.ravel())[0, 1] > 0.99


def test_what_a_tiff_s_picture_leaves_out_is_a_later_frame(reader):
    extra = tiff(np.dstack([RGB, GREY]), photometric="rgb", extrasamples=["unspecified"])
    pages = tiff(np.float32([GREY, GREY[::-1]]) / 255, photometric="minisblack")
    volume = tiff(np.array([GREY, GREY[::-1]]), photometric="minisblack", volumetric=True)
    assert error(reader().read(extra), RGB).max() == 0
    for data, expected in [(extra, GREY), (pages, GREY[::-1]), (volume, GREY[::-1])]:
        [frame] = reader().read_whole(data).later()
        np.testing.assert_allclose(frame.values, expected, atol=0.01)


def test_a_tiff_s_other_meanings(reader):
    half = np.full_like(GREY, 32768, np.uint16)
    ramp = np.arange(65536, dtype=np.uint16)
    lab = tifffile.imread(io.BytesIO(encoded(SCENE.convert("LAB"), "TIFF"))).astype("u2") << 8
    inks = np.asarray(SCENE.convert("CMYK"), np.uint16) * 257
    faded = RGB / 2 + 127.5
    for data, expected in [
        (tiff(np.dstack([WIDE * 257, half]), photometric="rgb", extrasamples=[2]), faded),
        (tiff(np.dstack([WIDE * 128, half]), photometric="rgb", extrasamples=[1]), faded),
        (tiff(GREY.astype("u2") * 257, colormap=np.array([ramp[::-1]] * 3)), 255 - GREY),
        (tiff(inks, photometric="separated"), RGB),
        (tiff(lab, photometric="cielab"), RGB),
        (tiff(WIDE * 16, photometric="rgb", bitspersample=12), RGB),
        (tiff(GREY > 99, photometric="minisblack", compression="zstd"), (GREY > 99) * 255),
        (tiff(np.rot90(WIDE * 257), photometric="rgb", extratags=[(274, "H", 1, 6)]), RGB),
    ]:
        assert error(reader().read(data), expected).mean() < 1.5


def test_a_thumbnail_before_the_picture_is_passed_over(reader):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1, metadata=None)
        writer.write(RGB, metadata=None)
    assert error(reader().read(file.getvalue()), RGB).max() == 0


def psd(planes, space=3, *, packed=False, resources=b"", layers=b"", version=1):
    wide, (count, height, width) = 4 * version, planes.shape
    rows = [row.tobytes() for row in planes.reshape(-1, width)]
    if packed:
        rows = [imagecodecs.packbits_encode(row) for row in rows]
        rows = [len(row).to_bytes(wide // 2) for row in rows] + rows
    header = struct.pack(">H6xHIIHH4x", version, count, height, width, 8 * planes.itemsize, space)
    sections = len(resources).to_bytes(4) + resources + len(layers).to_bytes(wide) + layers
    return b"8BPS" + header + sections + packed.to_bytes(2) + b"".join(rows)


def resource(key, data):
    return b"8BIM" + struct.pack(">H2xI", key, len(data)) + data + bytes(len(data) % 2)


def planes_of(values, kind=">u2"):
    return np.moveaxis(np.atleast_3d(values), 2, 0).astype(kind, order="C")


DEEP = {
    "TIFF": lambda values: tiff(values, photometric="rgb"),
    "float TIFF": lambda values: tiff(values.astype("f4"), photometric="rgb"),
    "PNG": imagecodecs.png_encode,
    "PSD": lambda values: psd(planes_of(values)),
    "PPM": lambda values: b"P6\n# note\n80 48\n65535\n" + values.astype(">u2").tobytes(),
    "JPEG 2000": lambda values: imagecodecs.jpeg2k_encode(values, reversible=True),
    "JPEG XL": lambda values: pyjpegxl.encode_from_numpy(values, lossless=True),
}


@pytest.mark.parametrize("kind", DEEP)
def test_the_range_holds_for_colour_and_its_lack_is_noticed(kind, reader):
    data = DEEP[kind](WIDE * 16)
    right = reader(range=(0, 4095)).read(data)
    assert (error(right, RGB).max(), depth.is_out_of_range(right)) == (0, False)
    assert depth.is_out_of_range(reader().read(DEEP[kind](WIDE * 15)))
    assert error(reader(range=(0, 4095)).read(WIDE * 16), RGB).max() == 0


def test_the_range_leaves_opacity_and_eight_bits_alone(reader):
    read, opaque = reader(range=(0, 4095)).read, np.full_like(GREY, 65535, np.uint16)
    for values, expected in [(WIDE, RGB), (GREY.astype("u2"), GREY)]:
        data = imagecodecs.png_encode(np.dstack([values * 16, opaque // 2]))
        assert error(read(data), expected / 2 + 127.5).max() <= 1.5
    for image in (encoded(SCENE), tiff(RGB, compression="zstd"), RGB, RGB / 255):
        assert error(read(image), RGB).max() == 0


def test_numbers_that_the_default_range_clips_are_noticed_and_not_compared(reader):
    signed = (GREY.astype("i2") - int(np.median(GREY))) * 200
    assert depth.is_out_of_range(reader().read(tiff(signed)))
    with pytest.raises(semblant.ImageError, match="--range"):
        reader().read_whole(tiff(RGB.astype("f4"), photometric="rgb"))


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("version", [1, 2])
def test_a_psd_of_any_depth(packed, version, reader):
    inks = 255 - np.asarray(SCENE.convert("CMYK"), np.uint16)
    selection = {"resources": resource(1006, b"\3sky")}
    for planes, space, options, expected in [
        (planes_of(WIDE * 257), 3, {}, RGB),
        (planes_of(GREY.astype("u2") * 257), 1, {}, GREY),
        (planes_of(inks * 257), 4, {}, RGB),
        (planes_of(light(RGB), ">f4"), 3, {}, RGB),
        (planes_of(np.dstack([RGB, GREY]), "u1"), 3, selection, RGB),
        (planes_of(np.dstack([RGB, GREY, GREY]), "u1"), 3, selection, RGB),
        (planes_of(np.dstack([WIDE * 257, GREY * 0])), 3, {}, GREY * 0 + 255),
    ]:
        data = psd(planes, space, packed=packed, version=version, **options)
        assert error(reader().read(data), expected).max() <= 1
        with pytest.raises(semblant.ImageError):
            reader().read(data[: len(data) // 2])


def test_a_psd_says_what_it_cannot_show(reader):
    layers = bytes(8) + b"8BIMLr16" + struct.pack(">Ih", 2, 3)
    planes, no_merged = planes_of(WIDE * 257), resource(1057, b"\0\0\0\1\0")
    with pytest.raises(semblant.ImageError, match="Maximize Compatibility"):
        reader().read(psd(planes, layers=layers, resources=no_merged))
    with pytest.raises(semblant.ImageError, match="only its merged picture"):
        list(reader().read_whole(psd(planes, layers=layers)).later())


def light(values):
    coded = values / 255
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)


def signal(linear, primaries, transfer):
    """Light in sRGB, as a camera of another standard would write it."""
    linear = linear @ np.transpose(
        {
            9: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
            12: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
        }[primaries]
    )
    if transfer == 16:
        power = (linear * 0.0203) ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    if transfer == 18:
        shown = linear * 0.203 + 1e-9
        seen = shown * (shown @ [0.2627, 0.6780, 0.0593])[..., None] ** (-1 / 6)
        logarithm = 0.17883277 * np.log(np.maximum(12 * seen - 0.28466892, 1e-9)) + 0.55991073
        return np.where(seen <= 1 / 12, np.sqrt(3 * seen), logarithm)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def coded(kind, values, primaries, transfer, bits=10):
    if kind == "AVIF":
        numbers = (values * (2**bits - 1)).round().astype("u2" if bits > 8 else "u1")
        stated = {"primaries": primaries, "transfer": transfer, "bitspersample": bits}
        return imagecodecs.avif_encode(numbers, 98, speed=10, **stated)
    numbers = (values * 65535).astype("<u2") if bits > 8 else np.uint8((values * 255).round())
    mode = "RGBA"[: values.shape[2]] + ";16" * (bits > 8)
    stated = {"color_primaries": primaries, "transfer_characteristics": transfer}
    image = pillow_heif.from_bytes(mode, values.shape[1::-1], numbers.tobytes())
    image.save(file := io.BytesIO(), quality=98, chroma=444, **stated)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
@pytest.mark.parametrize("stated", [(9, 16), (9, 18), (9, 13), (12, 16), (12, 13, 8)])
def test_hdr_and_wide_gamuts_match_the_ordinary_copy(kind, stated, reader):
    data = coded(kind, signal(light(RGB), *stated[:2]), *stated)
    assert error(reader().read(data), RGB).mean() < 1.5
    small = reader(max_side=16).read(data)
    assert error(small, SCENE.resize(small.size, Image.Resampling.BICUBIC)).mean() < 2.5
    whole = reader().read_whole(data)
    assert (small.full_size, whole.format, list(whole.later())) == (SCENE.size, kind, [])


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
def test_highlights_stay_apart_and_shadows_stay_put(kind, reader):
    steps = np.repeat([0.05, 0.2, 1, 2, 4], 16)[None, :, None] * np.ones((64, 1, 3))
    row = reader().read(coded(kind, signal(steps, 9, 16), 9, 16)).rgb[32, 8::16, 1].astype(int)
    np.testing.assert_allclose(row[:2], [63, 124], atol=1)
    assert 215 < row[2] < row[3] - 5 < row[4] - 10


def test_jpeg_xl_of_every_kind(reader):
    turned = Image.Exif()
    turned[274] = 6
    jpeg = encoded(SCENE.rotate(90, expand=True), "JPEG", quality=98, subsampling=0, exif=turned)
    clear = np.dstack([RGB, GREY * 0 + 128])
    for data, expected in [
        (imagecodecs.jpegxl_encode(RGB, distance=0.1), RGB),
        (imagecodecs.jpegxl_encode(GREY, lossless=True, usecontainer=True), GREY),
        (imagecodecs.jpegxl_encode(clear, lossless=True), RGB / 2 + 127),
        (
            imagecodecs.jpegxl_encode(
                np.uint16(light(RGB) * 1023), lossless=True, bitspersample=10
            ),
            RGB,
        ),
        (imagecodecs.jpegxl_encode(light(RGB).astype("f4"), lossless=True), RGB),
        (imagecodecs.jpegxl_encode_jpeg(jpeg), RGB),
    ]:
        pixels = reader().read(data)
        assert (pixels.full_size, error(pixels, expected).mean() < 2) == (SCENE.size, True)
        assert list(reader().read_whole(data).later()) == []
        with pytest.raises(semblant.ImageError):
            reader().read(data[:-200])


def test_jpeg_xl_follows_its_profile(reader):
    profile = imagecodecs.cms_profile("adobergb")
    jpeg = encoded(SCENE, "JPEG", quality=98, subsampling=0, icc_profile=profile)
    data, expected = imagecodecs.jpegxl_encode_jpeg(jpeg), reader().read(jpeg).rgb
    assert error(reader().read(data), expected).mean() < 1.5 < np.abs(expected - RGB * 1.0).mean()


def test_a_jpeg_xl_animation_gives_each_frame(reader):
    data = imagecodecs.jpegxl_encode(np.array([RGB, RGB[::-1], 255 - RGB]), lossless=True)
    whole = reader().read_whole(data)
    frames = [frame.values for frame in (whole.first, *whole.later())]
    np.testing.assert_array_equal(frames, [RGB, RGB[::-1], 255 - RGB])


@pytest.mark.parametrize("kind", ["JXL", "HEIF", "HDR", "AVIF", "TIFF", "float TIFF", "PSD"])
def test_metadata_is_where_pillow_has_it(kind, reader):
    taken, place, exif = {36867: "2019:06:01 12:00:00"}, {1: "N"}, Image.Exif()
    exif.update({271: "Acme", 272: "One", ExifTags.IFD.Exif: taken, ExifTags.IFD.GPSInfo: place})
    block, seen = exif.tobytes(), []
    if kind == "JXL":
        data = pyjpegxl.encode(RGB.tobytes(), 80, 48, num_channels=3, exif=block[6:], xmp=XMP)
    elif kind in ("HEIF", "HDR"):
        stated = {"color_primaries": 9, "transfer_characteristics": 16} if kind == "HDR" else {}
        pillow_heif.from_pillow(SCENE).save(file := io.BytesIO(), exif=block, xmp=XMP, **stated)
        data = file.getvalue()
    elif kind == "PSD":
        resources = resource(1058, block[6:]) + resource(1060, XMP)
        data = psd(planes_of(WIDE), resources=resources)
    elif kind == "AVIF":
        data = encoded(SCENE, kind, exif=block, xmp=XMP, speed=10)
    else:
        exif.load(block)
        exif[700] = XMP
        data = encoded(SCENE if kind == "TIFF" else SCENE.convert("F"), "TIFF", exif=exif)

    with reader().opened(data) as (_, image):
        tags = image.getexif()
        groups = map(tags.get_ifd, (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo))
        seen.extend([image.format, tags[271], tags[272], *groups, image.info["xmp"]])

    name = {"HDR": "HEIF", "float TIFF": "TIFF"}.get(kind, kind)
    assert seen == [name, "Acme", "One", taken, place, XMP]


def drawing(colour, width=20, side=200):
    image = Image.new("RGBA", (side, side), (0, 0, 0, 0))
    ImageDraw.Draw(image).line([(30, 31), (170, 31), (170, 150)], colour, width)
    return image


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("image", [drawing("white"), drawing("white", 1, 380), drawing("#fff4")])
def test_a_white_drawing_is_laid_on_black(image, mode, reader):
    data = encoded(image.quantize() if mode == "P" else image.convert(mode))
    assert error(reader().read(data), image.getchannel("A")).max() <= 1


def test_whatever_shows_on_white_stays_on_white(reader):
    outlined = drawing("black", 30)
    outlined.alpha_composite(drawing("white"))
    page = Image.new("RGBA", (200, 200), "white")
    page.alpha_composite(drawing("black", 4))
    framed = ImageOps.expand(page, 6, (0, 0, 0, 0))
    for image in (outlined, framed, drawing("yellow"), drawing("#0004"), drawing("#0000")):
        expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
        assert error(reader().read(encoded(image)), expected.convert("RGB")).max() <= 1
