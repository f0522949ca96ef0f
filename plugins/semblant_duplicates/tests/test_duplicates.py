import functools
import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

import pictures
import semblant
from documents import bill, prose
from semblant import InputError, PluginError
from semblant_plugins.comparers.full_size import FullSize


@functools.cache
def scene(seed):
    return pictures.scene(seed, (240, 160)).filter(ImageFilter.UnsharpMask(6, 200))


def groups(collection, **options):
    return [sorted(copy.id for copy in group) for group in collection.duplicates(**options)]


def indexed(collection, folder, images, views="layout/template"):
    for name, image in images.items():
        pictures.save(image, folder / name, compress_level=1, quality=90)
    collection.index(folder, views=views, jobs=1)
    return collection


@pytest.fixture
def folder(tmp_path):
    for seed in range(4):
        pictures.save(scene(seed), tmp_path / "in" / f"{seed}.png", compress_level=1)
    return tmp_path / "in"


@pytest.fixture
def copied(empty, folder):
    shutil.copy(folder / "0.png", folder / "exact.png")
    return indexed(empty, folder, {"sub/half.jpg": scene(0).reduce(2)})


def test_every_kind_of_copy_is_grouped_and_look_alikes_are_not(empty, folder):
    red, green, blue = scene(6).split()
    images = {
        "0-bars": ImageOps.pad(scene(0), (240, 300)),
        "1-half": scene(1).reduce(2),
        "2-squashed": scene(2).resize((60, 90)),
        "3-turned": scene(3).transpose(Image.Transpose.ROTATE_90),
        "4-mirrored": scene(4).transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        "5-cropped": scene(5).crop((16, 5, 232, 149)),
        "6-framed": ImageOps.expand(scene(6), 30, "orange"),
        "recoloured": Image.merge("RGB", (blue, green, red)),
        "blend": Image.blend(scene(7), scene(30), 0.3),
        "flat": Image.new("RGB", (240, 160), "white"),
        "flat too": Image.new("RGB", (240, 160), "black"),
    }
    more = {f"{n}.png": scene(n) for n in range(4, 8)}
    found = indexed(empty, folder, more | {f"{k}.jpg": v for k, v in images.items()}).duplicates()
    assert [(first.id, copy.id[0], copy.confirmed) for first, copy in found] == [
        (f"{n}.png", n, True) for n in "0123456"
    ]


def test_a_group_starts_with_its_best_and_marks_exact_copies(copied, folder):
    pictures.save(scene(0).resize((480, 320)), folder / "large.jpg", quality=25)
    copied.index(jobs=1)
    [group] = copied.duplicates()
    assert group[0].id == "0.png"
    assert [c.id for c in group if c.exact] == ["0.png", "exact.png"]
    assert groups(copied, within=["0.png", "1.png", "sub/half.jpg"]) == [["0.png", "sub/half.jpg"]]
    assert copied.duplicates().sheet().width > 500


def test_keep_sets_the_first(copied, folder):
    pictures.save(scene(0).resize((270, 180)), folder / "enlarged.jpg")
    os.utime(folder / "exact.png", (0, 1e9))
    os.utime(folder / "sub/half.jpg", (0, 4e9))
    copied.index(jobs=1)
    for keep, first in {
        "largest": "enlarged.jpg",
        "smallest": "sub/half.jpg",
        "oldest": "exact.png",
        "newest": "sub/half.jpg",
        "shortest": "0.png",
        "sub": "sub/half.jpg",
        ("enlarged.jpg", "1.png"): "enlarged.jpg",
    }.items():
        assert copied.duplicates(keep=keep)[0][0].id == first, keep
    with pytest.raises(InputError, match="did you mean 'largest'"):
        copied.duplicates(keep="larges")
    with pytest.raises(InputError, match="not compared"):
        copied.duplicates(keep="sub", within=["0.png", "exact.png"])


@pytest.mark.slow
def test_copies_are_found_among_many_bills_on_one_form(empty, tmp_path):
    bills = {f"{n}.png": bill(f"418.{n:02}") for n in range(30)}
    copies = {
        "7-half.png": bills["7.png"].resize((150, 200), Image.Resampling.LANCZOS),
        "18-turned.jpg": bills["18.png"].transpose(Image.Transpose.ROTATE_90),
        "29-same.bmp": bills["29.png"],
    }
    assert sorted(groups(indexed(empty, tmp_path / "in", bills | copies))) == [
        [name, name.split("-")[0] + ".png"] for name in sorted(copies)
    ]


