"""Models with a varying number of rows, and the positions of samples."""

import numpy as np
import pytest

from semblant.storage import codec
from semblant.utils import arrays
from semblant.utils.arrays import Ragged
from semblant.utils.errors import StoreError

LENGTHS = [3, 0, 5, 1, 0, 2]
PARTS = [np.random.default_rng(n).integers(0, 256, (n, 4), dtype=np.uint8) for n in LENGTHS]


def listed(parts):
    return [part.tolist() for part in parts]


@pytest.mark.parametrize(
    "chosen",
    [
        slice(None),
        slice(1, 4),
        slice(4, 2),
        slice(None, None, -2),
        np.array([5, 0, 0, 1]),
        np.array([], dtype=int),
        np.array(LENGTHS) > 1,
    ],
)
def test_it_is_indexed_as_a_list_would_be(chosen):
    expected = [PARTS[n] for n in np.arange(len(PARTS))[chosen]]
    assert listed(Ragged.of(PARTS)[chosen]) == listed(expected)


def test_it_works_in_blocks():
    block = arrays.concatenate([arrays.as_block({"codes": Ragged.of([p])}) for p in PARTS])
    assert arrays.length(block) == 6
    assert arrays.layout(block) == {"codes": "ragged uint8[4]"}
    assert block["codes"].lengths.tolist() == LENGTHS
    assert arrays.row(block, 2)["codes"].tolist() == PARTS[2].tolist()
    assert block["codes"][-1].tolist() == PARTS[-1].tolist()
    with pytest.raises(ValueError, match="NaN"):
        arrays.check_numeric({"codes": Ragged.of([np.array([np.nan])])})


def test_it_is_stored_at_its_own_size_and_read_in_place():
    parts = [np.zeros((n, 32), np.uint8) for n in range(200)]
    value = codec.pack({"codes": Ragged.of(parts)})
    assert len(value) < sum(part.nbytes + 8 for part in parts) + 300
    back = codec.unpack(value, verify=True)["codes"]
    assert back.lengths.tolist() == list(range(200))
    assert np.shares_memory(back[7], np.frombuffer(value, np.uint8))


def test_starts_that_do_not_fit_are_damage():
    wrong = {"codes": Ragged(np.array([0, 9]), np.zeros((3, 2)))}
    with pytest.raises(ValueError, match="do not fit"):
        codec.check_storable(wrong)
    with pytest.raises(StoreError, match="damaged"):
        codec.unpack(codec.pack(wrong))
