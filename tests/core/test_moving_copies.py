"""`Duplicates.move` and `put_back`: whatever happens, no file and no judgement is lost."""

import errno
import os
import pickle
import shutil
from pathlib import Path

import pytest

import pictures
import semblant
from semblant import InputError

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


def test_sidecars_go_along_unless_another_file_may_own_them(copied):
    for name in ("a copy.xmp", "sub/b.jpg.json", "sub/b.xmp", "sub/b.cr2"):
        Path("in", name).write_text(name)
    before = contents("in")
    copied.duplicates().move("aside")
    assert sorted(contents("in")) == ["in/a.png", "in/b.png", "in/sub/b.cr2", "in/sub/b.xmp"]
    copied.put_back("aside")
    assert (contents("in"), len(copied)) == (before, 4)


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
    assert notes(copied.duplicates().move("aside")) == {"b.jpg": "people have judged it in a study"}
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
