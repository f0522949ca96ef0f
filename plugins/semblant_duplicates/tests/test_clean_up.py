"""The rule of `Duplicates.move`: a copy goes only if the one that is kept holds all that it holds."""

import functools
import io
import os
import random
import shutil
import struct
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageFilter, ImageOps, PngImagePlugin

import pictures
from pictures import encoded

VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(256))


@functools.cache
def scene(seed=0):
    return pictures.scene(seed, (64, 48)).filter(ImageFilter.UnsharpMask(2, 200))


def jpeg(image=None, **options):
    return encoded(image or scene(), "JPEG", quality=92, **options)


def xmp(**properties):
    body = "".join(f"<x:{name}>{value}</x:{name}>" for name, value in properties.items())
    spaces = 'xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="http://ns.adobe.com/xap/1.0/"'
    return f"<r:RDF {spaces}><r:Description>{body}</r:Description></r:RDF>".encode()


def exif(tags):
    (found := Image.Exif()).update(tags)
    return found.tobytes()


def gps(north=47.0):
    return exif({0x8825: {1: "N", 2: (north, 30.0, 0.0), 3: "E", 4: (8.0, 15.0, 0.0)}})


def with_segment(data, marker, body):
    return data[:2] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + data[2:]


def with_keyword(data, word):
    iptc = b"\x1c\2\x19" + struct.pack(">H", len(word)) + word
    resource = b"8BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc + b"\0"
    return with_segment(data, 0xED, b"Photoshop 3.0\0" + resource)


def png_with_text():
    (text := PngImagePlugin.PngInfo()).add_text("parameters", "a prompt", zip=True)
    return encoded(scene(), pnginfo=text)


def tiff(numbers, **options):
    tifffile.imwrite(file := io.BytesIO(), numbers, photometric="rgb", **options)
    return file.getvalue()


def tiff_with_iptc(iptc):
    """As numbers, the way Photoshop stores it."""
    return tiff(np.asarray(scene()), extratags=[(33723, "I", 2, struct.unpack("2I", iptc))])


def deep(image, seed=0):
    eight = np.asarray(image).astype(int)
    fine = np.random.default_rng(seed).integers(0, 100, eight.shape)
    return tiff((eight * 257 + fine).clip(0, 65535).astype(np.uint16))


def dng(preview):
    camera = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Acme"), (272, "s", 0, "One")]
    layout = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(np.asarray(preview), subfiletype=1, subifds=1, extratags=camera)
        sensor = np.asarray(preview.convert("L"), np.uint16) * 257
        writer.write(sensor, photometric="cfa", extratags=layout, subfiletype=0)
    return file.getvalue()


def other_profile():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))


def library(collection, files):
    """Each file is newer than the one before."""
    for age, (name, data) in enumerate(files.items()):
        (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (0, 1e9 + age))
    collection.index("in", views="layout/template", jobs=1)
    return collection


def left():
    return {p.relative_to("in").as_posix() for p in Path("in").rglob("*") if p.is_file()}


def as_format(kind, **options):
    return encoded(scene(), kind, **options)


def cut_out(hidden):
    image = scene().convert("RGBA")
    image.paste(hidden, (0, 0, 64, 48), mask := Image.new("L", (64, 48), 255).rotate(90))
    image.putalpha(ImageOps.invert(mask))
    return encoded(image)


def heic(image):
    pillow_heif.from_pillow(image).save(file := io.BytesIO(), quality=90)
    return file.getvalue()


def with_map(data, alpha, other):
    """No encoder here writes a depth or gain map, but opacity is an auxiliary image too."""
    assert data.count(alpha) == 1
    return data.replace(alpha, other)


