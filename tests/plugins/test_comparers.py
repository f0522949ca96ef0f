"""What the comparer takes for a copy, and which of two it would keep."""

import functools
import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

import pictures
import semblant
from documents import bill, prose
from pictures import encoded
from semblant_plugins.comparers.full_size import FullSize

SCENE = pictures.scene(0, (240, 160))
GRAIN = np.random.default_rng(0).normal(0, 4, (160, 240, 1))
SHARP = np.asarray(SCENE.filter(ImageFilter.UnsharpMask(4, 200))) + GRAIN
PHOTO = Image.fromarray(SHARP.clip(0, 255).astype(np.uint8))


def first_quick(first, *others):
    return [first, *(pytest.param(other, marks=pytest.mark.slow) for other in others)]


def jpeg(image, quality=90):
    return encoded(image, "JPEG", quality=quality)


def opened(data):
    return Image.open(io.BytesIO(data))


def written(image, text, place, ink="black"):
    image = image.copy()
    ImageDraw.Draw(image).text(place, text, ink, ImageFont.load_default(12))
    return image


def film(seeds, kind, size=(96, 64), **options):
    first, *rest = (pictures.scene(seed, (96, 64)).resize(size) for seed in seeds)
    return encoded(first, kind, save_all=True, append_images=rest, **options)


@pytest.fixture(scope="module")
def preference(registry):
    """1 if the first is the better copy, -1 if the second is, 0 if neither, and None if no copy."""
    with semblant.open(":memory:", registry=registry) as empty, empty.snapshot() as snapshot:
        reader, comparer = snapshot.reader, FullSize()

    @functools.cache
    def prepared(data):
        return comparer.prepare(reader.read_whole(data))

    def compare(*given):
        files = (encoded(one) if isinstance(one, Image.Image) else one for one in given)
        first, second = map(prepared, files)
        forth, back = comparer.compare(first, second), comparer.compare(second, first)
        assert (forth and forth.preference) == (back and -back.preference)
        return forth and forth.preference

    return compare


COPIES = {
    "saved again": lambda image: jpeg(image, 30),
    "saved again finely": lambda image: jpeg(image, 98),
    "converted": encoded,
    "as WebP": lambda image: encoded(image, "WEBP", quality=60),
    "as GIF": lambda image: encoded(image, "GIF"),
    "a thumbnail": lambda image: jpeg(image.resize((48, 32))),
    "point-sampled": lambda image: image.resize((100, 67), Image.Resampling.NEAREST),
    "enlarged": lambda image: image.resize((360, 240)),
    "enlarged coarsely": lambda image: jpeg(image.resize((480, 320)), 25),
    "an enlarged thumbnail": lambda image: image.reduce(3).resize(image.size),
    "squashed": lambda image: jpeg(image.resize((150, 180))),
    "turned": lambda image: jpeg(image.transpose(Image.Transpose.TRANSVERSE), 60),
    "cropped": lambda image: image.crop((20, 3, 232, 141)),
    "with bars": lambda image: jpeg(ImageOps.pad(image, (240, 240))),
    "framed twice": lambda image: ImageOps.expand(ImageOps.expand(image, 20, "ivory"), 8, "navy"),
    "framed and halved": lambda image: jpeg(ImageOps.expand(image, 15, "red").reduce(2)),
}


@pytest.mark.parametrize("kind", COPIES)
def test_an_original_beats_its_copy(kind, preference):
    original = jpeg(PHOTO, 85)
    assert preference(original, COPIES[kind](opened(original))) == 1


def test_damaged_metadata_does_not_stop_a_comparison(preference):
    original = jpeg(PHOTO, 95)
    damaged = original[:2] + b"\xff\xe0\x00\x06JFIF" + original[2:]
    assert preference(damaged, jpeg(PHOTO, 40)) == 1


@pytest.mark.parametrize("size", first_quick((168, 112), (120, 80), (312, 208)))
def test_the_aliasing_of_nearest_neighbours_is_no_detail(size, preference):
    original = jpeg(PHOTO, 75)
    assert preference(original, opened(original).resize(size, Image.Resampling.NEAREST)) == 1


EDITS = {
    "grey": PHOTO.convert("L"),
    "brighter": ImageEnhance.Brightness(PHOTO).enhance(1.08),
    "with more contrast": ImageEnhance.Contrast(PHOTO).enhance(1.2),
    "marked": written(PHOTO, "c", (200, 140), "white"),
    "captioned": written(ImageOps.expand(PHOTO, (0, 0, 0, 22), "white"), "Spring", (90, 164)),
    "signed on its frame": written(ImageOps.expand(PHOTO, 20, "white"), "A", (4, 2)),
    "cropped further": PHOTO.crop((60, 0, 240, 160)),
}


@pytest.mark.parametrize("kind", EDITS)
def test_an_edit_is_no_copy(kind, preference):
    assert preference(PHOTO, jpeg(EDITS[kind])) is None


@pytest.mark.parametrize("quality", first_quick(50, 90))
@pytest.mark.parametrize("total", first_quick("418,80", "413.80", "418.60"))
def test_one_sign_on_a_bill_is_seen_through_jpeg(total, quality, preference):
    assert preference(bill(), jpeg(bill(), quality)) == 1
    assert preference(bill(), jpeg(bill(total), quality)) is None


