"""Each family's own code, on a tiny checkpoint with random weights."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pictures
import semblant

pytestmark = [pytest.mark.neural, pytest.mark.filterwarnings("ignore")]

TOWER = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
VISION = TOWER | {"image_size": 32, "patch_size": 8}
TEXT = TOWER | {"vocab_size": 8, "max_position_embeddings": 12, "eos_token_id": 1}
DUAL = {"vision_config": VISION, "text_config": TEXT}
DINO = VISION | {"num_hidden_layers": 2, "layerscale_value": 0.5}
NAFLEX = DUAL | {"vision_config": TOWER | {"patch_size": 8, "num_patches": 16}}
# By name: the model's class, its settings, and its processor's class.
FAMILIES = {
    "vit": ("ViTForImageClassification", VISION, "ViTImageProcessor"),
    "dinov3": ("DINOv3ViTModel", VISION | {"num_register_tokens": 4}, "DINOv3ViTImageProcessor"),
    "clip": ("CLIPModel", DUAL, "CLIPImageProcessor"),
    "naflex": ("Siglip2Model", NAFLEX, "Siglip2ImageProcessor"),
    "resnet": (
        "ResNetModel",
        {"embedding_size": 8, "hidden_sizes": [16], "depths": [1]},
        "ConvNextImageProcessor",
    ),
    "dinov2": ("Dinov2Model", DINO, "BitImageProcessor"),
    "swiglu": (
        "Dinov2ForImageClassification",
        DINO | {"use_swiglu_ffn": True, "qkv_bias": False},
        "BitImageProcessor",
    ),
    "siglip": ("SiglipModel", DUAL, "SiglipImageProcessor"),
    "mae": ("ViTMAEModel", VISION, "ViTImageProcessor"),
    "blip": ("BlipForConditionalGeneration", DUAL, "BlipImageProcessor"),
}
MEAN, SPREAD = [0.4, 0.5, 0.6], [0.3, 0.2, 0.25]


def saved(family, folder, dtype="float32", shard="1GB"):
    import tokenizers
    import torch
    import transformers

    name, settings, processor = FAMILIES[family]
    kind = getattr(transformers, name)
    torch.manual_seed(0)
    model = kind(kind.config_class(**settings)).eval()
    for weights in model.parameters():  # Biases begin as zeros, which would hide a lost one.
        weights.data += 0.1 * torch.randn_like(weights)
    model.to(getattr(torch, dtype)).save_pretrained(folder, max_shard_size=shard)
    size = {"height": 32, "width": 32}
    (folder / "preprocessor_config.json").write_text(
        json.dumps(
            {"image_processor_type": processor, "image_mean": MEAN, "image_std": SPREAD}
            | ({"max_num_patches": 16, "patch_size": 8} if family == "naflex" else {"size": size})
            | ({"crop_size": size} if family == "clip" else {})
        )
    )
    words = {word: n for n, word in enumerate(["<unk>", "end", "cat", "a", "photo", "red"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "$A end", None, [("end", 1)]
    )
    transformers.TokenizersBackend(tokenizer_object=tokenizer, pad_token="<unk>").save_pretrained(
        folder
    )
    return model.float()


def exported(folder, side=None):
    """In this process, which has paid for the imports already."""
    from semblant_plugins.networks import export, runtime

    (target := folder / "export").mkdir()
    record = export.export(folder, side, target)
    return record, runtime.ImageTower(target / "image-float32.onnx", folder)


def square(side):
    return np.asarray(pictures.picture("brick", 0).resize((side, side)))


def normalised(side):
    import torch

    return torch.tensor((square(side) / 255 - MEAN) / SPREAD).permute(2, 0, 1)[None].float()


def resized(model):
    return model.vit(normalised(48), interpolate_pos_encoding=True).last_hidden_state[:, 0]


def with_its_processor(model):
    import transformers

    processor = transformers.Siglip2ImageProcessorPil(
        max_num_patches=36, patch_size=8, image_mean=MEAN, image_std=SPREAD
    )
    return model.get_image_features(**processor(square(48), return_tensors="pt")).pooler_output


@pytest.mark.parametrize(
    ("family", "side", "patches", "own_vector"),
    [
        ("vit", 48, 36, resized),
        ("dinov3", None, 16, lambda model: model(normalised(32)).pooler_output),
        ("clip", None, 16, lambda model: model.get_image_features(normalised(32)).pooler_output),
        ("naflex", 48, 36, with_its_processor),
        ("resnet", None, 64, lambda model: model(normalised(32)).pooler_output.flatten(1)),
    ],
)
def test_an_export_gives_the_models_own_vector(family, side, patches, own_vector, tmp_path):
    model = saved(family, tmp_path)
    record, tower = exported(tmp_path, side)
    vectors, found = tower.look(square(side or 32)[None])
    np.testing.assert_allclose(vectors, own_vector(model).detach(), atol=1e-4)
    assert (found.shape[1], record.caveats) == (patches, [])
    assert record.int8_cosines["patches"] > 0.99
    assert record.reads_text == ("text" in record.int8_cosines) == (family in ("clip", "naflex"))


@pytest.mark.parametrize(
    ("family", "side", "files"),
    [
        ("dinov2", None, {}),
        ("dinov2", 52, {"dtype": "bfloat16", "shard": "20KB"}),
        ("swiglu", 48, {"dtype": "float16"}),
        ("siglip", None, {}),
        ("siglip", 48, {"dtype": "bfloat16"}),
    ],
)
def test_a_built_graph_gives_the_models_own_tokens(family, side, files, tmp_path, monkeypatch):
    import torch

    from semblant_plugins.networks import runtime

    model, pixels = saved(family, tmp_path, **files), normalised(side or 32)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        record, tower = exported(tmp_path, side)
    if family == "siglip":
        words = runtime.TextTower(tmp_path / "export" / "text-float32.onnx", tmp_path)
        read = model.get_text_features(torch.tensor([[5, 2, 1] + [0] * 9])).pooler_output
        np.testing.assert_allclose(words.read(["red cat"]), read.detach(), atol=1e-4)
        own = model.get_image_features(pixels, interpolate_pos_encoding=True)
    else:
        own = model.base_model(pixels)
    vectors, patches = tower.look(square(side or 32)[None])
    np.testing.assert_allclose(vectors, own.pooler_output.detach(), atol=1e-4)
    expected = own.last_hidden_state[:, int(family != "siglip") :].detach()
    np.testing.assert_allclose(patches, expected, atol=1e-4)
    assert (record.caveats, record.reads_text) == ([], family == "siglip")
    assert record.int8_cosines["patches"] > 0.99


@pytest.mark.parametrize(
    ("family", "message"),
    [("vit", r'needs torch; .* pip install "\.\[transformers\]"'), ("dinov2", "check its files")],
)
def test_what_cannot_be_built_is_refused_with_its_remedy(family, message, tmp_path, monkeypatch):
    from semblant_plugins.networks import cache, export

    saved(family, tmp_path)
    os.truncate(tmp_path / "model.safetensors", 20_000)
    monkeypatch.setitem(sys.modules, "torch", None)
    export.main(str(tmp_path), str(tmp_path))
    assert re.search(message, (tmp_path / cache.REFUSAL).read_text())


@pytest.mark.skipif(not importlib.util.find_spec("timm"), reason="it needs the extra timm")
@pytest.mark.parametrize(
    ("name", "settings", "patches"),
    [
        ("resnet10t", {}, 4),
        ("vit_tiny_patch16_224", {"depth": 1}, 16),
        ("swin_tiny_patch4_window7_224", {"depths": (1, 1), "num_heads": (3, 3)}, 64),
    ],
)
def test_timms_models_give_their_pooled_vector_at_any_side(name, settings, patches, tmp_path):
    import timm

    model = timm.create_model(name, num_classes=0, **settings).eval()
    model.pretrained_cfg |= {"mean": MEAN, "std": SPREAD}
    timm.models.save_for_hf(model, tmp_path, model_args=settings, safe_serialization=True)
    vectors, found = exported(tmp_path, 64)[1].look(square(64)[None])
    if settings:
        model.set_input_size(img_size=(64, 64))
    np.testing.assert_allclose(vectors, model(normalised(64)).detach(), atol=1e-4)
    assert found.shape[1:] == (patches, model.num_features)


def test_a_crop_size_counts_only_if_the_processor_crops(tmp_path):
    from semblant_plugins.networks.pytorch import Network

    saved("clip", tmp_path)
    file = tmp_path / "preprocessor_config.json"
    sizes = {"size": {"shortest_edge": 32}, "crop_size": {"height": 24, "width": 24}}
    for crops, side in ((True, 24), (False, 32)):
        file.write_text(
            json.dumps(json.loads(file.read_text()) | sizes | {"do_center_crop": crops})
        )
        assert Network(tmp_path, None).side == side


def test_a_model_that_masks_at_random_is_unfit(tmp_path):
    from semblant_plugins.networks.trial import UnfitError

    saved("mae", tmp_path)
    with pytest.raises(UnfitError, match="another vector each time"):
        exported(tmp_path)


def test_a_checkpoint_that_lacks_weights_is_refused_and_changes_nothing(collection, tmp_path):
    saved("blip", tmp_path / "blip")
    with pytest.raises(semblant.SpecError, match=r"lacks \d+ of its weights, such as vis.*random"):
        collection.index(views=f"neural('{tmp_path / 'blip'}')/point")
    assert len(collection.info().views) == 2


def test_int8_weights_cannot_overflow_in_pairs_and_keep_more_than_7_bits():
    from semblant_plugins.networks import int8

    weights = np.random.default_rng(0).normal(size=(385, 50)).astype(np.float32)
    rounded, scales = int8.rounded(weights)
    pairs = rounded[:-1].astype(int).reshape(-1, 2, 50)
    assert 255 * max(pairs.clip(min=0).sum(1).max(), -pairs.clip(max=0).sum(1).min()) < 2**15
    assert (np.abs(rounded * scales - weights) <= 0.5001 * scales).all()
    assert scales.mean() < 0.8 * np.abs(weights).max(axis=0).mean() / 63


def test_int8_is_not_chosen_where_its_error_is_as_large_as_pictures_differences():
    from semblant_plugins.networks import cache, model, trial

    spread, error = np.random.default_rng(0).normal(size=(2, 3, 64))

    def chosen(vectors, rough):
        cosines = {"image": trial.int8_cosine(vectors, vectors, rough)}
        return model.best_precision(cache.Record(32, int8_cosines=cosines), "image")

    assert chosen(100 + spread, 100 + spread + 0.05 * error) == "int8"
    assert chosen(100 + spread, 100 + spread + error) == "float32"


def test_a_folders_model_is_exported_once_mended_and_pinned(empty, tmp_path, monkeypatch):
    from semblant_plugins.networks import model, runtime

    saved("dinov2", folder := tmp_path / "model")
    spec, runs, real = f"neural('{folder}', precision=float32)", [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: runs.append(a) or real(*a, **k))
    extractor = empty.registry.extractors.build(spec)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: extractor.fetch(), range(3)))
    images = {str(n): pictures.picture("brick", n) for n in range(8)}
    empty.add(images, views=f"{spec}/point")
    assert len(runs) == 1

    [weights] = (tmp_path / "cache").rglob("image-float32.weights")
    weights.write_bytes(bytes(weights.stat().st_size))
    (killed := weights.parent.with_name(".unfinished-0123abcd")).mkdir()
    model._load.cache_clear()
    assert empty.search(images["3"], include_query=True)[0].id == "3"
    assert (len(runs), killed.exists()) == (2, False)

    # Asked for a GPU that is not there, ONNX Runtime turns to the CPU.
    monkeypatch.setattr(runtime, "has_gpu", lambda: True)
    before = empty.distances().matrix
    model._load.cache_clear()
    assert empty.add(images).failed == []
    np.testing.assert_allclose(empty.distances().matrix, before, atol=1e-5)

    query = pictures.picture("water", 0)
    with (folder / "model.safetensors").open("ab") as file:
        file.write(b"other")
    with pytest.raises(semblant.PluginError, match="not the one that this view was made with"):
        empty.search(query)
    shutil.rmtree(folder)
    with pytest.raises(semblant.PluginError, match="not on this machine"):
        empty.search(query)
    assert empty.search("3", k=2)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
