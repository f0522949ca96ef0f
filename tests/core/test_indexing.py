import shutil

import pytest

import pictures
import semblant
from pictures import ids, picture, save
from semblant import Reader

COLOUR = "yuv/histogram"


def counts(report):
    return {name: n for name, n in report.rows()[0].items() if n}


@pytest.fixture
def decoded(monkeypatch):
    """The images that are decoded from here on."""
    seen, read = [], Reader.opened
    monkeypatch.setattr(
        Reader, "opened", lambda self, image, *rest: seen.append(image) or read(self, image, *rest)
    )
    return seen


def test_each_file_is_decoded_once_for_all_views(empty, photos, decoded):
    report = empty.index(photos, views=[COLOUR, "yuv/gaussian", "lbp/histogram"], jobs=1)
    assert (counts(report), len(decoded)) == ({"added": 12}, 12)
    assert (counts(empty.index(photos, jobs=1)), len(decoded)) == ({"unchanged": 12}, 12)


@pytest.mark.slow
def test_workers_give_what_one_process_gives(collection, photos):
    with semblant.open(":memory:") as parallel:
        parallel.index(photos, views=[COLOUR, "mrsar/gaussian"], jobs=2)
        assert parallel.search("brick/0.png") == collection.search("brick/0.png")


def test_a_view_can_be_added_later(collection, photos):
    collection.add([("no file", picture())])
    assert counts(collection.index(photos / "brick", views="lbp/histogram", jobs=1)) == {
        "updated": 12
    }
    assert [view["images"] for view in collection.info().views] == [13, 13, 12]
    assert sorted(ids(collection.search(picture(), k=2))) == ["brick/0.png", "no file"]


def test_an_unreadable_file_is_listed_and_the_run_goes_on(empty, photos):
    whole = pictures.encoded(picture(), "JPEG")
    (photos / "half.jpg").write_bytes(whole[: len(whole) * 3 // 4])
    (photos / "empty.png").touch()
    (photos / "words.jpg").write_text("no picture")
    report = empty.index(photos, views=COLOUR, jobs=1)
    reasons = {failure.path.rpartition("/")[2]: failure.reason for failure in report.failed}
    assert (report.added, len(reasons)) == (12, 3)
    assert "truncated" in reasons["half.jpg"]
    assert "empty" in reasons["empty.png"]
    assert "not in a known image format" in reasons["words.jpg"]
    assert ids(empty.search(picture("water", 3), k=1)) == ["water/3.png"]


def test_ids_are_unique_across_folders(empty, tmp_path):
    for folder in ("a/pics", "b/pics", "c/pics"):
        save(picture(), tmp_path / folder / "1.png")
    empty.index(["a/pics", "b/pics", "c/pics"], views=COLOUR, jobs=1)
    assert empty.ids() == ["1.png", "pics/1.png", "pics/1.png#2"]


@pytest.mark.parametrize(
    "order", [["photos", "photos/brick"], ["photos/brick", "photos/water/0.png", "photos"]]
)
def test_nested_paths_make_no_second_item(order, empty, photos):
    for path in order:
        empty.index(path, views=COLOUR, jobs=1)
    assert (len(empty), counts(empty.index(jobs=1))) == (12, {"unchanged": 12})


def test_a_single_file_does_not_bring_its_neighbours(empty, photos):
    empty.index(photos / "brick/0.png", views=COLOUR, jobs=1)
    assert (counts(empty.index(jobs=1)), empty.ids()) == ({"unchanged": 1}, ["0.png"])


@pytest.mark.parametrize(
    ("each", "views"), [(2, COLOUR), pytest.param(8, (), marks=pytest.mark.slow)]
)
def test_a_collection_grown_file_by_file_ranks_as_one_built_at_once(tmp_path, each, views):
    files = sorted(pictures.fill(tmp_path / "all", each=each).glob("*/*"))
    with semblant.open(":memory:") as at_once, semblant.open(":memory:") as grown:
        at_once.index("all", views=views, jobs=1)
        for file in reversed(files):
            (tmp_path / "grown" / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, tmp_path / "grown" / file.parent.name)
            grown.index("grown", views=views, jobs=1)
        grown.index(refresh=True, jobs=1)
        first, second = (
            [(hit.id, hit.distance) for hit in c.search(picture(seed=99), k=24)]
            for c in (at_once, grown)
        )
    assert first == second


def test_the_calibration_is_renewed_only_after_a_tenth_has_changed(empty):
    def distance():
        return empty.search(picture("grass"), within=["0"])[0].distance

    empty.add([(str(n), picture("brick", n)) for n in range(20)], views=COLOUR)
    before = distance()
    empty.add([("a", picture("grass", 1)), ("b", picture("grass", 2))])
    assert distance() == before
    empty.add([("c", picture("grass", 3))])
    assert distance() < before


def test_add_replaces_an_id_and_lists_what_it_cannot_read(empty):
    empty.add(
        [("sku-1", pictures.encoded(picture("brick"), "JPEG")), ("sku-2", picture("grass"))],
        views=COLOUR,
    )
    report = empty.add(iter([("sku-1", picture("water")), ("sku-2", b"junk"), ("sku-3", 7)]))
    assert (counts(report), [failure.path for failure in report.failed]) == (
        {"updated": 1, "failed": 2},
        ["sku-2", "sku-3"],
    )
    [hit] = empty.search(picture("water", 1), k=1)
    assert (hit.id, hit.path, empty.ids()) == ("sku-1", None, ["sku-1", "sku-2"])


def test_remove_takes_ids_files_and_folders_or_nothing(collection, photos):
    with pytest.raises(semblant.InputError, match="nothing was removed"):
        collection.remove(["brick/0.png", "no such"])
    assert collection.remove(["brick/0.png", photos / "brick/1.png", "grass"]).removed == 6
    assert len(collection.search(picture(), k=99)) == len(collection) == 6
    assert "brick/0.png" not in collection
    assert (photos / "brick/1.png").exists()
    assert (collection.remove(photos).removed, collection.info().folders) == (6, [])


def test_the_working_size_is_remembered_and_can_be_changed(empty, tmp_path, decoded):
    large = save(picture(size=(640, 480)), tmp_path / "large" / "1.png")
    empty.index("large", views="lbp/histogram", max_side=64, jobs=1)
    assert empty.search(large.read_bytes())[0].distance == pytest.approx(0, abs=1e-9)
    assert counts(empty.index(max_side="full", jobs=1)) == {"updated": 1}
    assert empty.search(large.read_bytes())[0].distance == pytest.approx(0, abs=1e-9)
    assert empty.info().max_side is None
    empty.add([("no file", picture())])
    with pytest.raises(semblant.InputError, match="no file at hand"):
        empty.index(max_side=100, jobs=1)
    assert empty.info().views[0]["images"] == 2


def test_progress_is_reported_and_nothing_is_printed(empty, photos, capfd):
    (photos / "bad.png").touch()
    calls = []
    empty.index(photos, views=COLOUR, jobs=1, progress=lambda *call: calls.append(call))
    assert calls == [("Indexing", done, 13) for done in range(1, 14)]
    assert capfd.readouterr() == ("", "")
