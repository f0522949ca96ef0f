"""Pictures in archives and at URLs. S3 is a real server on loopback."""

import gzip
import io
import os
import random
import socket
import struct
import tarfile
import threading
import traceback
import zipfile
import zlib
from pathlib import Path

import fsspec
import pytest
from werkzeug.serving import make_server

import pictures
import semblant
from semblant import InputError
from semblant_folders.sources import archive, zip_names
from semblant_testing import check

slow = pytest.mark.slow
VIEW = "yuv/histogram"
SECRET = "a-secret-that-no-store-may-hold"
FILES = {
    f"{folder}/{n}.png": pictures.encoded(pictures.poster(n + 3 * k))
    for k, folder in enumerate("aé")
    for n in range(3)
}


class Archive:
    def __init__(self, name):
        self.address = name

    def write(self, files):
        if self.address.endswith(".zip"):
            with zipfile.ZipFile(self.address, "w", zipfile.ZIP_DEFLATED) as file:
                for name, data in files.items():
                    file.writestr(name, data)
            return
        mode = {"gz": "w:gz", "xz": "w:xz"}.get(self.address[-2:], "w")
        with tarfile.open(self.address, mode) as file:
            for name, data in files.items():
                info = tarfile.TarInfo(f"./{name}")
                info.size = len(data)
                file.addfile(info, io.BytesIO(data))


class Bucket:
    """Its listings come in pages of two. `fault` can refuse or drop a request."""

    address = "s3://bucket/photos"
    refused = None

    def __init__(self):
        from moto.server import DomainDispatcherApplication, create_backend_app

        self.requests, self.fault = [], None
        self._app = DomainDispatcherApplication(create_backend_app)
        self.server = make_server("127.0.0.1", 0, self, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.port}"

    def __call__(self, environ, start):
        query = environ["QUERY_STRING"]
        self.requests.append(f"{environ['PATH_INFO']}?{query}")
        if self.fault == "refuse" or (self.refused and self.refused in query):
            start("403 Forbidden", [("Content-Type", "application/xml")])
            return [
                b"<Error><Code>InvalidAccessKeyId</Code><Message>No such key id</Message></Error>"
            ]
        if self.fault and self.fault in self.requests[-1]:
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            raise ConnectionResetError
        if "list-type" in query and "max-keys" not in query:
            environ["QUERY_STRING"] += "&max-keys=2"
            environ["RAW_URI"] = environ["REQUEST_URI"] = environ["RAW_URI"] + "&max-keys=2"
        return self._app(environ, start)

    def write(self, files):
        import boto3

        client = boto3.client("s3", endpoint_url=self.url)
        client.create_bucket(Bucket="bucket")
        for page in list(client.get_paginator("list_objects_v2").paginate(Bucket="bucket")):
            for entry in page.get("Contents", ()):
                client.delete_object(Bucket="bucket", Key=entry["Key"])
        for name, data in files.items():
            client.put_object(Bucket="bucket", Key=f"photos/{name}", Body=data)


