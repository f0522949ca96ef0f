import importlib.metadata
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import pictures
import semblant


@dataclass(frozen=True)
class Rows(semblant.Extractor):
    gain: float = 1.0

    def extract(self, image):
        return self.gain * image.rgb.mean(axis=1)


class Laplace(semblant.Density):
    def fit(self, samples):
        return {"median": np.median(samples, axis=0)}

    def log_density(self, models, samples):
        return -np.abs(samples - models["median"][:, None]).sum(axis=2)


class Manhattan(semblant.Criterion):
    def distance(self, query, model):
        return np.abs(query.model["median"] - model["median"]).sum()


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("rows", Rows)

    @semblant.hookimpl
    def register_densities(self, densities):
        densities.add("laplace", Laplace)

    @semblant.hookimpl
    def register_criteria(self, criteria):
        criteria.add("kl", Manhattan, family="laplace")


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("criterion", ["ml", "bayes", "kl"])
def test_a_private_plugin_indexes_and_searches(criterion, jobs, photos):
    with semblant.open(":memory:", registry=semblant.Registry([Plugin()])) as collection:
        assert collection.index(photos, views="rows(gain=2)/laplace", jobs=jobs).added == 12
        hits = collection.search(pictures.picture("grass", 9), criterion=criterion, k=4)
    assert sorted(pictures.ids(hits)) == [f"grass/{n}.png" for n in range(4)]


def test_registries_are_independent():
    assert "rows" in semblant.Registry([Plugin()]).extractors.names()
    assert "rows" not in semblant.Registry().extractors.names()
    assert semblant.Registry(installed=False).extractors.names() == []


def test_a_duplicate_names_both_owners_and_adds_nothing():
    class Clash(Plugin):
        @semblant.hookimpl
        def register_criteria(self, criteria):
            criteria.add("kl", Manhattan, family="gaussian")

    registry = semblant.Registry()
    with pytest.raises(
        semblant.PluginError, match=r"semblant_plugins and Clash both .* 'kl' for gaussian"
    ):
        registry.add(Clash())
    assert "rows" not in registry.extractors.names()


def test_a_misspelt_hook_is_reported():
    class Misspelt:
        @semblant.hookimpl
        def register_extractor(self, extractors): ...

    with pytest.raises(semblant.PluginError, match="did you mean 'register_extractors'"):
        semblant.Registry([Misspelt()])


def test_a_broken_installed_plugin_leaves_the_rest(monkeypatch):
    installed = list(importlib.metadata.entry_points(group="semblant"))
    broken = importlib.metadata.EntryPoint("aaa", "no_such_module", "semblant")
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: [broken, *installed])
    registry = semblant.Registry()
    [problem] = registry.problems
    assert "no_such_module" in problem
    assert "yuv" in registry.extractors.names()
    assert semblant.Inventory.of(registry).problems == [problem]


def test_a_broken_lazy_component_fails_only_when_used():
    class Lazy:
        @semblant.hookimpl
        def register_extractors(self, extractors):
            extractors.add("ghost", "no_such_module:Ghost")
            extractors.add("wrong", Laplace)

    registry = semblant.Registry([Lazy()])
    with pytest.raises(semblant.PluginError, match="ghost of Lazy cannot be loaded"):
        registry.extractors.build("ghost")
    with pytest.raises(semblant.PluginError, match=r"subclass of semblant\.Extractor"):
        registry.extractors.build("wrong")


def test_a_view_whose_plugin_is_gone_leaves_the_others_working(tmp_path, photos, caplog):
    with semblant.open("store", create=True, registry=semblant.Registry([Plugin()])) as collection:
        collection.index(photos, views=["rows/laplace", "yuv/histogram"], jobs=1)
    with semblant.open("store") as collection:
        with pytest.raises(semblant.SpecError, match="rows/laplace needs a plugin that is missing"):
            collection.search("brick/0.png", views="rows/laplace")
        assert collection.search("brick/0.png", k=1)[0].id.startswith("brick/")
        assert "rows/laplace" in caplog.text
        assert collection.remove(views="rows/laplace").views == ["rows/laplace"]


