"""`Duplicates.move` and `put_back`: whatever happens, no file and no judgement is lost."""

import contextlib
import errno
import json
import os
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import pictures
import semblant
from semblant import InputError
from semblant_duplicates import transfer

COPIES = ["in/a copy.png", "in/sub/b.jpg"]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if not path.is_dir())
    return {
        path.as_posix(): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in files
    }


def notes(moves):
    return {move.source.name: move.note for move in moves if move.target is None}


@pytest.fixture
def copied(empty):
    for seed, name in enumerate("ab"):
        pictures.save(pictures.scene(seed, (64, 48)), Path(f"in/{name}.png"))
    shutil.copy("in/a.png", "in/a copy.png")
    pictures.save(pictures.scene(1, (64, 48)), Path("in/sub/b.jpg"))
    empty.index("in", views="layout/template", jobs=1)
    return empty


@pytest.mark.parametrize("refusal", [None, errno.EXDEV, errno.EPERM])
def test_copies_are_moved_and_put_back_on_any_file_system(refusal, copied, monkeypatch):
    def link(source, target, real=os.link):
        if refusal == errno.EPERM or (refusal and source.parent != target.parent):
            raise OSError(refusal, os.strerror(refusal))
        real(source, target)

    monkeypatch.setattr(os, "link", link)
    before, ids, modified = contents("in"), copied.ids(), os.stat(COPIES[1]).st_mtime_ns
    assert copied.duplicates().move("aside").failed == 0
    assert sorted(contents("aside")) == [*(f"aside/{name}" for name in COPIES), "aside/moved.jsonl"]
    assert (copied.ids(), copied.duplicates()) == (["a.png", "b.png"], [])
    assert copied.upkeep.check().faults == []
    os.rename("aside", "elsewhere")
    assert len(copied.put_back("elsewhere")) == 2
    assert (contents("in"), copied.ids(), os.stat(COPIES[1]).st_mtime_ns) == (before, ids, modified)
    assert copied.put_back("elsewhere/moved.jsonl") == []


def test_nothing_is_overwritten_either_way(copied):
    mine = Path("aside/in/a copy.png")
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    copied.duplicates().move("aside")
    shutil.copy("in/a.png", "in/a copy.png")
    copied.index(jobs=1)
    copied.duplicates().move("aside")
    assert sorted(os.listdir("aside/in")) == [
        "a copy (2).png",
        "a copy (3).png",
        "a copy.png",
        "sub",
    ]
    Path(COPIES[1]).write_text("new")
    back = copied.put_back("aside")
    assert (back.failed, sorted(notes(back))) == (1, ["a copy (3).png", "b.jpg"])
    assert (mine.read_text(), Path(COPIES[1]).read_text()) == ("mine", "new")
    assert Path("aside", COPIES[1]).exists()


def test_a_file_that_changed_or_whose_better_went_is_left(copied):
    found = copied.duplicates()
    Path(COPIES[0]).write_bytes(b"edited")
    os.remove("in/b.png")
    before = contents("in")
    assert notes(found.move("aside")) == {
        "a copy.png": "its file has changed since it was indexed",
        "b.jpg": "b.png was to be kept, but its file is not at hand",
    }
    assert {note[:11] for note in notes(copied.duplicates().move("aside")).values()} == {
        "unconfirmed"
    }
    assert contents("in") == before


def test_the_only_real_file_stays(copied):
    os.remove("in/a.png")
    os.symlink("a copy.png", "in/a.png")
    os.symlink("sub/b.jpg", "in/favourite.jpg")
    before = contents("in")
    assert copied.duplicates()[0][0].id == "a copy.png"
    left = notes(copied.duplicates(keep="shortest").move("aside"))
    assert (sorted(left), contents("in")) == (["a copy.png", "b.jpg"], before)


