import shlex
from pathlib import Path

import pytest

import pictures


@pytest.fixture
def copied(program):
    for name in ("train/a.png", "train/b.jpg", "test/c.jpg"):
        pictures.save(pictures.scene(0, (64, 48)), Path("my pictures", name))
    program("index", "my pictures", "--view", "layout/template", "--jobs", 1)
    return program


def test_the_command_that_move_prints_puts_the_files_back(copied):
    before = copied.json("duplicates", "--against", "test", "--keep", "test")
    assert (before[0]["id"], before[0]["against"]) == ("test/c.jpg", True)
    printed = copied("duplicates", "--keep", "test", "--move", "set aside").stdout
    assert [path.name for path in Path("my pictures").glob("*/*")] == ["c.jpg"]
    assert "2 files put back" in copied(*shlex.split(printed.split("undo it: semblant")[1])).stdout
    assert copied.json("duplicates", "--against", "test", "--keep", "test") == before


def test_a_file_that_cannot_go_back_fails_the_command(copied):
    copied("duplicates", "--move", "aside")
    pictures.save(pictures.scene(1), Path("my pictures/train/b.jpg"))
    assert (
        "another file has its name" in copied("duplicates", "--put-back", "aside", status=1).stdout
    )


@pytest.mark.parametrize(
    "words",
    ["--edited --move aside", "--put-back aside --keep best", "--verdicts --against test"],
)
def test_options_that_would_be_ignored_are_refused(words, copied):
    assert "does not go with" in copied("duplicates", *words.split(), status=2).stderr
