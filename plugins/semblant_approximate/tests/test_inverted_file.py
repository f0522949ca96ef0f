"""The inverted file gives the closest items of all its parts, with a filter or without."""

import numpy as np
import pytest

from semblant_approximate.inverted_file import InvertedFile


@pytest.mark.parametrize("step", [None, 7], ids=["all", "filtered"])
def test_the_closest_allowed_item_comes_first(step, tmp_path):
    terms = np.random.default_rng(0).normal(size=(600, 4)).astype(np.float32)
    terms /= np.linalg.norm(terms, axis=1, keepdims=True)
    weights, numbers = -terms[::20], np.arange(len(terms))
    shortlister, files = InvertedFile(recall=1), [tmp_path / "a", tmp_path / "b"]
    state = shortlister.train(terms, terms, weights)
    for file, part in zip(files, np.split(numbers, 2), strict=True):
        shortlister.write(state, part, terms[part], terms[part], file)
    found = shortlister.open(state, files)(weights, 1, step and numbers % step == 0)
    allowed = numbers[::step]
    assert found[:, 0].tolist() == allowed[(weights @ terms[allowed].T).argmin(axis=1)].tolist()
