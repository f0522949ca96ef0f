import os

import numpy as np
import pytest
from PIL import ExifTags, Image

import pictures
import semblant


def test_an_empty_collection_has_nothing_to_show(empty):
    assert empty.gallery.numbers() == empty.gallery.numbers("a") == []
    assert empty.gallery.entries([0, "a"]) == []


@pytest.mark.slow
def test_pages_cover_every_item_once_across_blocks_and_gaps(empty):
    ids = [f"item-{n}" for n in range(9000)]
    empty.add_vectors("mine", ids, np.ones((len(ids), 2)))
    empty.remove(ids[4000:4100])
    numbers = empty.gallery.numbers()
    pages = [empty.gallery.entries(numbers[start : start + 1000]) for start in range(0, 9000, 1000)]
    assert [entry.id for page in pages for entry in page] == ids[:4000] + ids[4100:]
    assert (pages[0][0].path, pages[0][0].size) == (None, None)


def test_numbers_can_be_narrowed_by_text(collection):
    found = collection.gallery.entries(collection.gallery.numbers("GRASS/"))
    assert sorted(entry.id for entry in found) == collection.ids("grass")


def test_entries_keep_their_order_and_leave_out_the_unknown(collection, photos):
    [brick] = collection.gallery.entries(["brick/1.png"])
    asked = ["water/0.png", -1, 10**30, str(photos / "grass/0.png"), brick.number]
    assert [entry.id for entry in collection.gallery.entries(asked)] == ["water/0.png", brick.id]
    assert (brick.path, brick.size) == (photos / "brick/1.png", (64, 48))


def test_a_number_survives_a_move_and_an_edit_and_the_digest_only_a_move(collection, photos):
    [before] = collection.gallery.entries(["brick/1.png"])
    before.path.rename(photos / "moved.png")
    collection.index(jobs=1)
    [moved] = collection.gallery.entries([before.number])
    assert (moved.path, moved.digest) == (photos / "moved.png", before.digest)

    pictures.save(pictures.scene(0), moved.path)
    collection.index(jobs=1)
    [edited] = collection.gallery.entries([before.number])
    assert edited.digest != before.digest
    assert edited.size == collection.gallery.picture(before.number).size == (160, 120)


def test_a_picture_is_upright_and_no_larger_than_asked(empty, tmp_path):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    file = pictures.save(pictures.scene(0), tmp_path / "photos/turned.jpg", exif=turned)
    empty.index(file.parent, views=["yuv/histogram"], jobs=1)
    [entry] = empty.gallery.entries(empty.gallery.numbers())
    for image in (entry.number, entry.id, file.read_bytes()):
        pixels = empty.gallery.picture(image, max_side=80)
        assert (pixels.size, pixels.full_size) == ((60, 80), entry.size)


def test_an_item_with_no_file_and_no_preview_has_no_picture(collection):
    collection.add([("sku-1", pictures.picture())], previews=False)
    [entry] = collection.gallery.entries(["sku-1"])
    with pytest.raises(semblant.ImageError, match="sku-1 has no file at hand"):
        collection.gallery.picture(entry.number)
    with pytest.raises(semblant.ImageError, match="no item number 99"):
        collection.gallery.picture(99)


def test_the_revision_changes_with_all_that_a_page_shows_and_with_nothing_else(collection, photos):
    changes = [
        lambda: collection.fields.set({"brick/0.png": {"price": 1}}),
        lambda: collection.fields.set({"brick/0.png": {"price": 2}}),
        lambda: collection.add({"sku-1": pictures.picture()}),
        lambda: collection.add({"sku-1": pictures.picture("water")}),
        lambda: collection.add_vectors("mine", ["sku-1"], np.ones((1, 2))),
        lambda: collection.add_vectors("mine", ["sku-1"], np.zeros((1, 2))),
        lambda: (photos / "brick").rename(photos / "walls") and collection.index(jobs=1),
        lambda: collection.remove("sku-1"),
        lambda: collection.remove(views="mrsar/gaussian"),
    ]
    seen = [collection.gallery.revision()]
    for change in changes:
        change()
        seen.append(collection.gallery.revision())
    assert len(set(seen)) == len(seen)
    collection.records.put("notes", "one", 1)
    collection.index(jobs=1)
    assert collection.gallery.revision() == seen[-1]


def test_each_folder_counts_the_items_that_it_narrows_to(collection, photos):
    pictures.save(pictures.picture(), photos / "brick/old/0.png")
    collection.index(jobs=1)
    collection.add({"shop/hats/1": pictures.picture(), "loose": pictures.picture()})
    folders = collection.gallery.folders()
    below = {"": 13, "brick": 5, "brick/old": 1, "grass": 4, "water": 4}
    on_disk = [(str(photos / name), count) for name, count in below.items()]
    assert list(folders.items()) == [*on_disk, ("shop", 1), ("shop/hats", 1)]
    assert {name: len(collection.gallery.numbers(within=name)) for name in folders} == folders
    assert len(collection.gallery.numbers("0.", within="brick", where="folder != brick")) == 1


def test_a_file_is_the_original_by_its_content_whatever_its_times(collection, photos):
    [entry] = collection.gallery.entries(["brick/0.png"])
    data = entry.path.read_bytes()
    os.utime(entry.path, (1, 1))
    assert (collection.gallery.has_original(entry), collection.gallery.original(entry)) == (
        True,
        data,
    )

    entry.path.write_bytes(data[::-1])
    assert not collection.gallery.has_original(entry)
    with pytest.raises(semblant.ImageError, match="no file at hand"):
        collection.gallery.original(entry)

    pictures.save(pictures.scene(0), entry.path)
    collection.index(jobs=1)
    with pytest.raises(semblant.ImageError, match="has been indexed again"):
        collection.gallery.picture(entry)