def test_a_link_is_moved_as_a_link_and_is_not_kept_for_a_real_file(copied):
    os.rename(COPIES[0], "far.png")
    os.symlink("../far.png", COPIES[0])
    before = contents("in")
    found = copied.duplicates(within=["a.png", "a copy.png"], keep=["a copy.png"])
    assert "only a link" in notes(found.move("aside"))["a.png"]
    copied.duplicates().move("aside")
    assert (os.path.lexists(COPIES[0]), os.path.isfile("far.png")) == (False, True)
    copied.put_back("aside")
    assert (contents("in"), len(copied)) == (before, 4)


def test_a_sidecar_that_two_pictures_share_goes_with_the_last(copied):
    shutil.copy("in/b.png", "in/sub/b.png")
    for name in ("b.txt", "sub/b.txt"):
        Path("in", name).write_text("a caption")
    copied.index(jobs=1)
    before, [_, (kept, *others)] = contents("in"), (found := copied.duplicates())
    for other, expected in zip(others, (["b.jpg", "b.txt"], []), strict=True):
        found.narrowed([[kept, other]]).move("aside")
        assert sorted(os.listdir("in/sub")) == expected
    copied.put_back("aside")
    assert (contents("in"), len(copied)) == (before, 5)


@pytest.fixture
def live(copied):
    for name in ("a.mov", "a copy.mov"):
        Path("in", name).write_text("a video")
    return copied


def test_a_shot_moves_and_returns_whole_or_not_at_all(live, monkeypatch):
    def link(source, target, real=os.link):
        if source.name == "a copy.png":
            raise OSError(errno.EEXIST, "File exists")
        real(source, target)

    before, found = contents("in"), live.duplicates(within=["a.png", "a copy.png"])
    with monkeypatch.context() as patch:
        patch.setattr(os, "link", link)
        assert (found.move("aside").failed, contents("in")) == (1, before)
    assert len(found.move("aside")) == 2
    Path(COPIES[0]).write_text("another picture")
    assert (live.put_back("aside").failed, os.path.exists("in/a copy.mov")) == (2, False)


def test_a_companion_that_the_kept_one_links_to_stays(live):
    os.remove("in/a.mov")
    os.symlink("a copy.mov", "in/a.mov")
    assert "leads to its companion" in notes(live.duplicates().move("aside"))["a copy.png"]


def test_two_moves_at_once_leave_one_of_each(copied, monkeypatch):
    def link(source, target, real=os.link):
        with contextlib.suppress(threading.BrokenBarrierError):
            both_checked.wait()
        real(source, target)

    both_checked = threading.Barrier(2, timeout=0.2)
    monkeypatch.setattr(os, "link", link)
    [group, _] = found = copied.duplicates()
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(found.narrowed([group[::n]]).move, f"aside{n}") for n in (1, -1)]
    assert both_checked.broken
    assert sorted(run.result()[0].target is None for run in runs) == [False, True]


def test_a_folder_that_went_stops_no_other_group(copied):
    found = copied.duplicates()
    os.rename("in/sub", "in/renamed")
    moves = found.narrowed(found[::-1]).move("aside")
    assert (notes(moves), len(moves)) == ({"b.jpg": "its file is not at hand"}, 2)


def test_files_return_to_a_relocated_folder_and_to_no_missing_one(copied):
    before = contents("in")
    copied.duplicates().move("aside")
    os.rename("in", "new")
    assert (copied.put_back("aside").failed, os.path.exists("in")) == (2, False)
    os.mkdir("in")  # As a drive leaves its mount point.
    assert (copied.put_back("aside").failed, os.listdir("in")) == (2, [])
    copied.upkeep.relocate("in", "new")
    os.rmdir("new/sub")
    assert "folder is missing" in notes(copied.put_back("aside"))["b.jpg"]
    os.mkdir("new/sub")
    assert (len(copied.put_back("aside")), len(copied), os.listdir("aside")) == (1, 4, [])
    assert [*contents("new").values()].count(before[COPIES[0]]) == 2