def test_copies_are_found_among_many_that_look_alike(empty, tmp_path):
    marked = {f"{n}.png": scene(0).reduce(2) for n in range(9)}
    for n, image in enumerate(marked.values()):
        ImageDraw.Draw(image).line((10 + 10 * n, 40, 11 + 10 * n, 40), "white")
    indexed(empty, tmp_path / "in", marked | {"4.bmp": marked["4.png"]})
    tasks = set()
    found = groups(empty, progress=lambda task, *_: tasks.add(task))
    assert (found, "Sketching" in tasks) == ([["4.bmp", "4.png"]], True)


@pytest.mark.slow
def test_every_page_of_text_finds_its_half(empty, tmp_path):
    pages = {f"{n}.png": prose(n) for n in range(15)}
    halves = {f"half/{name}": page.resize((150, 200)) for name, page in pages.items()}
    found = groups(indexed(empty, tmp_path / "in", pages | halves))
    assert sorted(found) == sorted([name, f"half/{name}"] for name in pages)


@pytest.mark.parametrize("size", [(30, 40), (450, 600)])
def test_a_thumbnail_that_fits_two_bills_does_not_join_them(size, empty, tmp_path):
    thumbnail = bill().resize((30, 40)).resize(size)
    images = {"a.png": bill(), "b.png": bill("418.60"), "thumbnail.png": thumbnail}
    [[first, copy]] = indexed(empty, tmp_path / "in", images).duplicates()
    assert (first.id in ("a.png", "b.png"), copy.id) == (True, "thumbnail.png")


@pytest.mark.slow
def test_many_copies_of_one_picture_make_one_group(empty, tmp_path):
    sizes = {f"{n}.png": scene(0).resize((3 * n, 2 * n)) for n in range(20, 40)}
    assert groups(indexed(empty, tmp_path / "in", sizes)) == [sorted(sizes)]


