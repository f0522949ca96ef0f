"""A large store's values are read in place, and are those that LMDB gives."""

import contextlib
import mmap
import random

import pytest

from semblant_lmdb import in_place


@pytest.fixture
def connection(registry, tmp_path, monkeypatch):
    monkeypatch.setattr(in_place, "LARGE", 0)
    with contextlib.closing(registry.stores.build("lmdb").connect(tmp_path)) as opened:
        yield opened


def put(connection, values):
    connection.write(lambda transaction: [transaction.put(*pair) for pair in values.items()])


@pytest.mark.slow
def test_every_value_of_a_deep_tree_that_grows(connection):
    values, chance = {}, random.Random(0)
    for _ in range(3):
        keys = [f"{chance.randrange(3000):0{chance.randrange(1, 300)}}" for _ in range(1000)]
        new = {key: chance.randbytes(chance.choice([0, 9, 70_000, 2030, 1500])) for key in keys}
        put(connection, new)
        values |= new
        with connection.read() as snapshot:
            assert all(snapshot.get(key) == value for key, value in values.items())
            assert [snapshot.get(key) for key in ("!", "00x", "~")] == [None] * 3
            large = [key for key, value in values.items() if len(value) == 70_000]
            assert all(isinstance(snapshot.get(key).obj, mmap.mmap) for key in large)


def test_a_snapshot_keeps_its_own_values_while_others_are_written(connection):
    put(connection, {"key": b"a" * 70_000})
    with connection.read() as snapshot:
        for letter in (b"b", b"c", b"d"):
            put(connection, {"key": letter * 70_000})
        assert snapshot.get("key") == b"a" * 70_000
    with connection.read() as snapshot:
        assert snapshot.get("key") == b"d" * 70_000
