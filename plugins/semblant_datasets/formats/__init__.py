"""Each format has `read`, which gives no sample unless the files are of that format, and `write`."""

import importlib
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias, get_args

if TYPE_CHECKING:
    from semblant_datasets.reading import SetFiles
    from semblant_datasets.samples import Sample
    from semblant_datasets.writing import SetFolder

FormatName: TypeAlias = Literal["coco", "voc", "yolo", "huggingface", "parquet", "folders"]
FORMATS: tuple[FormatName, ...] = get_args(FormatName)
"""The formats of a training set, in the order in which an import tries them."""


class Format(Protocol):
    def read(self, files: "SetFiles") -> "list[Sample]": ...

    def write(self, folder: "SetFolder") -> None: ...


def format_named(name: str) -> Format:
    return importlib.import_module(f"{__name__}.{name}")
