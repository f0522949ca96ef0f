"""What a service, or a folder that keeps changing, asks of a collection."""

import pytest

import pictures
import semblant
from semblant import Id, InputError


def test_pages_join_up(empty):
    empty.add(
        {f"{n}": pictures.scene(n, (48, 32)) for n in range(45)}, views=semblant.DEFAULT_VIEWS[:3]
    )
    pages = [empty.search("0", k=20, offset=offset) for offset in (0, 20, 40, 60)]
    assert [len(page) for page in pages] == [20, 20, 4, 0]
    assert [hit for page in pages for hit in page] == empty.search("0", k=99)
    with pytest.raises(InputError, match="the offset is -1"):
        empty.search("0", offset=-1)


def test_an_empty_collection_has_no_hits_and_a_removal_can_be_repeated(empty):
    query = pictures.scene(0)
    for _ in range(2):
        assert empty.search(query) == empty.search(query, locate=True) == empty.trace(query) == []
        assert empty.search_each([query, query]) == [[], []]
        empty.add({"a": query}, views="yuv/histogram")
        assert [empty.remove(Id("a"), missing_ok=True).removed for _ in range(2)] == [1, 0]
    with pytest.raises(InputError, match="no item has the id"):
        empty.remove(Id("a"))


def test_hits_are_copied_in_order_and_replace_nothing(collection, tmp_path, caplog):
    collection.add({"bytes": pictures.picture("brick", 0)})
    hits = collection.search("brick/0.png", k=3)
    names = [f"{hit.rank} {hit.path.name}" for hit in hits if hit.path]
    assert [file.name for file in hits.copy_to("out")] == names
    assert "'bytes' could not be copied" in caplog.text
    assert [file.name for file in hits.copy_to("out")] == [n.replace(".", " (2).") for n in names]
    collection.search_each(["grass/0.png", "water/0.png"], k=1).copy_to("each")
    assert sorted(path.name for path in (tmp_path / "each").iterdir()) == ["1 0", "2 0"]