@functools.cache
def large():
    """Past the size that is compared whole. Its tiles meet at x = 433."""
    rows = [np.hstack([np.roll(SHARP, 7 * n + m, 0) for n in range(6)]) for m in range(7)]
    image = Image.fromarray(np.vstack(rows)[:1100, :1300].clip(0, 255).astype(np.uint8))
    ImageDraw.Draw(image).rectangle((400, 0, 470, 1100), "white")
    return image


@pytest.mark.slow
@pytest.mark.parametrize("place", [(430, 360), (410, 0), (440, 1086)])
def test_a_large_picture_shows_one_digit_at_a_seam_or_an_edge(place, preference):
    original = jpeg(written(large(), "8", place))
    for size in ((1300, 1100), (1170, 990)):
        assert preference(original, jpeg(opened(original).resize(size), 70)) == 1
        assert preference(original, jpeg(written(large(), "3", place).resize(size), 70)) is None


@pytest.mark.slow
@pytest.mark.parametrize("box", [(600, 500, 680, 580), (0, 0, 1300, 900)])
def test_a_large_picture_that_is_blurred_in_part_is_no_copy(box, preference):
    image = large().copy()
    image.paste(image.crop(box).filter(ImageFilter.GaussianBlur(4)), box)
    assert preference(jpeg(large()), jpeg(image)) is None


def test_plain_and_dark_pictures_are_compared_as_finely(preference):
    dark = PHOTO.point(lambda value: value // 10)
    for image in (dark, prose(0), Image.new("RGB", (90, 60), "teal")):
        assert preference(image, image.resize((image.width // 2, image.height // 2))) == 1
    assert preference(dark, pictures.scene(1, dark.size).point(lambda value: value // 10)) is None
    assert preference(Image.new("L", (90, 60), 200), Image.new("L", (90, 60), 210)) is None


@pytest.mark.parametrize("mode", ["L", "P", "RGB"])
def test_masks_are_compared_by_their_labels(mode, preference):
    def mask(label, left=20):
        image = Image.new("L", (90, 60))
        ImageDraw.Draw(image).ellipse((left, 10, left + 30, 40), label)
        return image.convert(mode)

    for other in (mask(1, left=55), mask(2), mask(0), jpeg(mask(0).convert("L"))):
        assert preference(mask(1), other) is None
    assert preference(mask(1), encoded(mask(1), "TIFF")) == 0


def test_a_subject_that_moved_is_no_copy_even_on_a_plain_ground(preference):
    for ground in (PHOTO, Image.new("RGB", PHOTO.size, "skyblue")):
        exposures = [ground.copy(), ground.copy()]
        for left, exposure in zip((100, 104), exposures, strict=True):
            ImageDraw.Draw(exposure).ellipse((left, 60, left + 18, 72), "black")
        assert preference(*map(jpeg, exposures)) is None


def test_two_that_each_show_something_more_are_no_copies(preference):
    assert preference(PHOTO.crop((0, 0, 240, 145)), PHOTO.crop((0, 15, 240, 160))) is None


def test_two_frames_of_one_picture_are_copies(preference):
    bars, frame = ImageOps.pad(PHOTO, (240, 240)), ImageOps.expand(PHOTO, 12, "white")
    assert preference(bars, frame) is not None


def test_a_large_crop_beats_a_whole_thumbnail(preference):
    assert preference(PHOTO.crop((10, 5, 235, 155)), PHOTO.reduce(4)) == 1


def test_transparency_counts(preference):
    shapes = [Image.new("RGBA", (80, 80), (255, 255, 255, 0)) for _ in range(2)]
    ImageDraw.Draw(shapes[0]).ellipse((10, 10, 70, 70), "white")
    ImageDraw.Draw(shapes[1]).rectangle((10, 10, 70, 70), "white")
    assert preference(*shapes) is None
    assert preference(shapes[0], Image.new("RGB", (80, 80), "white")) is None
    assert preference(shapes[0], shapes[0].reduce(2)) == 1
    assert preference(PHOTO, PHOTO.convert("RGBA")) == 0


@pytest.mark.parametrize("kind", first_quick("PNG", "GIF", "TIFF", "WEBP", "MPO"))
def test_later_frames_count(kind, preference):
    assert preference(film([0, 1, 2], kind), film([0, 1, 3], kind)) is None
    assert preference(film([0, 1, 2], kind), film([0, 1], kind)) is None
    assert preference(film([0, 1, 2], "TIFF"), film([0, 1, 2], kind, (72, 48))) == 1


def test_a_scanners_preview_is_no_page(preference):
    preview = PHOTO.reduce(8)
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    assert preference(encoded(PHOTO, "TIFF", save_all=True, append_images=[preview]), PHOTO) == 0


@pytest.mark.parametrize(("kind", "scale"), [(np.uint16, 1), (np.float32, 1000)])
def test_deep_grey_is_compared_in_its_own_range(kind, scale, preference):
    first, second = (
        Image.fromarray((np.asarray(bill(total).convert("L")) * float(scale) + 2).astype(kind))
        for total in ("418.80", "413.80")
    )
    tagged = encoded(first, "TIFF", description="tagged")
    assert preference(encoded(first, "TIFF"), tagged) is not None
    assert preference(encoded(first, "TIFF"), encoded(second, "TIFF")) is None


def test_tags_make_no_picture_better(preference):
    exif = Image.Exif()
    exif[271], exif[306] = "Maker", "2020:01:01 12:00:00"
    assert preference(encoded(PHOTO, "JPEG", exif=exif), encoded(PHOTO, "JPEG")) == 0
