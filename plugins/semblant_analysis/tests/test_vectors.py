import numpy as np
import pytest

import semblant


def test_your_own_rows_come_back_by_id_across_blocks(empty):
    rows = np.random.default_rng(0).normal(size=(9000, 3)).astype(np.float32)
    ids = [f"{n * 7919 % 9000:04}" for n in range(9000)]
    empty.add_vectors("mine", ids, rows)
    found = empty.vectors("mine")
    assert found.ids == sorted(ids)
    np.testing.assert_array_equal(found.array, rows[np.argsort(ids)], strict=True)


def test_any_view_gives_an_embedding_in_which_a_class_lies_together(collection):
    found = collection.vectors("yuv/histogram")
    gaps = np.linalg.norm(found.array[:, None] - found.array, axis=2)
    assert (gaps.argsort(axis=1)[:, :4] // 4 == np.arange(12)[:, None] // 4).all()
    some = collection.vectors("yuv/histogram", within="grass")
    assert some.ids == found.ids[4:8]
    np.testing.assert_array_equal(some.array, found.array[4:8])


def test_items_that_the_view_lacks_are_left_out(collection):
    collection.add_vectors("mine", ["water/1.png"], [[1, 2]])
    assert collection.vectors("mine").rows() == [{"id": "water/1.png", "0": 1, "1": 2}]
    with pytest.raises(semblant.InputError, match="holds none of these items"):
        collection.vectors("mine", within="grass")
    with pytest.raises(semblant.InputError, match="did you mean 'mine'"):
        collection.vectors("mien")


def test_numpy_loads_the_file_under_the_name_given(empty):
    empty.add_vectors("mine", ["żółw", "a"], np.eye(2))
    empty.vectors("mine").save("out/vectors")
    with np.load("out/vectors", allow_pickle=False) as saved:
        assert saved["ids"].tolist() == ["a", "żółw"]
        assert saved["vectors"].tolist() == [[0, 1], [1, 0]]
