"""Judgements, verdicts and supplied vectors belong to a picture, whatever it is called."""

import itertools
import os
import random
import shutil
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import semblant

VIEW = "yuv/point"


def draw(path, content):
    """All files have one size and one date, as those from a camera or an archive may."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (2, 2), (content % 256, content // 256, 0)).save(path, "BMP")
    os.utime(path, (1, 1))


def sort(collection, subject, groups):
    collection.studies.add(semblant.Study.of_sorts({subject: groups}, "study"))


def groups(collection, subject="ann"):
    """Of the items that have an image."""
    study = collection.studies.get("study", only=[subject])
    present = {item for item, number in zip(study.items, study.numbers, strict=True) if number >= 0}
    return {item: group for _, item, group in study.records() if item in present}


def vectors(collection):
    found = collection.vectors("mine")
    return dict(zip(found.ids, found.array[:, 0].tolist(), strict=True))


@pytest.fixture
def judged(empty):
    """Four pictures. Each one's group and vector is its first number, and 1 is not 2."""
    for n in range(4):
        draw(f"p/{n}.bmp", n)
    empty.index("p", views=VIEW, jobs=1)
    sort(empty, "ann", {f"{n}.bmp": n for n in range(4)})
    empty.add_vectors("mine", empty.ids(), np.arange(4.0)[:, None])
    empty.verdicts.add(("1.bmp", "2.bmp"))
    return empty


def expect(collection, names):
    """`names` has the present id of each of the four pictures, or None."""
    collection.index(jobs=1)
    present = {name: n for n, name in enumerate(names) if name}
    assert groups(collection) == {name: str(n) for name, n in present.items()}
    assert vectors(collection) == present
    if names[1] and names[2]:
        assert [set(pair) for pair in collection.verdicts.list()] == [set(names[1:3])]
    assert collection.upkeep.check().faults == []


def test_a_picture_that_takes_a_deleted_one_s_name_keeps_its_own(judged):
    os.rename("p/2.bmp", "away.bmp")
    os.rename("p/3.bmp", "p/2.bmp")
    expect(judged, ["0.bmp", "1.bmp", None, "2.bmp"])
    assert judged.verdicts.list() == [("1.bmp", "2.bmp (no image)")]
    os.rename("away.bmp", "p/back.bmp")
    expect(judged, ["0.bmp", "1.bmp", "back.bmp", "2.bmp"])


def test_a_new_picture_with_a_deleted_one_s_name_is_judged_apart(judged):
    os.rename("p/2.bmp", "away.bmp")
    judged.index(jobs=1)
    draw("p/2.bmp", 99)
    expect(judged, ["0.bmp", "1.bmp", None, "3.bmp"])
    sort(judged, "bob", {"2.bmp": "new", "3.bmp": "old"})
    assert groups(judged) == {"0.bmp": "0", "1.bmp": "1", "3.bmp": "3"}
    sort(judged, "ann", {f"{n}.bmp": n for n in range(4)})
    assert groups(judged) == {"0.bmp": "0", "1.bmp": "1", "3.bmp": "3"}
    Path("own.csv").write_text(judged.studies.get("study").to_csv())
    assert judged.studies.read("own.csv", "study").added == 0
    os.rename("away.bmp", "p/back.bmp")
    expect(judged, ["0.bmp", "1.bmp", "back.bmp", "3.bmp"])
    assert groups(judged, "bob") == {"2.bmp": "new", "3.bmp": "old"}


def test_a_replacement_that_passed_for_an_edit_gives_way_to_the_original(judged, caplog):
    os.rename("p/2.bmp", "away.bmp")
    draw("p/2.bmp", 99)
    expect(judged, ["0.bmp", "1.bmp", "2.bmp", "3.bmp"])
    sort(judged, "bob", {"2.bmp": "new", "3.bmp": "old"})
    os.rename("away.bmp", "p/back.bmp")
    judged.index(jobs=1)
    assert groups(judged) == {"0.bmp": "0", "1.bmp": "1", "back.bmp": "2", "3.bmp": "3"}
    assert groups(judged, "bob") == {"2.bmp": "new", "3.bmp": "old"}
    assert (judged.verdicts.list(), vectors(judged)["back.bmp"]) == ([("1.bmp", "back.bmp")], 2)
    assert "the data of '2.bmp' goes back to the original" in caplog.text


def test_a_known_picture_that_is_written_over_another_is_no_edit_of_it(judged):
    shutil.copy("p/3.bmp", "p/0.bmp")
    expect(judged, [None, "1.bmp", "2.bmp", "3.bmp"])


def test_a_copied_folder_inherits_when_the_old_one_is_removed(judged):
    shutil.copytree("p", "new")
    judged.index("new", jobs=1)
    judged.remove("p")
    assert groups(judged) == {f"new/{n}.bmp": str(n) for n in range(4)}
    expect(judged, [f"new/{n}.bmp" for n in range(4)])


