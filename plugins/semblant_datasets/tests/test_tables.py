import datetime
import json
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import pictures


def test_metadata_keeps_its_columns_and_its_objects(sets):
    sets.draw("set/train/sub/a.jpg", "set/train/b.jpg")
    objects = {"bbox": [[1, 2, 3, 4], [5, 6, 7, 8]], "categories": [0, 2], "id": [10, 11]}
    rows = [
        {
            "file_name": "b.jpg",
            "label": "out",
            "objects": {key: [] for key in objects},
            "text": None,
        },
        {"file_name": "sub/a.jpg", "label": "in", "objects": objects, "text": "Two"},
    ]
    sets.write("set/train/metadata.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    sets.take("set")
    assert sets.fields()["sub/a.jpg"] == ("train", ["in", "0", "2"])
    sets.export("out", "huggingface")
    assert sets.files("out") == sets.files("set")
    sets.change_boxes("sub/a.jpg", lambda old: old[1:])
    sets.export("fewer", "huggingface", where="labels contains 'in'")
    assert sets.read("fewer/train/metadata.jsonl") == rows[1] | {
        "objects": {key: values[1:] for key, values in objects.items()}
    }
    assert sets.export("yolo", "yolo").lost == ["labels of whole pictures", "objects.id", "text"]


def test_metadata_stays_a_csv_file(sets):
    sets.draw("set/a.jpg")
    Path("set/metadata.csv").write_bytes(b'file_name,label,note\r\na.jpg,007,"a, b"\r\n')
    sets.take("set")
    sets.export("out", "huggingface")
    assert sets.files("out") == sets.files("set")


@pytest.fixture
def table():
    data = [pictures.encoded(pictures.scene(seed, (64, 48))) for seed in (0, 0, 1)]
    paths = ["../a.png", "../a.png", None]
    features = {"image": {"_type": "Image"}, "label": {"names": ["b", "a"], "_type": "ClassLabel"}}
    columns = {
        "image": [{"bytes": b, "path": path} for b, path in zip(data, paths, strict=True)],
        "label": pa.array([0, 1, -1], pa.int32()),
        "seen": [datetime.datetime(2020, 1, 2), None, None],
        "mask": [b"\0", b"\1", b"\2"],
    }
    made = pa.table(columns, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    Path("set/data").mkdir(parents=True)
    parquet.write_table(made, "set/data/test-00000-of-00001.parquet")
    return parquet.read_table("set/data/test-00000-of-00001.parquet")


def test_parquet_keeps_its_rows_and_types(sets, table):
    for _ in range(2):
        sets.take("set", images="pictures")
        assert sets.fields() == {
            "a.png": ("test", ["b"]),
            "a_2.png": ("test", ["a"]),
            "test-00000-of-00001-000002.png": ("test", None),
        }
    sets.export("out", "parquet")
    assert parquet.read_table("out/data/test.parquet").equals(table, check_metadata=True)
    sets.collection.fields.set({"a.png": {"labels": ["new", "a"]}})
    sets.export("more", "parquet")
    assert parquet.read_table("more/data/test.parquet")["label"].to_pylist() == [[2, 1], [1], []]


@pytest.mark.parametrize("label", [True, 0.5, 7, "cat", {"bytes": b"a mask", "path": None}])
def test_a_column_of_any_type_is_kept_until_a_new_label_needs_another(sets, label):
    picture = {"bytes": pictures.encoded(pictures.scene(0, (64, 48))), "path": "a.png"}
    parquet.write_table(pa.table({"img": [picture], "label": [label]}), "set.parquet")
    sets.take("set.parquet", images="pictures")
    sets.export("out", "parquet")
    assert parquet.read_table("out/data/data.parquet").equals(parquet.read_table("set.parquet"))
    sets.collection.fields.set({"a.png": {"labels": ["new"]}})
    sets.export("changed", "parquet")
    sets.take("changed", images="again", anew=True)
    assert sets.fields() == {"a.png": (None, ["new"])}


def test_the_pictures_of_parquet_stay_in_the_store(sets, table, program):
    sets.draw("other.jpg")
    before = sets.files("set")
    program("index", ".", "--view", "yuv/gaussian", "--jobs", 1)
    program("dataset", "import", "set", "--jobs", 1)
    assert program.json("index", "--jobs", 1)["removed"] == 0
    assert len(program.json("list", "--where", "split = 'test'")) == 3
    assert sets.files("set") == before


def test_a_split_with_no_boxes_has_the_types_of_the_others(sets, coco):
    sets.change_boxes("val2017/a.jpg", lambda old: [])
    sets.export("out", "huggingface")
    train, val = (parquet.read_table(f"out/{split}/metadata.parquet") for split in ("train", "val"))
    assert (train.schema, val["objects"][0]["bbox"].as_py()) == (val.schema, [])


def test_a_path_from_windows_does_not_repeat_its_split(sets):
    sets.draw("set/train/a.jpg")
    sets.write("set/metadata.csv", "file_name,label\ntrain\\a.jpg,cat\n")
    sets.take("set")
    sets.export("out", "huggingface")
    assert sorted(sets.files("out")) == ["train/a.jpg", "train/metadata.csv"]


def test_rows_keep_their_order(sets):
    sets.draw("set/a.jpg", "set/b.jpg", "set/c.jpg")
    sets.write("set/metadata.csv", "file_name,label\nb.jpg,cat\nc.jpg,dog\na.jpg,cat\n")
    sets.take("set")
    sets.export("out", "huggingface")
    assert Path("out/metadata.csv").read_text() == Path("set/metadata.csv").read_text()
