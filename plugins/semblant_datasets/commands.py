import functools
from pathlib import Path
from typing import Annotated

import typer

import semblant
from semblant import Report, Terminal
from semblant_cli import options
from semblant_datasets.formats import FormatName


def import_(
    terminal: Terminal,
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="The set's folder, or its annotation file.")
    ],
    images: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Where its pictures are, or for Parquet where they go."
        ),
    ] = None,
    views: Annotated[
        list[str] | None, typer.Option("--view", metavar="SPEC", help="A view to add.")
    ] = None,
    neural: options.Neural = False,
    jobs: options.Jobs = None,
) -> Report:
    """Index a training set, with its splits, labels and boxes.

    It may be COCO, YOLO, Pascal VOC, folders by split and class, or Hugging Face's metadata or Parquet.

    \b
    Example:
      semblant dataset import annotations/instances_val.json --images val/
    """
    from semblant_datasets.importing import import_into  # Late, so that --help loads no NumPy.

    if neural:
        semblant.require_extra("neural")
    for spec in views or ():
        semblant.View.parse(spec, terminal.registry)
    opened = functools.cache(lambda: terminal.open(create=True))
    request = {"views": views or (), "neural": neural, "jobs": jobs, "progress": terminal.progress}
    return import_into(opened, terminal.registry, path, images, request)


def export(
    terminal: Terminal,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    format: Annotated[FormatName, typer.Option("--as", help="The format to write.")],
    where: options.Where = None,
    within: options.Within = None,
) -> Report:
    """Write the items as a training set, with their present labels, boxes and split.

    \b
    Example:
      semblant dataset export cleaned --as yolo --where "width >= 200"
    """
    collection, progress = terminal.open(), terminal.progress
    return collection.export_dataset(folder, format, within=within, where=where, progress=progress)
