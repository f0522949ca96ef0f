"""How importing and exporting a training set grow with its annotations."""

import contextlib
import io
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools.coco import COCO

import semblant
from benchmarks.common import new_collection, table

BOXES = 25
"""In each picture."""
FORMATS = ("coco", "yolo", "voc", "huggingface", "parquet")


def run() -> None:
    few, many = _measured(10_000), _measured(100_000)
    peer = many["pycocotools, read"]
    rows = [
        [step, f"{few[step]:.2f} s", f"{own:.2f} s", f"{own / few[step]:.1f}", f"{own / peer:.0f}"]
        for step, own in many.items()
    ]
    header = ["Step", "10,000 boxes", "100,000 boxes", "Growth", "Times pycocotools"]
    table("Processor time for a training set, with its pictures already indexed", header, rows)


def _measured(count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temporary, new_collection() as source:
        root = Path(temporary)
        file = _made(root / "set", count)
        with contextlib.redirect_stdout(io.StringIO()):
            times = {"pycocotools, read": _seconds(COCO, file)}
        source.import_dataset(file, views="yuv/gaussian", jobs=1)
        for name in FORMATS:
            times[f"{name}, export"] = _seconds(source.export_dataset, root / name, name)
            with semblant.open(root / f"{name}.store", create=True) as collection:
                collection.import_dataset(root / name, views="yuv/gaussian", jobs=1)
                times[f"{name}, import"] = _seconds(collection.import_dataset, root / name)
    return times


def _made(folder: Path, count: int) -> Path:
    random, images = np.random.default_rng(0), []
    folder.mkdir()
    for n in range(count // BOXES):
        Image.fromarray(random.integers(256, size=(32, 32, 3), dtype=np.uint8)).save(
            folder / f"{n}.png"
        )
        images.append({"id": n, "file_name": f"{n}.png", "width": 32, "height": 32})
    annotations = [
        {"id": n, "image_id": n // BOXES, "category_id": n % 80, "bbox": box}
        for n, box in enumerate(random.integers(1, 16, (count, 4)).tolist())
    ]
    categories = [{"id": n, "name": f"class {n}"} for n in range(80)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (file := folder / "train.json").write_text(json.dumps(document))
    return file


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start