@pytest.fixture
def bucket(monkeypatch):
    import s3fs

    served = Bucket()
    threading.Thread(target=served.server.serve_forever, args=(0.02,)).start()
    settings = {"ENDPOINT_URL": served.url, "ACCESS_KEY_ID": "key", "SECRET_ACCESS_KEY": SECRET}
    settings |= {
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "MAX_ATTEMPTS": "1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    s3fs.S3FileSystem.clear_instance_cache()
    served.write(FILES)
    yield served
    served.server.shutdown()


@pytest.fixture(
    params=[
        "scans.zip",
        *(pytest.param(p, marks=slow) for p in ("scans.tar", "scans.tar.gz", "s3")),
    ]
)
def place(request):
    found = request.getfixturevalue("bucket") if request.param == "s3" else Archive(request.param)
    found.write(FILES)
    return found


def index(collection, *paths, **options):
    return collection.index(paths, **{"views": VIEW, "jobs": 1} | options)


def counts(report):
    return {name: count for name, count in report.rows()[0].items() if count}


def test_it_keeps_up_with_a_source(empty, place):
    check("url" if "://" in place.address else "archive", address=place.address)
    assert counts(index(empty, place.address)) == {"added": 6}
    assert (empty.ids(), counts(index(empty))) == (sorted(FILES), {"unchanged": 6})
    empty.fields.set({"a/1.png": {"price": 1}})
    files = {**FILES, "a/0.png": pictures.encoded(pictures.poster(0).reduce(2)), "notes.txt": b"x"}
    files["b/moved.png"], files["__MACOSX/._x.png"] = files.pop("a/1.png"), files.pop("a/2.png")
    files["é/0.xmp"] = (
        b'<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        b'<Description xmlns:x="http://ns.adobe.com/xap/1.0/" x:Rating="4"/></RDF>'
    )
    place.write(files)
    assert counts(index(empty)) == {
        "updated": 1,
        "moved": 1,
        "removed": 1,
        "unchanged": 3,
        "skipped": 1,
    }
    assert empty.ids(where="price == 1 or rating == 4") == ["b/moved.png", "é/0.png"]
    assert empty.ids(f"{place.address}/b") == ["b/moved.png"]
    assert empty.upkeep.check().faults == []
    assert (empty.remove(place.address).removed, empty.info().folders) == (5, [])


@pytest.mark.slow
def test_its_items_can_be_shown_searched_by_region_traced_and_given_a_later_view(empty, place):
    index(empty, place.address, previews=False)
    assert index(empty, views=semblant.DEFAULT_VIEWS).updated == 6
    [hit] = empty.search("a/1.png", region=(40, 30, 120, 90), locate=True, include_query=True, k=1)
    assert (hit.id, hit.path, hit.contains) == ("a/1.png", None, True)
    assert hit.address.endswith(f"{place.address}/a/1.png")
    assert [(m.id, m.verdict) for m in empty.trace(pictures.poster(4).rotate(20))] == [
        ("é/1.png", "source")
    ]
    hits = empty.search(f"{place.address}/a/0.png", k=2)
    assert "no picture at hand" not in hits._repr_html_()
    assert [file.read_bytes() for file in hits.copy_to("out")] == [FILES[hit.id] for hit in hits]
    empty.index(pictures.save(pictures.poster(0).resize((200, 150)), Path("small.png")), jobs=1)
    [group] = empty.duplicates()
    assert [(copy.id, copy.kind) for copy in group] == [("a/0.png", "near"), ("small.png", "near")]


def test_the_folder_source_keeps_its_protocol(photos):
    check("folder", address=str(photos))


@slow
def test_worker_processes_read_for_themselves(empty):
    Archive("scans.tgz").write(
        {f"{n}.png": pictures.encoded(pictures.picture(seed=n)) for n in range(70)}
    )
    assert counts(index(empty, "scans.tgz", jobs=2)) == {"added": 70}


def test_a_copy_elsewhere_is_no_move_and_a_changed_member_is_not_its_item(empty, place, tmp_path):
    index(empty, place.address, previews=False)
    pictures.save(pictures.poster(0), tmp_path / "own/x.png").write_bytes(FILES["a/0.png"])
    assert counts(index(empty, "own")) == {"added": 1}
    place.write(FILES | {"a/1.png": FILES["a/2.png"]})
    with pytest.raises(semblant.ImageError, match="has changed since"):
        empty.gallery.picture("a/1.png")


def test_an_archive_in_an_indexed_folder_is_read_only_if_it_is_named(collection, photos):
    Archive(str(photos / "scans.zip")).write(FILES)
    assert "name it" in " ".join(collection.index(jobs=1).notes())
    assert collection.index(photos / "scans.zip", jobs=1).added == 6
    for paths in ((), photos):
        assert collection.index(paths, jobs=1).removed == 0
    assert len(collection) == 18


def test_an_archive_that_is_moved_is_followed(empty):
    Archive("scans.zip").write(FILES)
    index(empty, "scans.zip")
    os.rename("scans.zip", "other.zip")
    assert (index(empty).missing, len(empty)) == ([os.path.realpath("scans.zip")], 6)
    empty.upkeep.relocate("scans.zip", "other.zip")
    assert counts(index(empty)) == {"unchanged": 6}


@pytest.mark.parametrize("name", ["scans.zip", "scans.tar", "scans.tar.gz"])
def test_a_cut_archive_is_no_deletion(empty, name):
    Archive(name).write(FILES)
    index(empty, name)
    cut = os.path.getsize(name) // 2
    if name.endswith("tar"):
        with tarfile.open(name) as file:
            cut = file.getmembers()[3].offset
    os.truncate(name, cut)
    assert (counts(index(empty)), len(empty)) == ({"failed": 1}, 6)


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


def zeroed(data, start):
    return data[:start] + bytes(len(data) - start)


def header(data):
    """Where a plain tar's fourth member starts."""
    with tarfile.open(fileobj=io.BytesIO(data)) as file:
        return file.getmembers()[3].offset


def swallowing(data):
    """A zip in which the first entry's comment is so long that it covers the others."""
    first, end = data.index(b"PK\1\2"), data.rindex(b"PK\5\6")
    length = end - data.index(b"PK\1\2", first + 1)
    return data[: first + 32] + length.to_bytes(2, "little") + data[first + 34 :]


@pytest.mark.parametrize(
    ("name", "damaged", "cause"),
    [
        ("a.tar", lambda data: zeroed(data, header(data)), "zeros"),
        ("a.tar", lambda data: zeroed(data, header(data) - 5000), "zeros"),
        ("a.tar", lambda data: flipped(data, header(data) + 3), "header"),
        ("a.tgz", lambda data: flipped(data, len(data) - 6), "CRC check failed"),
        ("a.tgz", lambda data: data[:-4], "ended before"),
        ("a.tgz", lambda data: zeroed(data, len(data) // 2), "cannot be read"),
        pytest.param("a.tar.xz", lambda data: flipped(data, len(data) // 2), "Corrupt", marks=slow),
        ("a.zip", lambda data: zeroed(data, len(data) // 2), "not a zip"),
        ("a.zip", lambda data: flipped(data, data.rindex(b"a/1.png") + 4), "cannot be read"),
        ("a.zip", swallowing, "of 6 members"),
    ],
)
def test_a_damaged_archive_is_no_deletion(empty, name, damaged, cause):
    Archive(name).write(FILES)
    index(empty, name)
    Path(name).write_bytes(damaged(Path(name).read_bytes()))
    report = index(empty)
    assert (empty.ids(), report.removed) == (sorted(FILES), 0)
    assert cause in report.failed[0].reason


def legacy_zip(page, name, *, with_unicode_path=False):
    info = zipfile.ZipInfo(stand_in := "Q" * len(raw := name.encode(page)))
    if with_unicode_path:
        field = struct.pack("<BI", 1, zlib.crc32(raw)) + name.encode()
        info.extra = struct.pack("<HH", 0x7075, len(field)) + field
    Archive("a.zip").write({info: FILES["a/0.png"]})
    Path("a.zip").write_bytes(Path("a.zip").read_bytes().replace(stand_in.encode(), raw))
    return "a.zip"


@pytest.mark.parametrize(
    ("page", "name", "with_unicode_path"),
    [
        ("cp932", "写真/予定表.png", False),
        ("cp437", "Größe/école.png", False),
        ("cp866", "Отпуск/горы летом.png", False),
        ("gbk", "照片/我的家人.png", False),
        ("cp737", "θάλασσα.png", True),
    ],
)
def test_names_in_a_zip_in_a_code_page(empty, page, name, with_unicode_path):
    index(empty, legacy_zip(page, name, with_unicode_path=with_unicode_path))
    assert empty.ids() == [name]


def test_a_garbled_id_is_renamed_with_its_fields(empty, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(zip_names, "of", lambda _: ["caf\udc82.png"])
        index(empty, legacy_zip("cp437", "café.png"))
    empty.fields.set({empty.ids()[0]: {"price": 1}})
    os.utime("a.zip")
    assert (counts(index(empty)), empty.ids(where="price == 1")) == ({"moved": 1}, ["café.png"])


@pytest.mark.parametrize(("place", "value", "cause"), [(10, 9, "Deflate64"), (8, 1, "encrypted")])
def test_a_member_that_cannot_be_unpacked_is_listed_with_the_cause(empty, place, value, cause):
    Archive("a.zip").write(FILES)
    data = bytearray(Path("a.zip").read_bytes())
    data[data.index(b"PK\1\2") + place] = value
    Path("a.zip").write_bytes(data)
    report = index(empty, "a.zip")
    assert (report.added, cause in report.failed[0].reason) == (5, True)


def write_tar(name, members):
    """A member is its name with its bytes, or with a kind of link and where that leads."""
    with tarfile.open(name, "w:gz", compresslevel=1) as file:
        for path, content in members:
            info = tarfile.TarInfo(path)
            if isinstance(content, tuple):
                info.type, info.linkname = content
                file.addfile(info)
            else:
                info.size = len(content)
                file.addfile(info, io.BytesIO(content))


def test_a_tar_gives_what_it_would_if_it_were_unpacked(empty):
    a, b, c, d, e, f = FILES.values()
    hard, soft = tarfile.LNKTYPE, tarfile.SYMTYPE
    members = [("twice.png", a), ("first.png", (hard, "./twice.png")), ("twice.png", b)]
    members += [("own.png", c), ("own.png", (hard, "own.png")), ("z.png", (hard, "own.png"))]
    members += [("x/named.png", (soft, "../objects/d")), ("objects", (soft, ".git")), (".git/d", d)]
    members += [("alias.png", (soft, "real.png")), ("real.png", e), ("\udc95\\.png", f)]
    members += [("loop.png", (soft, "loop.png")), ("outside.png", (soft, "/real.png"))]
    write_tar("a.tgz", members)
    report = index(empty, "a.tgz")
    expected = {"first.png": a, "own.png": c, "real.png": e, "twice.png": b, "x/named.png": d}
    assert (len(empty), set(expected) - set(empty.ids())) == (6, set())
    source, root = archive.Archive(), os.path.realpath("a.tgz")
    assert {name: source.read(root, name) for name in expected} == expected
    assert ["leads to no file" in failure.reason for failure in report.failed] == [True, True]
    write_tar("a.tgz", members[3:])
    assert index(empty).removed == 2


def test_a_compressed_tar_is_read_in_few_passes_whatever_the_order(monkeypatch):
    generator, rewinds, seek = random.Random(0), [], gzip.GzipFile.seek
    files = {
        f"{n}.{s}": generator.randbytes(9000) for n in range(60) for s in ("png", "xmp", "json")
    }
    order = generator.sample([*files], len(files))
    write_tar(root := os.path.realpath("a.tgz"), [(name, files[name]) for name in order])

    def counted(file, offset, whence=0):
        rewinds.extend([offset] if whence == 0 and offset < seek(file, 0, 1) else [])
        return seek(file, offset, whence)

    archive.Archive().claim(root)
    monkeypatch.setattr(gzip.GzipFile, "seek", counted)
    with_sidecars = [n[:-3] + s for n in order if "png" in n for s in ("png", "xmp", "json")]
    for names, most in ((with_sidecars, 1), ([*files], 10)):
        assert [archive.Archive().read(root, name) for name in names] == [*map(files.get, names)]
        assert len(rewinds) <= most


@slow
def test_a_refused_subfolder_is_no_deletion(empty, bucket):
    index(empty, bucket.address)
    bucket.refused = "prefix=photos%2Fa%2F"
    report = index(empty)
    assert (counts(report), len(empty)) == ({"unchanged": 3, "failed": 1}, 6)
    assert "bucket/photos/a: No such key id" in report.failed[0].reason


def test_an_archive_that_expands_too_far_is_refused(empty, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    Archive("bomb.zip").write({"a.bmp": bytes(10**6)})
    with pytest.raises(InputError, match="200 times its size, which is the limit"):
        index(empty, "bomb.zip")


def test_names_in_a_zip_that_does_not_say_they_are_utf_8(empty):
    Archive("mac.zip").write({"ABC\\..\\x.png": FILES["a/0.png"]})
    Path("mac.zip").write_bytes(Path("mac.zip").read_bytes().replace(b"ABC\\", "Aé\\".encode()))
    index(empty, "mac.zip")
    assert empty.ids() == ["Aé/x.png"]


@pytest.mark.parametrize("fault", ["refuse", "list-type", "continuation-token"])
@slow
def test_a_refused_login_or_a_dropped_connection_is_no_deletion(empty, bucket, fault):
    assert index(empty, bucket.address).added == 6
    bucket.fault = fault
    report = index(empty, bucket.address)
    assert (counts(report), len(empty)) == ({"failed": 1}, 6)
    assert report.failed[0].reason.endswith("check the connection and your login")
    bucket.fault = None
    assert counts(index(empty)) == {"unchanged": 6}


@slow
def test_a_picture_that_is_dropped_comes_with_the_next_run(empty, bucket):
    bucket.fault = "a/1.png"
    assert counts(index(empty, bucket.address)) == {"added": 5, "failed": 1}
    bucket.fault = None
    assert counts(index(empty)) == {"added": 1, "unchanged": 5}


@slow
def test_a_bucket_that_is_emptied_is_away(empty, bucket):
    index(empty, bucket.address)
    bucket.write({})
    assert (index(empty).missing, len(empty)) == ([bucket.address], 6)


@slow
def test_a_wrong_url_changes_nothing(empty, bucket):
    wrong = {
        "s3://bucket/fotos": "no file or folder",
        f"s3://key:{SECRET}@bucket/photos": "a login",
    }
    wrong |= {f"{bucket.address}?signature={SECRET}": "a login", "zip::s3://bucket/a": "chains"}
    for url, said in wrong.items():
        with pytest.raises(InputError, match=said) as raised:
            index(empty, url)
        assert SECRET not in str(raised.value)
    with pytest.raises(semblant.PluginError, match="nosuch URLs cannot be read"):
        index(empty, "nosuch://a/b")
    bucket.fault = "refuse"
    with pytest.raises(InputError, match="your login"):
        index(empty, bucket.address)
    assert empty.info().folders == []


@slow
def test_a_strangers_store_contacts_nothing_until_its_url_is_named(bucket, monkeypatch, tmp_path):
    with semblant.open("theirs", create=True) as theirs:
        index(theirs, bucket.address, views=semblant.DEFAULT_VIEWS)
    assert SECRET.encode() not in Path("theirs/data.mdb").read_bytes()
    with semblant.open("theirs") as again:
        assert counts(index(again, views=())) == {"unchanged": 6}
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "someone else"))
    bucket.requests.clear()
    with semblant.open("theirs") as ours:
        ours.search("a/0.png", locate=False).sheet()
        ours.trace(pictures.poster(1)).sheet()
        (
            ours.info(),
            ours.upkeep.check(),
            ours.duplicates(edited=True),
            ours.gallery.picture("a/0.png"),
        )
        [failure] = index(ours, views=()).failed
        assert (bucket.requests, len(ours)) == ([], 6)
        assert failure.reason.endswith(f"`semblant index {bucket.address}`")
        assert counts(index(ours, bucket.address, views=())) == {"unchanged": 6}


def test_over_http_a_page_is_refused_and_a_fault_is_no_deletion(empty, monkeypatch, caplog):
    status = "200 OK"

    def app(environ, start):
        if status != "200 OK" and not environ["QUERY_STRING"]:
            start("302 Found", [("Location", f"/signed.png?signature={SECRET}")])
            return []
        is_picture = environ["PATH_INFO"].endswith(".png")
        kind, body = ("image/png", FILES["a/0.png"]) if is_picture else ("text/html", b"<p>")
        start(status, [("Content-Type", kind), ("Content-Length", str(len(body)))])
        return [body]

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    caplog.set_level("ERROR", "werkzeug")
    caplog.set_level("DEBUG", "semblant")
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    try:
        with pytest.raises(InputError, match="is a web page"):
            index(empty, folder := f"http://127.0.0.1:{server.port}/photos/")
        index(empty, folder + "caf%C3%A9%20%231.png")
        assert (empty.ids(), counts(index(empty))) == (["café #1.png"], {"unchanged": 1})
        status = "503 Service Unavailable"
        assert ("503" in index(empty).failed[0].reason, len(empty)) == (True, 1)
        with pytest.raises(InputError, match="503") as raised:
            index(empty, folder + "1.png")
        assert SECRET not in caplog.text + "".join(traceback.format_exception(raised.value))
    finally:
        server.shutdown()


@pytest.mark.parametrize(
    "url",
    ["memory://key:a/{}@b/c", "memory://key:12{}@b", "memory://b?{}", "http://127.0.0.1/a#{}"],
)
def test_a_secret_in_a_url_is_refused_and_not_repeated(empty, url):
    with pytest.raises(InputError, match="a login") as raised:
        index(empty, url.format(SECRET))
    assert SECRET not in str(raised.value)


def test_one_object_and_another_file_system(empty):
    memory = fsspec.filesystem("memory")
    memory.pipe({f"/pictures/{name}": data for name, data in FILES.items()})
    assert index(empty, "memory://pictures/a/0.png").added == 1
    assert counts(index(empty)) == {"unchanged": 1}
    assert counts(index(empty, "memory://pictures/")) == {"added": 5, "unchanged": 1}
    memory.rm("/pictures", recursive=True)


def test_a_url_is_read_only_once_it_is_named_and_never_emptied_by_a_fault(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise PermissionError("refused")

    memory = fsspec.filesystem("memory")
    memory.pipe({f"/shared/{name}": data for name, data in FILES.items()})
    with semblant.open("theirs", create=True) as theirs:
        index(theirs, "memory://shared")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "someone else"))
    with semblant.open("theirs") as ours:
        assert "you have not named it" in index(ours).failed[0].reason
        with pytest.raises(InputError, match="a login"):
            index(ours, f"memory://key:{SECRET}@shared")
        assert counts(index(ours, "memory://shared")) == {"unchanged": 6}
        with monkeypatch.context() as faulty:
            faulty.setattr(type(memory), "ls", refuse)
            assert counts(index(ours)) == {"failed": 1}
        memory.rm("/shared", recursive=True)
        assert (index(ours).missing, len(ours)) == (["memory://shared"], 6)