def test_models_of_another_version_are_not_mixed_with_new_ones(photos, monkeypatch):
    with semblant.open(":memory:", registry=semblant.Registry([Plugin()])) as collection:
        collection.index(photos, views="rows/laplace", jobs=1)
        monkeypatch.setattr(Rows, "version", 2)
        with pytest.raises(semblant.SpecError, match="other versions of its components"):
            collection.search("brick/0.png")


@pytest.mark.slow
def test_a_script_needs_no_main_guard(photos, tmp_path):
    (tmp_path / "script.py").write_text(
        "import semblant\n"
        "class Corner(semblant.Extractor):\n"
        "    def extract(self, image): return image.rgb[0]\n"
        "class Mine:\n"
        "    @semblant.hookimpl\n"
        "    def register_extractors(self, extractors): extractors.add('corner', Corner)\n"
        "photos = semblant.open(':memory:', registry=semblant.Registry([Mine()]))\n"
        "print(photos.index('photos', views='corner/point', jobs=2).added)\n"
    )
    run = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("12\n", "")


class Scorer(semblant.Component):
    kind = "scorer"


class Host:
    """It declares a kind and a hook, and adds a method and a property."""

    class Specs:
        @semblant.kindspec("scorer")
        def register_scorers(self, scorers): ...

        @semblant.hookspec
        def greet(self, name, collection): ...

    @semblant.hookimpl
    def register_hooks(self, hooks):
        hooks.add(self.Specs)

    @semblant.hookimpl
    def register_methods(self, methods):
        methods.add("first_ids", lambda collection, count: collection.ids()[:count])
        methods.add_property("basket", lambda collection: [])


class Guest:
    @semblant.hookimpl
    def register_scorers(self, scorers):
        scorers.add("plain", Scorer)

    @semblant.hookimpl
    def greet(self, name):
        return f"hello, {name}"


def test_a_plugin_declares_kinds_and_hooks_for_others():
    registry = semblant.Registry([Host(), Guest()])
    assert registry.scorers.build("plain") == Scorer()
    [(owner, greet)] = registry.implementations("greet")
    assert (owner, greet(name="you", collection=None)) == ("Guest", "hello, you")
    with pytest.raises(semblant.PluginError, match="which is no hook"):
        semblant.Registry([Guest()])


def test_a_plugin_adds_methods_and_properties_to_its_registrys_collections():
    with semblant.open(":memory:", registry=semblant.Registry([Host()])) as collection:
        collection.add_vectors("own", ["a", "b", "c"], np.eye(3))
        collection.basket.append(1)
        assert (collection.first_ids(2), collection.basket) == (["a", "b"], [1])
        assert "first_ids" in dir(collection)
    with semblant.open(":memory:") as collection:
        assert not hasattr(collection, "first_ids")
        with pytest.raises(semblant.PluginError, match="has no 'basket'; check the name"):
            collection.basket.clear()


def test_two_plugins_cannot_add_one_method():
    class Rival:
        @semblant.hookimpl
        def register_methods(self, methods):
            methods.add("first_ids", len)

    with pytest.raises(semblant.PluginError, match=r"Host and Rival both .*\.first_ids"):
        semblant.Registry([Host(), Rival()])


def test_plugins_are_disabled_by_argument_or_environment(monkeypatch):
    assert semblant.Registry(disabled=["lmdb"]).stores.names() == []
    monkeypatch.setenv("SEMBLANT_DISABLE", "builtins, lmbd")
    registry = semblant.Registry()
    assert (registry.extractors.names(), registry.stores.names()) == ([], ["lmdb"])
    assert registry.problems == ["there is no plugin 'lmbd' to disable; did you mean 'lmdb'?"]
