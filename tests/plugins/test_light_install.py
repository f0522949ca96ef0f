"""What works with no extra, and how the rest says so."""

import io
import sys

import numpy as np
import pytest
import tifffile

import semblant

VALUES = np.random.default_rng(0).integers(1 << 16, size=(24, 32, 4), dtype=np.uint16)


@pytest.fixture
def without_imagecodecs(monkeypatch):
    """A function that takes it away, once a file has been written with it."""

    def remove():
        monkeypatch.setitem(sys.modules, "imagecodecs", None)
        monkeypatch.setattr(tifffile.TiffPage, "asarray", refuse)

    def refuse(page, **_):
        raise ValueError(f"{page.compression!r} requires the 'imagecodecs' package")

    return remove


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, metadata=None, **options)
    return file.getvalue()


def numbers(data, registry):
    decoder = registry.decoders.build("pillow")
    return decoder.deep_values(decoder.open(io.BytesIO(data)), needed=True)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (VALUES[..., :3], {"compression": "lzw", "predictor": True, "byteorder": ">"}),
        (VALUES, {"compression": "lzw", "tile": (16, 16), "extrasamples": ["unassalpha"]}),
        (VALUES[..., :3].astype("f4"), {"compression": "zlib", "predictor": True}),
    ],
)
def test_a_photo_editors_deep_tiff_is_read(values, options, registry, without_imagecodecs):
    data = tiff(values, photometric="rgb", **options)
    without_imagecodecs()
    np.testing.assert_array_equal(numbers(data, registry), values)


@pytest.mark.parametrize(
    "options", [{"compression": "zstd"}, {"compression": "lzw", "extratags": [(274, 3, 1, 3)]}]
)
def test_a_rarer_tiff_names_its_extra(options, registry, without_imagecodecs):
    data = tiff(VALUES[..., :3], **options)
    without_imagecodecs()
    with pytest.raises(semblant.ImageError, match=r'pip install "\.\[imagecodecs\]"'):
        numbers(data, registry)


@pytest.mark.parametrize(
    ("module", "extra", "use"),
    [
        ("sklearn", "scikit-learn", lambda photos: photos.map(mapper="tsne")),
        (
            "sklearn",
            "scikit-learn",
            lambda photos: photos.cluster(k=2, clusterer="factor-analysis"),
        ),
        ("skimage", "scikit-image", lambda photos: photos.index(views="structure/point")),
    ],
)
def test_what_needs_an_extra_names_it(module, extra, use, collection, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(semblant.PluginError, match=rf'pip install "\.\[{extra}\]"'):
        use(collection)
