"""The `metadata` annotator: which tag wins, in a file and in its sidecars."""

import hashlib
import json
import shutil
import struct
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from PIL import ExifTags, Image

import pictures
import semblant
from semblant_folders.metadata import Metadata

EXIF, GPS = ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo
SHOT, SCANNED = datetime(2019, 7, 21, 23, 6, 38), datetime(2020, 1, 2, 3, 4, 5)
CLOCK, DIGITIZED = {0x9003: "2019:07:21 23:06:38"}, {0x9004: "2020:01:02 03:04:05"}
ZONED = CLOCK | {0x9011: "-08:00"}
SANTIAGO = {1: "S", 2: (33, 27, 0), 3: "W", 4: (70, 40, 30)}
LONG = "a keyword that is much longer than the sixty-four bytes which IPTC has room for"
SPACES = {
    "exif": "http://ns.adobe.com/exif/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "ps": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}


def xmp(**properties):
    """`exif_GPSStatus` is `exif:GPSStatus`."""
    body = ""
    for name, value in properties.items():
        if isinstance(value, list):
            value = f"<rdf:Bag>{''.join(f'<rdf:li>{one}</rdf:li>' for one in value)}</rdf:Bag>"
        body += "<{0}>{1}</{0}>".format(name.replace("_", ":"), value)
    spaces = " ".join(f'xmlns:{name}="{url}"' for name, url in SPACES.items())
    return f"<rdf:RDF {spaces}><rdf:Description>{body}</rdf:Description></rdf:RDF>".encode()


def at(latitude, longitude, **more):
    return xmp(exif_GPSLatitude=latitude, exif_GPSLongitude=longitude, **more)


def takeout(seconds=0, latitude=0.0, longitude=0.0):
    place = {"latitude": latitude, "longitude": longitude}
    return json.dumps({"photoTakenTime": {"timestamp": str(seconds)}, "geoData": place}).encode()


def jpeg(exif=None, xmp=b"", iptc=(), digest=None):
    """`iptc` has pairs of a dataset's number and its bytes. A `digest` of True is the right one."""
    (tags := Image.Exif()).update(exif or {})
    data = pictures.encoded(pictures.picture(), "JPEG", exif=tags, xmp=xmp)
    record = b"".join(struct.pack(">BBBH", 28, 2, number, len(v)) + v for number, v in iptc)
    digest = hashlib.md5(record).digest() if digest is True else digest
    block = b"Photoshop 3.0\0"
    for kind, body in ((0x404, record), (0x425, digest)):
        if body:
            block += (
                struct.pack(">4sHHI", b"8BIM", kind, 0, len(body)) + body + bytes(len(body) % 2)
            )
    return data[:2] + struct.pack(">HH", 0xFFED, len(block) + 2) + block + data[2:]


def index(collection, *paths):
    return collection.index(paths, views="yuv/histogram", jobs=1)


def write(files):
    Path("p").mkdir(exist_ok=True)
    for name, data in files.items():
        Path("p", name).write_bytes(data)


def taken(value):
    return {"taken": value}


def position(latitude=None, longitude=None):
    return {"latitude": latitude, "longitude": longitude}


def keywords(*words):
    return {"keywords": [*words]}


CHILE, STALE = position(-33.45, -70.675), b"x" * 16
# By name: what the JPEG holds, its sidecar, and the fields that it must get.
CASES = {
    "blank": ({"exif": {EXIF: DIGITIZED | {0x9003: "    :  :     :  :  "}}}, None, taken(SCANNED)),
    "zero": ({"exif": {EXIF: DIGITIZED | {0x9003: "0000:00:00 00:00:00"}}}, None, taken(SCANNED)),
    "hour 24": ({"exif": {EXIF: {0x9003: "2019:07:21 24:00:00"}}}, None, taken(None)),
    "scan": (
        {"exif": {EXIF: DIGITIZED}, "xmp": xmp(ps_DateCreated="1961-05")},
        None,
        taken(datetime(1961, 5, 1)),
    ),
    "IPTC's date": ({"iptc": [(55, b"20190721"), (60, b"230638-0800")]}, None, taken(SHOT)),
    "export": ({"exif": {EXIF: CLOCK}}, xmp(xmp_CreateDate="2024-07-02T09:00"), taken(SHOT)),
    "UTC": ({"exif": {EXIF: ZONED}}, xmp(ps_DateCreated="2019-07-22T07:06:38Z"), taken(SHOT)),
    "no zone": ({"exif": {EXIF: CLOCK}}, xmp(ps_DateCreated="2019-07-21T17:21:38Z"), taken(SHOT)),
    "day alone": ({"exif": {EXIF: CLOCK}}, xmp(ps_DateCreated="2019-07-21"), taken(SHOT)),
    "corrected": (
        {"exif": {EXIF: ZONED}},
        xmp(exif_DateTimeOriginal="2019-07-21T22:06:38-08:00", ps_DateCreated=SHOT.isoformat()),
        taken(SHOT.replace(hour=22)),
    ),
    "Takeout's UTC": (
        {"exif": {EXIF: CLOCK, GPS: SANTIAGO}},
        takeout(1563779198),
        taken(SHOT) | CHILE,
    ),
    "Takeout corrected": (
        {"exif": {EXIF: ZONED, GPS: SANTIAGO}},
        takeout(1500033600, 47.5, 8.25),
        taken(datetime(2017, 7, 14, 4)) | position(47.5, 8.25),
    ),
    "Takeout alone": ({}, takeout(1500033600), taken(datetime(2017, 7, 14, 12)) | position()),
    "another's JSON": ({"exif": {EXIF: CLOCK}}, b"{}\n{}", taken(SHOT)),
    "void": ({"exif": {GPS: SANTIAGO | {9: "V"}}}, None, position()),
    "nowhere": ({"exif": {GPS: SANTIAGO | {2: (0, 0, 0), 4: (0, 0, 0)}}}, None, position()),
    "past the pole": ({"exif": {GPS: SANTIAGO}}, at("91,0N", "1,0E"), CHILE),
    "half a position": ({"exif": {GPS: SANTIAGO}}, xmp(exif_GPSLatitude="1,0N"), CHILE),
    "EXIF's first": ({"exif": {GPS: SANTIAGO}, "xmp": at("1,0N", "1,0E")}, None, CHILE),
    "minutes": ({}, at("33,27.0S", "70,40,30W"), CHILE),
    "signed": ({}, at("-33.45", "-70.675", exif_GPSLatitudeRef="S"), CHILE),
    "Apple": ({}, at("33.45", "70.675", exif_GPSLatitudeRef="S", exif_GPSLongitudeRef="W"), CHILE),
    "digits": ({}, at("0", "2.123456789"), position(0, 2.123456789)),
    "UTF-8": ({"exif": {271: "Зенит".encode(), 272: b"\xc9"}}, None, {"camera": "Зенит É"}),
    "IPTC": (
        {"iptc": [(25, "été".encode()), (25, b"h\xf4tel"), (90, b"Oslo")]},
        None,
        keywords("été", "hôtel") | {"place": "Oslo"},
    ),
    "Windows": ({"exif": {0x9C9E: "雪; yard\0".encode("utf-16-le")}}, None, keywords("雪", "yard")),
    "tree": ({}, xmp(lr_hierarchicalSubject=["cold|frost", "cold"]), keywords("cold", "frost")),
    "in step": (
        {"xmp": xmp(dc_subject=["new"]), "iptc": [(25, b"old")], "digest": True},
        None,
        keywords("new"),
    ),
    "IPTC edited": (
        {
            "xmp": xmp(dc_subject=["old", LONG]),
            "iptc": [(25, b"new"), (25, LONG[:64].encode())],
            "digest": STALE,
        },
        None,
        keywords("new", LONG),
    ),
}


def test_the_right_tag_wins(empty):
    for name, (held, sidecar, _) in CASES.items():
        write({f"{name}.jpg": jpeg(**held)})
        if sidecar:
            write({f"{name}.jpg.{'json' if sidecar.startswith(b'{') else 'xmp'}": sidecar})
    assert index(empty, "p").failed == []
    found = {
        name: {field: empty.fields.get(f"{name}.jpg").get(field) for field in right}
        for name, (*_, right) in CASES.items()
    }
    assert found == {name: right for name, (*_, right) in CASES.items()}


def test_jpeg_2000_has_tags_in_its_boxes(empty):
    (tags := Image.Exif()).update({EXIF: CLOCK, 274: 6})
    data = pictures.encoded(pictures.picture(), "JPEG2000")
    for body in (
        b"JpgTiffExif->JP2" + tags.tobytes()[6:],
        bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + xmp(xmp_Rating=4),
    ):
        data += struct.pack(">I4s", len(body) + 8, b"uuid") + body
    empty.add({"a": data}, views="yuv/histogram")
    assert empty.fields.get("a").items() >= {"taken": SHOT, "rating": 4, "width": 64}.items()


TAKEOUT_NAMES = {
    "a.jpg": "a.jpg.supplemental-metadata.json",
    "a(1).jpg": "a.jpg.supplemental-metadata(1).json",
    "b.jpg": "b.jpg.json",
    "b(2).jpg": "b.jpg(2).json",
    "c-edited.jpg": "c.jpg.suppl.json",
    "d" * 47 + ".jpg": "d" * 46 + ".json",
    "e" * 41 + ".jpg": "e" * 41 + ".jpg..json",
    "f.1.jpg": "f.1.json",
    "f.1.2.jpg": "f.1.2.jpg.json",
}


@pytest.mark.parametrize("how", ["folder", "files", "archive"])
def test_takeouts_json_is_found_by_each_of_its_names(empty, how):
    for number, (picture, sidecar) in enumerate(TAKEOUT_NAMES.items(), 1):
        write({picture: jpeg(), sidecar: takeout(latitude=number)})
    write({"metadata.json": takeout(latitude=50)})
    files = [f"p/{name}" for name in TAKEOUT_NAMES]
    paths = {"folder": ["p"], "files": files, "archive": [shutil.make_archive("t", "zip", "p")]}
    assert index(empty, *paths[how]).skipped == ({} if how == "files" else {".json": 1})
    found = {Path(item.id).name: item.fields["latitude"] for item in empty.items()}
    assert found == {name: number for number, name in enumerate(TAKEOUT_NAMES, 1)}


def test_a_damaged_takeout_file_is_named(empty):
    write({"a.jpg": jpeg({EXIF: CLOCK}), "a.jpg.json": takeout(1)[:-3]})
    assert "sidecar a.jpg.json" in index(empty, "p").failed[0].reason
    assert empty.fields.get("a.jpg")["taken"] == SHOT


def test_an_older_stores_values_are_corrected_and_the_users_kept(monkeypatch):
    write({name: jpeg({GPS: SANTIAGO}) for name in ("a.jpg", "b.jpg")})
    with monkeypatch.context() as older, semblant.open("store", create=True) as photos:
        older.setattr(Metadata, "version", 1)
        older.setattr(Metadata, "annotate", lambda *_: position(33.4, 70.67) | taken(SHOT))
        index(photos, "p")
        photos.fields.set({"b.jpg": {"latitude": 1, "price": 3}})
    monkeypatch.setattr(semblant.View, "fit", None)
    with semblant.open("store") as photos:
        report = index(photos)
        assert (report.fields_read, report.updated, report.failed) == (2, 0, [])
        first, second = map(photos.fields.get, ("a.jpg", "b.jpg"))
        assert (first["latitude"], first["longitude"], "taken" in first) == (-33.45, -70.675, False)
        assert (second["latitude"], second["longitude"], second["price"]) == (1, -70.675, 3)
        assert index(photos).fields_read == 0


# What ExifTool writes into a file of each format.
WRITTEN = {
    "exif": "EXIF:DateTimeOriginal=2019:07:21 23:06:38;EXIF:Make=Зенит;EXIF:Model=É1;"
    "GPS:GPSLatitude=33.4512345;GPS:GPSLatitudeRef=S;GPS:GPSLongitude=70.675;GPS:GPSLongitudeRef=W",
    "xmp": "XMP:DateCreated=1961:05:06 07:08:09+02:00;XMP:Subject=été;XMP:Subject=sea;XMP:Rating=4;"
    "XMP:GPSLatitude=-48.856612;XMP:GPSLongitude=2.352222;XMP:City=Nîmes;XMP:Country=France",
    "iptc": "IPTC:DateCreated=1999:12:31;IPTC:TimeCreated=23:59:58-05:00;IPTC:Keywords=hôtel;"
    "IPTC:Keywords=frost;IPTC:City=Oslo;IPTC:Sub-location=Quay",
    "all": "EXIF:DateTimeOriginal=2019:07:21 23:06:38;XMP:DateCreated=2001:01:01 01:01:01;"
    "XMP:Subject=new;IPTC:Keywords=old;XMP:City=Old;XMP:LocationShownCity=Shown",
    "digitized": "EXIF:CreateDate=2020:01:02 03:04:05;XMP:CreateDate=2024:01:01 00:00:01",
    "windows": "XPKeywords=雪",
    "tree": "HierarchicalSubject=cold|frost",
}
# Those of CASES that ExifTool can settle. It passes a void or impossible position on as it is.
BY_THE_GUIDELINES = "zero", "blank", "IPTC's date", "EXIF's first", "in step", "IPTC edited"
PLACES = "Location", "City", "State", "Country"


def as_fields(said):
    def listed(value):
        return value if isinstance(value, list) else [value]

    dates = (said.get(name, "") for name in ("DateTimeOriginal", "DateTimeCreated", "CreateDate"))
    date = next((date for date in dates if date.strip("0: ")), None)
    said.setdefault("Location", said.get("Sub-location"))
    others = said.get("HierarchicalSubject") or said.get("XPKeywords")
    words = said.get("Keywords") or (
        others and [*dict.fromkeys("|".join(listed(others)).split("|"))]
    )
    return {
        "taken": date and datetime.strptime(date[:19], "%Y:%m:%d %H:%M:%S"),
        "camera": " ".join(filter(None, map(said.get, ("Make", "Model")))) or None,
        "place": ", ".join(filter(None, map(said.get, PLACES))) or None,
        "latitude": said.get("GPSLatitude") and pytest.approx(said["GPSLatitude"], abs=1e-9),
        "longitude": said.get("GPSLongitude") and pytest.approx(said["GPSLongitude"], abs=1e-9),
        "rating": said.get("Rating"),
        "keywords": words and listed(words),
    }


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
def test_exiftool_reads_the_same(empty):
    write({f"{name}.jpg": jpeg(**CASES[name][0]) for name in BY_THE_GUIDELINES})
    lines = []
    for suffix in ("jpg", "tif", "png", "webp", "jp2", "avif"):
        for name, tags in WRITTEN.items():
            if name != "iptc" or suffix not in ("webp", "avif"):  # They have no place for it.
                pictures.picture().save(path := f"p/{name}.{suffix}")
                lines += [*(f"-{tag}" for tag in tags.split(";")), "-overwrite_original", path]
                lines += ["-q", "-execute"]
    sidecars = {name: CASES[name][1] for name in ("minutes", "Apple", "digits", "tree")}
    for name, sidecar in sidecars.items():
        write({f"beside {name}.jpg": jpeg(), f"beside {name}.xmp": sidecar})
    wanted = [
        f"-MWG:{t}" for t in ("DateTimeOriginal", "CreateDate", "Keywords", "Rating", *PLACES)
    ]
    wanted += ["-Make", "-Model", "-XPKeywords", "-HierarchicalSubject"]
    wanted += ["-GPSLatitude#", "-GPSLongitude#", "-XMP:GPSLatitudeRef", "-XMP:GPSLongitudeRef"]
    # Its MWG tags pass over IPTC in PNG and JPEG 2000, to which the guidelines give no place.
    wanted += ["-IPTC:Keywords", "-IPTC:City", "-Sub-location", "-DateTimeCreated"]
    arguments = "\n".join([*lines, "-json", "-q", *wanted, "p"]).encode()
    command = ["exiftool", "-@", "-"]
    output = subprocess.run(command, input=arguments, capture_output=True, check=True)
    theirs = {Path(said["SourceFile"]).name: said for said in json.loads(output.stdout)}

    assert index(empty, "p").failed == []
    ours, right = {}, {}
    for item in empty.items():
        said = theirs.get(item.id.replace(".jpg", ".xmp"), theirs[item.id])
        for name in ("GPSLatitude", "GPSLongitude"):  # In XMP it leaves these to the reader.
            if said.get(f"{name}Ref") in ("S", "W"):
                said[name] = -abs(said[name])
        right[item.id] = as_fields(said)
        ours[item.id] = {field: item.fields.get(field) for field in right[item.id]}
        assert any(ours[item.id].values()), item.id
    assert len(ours) == 50
    assert ours == right
