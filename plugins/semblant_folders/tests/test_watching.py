import threading

import pytest

import pictures
import semblant


@pytest.mark.slow
def test_watch_follows_changes_and_not_its_own_store(photos, registry):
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


def test_watch_runs_at_once_and_ends_when_it_is_stopped(empty, photos):
    reports = empty.watch(photos, views="yuv/histogram", jobs=1, stop=(stop := threading.Event()))
    assert next(reports).added == 12
    stop.set()
    assert list(reports) == []
