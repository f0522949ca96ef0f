"""The real models. `make test-all` runs these, and downloads them."""

import fnmatch
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import skimage.data
from PIL import Image

import semblant
from semblant_plugins.networks import hub, runtime

pytestmark = pytest.mark.neural

DINO = "facebook/dinov2-small"
SAMPLES = {"cat": "chelsea", "rocket": "rocket", "cup of coffee": "coffee"}


def sample(name):
    return Image.fromarray(getattr(skimage.data, SAMPLES[name])())


@pytest.fixture(scope="module")
def neural():
    with semblant.open(":memory:") as collection:
        report = collection.add([(name, sample(name)) for name in SAMPLES], neural=True)
        assert (report.added, report.failed) == (3, [])
        yield collection


def test_neural_adds_both_models_to_the_default_views_with_their_revisions(neural):
    *others, dino, siglip, regions = neural.info().views
    assert regions["spec"].split("/regions")[0] == (
        siglip["spec"].split("/point")[0].replace('"image"', '"patches"')
    )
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


@pytest.mark.parametrize("name", ["dinov2", "siglip"])
def test_a_view_from_before_precisions_gives_the_models_own_tokens(neural, registry, name):
    import torch
    import transformers

    image = sample("cat").resize((224, 224))
    folder = hub.folder(registry.extractors.build(name).model, None)
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder)
    with torch.no_grad():
        pixels = processor(image, do_resize=False, return_tensors="pt")
        own = getattr(model, "get_image_features", model)(**pixels)
    patches = own.last_hidden_state[0, int(name == "dinov2") :]
    for tokens, expected in (("image", own.pooler_output), ("patches", patches)):
        stored = registry.extractors.build(f'{name}(tokens={tokens}, revision="{folder.name}")')
        for extractor in (stored, stored.fetch()):
            [found] = extractor.extract_batch([semblant.Pixels(image, image.size)])
            np.testing.assert_allclose(found.values, expected, atol=1e-3)


def test_patch_tokens_feed_other_densities_in_worker_processes(neural, empty):
    views = ["dinov2(tokens=patches)/gaussian(diagonal=True)", "dinov2(tokens=patches)/mixture(4)"]
    empty.add([(name, sample(name)) for name in SAMPLES], views=views, jobs=2)
    for view in views:
        assert empty.search(sample("cat"), region=(100, 50, 250, 200), views=view)[0].id == "cat"


def test_int8_is_recorded_and_close_to_float32(neural, empty):
    views = [f"{name}(precision=float32)/point" for name in ("dinov2", "siglip")]
    empty.add([(name, sample(name)) for name in SAMPLES], views=views)
    for stored in neural.info().views[-3:-1]:
        assert 'precision="int8"' in stored["spec"]
        rough, exact = (c.distances(views=stored["name"]).matrix for c in (neural, empty))
        assert 0 < np.abs(rough - exact).max() < 0.02


def test_words_give_the_models_own_vector(neural, registry):
    import torch
    import transformers

    folder = hub.folder("google/siglip-base-patch16-224", None)
    phrases = ["żółw, on a beach/dune", "a photo of żółw, on a beach/dune."]
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(
        phrases, padding="max_length", return_tensors="pt"
    )
    with torch.no_grad():
        own = (
            transformers.AutoModel.from_pretrained(folder).get_text_features(**tokens).pooler_output
        )
    found = registry.extractors.build("siglip").extract_text(["Żółw, on a beach/dune"])
    np.testing.assert_allclose(found[0], torch.nn.functional.normalize(own).mean(0), atol=1e-5)


def test_a_pooled_patch_is_the_models_own(neural, registry):
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained(
        hub.folder("google/siglip-base-patch16-224", None)
    )
    tokens = np.random.default_rng(0).normal(size=(3, 768)).astype(np.float32)
    with torch.no_grad():
        own = model.vision_model.head(torch.tensor(tokens)[:, None])
    patches, whole = map(registry.extractors.build, ("siglip(tokens=patches)", "siglip"))
    np.testing.assert_allclose(patches.projection(whole)(tokens), own, atol=1e-3)
    assert patches.projection(registry.extractors.build("dinov2")) is None


def test_regions_take_no_second_forward_pass(neural, empty, monkeypatch):
    passes, look = [], runtime.ImageTower.look
    monkeypatch.setattr(
        runtime.ImageTower,
        "look",
        lambda self, squares: passes.extend(squares) or look(self, squares),
    )
    empty.add({name: sample(name).rotate(5) for name in SAMPLES}, neural=True, jobs=1)
    assert len(passes) == 2 * len(SAMPLES)