MAPS = "further pictures, such as a gain or depth map"
CLEAR = Image.merge("RGBA", (*scene().split(), scene(1).convert("L")))
# What the report calls it, a suffix, and the picture without it and with it.
EMBEDDED = [
    ("GPS position", "jpg", jpeg(), jpeg(exif=gps())),
    ("copyright", "jpg", jpeg(), jpeg(exif=exif({0x8298: "Ann"}))),
    ("other EXIF tags", "jpg", jpeg(), jpeg(exif=exif({0x8769: {0x927C: b"maker's note"}}))),
    ("other XMP tags", "jpg", jpeg(), jpeg(xmp=xmp(Label="Red"))),
    ("keywords", "jpg", jpeg(), with_keyword(jpeg(), b"sea")),
    ("comment", "jpg", jpeg(), jpeg(comment="by the lake")),
    ("a video", "jpg", jpeg(), jpeg() + VIDEO),
    (MAPS, "jpg", jpeg(), jpeg() + jpeg(scene(1))),
    (MAPS, "heic", heic(scene()), with_map(heic(CLEAR), b"auxid:1", b"auxid:2")),
    (
        MAPS,
        "heic",
        heic(scene()),
        with_map(heic(CLEAR), b"mpeg:hevc:2015:auxid:1", b"apple:aux:hdrgainmap\0\0"),
    ),
    ("a program's own data", "jpg", jpeg(), with_segment(jpeg(), 0xEB, b"JP\0\0signed")),
    ("data that cannot be read", "jpg", jpeg(), jpeg(xmp=b"<cut")),
    ("the colour profile Wide built-in", "jpg", jpeg(), jpeg(icc_profile=other_profile())),
    ("a print size", "jpg", jpeg(), jpeg(dpi=(600, 600))),
    ("the text parameters", "png", as_format("PNG"), png_with_text()),
    ("a picture under its transparent parts", "png", cut_out("white"), cut_out(scene(1))),
    ("rating", "webp", as_format("WEBP"), as_format("WEBP", xmp=xmp(Rating=4))),
    ("GPS position", "avif", as_format("AVIF"), as_format("AVIF", exif=gps())),
    ("comment", "gif", as_format("GIF"), as_format("GIF", comment="drawn by Bo")),
    ("caption", "tif", as_format("TIFF"), as_format("TIFF", description="slide 4")),
    (
        "keywords",
        "tif",
        tiff_with_iptc(b"\x1c\2\0\0\3\0\0\4"),
        tiff_with_iptc(b"\x1c\2\x19\0\3sea"),
    ),
    ("more than 8 bits", "tif", tiff(np.asarray(scene()).astype(np.uint16) * 257), deep(scene())),
]


@pytest.mark.parametrize(
    ("name", "suffix", "plain", "full"), EMBEDDED, ids=[e[0] for e in EMBEDDED]
)
def test_of_equal_pictures_the_one_that_holds_more_is_kept(name, suffix, plain, full, empty):
    found = library(empty, {f"old.{suffix}": plain, f"new.{suffix}": full}).duplicates()
    [[first, copy]] = found
    assert (first.id, first.has, copy.has, copy.stays) == (f"new.{suffix}", (name,), (), None)
    [move] = found.narrowed([[copy, first]]).move("aside")
    assert (move.target, move.note) == (None, f"it has what old.{suffix} lacks: {name}")


@pytest.mark.parametrize(
    ("picture", "companion"),
    [
        ("a.jpg", "a.MOV"),
        ("a.jpg", ".a.MOV.icloud"),
        ("a.jpg", "a.txt"),
        ("a.jpg", "a_01.jpg.xmp"),
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.jpg.supplemental-met.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a" * 50 + ".jpg", "a" * 46 + ".json"),
        ("a.jpg", "RAW/a.x3f"),
        ("JPG/2020/a.jpg", "Videos/2020/a.mp4"),
    ],
)
def test_a_companion_keeps_its_picture_or_goes_with_it(picture, companion, empty):
    files = {"old.jpg": jpeg(), f"x/{picture}": jpeg(), f"x/{companion}": b"1"}
    library(empty, files | {f"y/{picture}": jpeg(), f"y/{companion}": b"1"})
    found = empty.duplicates()
    [[first, twin, plain]] = found
    assert (first.has, twin.along) == ((Path(companion).name,), (Path.cwd() / "in/y" / companion,))
    assert [move.copy for move in found.move("aside")] == [twin.id, twin.id, plain.id]
    assert left() == {f"x/{picture}", f"x/{companion}"}


def test_a_sidecar_is_of_no_picture_with_a_like_name(empty):
    files = {"a.jpg": jpeg(), "b.jpg": jpeg(), "b(1).jpg": jpeg(scene(1)), "bb.txt": b"1"}
    files |= {"b_01.jpg": jpeg(scene(2)), "b_01.jpg.xmp": b"1"}
    library(empty, files | {"b.jpg(1).json": b"1", "b.jpg.supplemental-metadata(1).json": b"1"})
    assert [move.source.name for move in empty.duplicates().move("aside")] == ["b.jpg"]


def test_finder_tags_on_another_systems_drive_keep_a_copy(empty):
    files = {f"{name}.jpg": jpeg() for name in "abc"}
    library(empty, files | {"._b.jpg": b"quarantine", "._c.jpg": b"kMDItemUserTags Red"})
    assert [move.source.name for move in empty.duplicates().move("aside")] == ["a.jpg", "b.jpg"]