@pytest.mark.parametrize("drive", ["drive", "in/drive"])
def test_files_do_not_return_to_the_mount_point_of_an_emptied_drive(drive, copied, monkeypatch):
    os.mkdir(drive)
    shutil.copy("in/a.png", f"{drive}/c.png")
    copied.index(drive, jobs=1)
    with monkeypatch.context() as mounted:
        mounted.setattr(os.path, "ismount", lambda path: Path(path) == Path.cwd() / drive)
        copied.duplicates().move("aside")
    assert ([*notes(copied.put_back("aside"))], os.listdir(drive)) == (["c.png"], [])
    monkeypatch.setattr(os.path, "ismount", lambda path: Path(path) == Path.cwd() / drive)
    assert (copied.put_back("aside").failed, os.listdir(drive)) == (0, ["c.png"])


def test_a_list_that_release_a30da65_wrote_is_put_back(live):
    """It listed every file before it moved any, so some may never have left."""
    before, moved = contents("in"), {"in/a copy.png": "in/a.png", "in/a copy.mov": None}
    lines = [{"semblant": "moved copies", "undo": "semblant duplicates --put-back FOLDER"}] + [
        {"file": name, "origin": os.path.abspath(name), "kept": kept and os.path.abspath(kept)}
        for name, kept in (moved | {"in/sub/b.jpg": "in/b.png"}).items()
    ]
    for name in moved:
        os.renames(name, f"aside/{name}")
    Path("aside/moved.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    live.index(jobs=1)
    back = live.put_back("aside")
    assert (len(back), back.failed, contents("in"), len(live)) == (2, 0, before, 4)


@pytest.mark.parametrize("plugin", ["folders", "studies", "tracing"])
def test_copies_go_and_return_without_another_plugin(plugin, copied, caplog):
    before = contents("in")
    with semblant.open(copied.path, registry=semblant.Registry(disabled=[plugin])) as photos:
        assert len(photos.duplicates().move("aside")) == len(photos.put_back("aside")) == 2
    assert (contents("in"), "not indexed yet" in caplog.text) == (before, plugin == "folders")


def test_another_store_returns_files_to_where_they_were(copied, registry):
    before = contents("in")
    copied.duplicates().move("aside")
    pictures.save(pictures.scene(5), Path("other/c.png"))
    with semblant.open(":memory:", registry=registry) as other:
        other.index("other", views="layout/template", jobs=1)
        other.put_back("aside")
        assert (contents("in"), other.ids()) == (before, ["c.png"])


def test_what_has_returned_is_struck_off_and_a_kills_litter_is_cleared(copied):
    first, _ = copied.duplicates().move("aside")
    os.link(first.target, first.source)
    transfer.draft_of(Path(COPIES[1])).write_text("half")
    assert (len(copied.put_back("aside")), len(copied), len(contents("in"))) == (1, 4, 4)
    os.rename(COPIES[0], "in/renamed.png")
    assert (copied.put_back("aside"), os.listdir("aside")) == ([], [])


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give a file away")
def test_the_owner_is_kept_across_file_systems(copied, monkeypatch):
    def link(source, target, real=os.link):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Cross-device link")
        real(source, target)

    def copystat(*_):
        raise OSError(errno.ENOTSUP, "Not supported")

    monkeypatch.setattr(os, "link", link)
    monkeypatch.setattr(shutil, "copystat", copystat)
    os.chown(COPIES[0], 1234, 4321)
    assert copied.duplicates().move("aside").failed == copied.put_back("aside").failed == 0
    assert (os.stat(COPIES[0]).st_uid, os.stat(COPIES[0]).st_gid) == (1234, 4321)


def test_a_destination_that_would_be_indexed_is_refused(copied):
    os.symlink("in/sub", "shortcut")
    before = contents("in")
    for folder in ("in/aside", "shortcut/aside", ".", copied.path / "aside", "in/a.png", ""):
        with pytest.raises(InputError, match=r"name (a|another) folder"):
            copied.duplicates().move(folder)
    assert contents("in") == before
    copied.index(exclude="aside", jobs=1)
    copied.duplicates().move("in/aside")
    assert copied.index(jobs=1).added == 0


def test_an_interrupted_move_is_listed_and_can_be_put_back(copied):
    def interrupt(task, done, total):
        raise KeyboardInterrupt

    before = contents("in")
    with pytest.raises(KeyboardInterrupt):
        copied.duplicates().move("aside", progress=interrupt)
    assert len(contents("in")) == len(copied) == 3
    with open("aside/moved.jsonl", "a") as torn:
        torn.write('{"file": "in/su')
    copied.duplicates().move("aside")
    assert (copied.put_back("aside").failed, contents("in")) == (0, before)


def test_a_file_that_cannot_be_removed_stays_in_one_place(copied, monkeypatch):
    def unlink(path, real=Path.unlink):
        if "aside" not in path.parts:
            raise PermissionError(errno.EACCES, "Permission denied")
        real(path)

    monkeypatch.setattr(Path, "unlink", unlink)
    assert copied.duplicates().move("aside").failed == 2
    assert (list(contents("aside")), len(copied)) == (["aside/moved.jsonl"], 4)


def test_judgements_keep_a_picture(copied):
    sort = {"a copy.png": "x", "sub/b.jpg": "y"}
    copied.studies.add(semblant.Study.of_sorts({"ann": sort, "bo": sort}, "pilot"))
    with semblant.open(copied.path, registry=semblant.Registry(disabled=["studies"])) as photos:
        moves = photos.duplicates().move("aside")
    assert notes(moves) == {"b.jpg": "people have judged it in a study"}
    assert sorted(copied.studies.get("pilot").items) == ["a.png", "sub/b.jpg"]


@pytest.mark.parametrize("line", ["mine", '{"file": "../x", "origin": "/x", "kept": null}'])
def test_a_list_of_another_kind_is_refused(line, copied):
    copied.duplicates(within=["a.png", "a copy.png"]).move("aside")
    header = Path("aside/moved.jsonl").read_text().splitlines()[0]
    Path("aside/moved.jsonl").write_text(line if line == "mine" else f"{header}\n{line}\n")
    for act in (copied.put_back, copied.duplicates().move):
        with pytest.raises(InputError, match="not a list that --move wrote"):
            act("aside")
    with pytest.raises(InputError, match="cannot read"):
        copied.put_back("nowhere")


def test_groups_can_be_pickled_and_then_move_nothing(copied):
    found = copied.duplicates()
    again = pickle.loads(pickle.dumps(found))
    assert (again, again.sheet().size) == (found, found.sheet().size)
    with pytest.raises(InputError, match="run `duplicates` again"):
        again.move("aside")


def test_some_files_return_alone_and_the_same_groups_move_them_again(copied):
    found = copied.duplicates()
    first, _ = found.move("aside")
    with pytest.raises(InputError, match="was not moved to"):
        copied.put_back("aside", only=first.source)
    assert len(copied.put_back("aside", only=first.target)) == 1
    assert copied.ids() == ["a copy.png", "a.png", "b.png"]
    found.narrowed(found[:1]).move("aside")
    assert (copied.ids(), first.target.exists()) == (["a.png", "b.png"], True)


def test_another_copy_can_be_kept_but_no_other_picture(copied):
    (a, a_copy), (b, b_copy) = found = copied.duplicates()
    with pytest.raises(InputError, match="not found to be copies"):
        found.narrowed([[a, b]])
    found.narrowed([[b_copy, b], [a, a_copy], [a_copy, a]]).move("aside")
    assert copied.ids() == ["a.png", "sub/b.jpg"]


def test_a_verdict_that_was_given_since_keeps_a_copy(copied):
    found = copied.duplicates()
    copied.verdicts.add(["b.png", "sub/b.jpg"])
    assert notes(found.move("aside")) == {"b.jpg": "you have said that it is not the same as b.png"}


def test_the_usual_folder_lies_outside_what_is_indexed(copied, registry, tmp_path):
    assert copied.duplicates().aside() == tmp_path / "store-copies"
    with semblant.open("in/.semblant", create=True, registry=registry) as inner:
        inner.index("in", views="layout/template", jobs=1)
        assert inner.duplicates().aside() == tmp_path / "in-copies"