def test_a_box_and_words_find_and_locate_a_cat_in_another_picture(neural, empty):
    collage = sample("rocket")
    collage.paste(sample("cat").resize((220, 150)), (20, 250))
    empty.add(
        {"rocket": sample("rocket"), "collage": collage, "cup": sample("cup of coffee")},
        neural=True,
    )
    mirrored = sample("cat").transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    for query in ({"images": mirrored, "region": (80, 20, 320, 260)}, {"text": "cat"}):
        [hit] = empty.search(**query, locate=True, k=1)
        x, y, width, height = hit.box
        assert hit.id == "collage"
        assert 20 < x + width / 2 < 240
        assert 250 < y + height / 2 < 400


def test_a_search_imports_neither_pytorch_nor_the_hub(neural, empty):
    empty.add({"cat": sample("cat")}, views=semblant.NEURAL_VIEWS)
    sample("rocket").save("query.png")
    program = (
        f"import semblant, sys; semblant.open({str(empty.path)!r}).search('query.png', text='cat');"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert loaded & {"onnxruntime", "torch", "transformers", "huggingface_hub"} == {"onnxruntime"}


@pytest.fixture
def downloaded(neural, tmp_path, monkeypatch):
    """DINOv2's snapshot, in a copy of the hub's cache with no list of files, as transformers leaves it."""
    from huggingface_hub import constants

    cached = "models--facebook--dinov2-small"
    left_out = shutil.ignore_patterns("blobs", "trees")
    shutil.copytree(Path(constants.HF_HUB_CACHE, cached), tmp_path / cached, ignore=left_out)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    return hub.folder(DINO, None)


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_partly_downloaded_model_is_completed(downloaded, is_listed, monkeypatch):
    if not is_listed:
        monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: downloaded)
    hub.fetch(DINO, None)
    (lost := downloaded / "preprocessor_config.json").unlink()
    with pytest.raises(semblant.PluginError, match="not all of it"):
        hub.folder(DINO, None)
    assert hub.fetch(DINO, None) == downloaded.name
    assert lost.exists()


def test_with_no_network_a_whole_model_is_used_and_a_part_is_refused(downloaded, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert hub.fetch(DINO, None) == downloaded.name
    (downloaded / "model.safetensors").unlink()
    with pytest.raises(semblant.SpecError, match=r"only part of the model .* check the network"):
        hub.fetch(DINO, None)


def test_a_gated_model_is_named_as_gated(monkeypatch):
    import httpx2
    from huggingface_hub import errors

    def refuse(*_, **__):
        response = httpx2.Response(401, request=httpx2.Request("HEAD", "http://localhost/"))
        raise errors.GatedRepoError("401 Client Error.\nIt is restricted.", response=response)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(semblant.SpecError, match="acme/vit is gated; accept its terms"):
        hub.fetch("acme/vit", None)


@pytest.mark.parametrize("shards", [[], ["model-1-of-2.safetensors", "model-2-of-2.safetensors"]])
def test_only_one_copy_of_the_weights_is_downloaded(shards, tmp_path, monkeypatch):
    weights, asked = shards or ["model.safetensors"], []
    listed = [*weights, "config.json", "open_clip_model.safetensors", "onnx/config.json"]
    (tmp_path / "config.json").write_text("{}")
    if shards:
        index = {"weight_map": dict(zip("ab", shards, strict=True))}
        (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))

    def download(model, name, revision):
        asked.append(name)
        (tmp_path / name).touch()

    def download_all(model, revision, allow_patterns, ignore_patterns):
        asked.extend(name for name in listed for p in allow_patterns if fnmatch.fnmatch(name, p))

    tree = [SimpleNamespace(path=name) for name in listed]
    monkeypatch.setattr(hub, "_cached", lambda *_: tmp_path)
    monkeypatch.setattr("huggingface_hub.get_cached_repo_tree", lambda *_, **__: tree)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download_all)
    hub.fetch("acme/clip", None)
    assert [name for name in asked if name.endswith(".safetensors")] == weights


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="it needs Linux")
def test_a_model_keeps_to_the_cores_of_its_process(neural):
    code = """
import os
os.environ.pop("OMP_NUM_THREADS", None)
os.sched_setaffinity(0, ours := {min(os.sched_getaffinity(0))})
import numpy, semblant
with semblant.open(":memory:") as photos:
    assert photos.add({"a": numpy.zeros((9, 9, 3), "uint8")}, views="dinov2/point").added
assert all(os.sched_getaffinity(int(n)) == ours for n in os.listdir("/proc/self/task"))
"""
    subprocess.run([sys.executable, "-c", code], check=True)
