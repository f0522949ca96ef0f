"""Keeping up with folders: what is found, what is followed, and what is never dropped."""

import builtins
import errno
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

import pictures
import semblant
from pictures import ids, picture, save, scene
from semblant import Reader
from semblant.utils import paths

COLOUR = "yuv/histogram"


def counts(report):
    return {name: n for name, n in report.rows()[0].items() if n}


def refreshed(collection):
    """What `index` with no path does. A second run must find nothing left to do."""
    report = collection.index(jobs=1)
    assert counts(collection.index(jobs=1)).keys() <= {"unchanged", "failed", "skipped"}
    assert collection.upkeep.check().sound
    return counts(report)


def groups(collection):
    """Each item of the study, by the name that it has now, and the name that it had at first."""
    return {item: group for _, item, group in collection.studies.get("names").records()}


@pytest.fixture
def sorted_photos(empty, photos):
    """The photos, with a study in which each one's group is its first id."""
    empty.index(photos, views=COLOUR, jobs=1)
    empty.studies.add(semblant.Study.of_sorts({"one": {i: i for i in empty.ids()}}, "names"))
    return empty


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that are decoded from here on."""
    seen, read = [], Reader.opened

    def spy(self, image, *rest):
        seen.append(Path(image).name)
        return read(self, image, *rest)

    monkeypatch.setattr(Reader, "opened", spy)
    return seen


@pytest.fixture
def refusing(monkeypatch):
    """Makes a call fail for some paths. Permissions would not do, as root passes them all."""

    def refuse(module, name, path, code=errno.EACCES):
        call = getattr(module, name)

        def guarded(given, *rest, **options):
            if str(given) == str(path):
                raise OSError(code, os.strerror(code))
            return call(given, *rest, **options)

        monkeypatch.setattr(module, name, guarded)

    return refuse


def test_an_unchanged_file_costs_one_stat(sorted_photos, photos, monkeypatch):
    calls = Counter()
    for name in ("stat", "lstat"):
        call = getattr(os, name)
        monkeypatch.setattr(
            os, name, lambda path, call=call, **o: calls.update([str(path)]) or call(path, **o)
        )
    monkeypatch.setattr("hashlib.file_digest", None)
    assert counts(sorted_photos.index(jobs=1)) == {"unchanged": 12}
    assert [n for path, n in calls.items() if path.endswith(".png")] == [1] * 12


def test_only_the_edited_file_is_decoded_again(sorted_photos, photos, decoded):
    (photos / "brick/0.png").rename(photos / "brick/renamed.png")
    (photos / "water").rename(photos / "sea")
    save(picture("grass", 1).convert("L"), photos / "grass/1.png")
    (photos / "grass/2.png").unlink()
    os.utime(photos / "grass/3.png", (1, 1))
    assert refreshed(sorted_photos) == {"updated": 1, "moved": 5, "removed": 1, "unchanged": 5}
    assert decoded == ["1.png"]
    kept = {
        "brick/renamed.png": "brick/0.png",
        "sea/2.png": "water/2.png",
        "grass/1.png": "grass/1.png",
    }
    assert groups(sorted_photos).items() >= kept.items()
    hits = sorted_photos.search(photos / "grass/1.png", include_query=True, k=99)
    assert (hits[0].path, len(hits)) == (photos / "grass/1.png", 11)


def test_files_that_swap_names_or_replace_each_other(sorted_photos, photos, decoded):
    for old, new in [("0", "x"), ("1", "0"), ("x", "1"), ("2", "3")]:
        (photos / f"brick/{old}.png").replace(photos / f"brick/{new}.png")
    assert (refreshed(sorted_photos), decoded) == ({"moved": 3, "removed": 1, "unchanged": 8}, [])
    assert [groups(sorted_photos)[f"brick/{n}.png"][6] for n in (0, 1, 3)] == ["1", "0", "2"]


def test_identical_files_that_move_keep_their_own_judgements(empty, tmp_path):
    for name in "abc":
        save(picture(), tmp_path / f"same/old/{name}.png")
    empty.index("same", views=COLOUR, jobs=1)
    empty.studies.add(semblant.Study.of_sorts({"one": {i: i for i in empty.ids()}}, "names"))
    Path("same/old").rename("same/new")
    Path("same/new/a.png").rename("same/new/0.png")
    Path("same/new/c.png").rename("same/new/1.png")
    assert refreshed(empty) == {"moved": 3}
    assert groups(empty)["new/b.png"] == "old/b.png"


def test_a_copy_is_a_second_item_and_takes_no_judgement(sorted_photos, photos):
    shutil.copy2(photos / "brick/0.png", photos / "a copy.png")
    assert refreshed(sorted_photos) == {"added": 1, "unchanged": 12}
    assert "a copy.png" not in groups(sorted_photos)


def test_a_file_that_comes_back_under_another_name_has_its_judgements(sorted_photos, photos):
    (photos / "brick/0.png").rename("away.png")
    assert refreshed(sorted_photos) == {"removed": 1, "unchanged": 11}
    Path("away.png").rename(photos / "back.png")
    assert refreshed(sorted_photos) == {"added": 1, "unchanged": 11}
    assert groups(sorted_photos)["back.png"] == "brick/0.png"


def test_a_file_moves_between_indexed_folders(sorted_photos, photos, tmp_path):
    save(scene(1), tmp_path / "scans/1.png")
    sorted_photos.index("scans", jobs=1)
    (photos / "brick/0.png").rename("scans/wall.png")
    assert refreshed(sorted_photos) == {"moved": 1, "unchanged": 12}
    assert groups(sorted_photos)["wall.png"] == "brick/0.png"


def test_a_file_that_gives_way_to_a_folder_is_gone(sorted_photos, photos):
    (photos / "brick/0.png").unlink()
    save(scene(1), photos / "brick/0.png/inside.png")
    assert refreshed(sorted_photos) == {"added": 1, "removed": 1, "unchanged": 11}


def test_an_edit_during_its_own_decoding_is_seen_by_the_next_run(empty, tmp_path, monkeypatch):
    file, read = save(picture(), tmp_path / "one/a.bmp"), Reader.opened

    def edited_meanwhile(*arguments):
        pixels = read(*arguments)
        save(picture("water"), file)
        os.utime(file, (1, 1))
        return pixels

    with monkeypatch.context() as patch:
        patch.setattr(Reader, "opened", edited_meanwhile)
        empty.index("one", views=COLOUR, jobs=1)
    assert refreshed(empty) == {"updated": 1}


def test_files_that_fail_leave_the_rest_with_their_own_models(empty, photos, refusing):
    refusing(builtins, "open", photos / "brick/1.png")
    (photos / "brick/2.png").write_bytes((photos / "brick/2.png").read_bytes()[:3000])
    os.mkfifo(photos / "pipe.png")

    def vanish(*_):
        (photos / "water/2.png").unlink(missing_ok=True)

    report = empty.index(photos, views=COLOUR, jobs=1, progress=vanish)
    reasons = {os.path.relpath(failure.path, photos): failure.reason for failure in report.failed}
    causes = {
        "brick/1.png": "denied",
        "brick/2.png": "truncated",
        "water/2.png": "No such",
        "pipe.png": "regular",
    }
    assert reasons.keys() == causes.keys()
    assert all(cause in reasons[name] for name, cause in causes.items())
    for item in empty.ids():
        assert ids(empty.search((photos / item).read_bytes(), k=1)) == [item]
    assert len(empty) == 9


def test_a_file_that_is_damaged_later_keeps_its_item(sorted_photos, photos):
    (photos / "brick/0.png").write_bytes(b"")
    assert refreshed(sorted_photos) == {"unchanged": 11, "failed": 1}
    assert "brick/0.png" in sorted_photos


def test_litter_and_the_store_itself_are_passed_over(photos, registry):
    for name in (
        "._x.jpg",
        "@eaDir/a.jpg",
        ".thumbnails/a.png",
        "__MACOSX/a.png",
        "#recycle/a.png",
    ):
        save(picture(), photos / "brick" / name)
    (photos / "Thumbs.db").touch()
    with semblant.open(photos / "index", create=True, registry=registry) as collection:
        assert counts(collection.index(photos, views=COLOUR, jobs=1)) == {"added": 12}


def test_links_end_and_give_one_item_for_each_file(empty, photos, tmp_path):
    save(scene(1), tmp_path / "beside/not asked for.png")
    save(scene(2), tmp_path / "linked/asked for.png")
    links = {
        "loop": ".",
        "brick/up": "../..",
        "more": "../linked",
        "a.png": "brick/0.png",
        "twin": "brick",
        "dangling.png": "nowhere.png",
        "self.png": "self.png",
        "../linked/back": "../photos",
    }
    for name, target in links.items():
        (photos / name).symlink_to(target)
    os.link(photos / "grass/0.png", photos / "hard.png")
    report = empty.index(photos, views=COLOUR, jobs=1)
    assert [Path(failure.path).name for failure in report.failed] == ["dangling.png", "self.png"]
    assert [item for item in empty.ids() if item[:5] not in pictures.CLASSES] == [
        "more/asked for.png"
    ]
    assert refreshed(empty) == {"unchanged": 13, "failed": 2}


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("order", [("photos", "best"), ("best", "photos")])
def test_one_file_in_two_folders_is_one_item(link, order, empty, photos, tmp_path):
    (tmp_path / "best").mkdir()
    link(photos / "brick/0.png", tmp_path / "best/wall.png")
    for folder in order:
        empty.index(folder, views=COLOUR, jobs=1)
    save(scene(1), photos / "brick/0.png")
    assert (refreshed(empty), len(empty)) == ({"updated": 1, "unchanged": 11}, 12)


@pytest.mark.slow
def test_folders_may_be_nested_deeper_than_python_s_calls(empty, tmp_path):
    folders = [tmp_path.joinpath(*"d" * depth) for depth in range(1, 601)]
    for folder in folders:
        folder.mkdir()
    picture().save(folders[-1] / "a.png")
    assert empty.index("d", views=COLOUR, jobs=1).added == 1


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("left", [None, ".DS_Store", "NOT_MOUNTED", "brick/", "@eaDir/0.png"])
def test_a_missing_drive_drops_nothing(left, named, sorted_photos, photos, caplog):
    photos.rename("unplugged")
    if left:
        (photos / os.path.dirname(left)).mkdir(parents=True)
        (photos / left).touch()
    report = sorted_photos.index([photos] * named, jobs=1)
    assert (counts(report), report.missing) == ({}, [str(photos)])
    assert "semblant relocate" in caplog.text
    assert len(sorted_photos.search("brick/0.png", k=99)) == 11
    shutil.rmtree(photos, ignore_errors=True)
    Path("unplugged").rename(photos)
    assert refreshed(sorted_photos) == {"unchanged": 12}


def test_a_missing_drive_inside_an_indexed_folder_drops_nothing(empty, photos, monkeypatch):
    stat = os.stat

    def on_another_device(path, **options):
        status = stat(path, **options)
        if str(path) != str(photos / "water"):
            return status
        return os.stat_result((*status[:2], status.st_dev + 1, *status[3:]))

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", on_another_device)
        empty.index(photos, views=COLOUR, jobs=1)
    for file in (*photos.glob("water/*"), *photos.glob("grass/*")):
        file.unlink()
    report = empty.index(jobs=1)
    assert (report.removed, report.missing, len(empty)) == (4, [str(photos / "water")], 8)
    assert [fault.problem for fault in empty.upkeep.check().faults] == [
        "'water/' is missing or empty, with 4 images"
    ]


@pytest.mark.parametrize(("call", "path"), [("scandir", "water"), ("stat", "water/1.png")])
def test_what_cannot_be_read_is_not_taken_for_deleted(call, path, sorted_photos, photos, refusing):
    refusing(os, call, photos / path, errno.EIO)
    [failure] = sorted_photos.index(jobs=1).failed
    assert (failure.path, len(sorted_photos)) == (str(photos / path), 12)


def test_indexing_one_folder_leaves_the_others_alone(sorted_photos, photos):
    (photos / "brick/0.png").unlink()
    assert counts(sorted_photos.index(photos / "water", jobs=1)) == {"unchanged": 4}


@pytest.mark.parametrize(
    ("glob", "left"),
    [
        ("water", 8),
        ("water/", 8),
        ("./water/*", 8),
        ("/water", 9),
        ("photos/water", 9),
        ("[01].png", 7),
        ("gr*/?.png", 9),
        ("[old]", 12),
        ("caf\u00e9", 12),
        ("photos", 13),
        ("**/water/**", 8),
        ("/**/water", 8),
        ("/**/caf\u00e9/**/*.png", 12),
        ("photos\\water", 9),
        (".\\water\\*.png", 8),
        ("[old]/*/water", 12),
        ("\\[old\\]", 12),
        ("*[old]*", 12),
        ("[0-2].png", 4),
    ],
)
def test_an_exclusion_is_remembered_and_applies_to_what_is_indexed(glob, left, empty, photos):
    save(scene(1), photos / "[old]/cafe\u0301/water/deep.png")
    empty.index(photos, views=COLOUR, jobs=1)
    assert empty.index(exclude=glob, jobs=1).removed == 13 - left
    assert refreshed(empty) == {"unchanged": left}
    empty.remove(exclude=glob)
    assert empty.index(jobs=1).added == 13 - left


def test_a_year_in_brackets_is_text(empty):
    for name in ("Trip [2019]", "Trip 2", "Trip [1789]", "Trip 1"):
        save(picture(), Path("in", name, "a.png"))
    empty.index("in", views=COLOUR, exclude=["Trip [2019]", "Trip [1789]"], jobs=1)
    assert empty.ids() == ["Trip 1/a.png", "Trip 2/a.png"]


def test_a_cloud_stub_is_no_deletion(sorted_photos, photos):
    (photos / "brick/0.png").rename(photos / "brick/.0.png.icloud")
    report = sorted_photos.index(jobs=1)
    assert (report.removed, report.offloaded) == (0, [str(photos / "brick/0.png")])
    assert (sorted_photos.upkeep.check().faults, "iCloud" in report.notes()[0]) == ([], True)


def test_an_indexed_folder_that_cannot_be_listed_is_reported_with_the_cause(
    sorted_photos, photos, refusing
):
    refusing(os, "scandir", photos)
    [failure] = sorted_photos.index(jobs=1).failed
    assert (failure.reason.split(";")[0], len(sorted_photos)) == ("Permission denied", 12)


def test_a_copy_takes_nothing_from_a_file_that_is_out_of_reach(sorted_photos, photos, refusing):
    shutil.copy2(photos / "water/1.png", photos / "copy.png")
    for call, path in (("scandir", "water"), ("stat", "water/1.png"), ("lstat", "water/1.png")):
        refusing(os, call, photos / path)
    assert counts(sorted_photos.index(jobs=1)) == {"added": 1, "unchanged": 8, "failed": 1}


@pytest.mark.parametrize("ctime_is_kept", [False, True])
def test_a_file_replaced_with_the_same_size_and_date(ctime_is_kept, empty, monkeypatch):
    file = save(picture(), Path("in/a.bmp"))
    empty.index("in", views=COLOUR, jobs=1)
    before, stat = file.stat(), os.stat
    os.utime(save(picture("water"), file), ns=(before.st_atime_ns, before.st_mtime_ns))
    if ctime_is_kept:  # As on Windows, where it is the time of creation.
        monkeypatch.setattr(
            os, "stat", lambda path, **o: before if str(path).endswith("a.bmp") else stat(path, **o)
        )
    else:
        assert "a.bmp" in empty.upkeep.check().faults[0].problem
    assert empty.index(jobs=1, refresh=ctime_is_kept).updated == 1


def test_a_view_that_finds_no_pixels_says_so(empty, photos, caplog):
    empty.add([("sku-1", picture())], views=COLOUR)
    assert empty.index(photos, views="yuv/point", jobs=1).unmodelled == {"yuv/point": 1}
    assert "no model of 1 item ('sku-1')" in caplog.text
    assert empty.index(jobs=1).unmodelled == {}


def test_work_grows_in_step_with_the_number_of_named_folders(empty, monkeypatch):
    named = [save(picture(size=(4, 4)), Path(f"in/{n}/{n}.png")).parent for n in range(200)]
    calls, below = [], paths.below
    monkeypatch.setattr(paths, "below", lambda *pair: calls.append(pair) or below(*pair))
    assert empty.index(named, views="yuv/point", jobs=1).added == 200
    assert len(calls) < 20 * 200


def test_an_exclusion_may_be_an_absolute_path(empty, photos):
    assert empty.index(photos, views=COLOUR, exclude=str(photos / "water"), jobs=1).added == 8


def test_an_empty_name_removes_nothing(sorted_photos):
    with pytest.raises(semblant.InputError, match="nothing was removed"):
        sorted_photos.remove("")
    assert len(sorted_photos) == 12


@pytest.mark.parametrize("store", ["library/store", "library/photos/.semblant"])
@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_folder_that_moves_with_its_store_keeps_working(move, store, tmp_path, registry, decoded):
    pictures.fill(tmp_path / "library/photos")
    with semblant.open(store, create=True, registry=registry) as collection:
        collection.index("library/photos", views=COLOUR, jobs=1)
    move("library", "elsewhere")
    with semblant.open(store.replace("library", "elsewhere"), registry=registry) as collection:
        assert collection.search("brick/0.png")[0].path.is_relative_to(tmp_path / "elsewhere")
        assert (refreshed(collection), len(decoded)) == ({"unchanged": 12}, 12)


def test_it_does_so_after_most_of_its_files_have_gone(tmp_path, registry):
    photos = pictures.fill(tmp_path / "library/photos", each=14)
    with semblant.open("library/store", create=True, registry=registry) as collection:
        collection.index(photos, views=COLOUR, jobs=1)
        for file in sorted(photos.glob("*/*"))[1:]:
            file.unlink()
        collection.index(jobs=1)
    shutil.move("library", "elsewhere")
    with semblant.open("elsewhere/store", registry=registry) as collection:
        assert refreshed(collection) == {"unchanged": 1}


def test_a_store_that_moves_alone_keeps_its_folder(photos, tmp_path, registry):
    with semblant.open(photos / ".semblant", create=True, registry=registry) as collection:
        collection.index(photos, views=COLOUR, jobs=1)
    save(scene(1), tmp_path / "other/unrelated.png")
    shutil.move(photos / ".semblant", "other")
    with semblant.open("other/.semblant", registry=registry) as collection:
        assert refreshed(collection) == {"unchanged": 12}


def test_indexing_a_moved_folder_under_its_new_name_follows_it(sorted_photos, photos, decoded):
    photos.rename("renamed")
    assert (counts(sorted_photos.index("renamed", jobs=1)), decoded) == ({"moved": 12}, [])
    assert all(item == first for item, first in groups(sorted_photos).items())
