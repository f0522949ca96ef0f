"""A name means one thing, wherever it is taken."""

import os
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import semblant
from semblant import Id, InputError

COMPOSED = "café"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


def paint(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(list(str(path).encode()))
        Image.fromarray(random.integers(0, 256, (16, 16, 3), dtype=np.uint8)).save(path)


def index(collection, *paths):
    paint(*paths)
    collection.index(sorted({Path(p).parts[0] for p in paths}), views="yuv/histogram", jobs=1)


def add(collection, *ids):
    collection.add_vectors("mine", ids, np.eye(len(ids)))


class TestRemove:
    def test_an_id_is_never_a_folder(self, empty):
        add(empty, "sku-1", "sku-1/back", "sku-1/side")
        assert empty.remove([Id("sku-1")]).removed == 1
        with pytest.raises(InputError, match="no item has the id 'sku-1'"):
            empty.remove(Id("sku-1"))
        assert empty.ids() == ["sku-1/back", "sku-1/side"]

    def test_an_item_and_a_folder_of_one_name_are_told_apart_by_the_user(self, empty):
        add(empty, "sku-1", "sku-1/back", "sku-1/side")
        with pytest.raises(InputError, match="can mean the item sku-1 or the ids in sku-1/"):
            empty.remove("sku-1")
        assert (empty.remove("sku-1/").removed, empty.ids()) == (2, ["sku-1"])

    @pytest.mark.parametrize("name", ["2019", "2019/", "./2019"])
    def test_a_folder_on_disk_never_stands_for_another(self, empty, monkeypatch, name):
        index(empty, "a/2019/a.png", "b/2019/b.png")
        monkeypatch.chdir("a")
        assert empty.remove(name).removed == 1
        with pytest.raises(InputError, match="is no item or folder"):
            empty.remove(name)
        assert empty.ids() == ["2019/b.png"]

    def test_nor_does_an_indexed_folder_that_was_just_removed(self, empty):
        index(empty, "2019/a.png", "b/2019/b.png")
        assert empty.remove("2019").removed == 1
        with pytest.raises(InputError, match="is no item or folder"):
            empty.remove("2019")
        assert (empty.ids(), len(empty.info().folders)) == (["2019/b.png"], 1)

    def test_subfolders_of_one_name_are_refused(self, empty, monkeypatch):
        index(empty, "a/2019/a.png", "b/2019/b.png")
        with pytest.raises(InputError, match=r"can mean the folder .*a/2019 or .*b/2019"):
            empty.remove("2019")
        shutil.rmtree("a/2019")
        monkeypatch.chdir("a")
        with pytest.raises(InputError, match="can mean"):
            empty.remove("2019")
        assert (empty.remove("./2019").removed, empty.ids()) == (1, ["2019/b.png"])

    def test_one_items_id_that_is_anothers_path_is_refused(self, empty, monkeypatch):
        index(empty, "a/1.png")
        index(empty, "b/1.png")
        monkeypatch.chdir("b")
        with pytest.raises(InputError, match=r"can mean the item .*b/1.png or the item .*a/1.png"):
            empty.remove("1.png")
        assert empty.remove("./1.png").removed == 1
        with pytest.raises(InputError, match="is no item or folder"):
            empty.remove("1.png")
        assert empty.remove(Id("1.png")).removed == 1

    def test_ids_that_were_given_as_paths_are_still_found(self, empty):
        paint("p/1.png", "p/2.png", "p/3.png")
        empty.add({str(p): p for p in Path("p").iterdir()}, views="yuv/histogram")
        assert [empty.remove(name).removed for name in ("p/1.png", "p")] == [1, 2]

    def test_only_a_plain_name_may_have_the_other_unicode_form(self, empty):
        add(empty, COMPOSED)
        assert empty.remove(DECOMPOSED).removed == 1
        add(empty, COMPOSED)
        with pytest.raises(InputError, match="no item has the id"):
            empty.remove(Id(DECOMPOSED))

    def test_ids_in_both_unicode_forms_need_an_id(self, empty):
        add(empty, COMPOSED, DECOMPOSED)
        with pytest.raises(InputError, match="can mean"):
            empty.remove(COMPOSED)
        assert (empty.remove(Id(COMPOSED)).removed, empty.ids()) == (1, [DECOMPOSED])

    def test_both_unicode_forms_of_a_folder_are_two_folders(self, empty):
        index(empty, f"p/{COMPOSED}/1.png", f"p/{DECOMPOSED}/2.png")
        assert empty.remove(f"p/{COMPOSED}").removed == 1
        with pytest.raises(InputError, match="is no item or folder"):
            empty.remove(f"p/{COMPOSED}")


def test_an_id_is_no_loose_match_and_no_folder(empty, caplog):
    add(empty, "aB3x", "other", "dir/one")
    assert empty.ids(["ab3X"]) == ["aB3x"]
    assert empty.ids(Id("aB3x")) == ["aB3x"]
    for within in ([Id("ab3X")], Id("ab3X"), Id("dir"), [Id("one")]):
        with pytest.raises(InputError, match=r"^no "):
            empty.ids(within)
    assert empty.ids([Id("ab3X"), Id("other")]) == ["other"]
    assert "'ab3X' match no image" in caplog.text


def test_an_id_is_no_class(collection):
    with pytest.raises(semblant.ImageError, match="no item has the id 'grass'"):
        collection.bayes_error(Id("grass"), "water")


def test_a_query_that_is_a_file_and_another_picture_s_id_is_refused(empty, monkeypatch):
    index(empty, "a/1.png", "a/2.png")
    index(empty, "b/1.png")
    other = os.path.realpath("a/1.png")
    empty.split("shards", 2)
    with semblant.Shards("shards") as shards:
        monkeypatch.chdir("b")
        for ask in (
            *(empty.search, empty.trace, empty.search_each, empty.distances, shards.search),
            lambda name: empty.search("2.png", unlike=name),
        ):
            with pytest.raises(InputError, match="both a file and another picture's id") as raised:
                ask("1.png")
            assert f"./1.png for the file, and {other} or id:1.png for" in str(raised.value)
        for searched in (empty, shards):
            names = (Id("1.png"), "id:1.png", other, "./1.png", Path("1.png"))
            assert [searched.search(n).query for n in names] == 3 * ["1.png"] + 2 * ["b/1.png"]
    assert len(empty.search_each(".")) == 1


def test_a_query_that_is_a_folder_and_an_id_is_refused(collection):
    collection.add({"photos": Path("photos/brick/0.png").read_bytes()})
    with pytest.raises(InputError, match=r"\./photos for the folder, and id:photos for"):
        collection.search("photos")
    assert collection.search("id:photos").query == "photos"


def test_a_picture_that_was_added_under_its_file_s_name_is_not_another(collection):
    collection.add({(name := "photos/brick/0.png"): Path(name).read_bytes()})
    assert collection.search(name).query == "brick/0.png"


@pytest.mark.parametrize(("stored", "typed"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_either_unicode_form_finds_the_other(empty, stored, typed):
    paint(*(f"{stored}/{kind}/{n}.png" for kind in (stored, "tea") for n in (1, 2)))
    paint(f"outside/{stored}/{stored}.png")
    Path(f"{stored}.txt").write_text(f"{typed}/1.png\n", "utf-8")
    assert empty.index(typed, views="yuv/histogram", jobs=1).added == 4
    inside = [f"{stored}/1.png", f"{stored}/2.png"]
    assert len(empty.ids(typed)) == 4
    assert empty.ids(f"{typed}/{typed}") == empty.ids(f"{stored}/{typed}") == inside
    assert empty.ids(f"{typed}.txt") == inside[:1]
    assert len(empty.gallery.numbers(typed)) == 2
    assert empty.evaluate(queries=f"outside/{typed}").queries == [f"{stored}.png"]
    expected = empty.search(f"outside/{stored}/{stored}.png", within=inside)
    empty.split("shards", 2)
    with semblant.Shards("shards") as shards:
        for searched in (empty, shards):
            for query in (f"outside/{typed}/{typed}.png", f"outside/{typed}"):
                assert searched.search(query, within=f"{typed}/{typed}") == expected
    assert empty.remove(f"{typed}/{typed}").removed == 2
    assert (empty.remove(typed).removed, empty.info().folders) == (2, [])


def test_shards_keep_an_id_exact(empty):
    add(empty, "aB3x", "other", "dir/one")
    empty.split("shards", 2)
    with semblant.Shards("shards") as shards:
        assert [hit.id for hit in shards.search("other", within=Id("aB3x"))] == ["aB3x"]
        for within in ([Id("ab3X")], Id("dir")):
            with pytest.raises(InputError, match=r"^no "):
                shards.search("other", within=within)


@pytest.mark.parametrize("name", ["a\0b", ""])
def test_a_name_that_no_path_can_have_is_only_an_id(collection, name):
    for call in (collection.remove, collection.search, collection.ids):
        with pytest.raises(semblant.SemblantError, match="; "):
            call(name)
    with pytest.raises(semblant.ImageError, match="no item has the id"):
        collection.bayes_error(name, "grass")
    assert len(collection) == 12


@pytest.mark.parametrize("method", ["search", "trace", "remove", "ids"])
def test_an_error_quotes_no_secret_of_a_url(collection, method):
    with pytest.raises(semblant.SemblantError, match=r"example\.invalid/a\.jpg") as raised:
        getattr(collection, method)("https://me:hunter2@example.invalid/a.jpg?a=1;token=hunter2")
    assert "hunter2" not in str(raised.value)
