import pytest

from semblant import Id, InputError


def tags_of(collection):
    return {i.id: i.fields["tags"] for i in collection.items(fields="tags") if i.fields["tags"]}


def test_an_item_keeps_its_other_tags(collection):
    collection.fields.set({"brick/0.png": {"tags": ["old", "Keep"]}})
    added = collection.tags.add("keep", ["brick/0.png", Id("brick/1.png")])
    assert (added.changed, added.unchanged) == (["brick/1.png"], 1)
    assert tags_of(collection) == {"brick/0.png": ["old", "Keep"], "brick/1.png": ["keep"]}
    assert len(collection.tags.remove("KEEP", where="width > 0").changed) == 2
    assert tags_of(collection) == {"brick/0.png": ["old"]}


def test_a_filter_narrows_the_files_and_folders_that_are_named(collection, photos):
    collection.tags.add("a, b", [photos / "water", photos / "brick/1.png"], where="id contains '1'")
    assert tags_of(collection) == {"brick/1.png": ["a, b"], "water/1.png": ["a, b"]}
    assert collection.tags.add("none", []).changed == []


@pytest.mark.parametrize(
    ("tag", "items", "cause"),
    [(" ", "brick", "empty"), ("a", None, "no item is chosen"), ("a", ["brick", "gone"], "gone")],
)
def test_a_bad_request_changes_nothing(collection, tag, items, cause):
    with pytest.raises(InputError, match=cause):
        collection.tags.add(tag, items)
    assert "tags" not in [row["field"] for row in collection.fields.list()]


def test_text_in_a_field_of_that_name_is_not_lost(collection):
    collection.fields.set({"brick/0.png": {"tags": "a sentence"}})
    with pytest.raises(InputError, match="of the type text; save it"):
        collection.tags.add("keep", "brick/0.png")
