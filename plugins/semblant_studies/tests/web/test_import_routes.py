import base64
import inspect
import io
import tempfile

import numpy as np
import pytest

from semblant_studies.web import importing

TABLE = b"subject,item,group\nal,a,1\nal,b,2\n"


@pytest.fixture
def send(client):
    def listed(files):
        return [{"name": name, "content": base64.b64encode(data).decode()} for name, data in files]

    def send(*files, items=(), encoding=None, **options):
        body = {"files": listed(files), "items": listed(items), "options": options}
        return client.post("/api/studies/imports", json=body | {"study": "s", "encoding": encoding})

    return send


def npy(*distances):
    np.save(stream := io.BytesIO(), np.array(distances, float))
    return stream.getvalue()


@pytest.mark.parametrize("folder", ["", "raters/"])
@pytest.mark.parametrize(
    "items", [[("list.txt", b"a.png\nb.png\nc.png\nd.png")], [(f"{n}.png", b"") for n in "dcba"]]
)
def test_a_matrix_for_each_subject_is_tied_to_its_items(collection, send, folder, items):
    files = (f"{folder}al.npy", npy(1, 2, 3, 4, 5, 6)), (f"{folder}bo.npy", npy(6, 5, 4, 3, 2, 1))
    reply = send(*files, items=items, kind="dissimilarities").json()
    assert (reply["subjects"], reply["items"]) == (2, 4)
    expected = {("al", "a.png", "b.png", 1), ("bo", "b.png", "d.png", 2)}
    assert expected < set(collection.studies.get("s").records())


def test_a_code_page_can_be_named_and_a_second_import_adds_nothing(collection, send):
    file = "sorts.csv", "subject,item,group\nal,кот,1\nal,пёс,2\n".encode("cp1251")
    assert [send(file, encoding="cp1251").json()["added"] for _ in range(2)] == [2, 0]
    assert collection.studies.get("s").items == ["кот", "пёс"]


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ([("../sorts.csv", TABLE)], 422, "a file's name"),
        ([("sorts.csv", TABLE)] * 2, 400, "cannot take sorts.csv"),
        ([("sorts.csv", b"")], 400, "sorts.csv"),
        ([("al.csv", TABLE), ("bo.csv", TABLE)], 400, "in the choice of files, both"),
    ],
)
def test_a_refusal_names_the_files_as_they_were_sent(collection, send, files, status, words):
    reply = send(*files)
    assert (reply.status_code, collection.studies.list()) == (status, [])
    assert words in reply.json()["detail"]
    assert tempfile.gettempdir() not in reply.text


MATRIX = "al.npy", npy(1, 2, 3, 4, 5, 6)
NAMES = [(f"{name}.png", b"") for name in "abcd"]


@pytest.mark.parametrize(
    ("file", "more", "words"),
    [
        (MATRIX, {"encoding": "cp1251"}, "`encoding` has no effect"),
        (MATRIX, {"encoding": "cp1251", "items": NAMES}, "`encoding` has no effect"),
        (("sorts/al/red/a.png", b"1"), {"encoding": "cp1251"}, "`encoding` has no effect"),
        (MATRIX, {"items": [*NAMES, ("list.txt", b"")]}, "no use for list.txt"),
        (MATRIX, {"items": [*NAMES[1:], ("a.png", b"1")]}, "no use for a.png"),
        (("sorts.csv", TABLE), {"items": NAMES}, "--items"),
        (("sorts.csv", TABLE), {"items": [("list.txt", b"a\nb\n")]}, "--items"),
        (("sorts/al/red/a.png", b"1"), {"items": NAMES}, "--items"),
        (("named.csv", b",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n"), {"items": NAMES}, "--items"),
    ],
)
def test_an_encoding_or_items_that_would_go_unused_are_refused(collection, send, file, more, words):
    reply = send(file, **more, **({"kind": "dissimilarities"} if file is MATRIX else {}))
    assert (reply.is_client_error, collection.studies.list()) == (True, [])
    assert words in reply.json()["detail"]


def test_an_encoding_may_be_for_the_list_of_items_alone(collection, send):
    items = [("list.txt", "кот\nпёс\nёж\nуж\n".encode("cp1251"))]
    send(MATRIX, items=items, encoding="cp1251", kind="dissimilarities").raise_for_status()
    assert set(collection.studies.get("s").items) == {"кот", "пёс", "ёж", "уж"}


def test_every_option_of_an_import_is_offered(collection):
    known = inspect.signature(collection.studies.read).parameters
    assert {*importing.Options.model_fields, "path", "study", "items"} == set(known)