def test_an_edited_picture_leaves_and_returns_renamed(judged):
    draw("p/2.bmp", 77)
    judged.index(jobs=1)
    os.rename("p/2.bmp", "x.bmp")
    expect(judged, ["0.bmp", "1.bmp", None, "3.bmp"])
    Path("verdicts.csv").write_text(judged.verdicts.list().to_csv())
    judged.verdicts.read("verdicts.csv")
    os.rename("x.bmp", "p/x.bmp")
    expect(judged, ["0.bmp", "1.bmp", "x.bmp", "3.bmp"])


def test_a_verdict_on_a_picture_that_has_left_can_be_removed(judged):
    os.remove("p/2.bmp")
    judged.index(jobs=1)
    judged.verdicts.remove(*judged.verdicts.list())
    assert judged.verdicts.list() == []


@pytest.mark.parametrize("table", ["item,other\n0,3\n", "who,other,item\nann,0.BMP,p/3.bmp\n"])
def test_a_table_of_verdicts_names_pictures_as_a_table_of_sorts_does(table, judged):
    Path("verdicts.csv").write_text(table)
    judged.verdicts.read("verdicts.csv")
    assert ("0.bmp", "3.bmp") in judged.verdicts.list()


def test_vectors_that_the_caller_removes_with_their_id_are_gone(empty):
    empty.add_vectors("mine", ["a", "b"], np.eye(2))
    empty.remove("a")
    empty.add_vectors("other", ["a"], np.ones((1, 2)))
    assert empty.vectors("mine").ids == ["b"]


def test_the_id_of_a_file_cannot_be_given_to_other_pixels(judged):
    report = judged.add([("1.bmp", np.zeros((4, 4, 3), "uint8")), ("2.bmp", Path("p/2.bmp"))])
    assert ([failure.path for failure in report.failed], report.updated) == (["1.bmp"], 1)
    expect(judged, [f"{n}.bmp" for n in range(4)])
    assert len(judged) == 4


@pytest.mark.parametrize("forms", list(itertools.product(["NFC", "NFD"], repeat=3)))
def test_a_name_is_found_in_either_unicode_form(forms, empty):
    folder, name, typed = map(unicodedata.normalize, forms, ["été", "café.bmp", "été/café.bmp"])
    draw(f"p/{folder}/{name}", 1)
    draw("p/other.bmp", 2)
    empty.index("p", views=VIEW, jobs=1)
    assert empty.index(f"p/{typed}", jobs=1).unchanged == 1
    empty.add_vectors("mine", [typed], np.ones((1, 1)))
    empty.verdicts.add((f"p/{typed}", "other.bmp"))
    assert (typed in empty, len(empty), vectors(empty)) == (True, 2, {f"{folder}/{name}": 1})


def seeds(count):
    return [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, count))]


@dataclass(eq=False)
class Picture:
    content: int
    group: str | None = None