def test_a_plugins_data_keeps_a_copy_unless_an_exact_one_inherits_it(empty):
    files = {"a.jpg": jpeg(), "b.jpg": jpeg(), "c.jpg": jpeg(), "d.jpg": jpeg(scene().reduce(2))}
    notes = {f"{name}.jpg": name for name in "bcd"}
    library(empty, files).write(
        lambda s: s.item_data("notes").update({s.items.named(k): v for k, v in notes.items()})
    )
    moves = empty.duplicates().move("aside")
    assert [move.note for move in moves[1:]] == ["a plugin keeps data about it: notes"] * 2
    with empty.snapshot() as snapshot:
        assert sorted(snapshot.item_data("notes").values()) == ["b", "c", "d"]


def test_where_each_has_something_both_stay_and_the_report_says_what(empty):
    half = scene().reduce(2)
    files = {"a.jpg": jpeg(), "b.jpg": jpeg(half, exif=gps()), "c.jpg": jpeg(half, exif=gps())}
    found = library(empty, files | {"d.jpg": jpeg(half), "d.xmp": xmp(Rating=5)}).duplicates()
    assert [(row["id"], row["has"], row["stays"]) for row in found.to_json()] == [
        ("a.jpg", ["a better picture"], "it is the one to keep"),
        ("b.jpg", ["GPS position"], "it has what a.jpg lacks: GPS position"),
        ("c.jpg", ["GPS position"], None),
        ("d.jpg", ["rating"], "it has what a.jpg lacks: rating"),
    ]
    assert [row["--move"] for row in found.tables()[0]] == ["kept", "stays", "moves", "stays"]
    found.move("aside")
    assert left() == {"a.jpg", "b.jpg", "d.jpg", "d.xmp"}


def test_a_large_crop_does_not_stand_for_the_whole_scene(empty):
    whole = pictures.scene(0, (240, 160)).filter(ImageFilter.UnsharpMask(4, 200))
    files = {"crop.png": whole.crop((10, 5, 235, 155)), "small.png": whole.reduce(3)}
    found = library(empty, {name: encoded(image) for name, image in files.items()}).duplicates()
    assert found[0][1].stays == "it has what crop.png lacks: more of the scene"
    [[_, given_up]] = empty.duplicates(keep="smallest")
    assert (given_up.has, given_up.stays) == (("a better picture",), None)


def test_the_same_said_in_another_way_is_held(empty):
    tagged = with_keyword(jpeg(xmp=xmp(Rating=5, CreatorTool="x")), b"sea")
    words = "<r:Bag><r:li>sky</r:li><r:li>sea</r:li></r:Bag>"
    subject = b'<x:subject xmlns:x="http://purl.org/dc/elements/1.1/">'
    sidecar = xmp(Rating=5, subject=words).replace(b"<x:subject>", subject)
    library(empty, {"a.jpg": tagged, "b.jpg": jpeg(), "b.xmp": sidecar})
    empty.duplicates().move("aside")
    assert left() == {"b.jpg", "b.xmp"}


def test_what_the_store_holds_counts_as_it_is_at_the_move(empty):
    library(empty, {f"{name}.jpg": jpeg() for name in "abcde"})
    found = empty.duplicates()
    empty.fields.set({"a.jpg": {"price": 1}, "b.jpg": {"price": 1}, "c.jpg": {"price": 2}})
    empty.add_vectors("mine", ["d.jpg"], np.ones((1, 2)))
    Path("in/e.xmp").write_bytes(xmp(Label="Red"))
    assert [move.note.partition(": ")[2] for move in found.move("aside")] == [
        "",
        "price",
        "a vector in mine",
        "other XMP tags",
    ]


@pytest.mark.parametrize("keep", ["best", "largest", "newest"])
def test_a_raw_and_its_jpeg_stay_together_in_any_folders(keep, empty):
    shot = {"RAW/a.dng": dng(scene()), "JPG/a.jpg": jpeg()}
    files = {f"{top}/{name}": data for top in "xy" for name, data in shot.items()}
    found = library(empty, files | {"export.png": encoded(scene())}).duplicates(keep=keep)
    announced = {p for g in found for c in g if not c.stays for p in (c.path, *c.along)}
    assert {move.source for move in found.move("aside") if move.target} == announced
    top = "y" if keep == "newest" else "x"
    assert left() - {"export.png"} == {f"{top}/RAW/a.dng", f"{top}/JPG/a.jpg"}
    assert set(empty.ids()) == left()
    empty.put_back("aside")
    assert set(empty.ids()) == left() == {*files, "export.png"}


