"""Every built-in passes `semblant.testing.check`, however it is named."""

import io
import subprocess
import sys
from dataclasses import dataclass

import pillow_heif
import pytest

import pictures
import semblant
from semblant import InputError, PluginError, SpecError
from semblant.testing import check
from semblant_plugins.criteria.cosine import PointCosine
from semblant_plugins.extractors.yuv import Yuv

NEURAL = {
    "dinov2": "dinov2",
    "siglip": "siglip",
    "neural": "neural('facebook/dinov2-small', tokens=patches, side=56)",
}
SPECS = {
    "dln": "dln(steps=1500)",
    "rescore": "rescore(dct/mixture, 20)",
    "verify": "verify(layout/template)",
}
# They need a store with regions, which their plugin's tests have.
OF_REGIONS = ("objects", "words")
BUILT_IN = sorted(
    {
        (entry.kind, entry.name)
        for catalogue in semblant.Registry().catalogues().values()
        for entry in catalogue
        if entry.name not in (*NEURAL, *OF_REGIONS, "heif", "dask") and entry.kind != "source"
    }
)


def is_slow(kind, name):
    """Each of these kinds has a quick test in `test_broken` or `test_broken_stages`."""
    return kind in ("reranker", "mapper", "comparer") or name in ("match", "structure", "dln")


@pytest.mark.parametrize(
    ("kind", "name"),
    [pytest.param(*pair, marks=[pytest.mark.slow] * is_slow(*pair)) for pair in BUILT_IN],
)
def test_a_built_in_passes(kind, name, registry):
    check(SPECS.get(name, name), kind=kind, registry=registry)


@pytest.mark.neural
@pytest.mark.parametrize("spec", NEURAL.values())
def test_a_neural_extractor_passes(spec, registry):
    check(spec, registry=registry)


@pytest.mark.parametrize("view", semblant.DEFAULT_VIEWS)
def test_the_default_views_pass_with_their_own_settings(view, registry):
    extractor, density = view.split("/")
    check(extractor, registry=registry)
    check(density, extractor=extractor, registry=registry)


@pytest.mark.parametrize("density", ["histogram", "gaussian", "gaussian(diagonal=True)", "mixture"])
def test_the_default_criterion_passes(density, registry):
    check("kl(symmetric=True)", density=density, registry=registry)


def test_heif_passes_on_a_file_of_its_own_and_asks_for_one(registry, tmp_path):
    file = io.BytesIO()
    pillow_heif.from_pillow(pictures.scene(0)).save(file)
    (tmp_path / "scene.heic").write_bytes(file.getvalue())
    check("heif", files=[file.getvalue(), "scene.heic"], registry=registry)
    with pytest.raises(InputError, match=r"no \.heic file to try; give some as files"):
        check("heif", registry=registry)


def test_a_class_or_an_instance_is_found_in_the_registry(registry):
    check(Yuv(stride=2), registry=registry)
    check(PointCosine, registry=registry)


def test_an_unregistered_criterion_needs_a_density(registry):
    class Mine(PointCosine):
        pass

    check(Mine, density="point(spread=True)", registry=registry)
    with pytest.raises(InputError, match="Mine is registered for no density; name one"):
        check(Mine, registry=registry)


@pytest.mark.parametrize(
    ("component", "options", "error", "message"),
    [
        ("mrsr", {}, SpecError, "did you mean 'mrsar'"),
        ("yuv", {"kind": "extractors"}, InputError, "did you mean 'extractor'"),
        ("cosine", {"density": "gaussian"}, SpecError, "does not work on gaussian"),
        ("template", {"extractor": "yuv"}, InputError, "takes no extractor at hand"),
        ("dask", {}, InputError, "start some, and give address="),
        (object(), {}, InputError, "is no component"),
    ],
)
def test_a_mistake_in_the_call_is_named(component, options, error, message, registry):
    with pytest.raises(error, match=message):
        check(component, registry=registry, **options)


def test_a_name_of_two_kinds_needs_its_kind():
    class Plugin:
        @semblant.hookimpl
        def register_extractors(self, extractors):
            extractors.add("point", semblant.Extractor)

    registry = semblant.Registry([Plugin()])
    with pytest.raises(SpecError, match="give kind='extractor' or kind='density'"):
        check("point", registry=registry)
    check("point", kind="density", registry=registry)
    with pytest.raises(PluginError, match="an extractor defines extract"):
        check("point", kind="extractor", registry=registry)


@pytest.mark.slow
def test_it_needs_no_test_runner():
    script = "import semblant, sys; semblant.testing.check('map'); print('pytest' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@dataclass(frozen=True)
class Greeter(semblant.Component):
    kind = "greeter"
    word: str = "hello"


def check_greeter(trial):
    with semblant.testing.rule("it says something", "give it a word"):
        semblant.testing.require(trial.component.word, "it is silent")


def test_a_declared_kind_brings_its_own_checks():
    class Kinds:
        @semblant.kindspec("greeter", checks=f"{__name__}:check_greeter")
        def register_greeters(self, greeters): ...

    class Plugin:
        @semblant.hookimpl
        def register_hooks(self, hooks):
            hooks.add(Kinds)

        @semblant.hookimpl
        def register_greeters(self, greeters):
            greeters.add("greeter", Greeter)

    registry = semblant.Registry([Plugin()])
    check("greeter", registry=registry)
    with pytest.raises(PluginError, match="Greeter breaks the rule that it says something"):
        check("greeter(word='')", registry=registry)
