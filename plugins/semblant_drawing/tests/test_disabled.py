import pickle
from pathlib import Path

import pytest

import pictures
import semblant


def collection_without(plugin):
    collection = semblant.open(":memory:", registry=semblant.Registry(disabled=[plugin]))
    collection.add({f"{n}": pictures.scene(n, (32, 32)) for n in range(3)}, views="yuv/histogram")
    return collection


@pytest.mark.parametrize(
    "call",
    [
        lambda collection: collection.search("0").sheet(),
        lambda collection: collection.search("0").copy_to("out"),
        lambda collection: collection.search_each(["0"]).sheet(),
        lambda collection: collection.items().sheet(),
    ],
)
def test_without_drawing_a_picture_is_refused(call):
    with collection_without("drawing") as collection, pytest.raises(semblant.PluginError) as raised:
        call(collection)
    assert "not disabled" in str(raised.value)


def test_without_drawing_a_notebook_shows_a_table():
    with collection_without("drawing") as collection:
        assert "<table>" in collection.search("0")._repr_html_()


@pytest.mark.parametrize(
    "call",
    [
        lambda collection: collection.search("0", within="table.csv"),
        lambda collection: collection.search("0", priors="table.csv"),
        lambda collection: collection.fields.read("table.csv"),
    ],
)
def test_without_tables_only_a_file_is_refused(call):
    Path("table.csv").write_text("1\n")
    with collection_without("tables") as collection:
        assert [hit.id for hit in collection.search("0", within=["1"])] == ["1"]
        with pytest.raises(semblant.PluginError, match="plugin"):
            call(collection)


def test_results_can_be_pickled_and_still_be_drawn():
    with collection_without("tables") as collection:
        results = collection.search("0"), collection.search_each(["0"]), collection.items()
    for found in results:
        again = pickle.loads(pickle.dumps(found))
        assert (again, again.sheet()) == (found, found.sheet())