def test_a_file_that_is_away_or_changed_is_unconfirmed(copied, folder):
    (folder / "sub/half.jpg").unlink()
    status, data = (folder / "0.png").stat(), (folder / "0.png").read_bytes()
    (folder / "0.png").write_bytes(data[:-1] + b"!")
    os.utime(folder / "0.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    found = copied.duplicates()
    assert [
        (row["id"], row["confirmed"], row["exact"], row["problem"]) for row in found.rows()
    ] == [
        ("exact.png", False, False, None),
        ("0.png", False, False, "its file has changed since it was indexed"),
        ("sub/half.jpg", False, False, "its file is not at hand"),
    ]
    assert {row["copy"] for row in found.tables()[0]} == {"unconfirmed"}
    assert found.sheet().width > 500


def test_an_absent_thumbnail_joins_no_two_groups(empty, tmp_path):
    images = {"a.png": bill(), "b.png": bill("418.60"), "c.png": bill().reduce(2)}
    indexed(empty, tmp_path / "in", images)
    (tmp_path / "in/c.png").unlink()
    [[_, copy]] = empty.duplicates()
    assert (copy.id, copy.confirmed) == ("c.png", False)


def test_pictures_with_no_file_are_unconfirmed(empty):
    empty.add({"a": scene(0), "b": scene(0).reduce(2), "c": scene(1)}, views="layout/template")
    assert [[(c.id, c.confirmed) for c in g] for g in empty.duplicates()] == [
        [("a", False), ("b", False)]
    ]


def test_a_file_with_a_damaged_later_frame_is_unconfirmed(empty, folder):
    scene(0).save(film := io.BytesIO(), "GIF", save_all=True, append_images=[scene(1)])
    (folder / "cut.gif").write_bytes(film.getvalue()[:-5000])
    [[first, cut]] = indexed(empty, folder, {}).duplicates()
    assert (first.id, cut.confirmed) == ("0.png", False)
    assert "cannot be read in full" in cut.problem


def test_against_gives_only_groups_with_members_on_both_sides(copied, folder, caplog):
    indexed(copied, folder, {"1b.jpg": scene(1), "sub/a.png": scene(9), "sub/b.jpg": scene(9)})
    [group] = copied.duplicates(against=folder / "sub")
    assert [(c.id, c.against) for c in group] == [
        ("0.png", False),
        ("exact.png", False),
        ("sub/half.jpg", True),
    ]
    assert groups(copied, against=["1.png"]) == [["1.png", "1b.jpg"]]
    assert groups(copied, against="sub", within=["1.png", "1b.jpg"]) == []
    with pytest.raises(InputError, match="no other image"):
        copied.duplicates(against=folder)
    with pytest.raises(InputError, match="within nowhere"):
        copied.duplicates(against="nowhere")
    pictures.save(scene(2), folder / "sub/new.jpg")
    copied.duplicates(against=folder / "sub")
    assert "new.jpg" in caplog.text


def test_against_a_folder_that_is_not_indexed(copied, folder, tmp_path, caplog):
    leak = pictures.save(scene(3).reduce(2), tmp_path / "test/leak.jpg")
    pictures.save(scene(20), tmp_path / "test/clean.jpg")
    (tmp_path / "test/broken.jpg").write_text("no picture")
    found = copied.duplicates(against="test", keep="test")
    assert [[copy.path for copy in group] for group in found] == [[leak, folder / "3.png"]]
    assert (len(copied), "broken.jpg is left out" in caplog.text) == (6, True)
    with pytest.raises(InputError, match="index the folder"):
        found.move("aside")


def test_edited_joins_a_crop_to_its_source(empty, tmp_path):
    photo = pictures.scene(0, (320, 240)).filter(ImageFilter.UnsharpMask(3, 400))
    images = {"a.png": photo, "b.png": photo.crop((70, 40, 290, 220))}
    indexed(empty, tmp_path / "in", images, ["layout/template", "keypoints/kernel"])
    [[first, crop]] = empty.duplicates(against=["b.png"], edited=True)
    assert (first.id, crop.kind, crop.stays) == ("a.png", "edited", "it is an edited version")


@pytest.mark.slow
def test_edited_adds_versions_and_marks_them(empty, tmp_path):
    photos = {f"train/{n}.png": pictures.scene(n, (320, 240)) for n in range(4)}
    photos = {k: image.filter(ImageFilter.UnsharpMask(3, 400)) for k, image in photos.items()}
    first, second, third, _ = photos.values()
    marked = ImageEnhance.Brightness(second).enhance(1.2)
    ImageDraw.Draw(marked).rectangle((10, 200, 120, 220), "white")
    edits = {"crop.jpg": first.crop((70, 40, 290, 220)), "marked.jpg": marked, "copy.jpg": third}
    indexed(empty, tmp_path / "in", photos | {f"test/{k}": v for k, v in edits.items()}, ())
    assert groups(empty, against="test") == [["test/copy.jpg", "train/2.png"]]
    for against in ("test", "train", None):
        found = empty.duplicates(against=against, edited=True)
        assert [(a.id, b.id, b.kind) for a, b in found] == [
            ("train/0.png", "test/crop.jpg", "edited"),
            ("train/1.png", "test/marked.jpg", "edited"),
            ("train/2.png", "test/copy.jpg", "near"),
        ]
    with pytest.raises(InputError, match="not safe to discard"):
        found.move("aside")
    outside = pictures.save(second.convert("L"), tmp_path / "new/grey.jpg")
    [group] = empty.duplicates(within="train", against="new", edited=True)
    assert [copy.path for copy in group] == [tmp_path / "in/train/1.png", outside]
    empty.verdicts.add(("train/0.png", "test/crop.jpg"))
    assert len(empty.duplicates(against="test", edited=True)) == 2


def test_edited_names_the_view_that_it_lacks(copied):
    with pytest.raises(InputError, match="semblant index --view keypoints/kernel"):
        copied.duplicates(edited=True)


def test_without_tracing_only_edited_is_refused(copied):
    with semblant.open(copied.path, registry=semblant.Registry(disabled=["tracing"])) as photos:
        assert groups(photos) == [["0.png", "exact.png", "sub/half.jpg"]]
        with pytest.raises(PluginError, match="enable the plugin tracing"):
            photos.duplicates(edited=True)


def test_a_plugins_comparer_takes_over_and_is_blamed(copied):
    class Faulty(FullSize):
        def compare(self, first, second):
            return True

    class Plugin:
        @semblant.hookimpl
        def register_comparers(self, comparers):
            comparers.add("faulty", Faulty)

        @semblant.hookimpl
        def register_defaults(self, defaults):
            defaults.comparer = "faulty"

    registry = semblant.Registry([Plugin()])
    with semblant.open(copied.path, registry=registry) as photos:
        with pytest.raises(PluginError, match=r"Faulty failed .*not a Likeness"):
            photos.duplicates()
        assert len(photos) == 6


def test_a_verdict_holds_through_a_third_copy_a_move_and_a_new_collection(copied, folder, tmp_path):
    copied.verdicts.add(("exact.png", folder / "sub/half.jpg"))
    (folder / "sub/half.jpg").rename(folder / "moved.jpg")
    copied.index(jobs=1)
    assert groups(copied) == [["0.png", "exact.png"]]
    (tmp_path / "verdicts.csv").write_text(copied.verdicts.list().to_csv())
    copied.verdicts.remove(("moved.jpg", "exact.png"))
    assert groups(copied) == [["0.png", "exact.png", "moved.jpg"]]
    copied.verdicts.read(tmp_path / "verdicts.csv")
    assert copied.verdicts.list() == [("exact.png", "moved.jpg")]
    with pytest.raises(InputError, match="no item"):
        copied.verdicts.add(("0.png", "nothing.png"))


def test_without_templates_only_exact_copies_are_found(collection, photos, caplog):
    shutil.copy(photos / "brick/0.png", photos / "copy.png")
    collection.index(jobs=1)
    assert groups(collection) == [["brick/0.png", "copy.png"]]
    assert "layout/template" in caplog.text
    assert collection.duplicates(within="grass").notes()[0].startswith("None found, but 4 items")


def test_of_vectors_alone_the_very_same_are_found_and_no_more_is_claimed(empty, folder, caplog):
    empty.add_vectors("mine", ["a", "b", "c", "d"], np.array([[1, 2], [1, 3], [1, 2], [5, 5]]))
    found = empty.duplicates()
    assert [[(c.id, c.kind) for c in g] for g in found] == [
        [("a", "unconfirmed"), ("c", "unconfirmed")]
    ]
    assert (found.unchecked, groups(empty, against=["c"])) == (0, [["a", "c"]])
    assert empty.duplicates(within=["a", "b"]).notes() == ["No duplicates.", "Views: mine."]
    indexed(empty, folder, {})
    with pytest.raises(InputError, match="only vectors"):
        empty.duplicates(within=["0.png", "1.png"], against=["d"])
    assert empty.duplicates(against=["d"]).unchecked == 4
    partly = empty.duplicates(within=["0.png", "1.png", "d"])
    assert (partly, partly.unchecked, "No duplicates." in partly.notes()) == ([], 1, False)
    assert "1 item with no picture" in caplog.text
    assert empty.duplicates(within=["0.png", "1.png"]).notes() == [
        "No duplicates.",
        "Views: layout/template.",
    ]


@pytest.mark.parametrize(("dimensions", "expected"), [(64, [["7", "copy"]]), (2, [])])
def test_near_vectors_are_copies_unless_chance_explains_them(dimensions, expected, empty):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(200, dimensions))
    vectors = np.vstack([vectors, vectors[7] + random.normal(0, 0.1, dimensions)])
    empty.add_vectors("mine", [*map(str, range(200)), "copy"], vectors)
    found = empty.duplicates()
    assert [sorted(copy.id for copy in group) for group in found] == expected
    assert all(copy.kind == "unconfirmed" for group in found for copy in group)
    assert (found.views, found.unchecked) == (["mine"], 0)


def test_with_no_template_vectors_choose_the_files_to_compare(empty, tmp_path):
    (folder := tmp_path / "scenes").mkdir()
    for n in range(6):
        pictures.scene(n, (96, 72)).save(folder / f"{n}.png")
    pictures.scene(2, (96, 72)).save(folder / "copy.jpg", quality=95)
    empty.index(folder, views="dct/point(spread=True)", jobs=1)
    [group] = found = empty.duplicates()
    assert [(copy.id, copy.kind) for copy in group] == [("2.png", "near"), ("copy.jpg", "near")]
    assert found.views == ["dct/point(spread=True)"]