def random_shot(chance, seed):
    """Its files by suffix, and all that they hold."""
    is_small, is_deep = chance.random() < 0.3, chance.random() < 0.15
    kinds = ["gps", "comment", "keyword", "tail", "label", "takeout", "video", "price"]
    has = {kind: chance.choice("112") for kind in kinds if chance.random() < 0.12}
    image = scene(seed).reduce(2) if is_small else scene(seed)
    data = jpeg(
        image, exif=gps(float(has["gps"])) if "gps" in has else b"", comment=has.get("comment")
    )
    data = with_keyword(data, has["keyword"].encode()) if "keyword" in has else data
    files = {".jpg": data + (VIDEO + has["tail"].encode() if "tail" in has else b"")}
    if is_deep:
        has = {kind: has[kind] for kind in has.keys() - kinds[:4]} | {"depth": is_small}
        files = {".tif": deep(image)}
    companions = {"label": ".xmp", "takeout": f"{next(iter(files))}.json", "video": ".mov"}
    files |= {suffix: xmp(Label=has[kind]) for kind, suffix in companions.items() if kind in has}
    return files, {("scene", seed), *has.items(), *([] if is_small else [("size", "full")])}


def seeds(quick, count):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.slow) for n in range(quick, count))]


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(2, 6))
def test_no_fact_or_picture_leaves_a_random_library(seed, empty):
    chance = random.Random(seed)
    shots = [random_shot(chance, n % 3) for n in range(12)]
    shots += chance.choices(shots, k=6)
    chance.shuffle(shots)
    named = [
        ({f"{n % 4}/{n}{suffix}": data for suffix, data in files.items()}, facts)
        for n, (files, facts) in enumerate(shots)
    ]
    before = {name: data for files, _ in named for name, data in files.items()}
    prices = {next(iter(files)): dict(facts).get("price") for files, facts in named}
    library(empty, before).fields.set({name: {"price": price} for name, price in prices.items()})

    found = empty.duplicates()
    moved = {move.source for move in found.move("aside") if move.target}
    assert moved == {p for g in found for c in g if not c.stays for p in (c.path, *c.along)}
    assert all(left() >= files.keys() or left().isdisjoint(files) for files, _ in named)
    staying = [facts for files, facts in named if left() >= files.keys()]
    assert all(any(facts <= held for held in staying) for _, facts in named)
    assert len(staying) == len(set(map(frozenset, staying))), "no two that are alike both stay"

    assert empty.put_back("aside").failed == 0
    assert {name: Path("in", name).read_bytes() for name in left()} == before
    assert {item.id: item.fields.get("price") for item in empty.items()} == prices
    assert os.listdir("aside") == []


@pytest.mark.parametrize("seed", seeds(2, 30))
def test_no_part_of_a_shot_leaves_whatever_is_kept(seed, empty):
    """RAWs and JPEGs form groups of their own, whose keepers may lie in different shots."""
    chance = random.Random(seed)
    shots = []
    for top in range(6):
        image = scene(chance.randrange(2))
        parts = {
            "RAW/a.dng": dng(image),
            "JPG/a.jpg": jpeg(image, comment=chance.choice(["", "", "sea"])),
            "RAW/a.xmp": xmp(Label=chance.choice("12")),
        }
        raw, developed, sidecar = parts
        names = chance.choice([[raw], [developed], [raw, sidecar], parts, *[[raw, developed]] * 4])
        shots.append({f"{top}/{name}": parts[name] for name in names})
    before = {name: data for shot in shots for name, data in shot.items()}
    found = library(empty, before).duplicates()

    groups = [chance.sample(group, len(group)) for group in chance.sample(found, len(found))]
    # All at once, as a rule does, or group by group, as the page does.
    for some in [groups] if seed % 2 else [[group] for group in groups * 2]:
        found.narrowed(some).move("aside")
    empty.duplicates().move("aside")
    assert left() < before.keys()
    assert all(left() >= shot.keys() or left().isdisjoint(shot) for shot in shots)
    staying = {before[name] for name in left()}
    # A plain JPEG may go for one with a comment.
    plain = {jpeg(scene(n), comment="") for n in (0, 1) if jpeg(scene(n), comment="sea") in staying}
    assert staying | plain >= {*before.values()}
    assert empty.put_back("aside").failed == 0
    assert {name: Path("in", name).read_bytes() for name in left()} == before


@pytest.mark.slow
def test_pages_are_no_copies_of_their_own_file_and_keep_it_in_place(empty):
    page, photo = (pictures.scene(seed, (96, 64)) for seed in range(2))
    for name in "ab":
        pictures.save(photo, Path(f"in/{name}.png"))
    page.save("in/a.pdf", save_all=True, append_images=[page])
    empty.index("in", views="layout/template", documents=True, jobs=1)
    assert [[copy.id for copy in group] for group in empty.duplicates()] == [["a.png", "b.png"]]
    shutil.copy("in/a.pdf", "in/b.pdf")
    empty.index(jobs=1)
    assert {move.note for move in empty.duplicates().move("aside")} == {
        "it is a frame or page of a file",
        "the collection has frames or pages of its companion b.pdf",
    }
