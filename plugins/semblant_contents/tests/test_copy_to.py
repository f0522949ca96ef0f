import zipfile
from pathlib import Path

import pictures


def test_files_are_copied_under_their_own_names_and_replace_none(indexed, photos):
    with zipfile.ZipFile("more.zip", "w") as archive:
        archive.writestr("deep/0.png", packed := pictures.encoded(pictures.scene(0)))
    indexed("index", "more.zip", "--jobs", 1)
    Path("out").mkdir()
    Path("out/0.png").write_bytes(b"mine")
    (photos / "water/0.png").unlink()
    result = indexed(
        "list", "--where", "id contains '0.png' or id = 'grass/1.png'", "--copy-to", "out"
    )
    assert "'water/0.png' could not be copied" in result.stderr
    assert {file.name: file.read_bytes() for file in Path("out").iterdir()} == {
        "0.png": b"mine",
        "0 (2).png": (photos / "brick/0.png").read_bytes(),
        "0 (3).png": packed,
        "0 (4).png": (photos / "grass/0.png").read_bytes(),
        "1.png": (photos / "grass/1.png").read_bytes(),
    }
