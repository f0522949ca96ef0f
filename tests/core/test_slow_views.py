"""Slow views are filled last, and what a search does meanwhile, through an extractor that is quick."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import pictures
import semblant

QUICK, SLOW = ["yuv/histogram", "mrsar/gaussian"], "slow/point"
hub = {}


@dataclass(frozen=True)
class Slow(semblant.Extractor):
    revision: str | None = field(default=None, repr=False)

    is_slow = True

    def fetch(self):
        hub["on_fetch"]()
        return replace(self, revision=self.revision or "first")

    def extract(self, image):
        assert self.revision
        return image.rgb.mean(axis=(0, 1))[None]

    def extract_text(self, texts):
        return np.array([[text.count(word) for word in ("red", "green", "blue")] for text in texts])


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("slow", Slow)

    @semblant.hookimpl
    def register_defaults(self, defaults):
        defaults.neural_views = (SLOW,)


@pytest.fixture
def store(tmp_path, monkeypatch):
    """`neural=True` gives it the slow view."""
    monkeypatch.setitem(hub, "on_fetch", lambda: None)
    monkeypatch.setattr("semblant.indexing.new_views.require_extra", lambda extra: None)
    registry = semblant.Registry([Plugin()])
    with semblant.open(tmp_path / "store", create=True, registry=registry) as collection:
        yield collection


def counts(collection):
    return [view["images"] for view in collection.info().views]


def interrupt():
    raise KeyboardInterrupt


def stopped(collection, photos, after):
    def progress(task, done, total):
        if SLOW in task and done == after:
            interrupt()

    with pytest.raises(KeyboardInterrupt):
        collection.index(photos, views=QUICK, neural=True, jobs=1, progress=progress)


def test_the_quick_views_are_searchable_before_the_model_is_even_fetched(store, photos):
    seen = []
    hub["on_fetch"] = lambda: seen.append((counts(store), store.search("grass/0.png", k=3)))
    report = store.index(photos, views=QUICK, neural=True, jobs=1)
    [(before, hits)] = seen
    assert (before, counts(store)) == ([12, 12, 0], [12, 12, 12])
    assert [hit.id[:5] for hit in hits] == ["grass"] * 3
    assert (report.added, report.updated, report.unchanged) == (12, 0, 0)
    assert store.search("grass/0.png").caveats == []


def test_a_partly_filled_view_is_left_out_and_that_is_said_once(store, photos, caplog):
    stopped(store, photos, after=5)
    hits = store.search("grass/0.png")
    assert hits == store.search("grass/0.png", views=QUICK)
    assert [record.getMessage() for record in caplog.records] == hits.caveats
    assert hits.caveats[0].startswith("slow/point holds 5 of 12 images, so it is left out;")


def test_words_search_what_is_filled_and_say_so(store, photos):
    stopped(store, photos, after=5)
    hits = store.search(text="green", k=12)
    assert len(hits) == 5
    assert "holds 5 of 12 images, so the others are not searched" in hits.caveats[0]
    with pytest.raises(semblant.InputError, match="5 of 12 images, too few for this search"):
        store.search("grass/0.png", text="green")


def test_a_few_new_pictures_do_not_put_a_view_out_of_use(store, photos):
    store.index(photos, views=QUICK, neural=True, jobs=1)
    pictures.picture("grass", 9).save(photos / "new.png")

    def progress(task, done, total):
        if task == "Indexing":
            interrupt()

    with pytest.raises(KeyboardInterrupt):
        store.index(jobs=1, progress=progress)
    hits = store.search("grass/0.png", k=4)
    assert "new.png" in [hit.id for hit in hits]
    assert "holds 12 of 13 images, so the others are ranked without it" in hits.caveats[0]


def test_a_plain_run_resumes_and_ends_as_if_it_had_never_stopped(store, photos):
    stopped(store, photos, after=5)
    report = store.index(jobs=1)
    assert (report.added, report.updated, report.unchanged) == (0, 7, 5)
    with semblant.open(":memory:", registry=store.registry) as whole:
        whole.index(photos, views=[*QUICK, SLOW], jobs=1)
        assert store.search("grass/0.png") == whole.search("grass/0.png")


def test_a_stopped_download_is_resumed_and_a_failed_one_keeps_the_quick_views(store, photos):
    def offline():
        raise semblant.SpecError("no network")

    hub["on_fetch"] = interrupt
    with pytest.raises(KeyboardInterrupt):
        store.index(photos, views=QUICK, neural=True, jobs=1)
    with pytest.raises(semblant.InputError, match="holds 0 of 12"):
        store.search(text="green")
    hub["on_fetch"] = offline
    with pytest.raises(semblant.SpecError, match="no network"):
        store.index(jobs=1)
    assert counts(store) == [12, 12]


def test_the_second_pass_neither_repeats_a_failure_nor_undoes_a_change(store, photos):
    def meanwhile():
        store.remove(["grass/0.png"])
        pictures.picture("water", 9).save(photos / "brick/0.png")

    (photos / "broken.png").write_bytes(b"no picture")
    hub["on_fetch"] = meanwhile
    report = store.index(photos, views=QUICK, neural=True, jobs=1)
    assert (len(report.failed), counts(store)) == (1, [11, 11, 10])


def test_views_that_differ_only_in_a_pin_have_names_of_their_own(store, photos):
    store.index(photos, views=[SLOW, "slow(revision=second)/point"], jobs=1)
    first, second = store.info().views
    assert (first["name"], second["name"]) == (SLOW, second["spec"])
    assert len(store.search("grass/0.png", views="slow(revision=second)/point", k=3)) == 3
