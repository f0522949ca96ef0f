"""The store against a plain model, through any order of add, edit, move, remove and reopen."""

import itertools
import os
import tempfile
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from hypothesis import stateful
from hypothesis import strategies as st
from PIL import Image

import semblant
from pictures import encoded

VIEW = "yuv/point"
REGISTRY = semblant.Registry()
names = st.sampled_from(["a.png", "b.png", "c.png", "x/a.png", "x/b.png", "x/y/\u00e9.png"])
given_ids = st.sampled_from(["sku-1", "sku-2"])
greys = st.integers(1, 6).map(lambda step: 40 * step)


def flat(grey):
    return Image.new("L", (2, 2), grey)


class Store(stateful.RuleBasedStateMachine):
    """A picture is one flat grey, so its distance from black tells whose model an item has."""

    def __init__(self):
        super().__init__()
        self.temporary = tempfile.TemporaryDirectory()
        self.home = Path(self.temporary.name, "home")
        self.clock = itertools.count(1)
        self.files, self.indexed, self.given = {}, {}, {}
        self.collection = semblant.open(self.home / "store", create=True, registry=REGISTRY)
        # Blocks so small that a few items already span several.
        self.collection._workspace.write(lambda contents: setattr(contents.manifest, "span", 3))
        self.write("stays.png", 255)
        self.collection.index(self.home / "photos", views=VIEW, jobs=1)
        self.indexed = dict(self.files)

    def teardown(self):
        self.collection.close()
        self.temporary.cleanup()

    def path(self, name):
        path = self.home / "photos" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, grey):
        self.path(name).write_bytes(encoded(flat(grey)))
        os.utime(self.path(name), (0, next(self.clock)))
        self.files[name] = grey

    @stateful.rule(
        changes=st.lists(st.tuples(names, st.none() | names | greys), min_size=1, max_size=5)
    )
    def change_files_and_index(self, changes):
        """A grey adds or edits a file, a name moves it, and None deletes it."""
        for name, change in changes:
            if isinstance(change, int):
                self.write(name, change)
            elif name in self.files and change is None:
                self.path(name).unlink()
                del self.files[name]
            elif name in self.files:
                self.path(name).replace(self.path(change))
                self.files[change] = self.files.pop(name)
        report = self.collection.index(jobs=1)
        assert report.added - report.removed == len(self.files) - len(self.indexed)
        assert report.added + report.updated + report.moved + report.unchanged == len(self.files)
        self.indexed = dict(self.files)

    @stateful.rule(item=given_ids, grey=greys)
    def add(self, item, grey):
        self.collection.add([(item, flat(grey))])
        self.given[item] = grey

    @stateful.rule(item=names | given_ids)
    def remove(self, item):
        if self.indexed.pop(item, None) or self.given.pop(item, None):
            assert self.collection.remove(item).removed == 1

    @stateful.rule(moving=st.booleans())
    def reopen(self, moving):
        self.collection.close()
        if moving:
            self.home = self.home.rename(self.home.with_name(f"home {next(self.clock)}"))
        self.collection = semblant.open(self.home / "store", registry=REGISTRY)

    @stateful.invariant()
    def agrees_with_the_model(self):
        hits = self.collection.search(flat(0), criterion="euclidean", k=99)
        model = self.indexed | self.given
        assert {hit.id: hit.path for hit in hits} == {
            item: self.path(item).resolve() if item in self.indexed else None for item in model
        }
        np.testing.assert_allclose(
            [h.distance**0.5 for h in hits], [model[h.id] for h in hits], rtol=1e-4
        )
        assert self.collection.upkeep.check().faults == []


@pytest.mark.parametrize("examples", [2, pytest.param(12, marks=pytest.mark.slow)])
def test_a_store_behaves_as_its_model(examples):
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("quick"),
        max_examples=examples,
        stateful_step_count=15,
        suppress_health_check=[hypothesis.HealthCheck.too_slow],
    )
    hypothesis.stateful.run_state_machine_as_test(Store, settings=settings)
