import io
import zipfile
from pathlib import Path

from PIL import Image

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


def test_each_page_is_copied_and_exported_as_a_picture(empty):
    first, second = pictures.scene(0), pictures.scene(1)
    first.save("scan.tif", save_all=True, append_images=[second])
    empty.index("scan.tif", views="yuv/gaussian", documents=True, jobs=1)
    empty.export_dataset("set", "coco")
    for files in (empty.items().copy_to("out"), sorted(Path("set/images").iterdir())):
        assert [Image.open(io.BytesIO(file.read_bytes())).tobytes() for file in files] == [
            first.tobytes(),
            second.tobytes(),
        ]
