import numpy as np
import pytest
from hypothesis import given, strategies
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import fft
from skimage.feature import local_binary_pattern

import pictures
import semblant
from semblant_plugins.extractors.windows import box_sums


def pixels(image):
    image = image if isinstance(image, Image.Image) else Image.fromarray(np.float32(image))
    return semblant.Pixels(image, image.size)


@pytest.fixture
def extract(registry):
    return lambda spec, image: registry.extractors.build(spec).extract(pixels(image))


@given(strategies.integers(1, 23), strategies.integers(1, 7))
def test_box_sums(window, stride):
    plane = np.random.default_rng(0).normal(size=(31, 24))
    expected = sliding_window_view(plane, (window, window))[::stride, ::stride].sum(axis=(2, 3))
    assert box_sums([plane], window, stride)[0] == pytest.approx(expected)


def test_yuv_is_jpegs(extract):
    samples = extract("yuv", Image.fromarray(np.uint8([[[255, 0, 0], [90, 90, 90]]])))
    assert samples.values.astype(float) == pytest.approx(
        np.array([[76, 85, 255], [90, 128, 128]]), abs=1
    )
    assert samples.positions.tolist() == [[0.5, 0.5], [1.5, 0.5]]


def test_mrsar_is_least_squares_in_each_window(extract):
    grey = np.asarray(pictures.picture("water").convert("F"))
    samples = extract("mrsar", grey)
    assert samples.values.shape == (18 * 10, 15)
    for index in (0, 77, 179):
        left, top = (samples.positions[index] - 10.5).astype(int)
        y, x = np.mgrid[top : top + 21, left : left + 21].reshape(2, -1)
        centred, expected = grey - grey[y, x].mean(), []
        for d in (2, 3, 4):
            steps = ((0, d), (d, 0), (d, d), (d, -d))
            pairs = np.transpose([centred[y + v, x + u] + centred[y - v, x - u] for v, u in steps])
            weights = np.linalg.lstsq(pairs, centred[y, x])[0]
            expected += [*weights, np.sqrt(np.mean((pairs @ weights - centred[y, x]) ** 2))]
        assert samples.values[index] == pytest.approx(expected, rel=2e-3, abs=2e-3)


def test_dct_is_scipys_in_zigzag_order(extract):
    image = pictures.picture("water")
    samples = extract("dct(coefficients=12, chroma=3, stride=4)", image)
    left, top = (samples.positions[20] - 4).astype(int)
    planes = pixels(image).grey, *np.moveaxis(pixels(image).yuv, 2, 0)[1:]
    y, u, v = (fft.dctn(p[top : top + 8, left : left + 8] - 128.0, norm="ortho") for p in planes)
    zigzag = [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2)]
    expected = [y[f] for f in zigzag] + [u[f] for f in zigzag[:3]] + [v[f] for f in zigzag[:3]]
    assert samples.values[20] == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize(
    ("spec", "method", "codes"),
    [("lbp", "nri_uniform", 59), ("lbp(invariant=True)", "uniform", 10)],
)
def test_lbp_groups_pixels_as_scikit_image_does(spec, method, codes, extract):
    grey = np.random.default_rng(0).integers(0, 256, (150, 150), dtype=np.uint8)
    found = extract(spec, grey).values
    for ours, radius in zip(found.T, (1, 2, 3), strict=True):
        theirs = local_binary_pattern(grey, 8, radius, method)[3:-3, 3:-3].astype(int).ravel()
        table = np.zeros((codes, codes))
        np.add.at(table, (ours, theirs), 1)
        assert len(set(table.argmax(axis=1))) == codes
        assert table.max(axis=1).sum() > 0.999 * len(ours)


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (1, 2), (2, 3), (3, 5)])
def test_gabor_answers_a_grating_with_its_own_filter(scale, orientation, extract):
    y, x = np.mgrid[:128, :128]
    frequency, angle = 0.4 / 2**scale, np.pi * orientation / 6
    grating = 128 + 100 * np.cos(2 * np.pi * frequency * (x * np.cos(angle) + y * np.sin(angle)))
    middle = extract("gabor", grating).values.reshape(32, 32, 24)[16, 16]
    assert middle.argmax() == 6 * scale + orientation
    assert middle.max() == pytest.approx(50, rel=0.03)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (40, 40)])
@pytest.mark.parametrize("name", ["dct", "gabor", "lbp", "mrsar", "structure", "yuv"])
def test_tiny_and_flat_images_give_finite_samples(name, size, extract):
    samples = extract(name, Image.new("RGB", size, "teal"))
    if not isinstance(samples, semblant.Samples):
        samples = semblant.Samples(samples, np.zeros((len(samples), 2)))
    assert len(samples.values) == len(samples.positions) > 0
    assert np.isfinite(samples.values).all()
