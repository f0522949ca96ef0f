import os
import shutil
import sys
import threading
import zipfile
from pathlib import Path

import pytest

import pictures
import semblant


@pytest.mark.slow
@pytest.mark.parametrize("has_notices", [True, False])
def test_watch_follows_changes_and_not_its_own_store(photos, registry, has_notices, monkeypatch):
    if not has_notices:
        monkeypatch.setitem(sys.modules, "watchfiles", None)
    stop = threading.Event()
    (timer := threading.Timer(60, stop.set)).start()
    with semblant.open(photos / "store", create=True, registry=registry) as collection:
        reports = collection.watch(photos, views="yuv/histogram", jobs=1, stop=stop)
        assert next(reports).added == 12
        pictures.save(pictures.scene(0), photos / "new/folder/a.png")
        assert next(reports).added == 1
        (photos / "brick/0.png").rename(photos / "b.png")
        assert next(reports).moved == 1
        threading.Timer(1.5, stop.set).start()
        assert list(reports) == []
    timer.cancel()


@pytest.fixture
def watch(empty):
    """Starts a watch, and gives a function that runs it until there are so many items."""
    stop = threading.Event()
    (timer := threading.Timer(60, stop.set)).start()

    def start(*paths):
        reports = empty.watch(paths, views="yuv/histogram", jobs=1, stop=stop)
        return lambda count: any(len(empty) == count for _ in reports)

    yield start
    timer.cancel()


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["own", "own\udce9"])
def test_watch_survives_any_name(watch, folder):
    pictures.save(pictures.poster(0), Path(folder, "a.png"))
    reaches = watch(folder)
    assert reaches(1)
    for count, name in enumerate(["caf\udce9.png", "d\udce9/b.png", "c.png"], start=2):
        pictures.save(pictures.poster(count), Path(folder, name))
        assert reaches(count)


@pytest.mark.slow
def test_watch_follows_a_folder_that_is_replaced_and_a_file_that_is_away(watch):
    for number, name in enumerate(["own/a.png", "single.png"]):
        pictures.save(pictures.poster(number), Path(name))
    reaches = watch("own", "single.png")
    assert reaches(2)
    os.rename("single.png", "away")
    shutil.rmtree("own")
    for number in range(2, 6):
        pictures.save(pictures.poster(number), Path(f"own/inner/{number}.png"))
        assert reaches(number)


@pytest.mark.slow
def test_watch_follows_an_archive_that_is_replaced(watch):
    reaches = watch("a.zip")
    for count in range(1, 4):
        with zipfile.ZipFile("draft", "w") as file:
            for number in range(count):
                file.writestr(f"{number}.png", pictures.encoded(pictures.poster(number)))
        os.replace("draft", "a.zip")
        assert reaches(count)


@pytest.mark.slow
def test_watch_runs_at_once_and_ends_when_it_is_stopped(empty, photos):
    reports = empty.watch(photos, views="yuv/histogram", jobs=1, stop=(stop := threading.Event()))
    assert next(reports).added == 12
    stop.set()
    assert list(reports) == []
