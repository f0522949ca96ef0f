"""Column blocks against a dictionary."""

import numpy as np
import pytest
from hypothesis import given, strategies

import semblant
from semblant.storage import codec
from semblant.storage.table import BlockTable
from semblant.utils import arrays

numbers = strategies.lists(strategies.integers(0, 99), unique=True, max_size=12)


def rows(values):
    blocks = [
        {
            "value": np.array([v]),
            "text": np.array([f"é\0{v}"], dtype=object),
            "sparse": semblant.Sparse.of(np.arange(4.0) * (v % 3)),
        }
        for v in values
    ]
    return arrays.concatenate(blocks)


@given(strategies.lists(strategies.tuples(strategies.booleans(), numbers), max_size=12), numbers)
def test_a_table_holds_what_was_put(steps, asked):
    connection, expected = semblant.MemoryConnection(), {}

    def change(transaction):
        table = BlockTable(transaction, "t", 16)
        for step, (put, chosen) in enumerate(steps):
            if put and chosen:
                values = [100 * step + number for number in chosen]
                assert table.put(np.array(chosen), rows(values)) == len(chosen - expected.keys())
                expected.update(zip(chosen, values, strict=True))
            else:
                assert table.delete(np.array(chosen)) == sum(
                    expected.pop(n, None) is not None for n in chosen
                )
        assert table.read()[0].tolist() == sorted(expected)
        return table.get(np.array(asked))

    found, columns = connection.write(change)
    assert found.tolist() == [number for number in asked if number in expected]
    if len(found):
        wanted = rows([expected[number] for number in found])
        assert columns["text"].tolist() == wanted["text"].tolist()
        assert columns["value"].tolist() == wanted["value"].tolist()
        assert columns["sparse"].dense().tolist() == wanted["sparse"].dense().tolist()


def test_appending_rewrites_nothing_until_segments_are_merged():
    connection = semblant.MemoryConnection()
    history = []
    for number in range(40):
        connection.write(lambda t, n=number: BlockTable(t, "t", 64).put(np.array([n]), rows([n])))
        history.append(set(connection.values))
    assert all(history[n] < history[n + 1] for n in range(31))
    assert len(history[32]) == 1


def test_columns_are_little_endian_whatever_they_were():
    unpacked = codec.unpack(
        codec.pack({"x": np.array([1, 2], dtype=">i4"), "scalar": np.array(2.5)})
    )
    assert (unpacked["x"].dtype.str, unpacked["x"].tolist(), unpacked["scalar"]) == (
        "<i4",
        [1, 2],
        2.5,
    )


@pytest.mark.parametrize(
    ("kind", "distinct", "size"),
    [("<f4", 200, 1), (">f4", 500, 2), ("<u2", 200, 1), ("<u2", 500, 2), ("<f4", 10**6, 4)],
)
def test_values_that_recur_take_less_space_and_come_back_bit_for_bit(kind, distinct, size):
    values = np.random.default_rng(0).integers(distinct, size=8000).astype(kind)
    values[:2] = 0.0, -0.0
    starts, cells = np.arange(0, 8001, 200), np.tile(np.arange(200, dtype=np.uint8), 40)
    given = {
        "sparse": semblant.Sparse(starts, cells, values, 200),
        "ragged": semblant.Ragged(starts // 2, values.reshape(-1, 2)),
    }
    connection = semblant.MemoryConnection()
    connection.write(lambda t: BlockTable(t, "t", 64).put(np.arange(40), given))
    stored = sum(map(len, connection.values.values())) - cells.nbytes
    assert stored // (2 * len(values)) == size
    for chosen in (np.arange(40), np.array([7, 0])):
        found = connection.write(lambda t, c=chosen: BlockTable(t, "t", 64).get(c))[1]
        for name, array in arrays.take(given, chosen).items():
            assert found[name].values.astype(kind).tobytes() == array.values.tobytes()
            assert found[name].values.shape == array.values.shape


def test_an_index_past_its_dictionary_is_damage():
    ragged = semblant.Ragged.of([np.zeros(5000, np.float32)])
    value = codec.pack({"x": ragged}, compact=True)
    with pytest.raises(semblant.StoreError, match="damaged"):
        codec.unpack(value[:-1000] + b"\1" + value[-999:])


@given(strategies.lists(strategies.sampled_from([-1, -0.0, 0, 0.5, 2, np.inf]), max_size=30))
def test_a_ranking_is_by_distance_and_then_by_number(distances):
    numbers = np.random.default_rng(0).permutation(len(distances)) * 10**9
    expected = sorted(range(len(numbers)), key=lambda n: (distances[n], numbers[n]))
    assert arrays.ranking(np.array(distances), numbers).tolist() == expected


def test_a_damaged_value_is_a_store_error():
    with pytest.raises(semblant.StoreError, match="damaged"):
        codec.unpack(codec.pack({"x": np.arange(100)})[:-64])
