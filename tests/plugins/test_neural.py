"""The real models. `make test-all` runs these, and downloads them."""

import importlib.resources
import shutil

import numpy as np
import pytest
from PIL import Image

import semblant

pytestmark = pytest.mark.neural

SAMPLES = {"cat": "chelsea.png", "rocket": "rocket.jpg", "cup of coffee": "coffee.png"}


def sample(name):
    with Image.open(importlib.resources.files("skimage") / "data" / SAMPLES[name]) as image:
        return image.convert("RGB")


@pytest.fixture(scope="module")
def neural():
    with semblant.open(":memory:") as collection:
        report = collection.add([(name, sample(name)) for name in SAMPLES], neural=True)
        assert (report.added, report.failed) == (3, [])
        yield collection


def test_neural_adds_both_models_to_the_default_views_with_their_revisions(neural):
    *others, dino, siglip = neural.info().views
    assert len(others) == len(semblant.DEFAULT_VIEWS)
    assert (dino["name"], dino["text"], siglip["name"], siglip["text"]) == (
        "dinov2/point",
        False,
        "siglip/point",
        True,
    )
    assert all(
        len(view["spec"].split('revision="')[1].split('"')[0]) == 40 for view in (dino, siglip)
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_words_and_a_grey_mirrored_copy_find_their_picture(neural, name):
    assert neural.search(text=name)[0].id == name
    changed = sample(name).convert("L").transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    assert neural.search(changed)[0].id == name


def test_the_vector_is_the_models_own_class_token(neural, registry):
    import torch
    import transformers

    image = sample("cat").resize((224, 224))
    pixels = (np.asarray(image) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    with torch.no_grad():
        expected = (
            model(torch.tensor(pixels.transpose(2, 0, 1)[None]).float()).pooler_output[0].numpy()
        )
    [found] = registry.extractors.build("dinov2").extract_batch(
        [semblant.Pixels(image, image.size)]
    )
    assert np.corrcoef(found.values[0], expected)[0, 1] > 0.999


def test_patch_tokens_feed_other_densities_in_worker_processes(neural, empty):
    views = ["dinov2(tokens=patches)/gaussian(diagonal=True)", "dinov2(tokens=patches)/mixture(4)"]
    empty.add([(name, sample(name)) for name in SAMPLES], views=views, jobs=2)
    for view in views:
        assert empty.search(sample("cat"), region=(100, 50, 250, 200), views=view)[0].id == "cat"


def test_a_model_in_a_folder_is_pinned_and_its_absence_starts_no_download(neural, empty, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache("facebook/dinov2-small", "config.json").removesuffix(
        "config.json"
    )
    folder = shutil.copytree(cached, tmp_path / "model")
    empty.add([(name, sample(name)) for name in SAMPLES], views=f"neural('{folder}')/point")
    np.testing.assert_allclose(
        empty.distances().matrix, neural.distances(views="dinov2/point").matrix, atol=2e-3
    )
    with (folder / "model.safetensors").open("ab") as weights:
        weights.write(b"other")
    with pytest.raises(semblant.PluginError, match="not the one that this view was made with"):
        empty.search(sample("cat"))
    shutil.rmtree(folder)
    with pytest.raises(semblant.PluginError, match="not on this machine"):
        empty.search(sample("cat"))
    assert empty.search("cat", k=2)