class Oracle:
    """Changes a folder at random, and follows each picture by itself."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.contents = itertools.count()
        self.files = {f"{n}.bmp": Picture(next(self.contents), str(n)) for n in range(8)}
        self.judged, self.away = list(self.files.values()), []
        self.names = [f"{folder}{n}.bmp" for folder in ("", "sub/") for n in range(10)]
        self.held = {}
        for name, picture in self.files.items():
            draw(f"p/{name}", picture.content)
        draw("p/stays.bmp", 60_000)

    def step(self):
        """A few changes between two runs of `index`."""
        self.held = dict(self.files)
        for _ in range(self.random.randint(1, 3)):
            self.random.choice([self.rename, self.swap, self.copy, self.delete, self.give_back])()
        # An edit is known by its place alone, so only a file that has lain still is edited.
        shared = [p.content for p in (*self.files.values(), *self.away)]
        for name, picture in self.files.items():
            still = self.held.get(name) is picture and shared.count(picture.content) == 1
            if still and self.random.random() < 0.15:
                picture.content = next(self.contents)
                draw(f"p/{name}", picture.content)

    def rename(self):
        if (old := self.any_file()) and (new := self.random.choice(self.names)) != old:
            self.put(new, self.files.pop(old))
            os.replace(f"p/{old}", f"p/{new}")

    def swap(self):
        if (a := self.any_file()) != (b := self.any_file()):
            self.files[a], self.files[b] = self.files[b], self.files[a]
            for old, new in ((a, "x"), (b, a), ("x", b)):
                os.replace(f"p/{old}", f"p/{new}")

    def copy(self):
        if (old := self.any_file()) and (new := self.random.choice(self.names)) != old:
            self.put(new, Picture(self.files[old].content))
            shutil.copy2(f"p/{old}", f"p/{new}")

    def delete(self):
        if name := self.any_file():
            self.away.append(self.files.pop(name))
            os.remove(f"p/{name}")

    def give_back(self):
        if self.away:
            picture = self.away.pop(self.random.randrange(len(self.away)))
            self.put(name := self.random.choice(self.names), picture)
            draw(f"p/{name}", picture.content)

    def put(self, name, picture):
        Path("p", name).parent.mkdir(exist_ok=True)
        self.away += [self.files[name]] if name in self.files else []
        self.files[name] = picture

    def any_file(self):
        return self.random.choice(sorted(self.files)) if self.files else None

    def shown(self):
        """The group of each judged picture that some file shows, by its content."""
        there = {picture.content for picture in self.files.values()}
        return {p.content: p.group for p in self.judged if p.content in there}


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(12))
def test_any_changes_leave_each_picture_with_its_own(seed, empty):
    oracle = Oracle(seed)
    empty.index("p", views=VIEW, jobs=1)
    sort(empty, "ann", {name: picture.group for name, picture in oracle.files.items()})
    empty.add_vectors("mine", list(oracle.files), np.arange(8.0)[:, None])
    empty.add_vectors("mine", ["stays.bmp"], [[-1.0]])
    empty.verdicts.add(*((f"{n}.bmp", "stays.bmp") for n in range(8)))
    for _ in range(25):
        oracle.step()
        empty.index(jobs=1)
        content = {name: picture.content for name, picture in oracle.files.items()}
        assert {content[item]: group for item, group in groups(empty).items()} == oracle.shown()
        own = {content[item]: f"{v:.0f}" for item, v in vectors(empty).items() if v >= 0}
        assert own == oracle.shown()
        sides = [name for pair in empty.verdicts.list() for name in pair if name in content]
        assert sorted(content[name] for name in sides) == sorted(oracle.shown())
    assert empty.upkeep.check().faults == []


class TwinOracle:
    """Renames, edits and puts away files of which most have exact twins, with the same date too."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.contents = itertools.count(100)
        self.names = [f"{folder}/{n}.bmp" for folder in "abc" for n in range(5)]
        self.files = {
            name: Picture(n % 3, str(n)) for n, name in enumerate(self.random.sample(self.names, 9))
        }
        self.away = []
        for name, picture in self.files.items():
            draw(f"p/{name}", picture.content)
        draw("p/stays.bmp", 60_000)

    def step(self):
        held = dict(self.files)
        for _ in range(self.random.randint(1, 4)):
            name, other = self.random.sample(self.names, 2)
            picture = self.take(name)
            if picture is None and self.away and self.random.random() < 0.7:
                picture = self.away.pop(self.random.randrange(len(self.away)))
            if displaced := self.take(other):
                self.put(name, displaced) if self.random.random() < 0.5 else self.away.append(
                    displaced
                )
            if picture:
                self.put(other, picture)
        for name, picture in self.files.items():
            if held.get(name) is picture and self.random.random() < 0.05:
                picture.content = next(self.contents)
                draw(f"p/{name}", picture.content)

    def take(self, name):
        if picture := self.files.pop(name, None):
            os.rename(f"p/{name}", picture.group)
        return picture

    def put(self, name, picture):
        self.files[name] = picture
        os.renames(picture.group, f"p/{name}")


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(6))
def test_any_changes_leave_each_twin_with_its_own(seed, empty):
    oracle = TwinOracle(seed)
    empty.index("p", views=VIEW, jobs=1)
    sort(empty, "ann", {name: picture.group for name, picture in oracle.files.items()})
    empty.add_vectors("mine", [*oracle.files, "stays.bmp"], np.arange(10.0)[:, None])
    empty.fields.set({name: {"sku": picture.group} for name, picture in oracle.files.items()})
    for _ in range(20):
        oracle.step()
        empty.index(jobs=1)
        own = {name: picture.group for name, picture in oracle.files.items()}
        assert {name: empty.fields.get(name).get("sku") for name in own} == own
        assert groups(empty) == own
        assert vectors(empty) == {name: int(n) for name, n in own.items()} | {"stays.bmp": 9}
        assert sorted(row["sku"] for row in empty.fields.waiting()) == sorted(
            p.group for p in oracle.away
        )
    assert empty.upkeep.check().faults == []


def test_a_query_file_replaced_with_the_same_size_and_date_is_read_again(judged):
    draw("p/red.bmp", 200)
    judged.index(jobs=1)
    draw("p/0.bmp", 200)
    [best] = judged.search("p/0.bmp", k=1, criterion="euclidean")
    assert (best.id, best.distance) == ("red.bmp", pytest.approx(0, abs=1e-9))


def test_a_verdict_takes_an_id_for_no_path(judged):
    with pytest.raises(semblant.InputError, match="no item"):
        judged.verdicts.add([semblant.Id("p/0.bmp"), "3.bmp"])
