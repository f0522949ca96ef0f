"""Options that several commands share."""

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

import semblant
from semblant import Terminal
from semblant.utils.names import on_disk
from semblant_cli.terminal import complain

T = TypeVar("T")

Views = Annotated[
    list[str] | None,
    typer.Option(
        "--view",
        metavar="SPEC",
        help="A view, such as yuv/histogram. Several are fused. Default: all but learned ones.",
    ),
]
Criterion = Annotated[
    str | None,
    typer.Option(metavar="SPEC", help="Such as ml or kl. Default: each density's own."),
]
Regions = Annotated[
    list[str] | None,
    typer.Option(
        "--region",
        metavar="X,Y,W,H",
        help="Use only this box, in pixels of the upright image. The nth is for the nth image.",
    ),
]
Within = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Only the items in this subfolder, or listed in this file."),
]
Where = Annotated[
    str | None,
    typer.Option(metavar="EXPR", help='Only the items whose fields pass: "taken >= 2019-06".'),
]
Fields = Annotated[
    list[str] | None, typer.Option("--field", metavar="NAME", help="A field to show.")
]
Sheet = Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw the pictures.")]
Labels = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="A table of item and label, or a field. Default: the folders."
    ),
]
Priors = Annotated[
    list[str] | None,
    typer.Option(
        "--prior",
        "--priors",
        metavar="NAME=P|FILE",
        help="The prior of an image or a class, or a table of them. The others share what is left.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The tables' encoding, if not Unicode or Windows-1252: cp1251."
    ),
]
Shards = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Search what `split` wrote, not a store.")
]
ShardScheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="The Dask scheduler whose workers have the shards."),
]
MaxPixels = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Refuse larger images. Default: 250 million."),
]
Rerank = Annotated[
    bool | None,
    typer.Option(
        "--rerank/--no-rerank",
        help="Re-rank by the hits' own neighbours. Default: if views are fused, for whole images.",
    ),
]
Weights = Annotated[
    list[str] | None,
    typer.Option("--weight", metavar="VIEW=W", help="A view's weight in the fusion."),
]
Exact = Annotated[
    bool,
    typer.Option("--exact", help="Score every item, with no shortlist and no approximate index."),
]
Neural = Annotated[
    bool, typer.Option("--neural", help="Add DINOv2 and SigLIP, a download of 0.9 GB.")
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Processes. Default: one for each core.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The seed of all that is random.")]


def only_with(needed: str, given: object, dependants: dict[str, object]) -> None:
    """Refuse options that would otherwise be ignored."""
    for name, value in dependants.items():
        if _is_stated(value) and not _is_stated(given):
            raise typer.BadParameter(f"it goes with {needed}", param_hint=name)


def not_with(option: str, others: dict[str, object]) -> None:
    for name, value in others.items():
        if _is_stated(value):
            raise typer.BadParameter(f"it does not go with {option}", param_hint=name)


def _is_stated(value: object) -> bool:
    return value is not None and value is not False


def check_encoding(encoding: str | None, *tables: object) -> None:
    """Say so if there is no table to read in it. Each of `tables` is a path, a list, or None."""
    if encoding is not None and not any(_is_file(table) for table in tables):
        complain("warning", "no table is read, so --encoding has no effect")


def _is_file(given: object) -> bool:
    if isinstance(given, list):
        return any(map(_is_file, given))
    return isinstance(given, str | Path) and os.path.isfile(on_disk(given))


def check_are_there(paths: list[str], registry: semblant.Registry) -> None:
    """Refuse a path that no source knows, before a store is made for it."""
    sources = [*map(registry.sources.build, registry.sources.names())]
    for path in paths:
        if not any(source.claim(on_disk(path)) for source in sources):
            raise semblant.InputError(f"there is no file or folder {path}; check the path")


def images(names: list[str] | None) -> list[str | bytes]:
    """With the bytes of standard input for `-`, unless a file has that name."""
    if "-" not in (names := names or []) or os.path.lexists("-"):
        return [*names]
    if names.count("-") > 1 or sys.stdin.isatty():
        raise typer.BadParameter("give - once, and pipe a picture in", param_hint="IMAGE")
    return [sys.stdin.buffer.read() if name == "-" else name for name in names]


def draw(
    report: "semblant.Items | semblant.Outliers | semblant.Doubts", sheet: Path | None
) -> None:
    if sheet is not None and report:
        report.sheet(sheet)
    elif sheet is not None:
        complain("warning", f"there is no picture to show, so {sheet} was not drawn")


def boxes(regions: list[str] | None) -> list[tuple[int, int, int, int] | None]:
    """Each X,Y,W,H as a box; "all" stands for a whole image among several."""
    found: list[tuple[int, int, int, int] | None] = []
    for region in regions or ():
        try:
            if region == "all":
                found.append(None)
            else:
                x, y, width, height = map(int, region.split(","))
                found.append((x, y, width, height))
        except ValueError:
            raise typer.BadParameter(
                f"{region!r} is not four whole numbers, such as 40,40,48,48", param_hint="--region"
            ) from None
    return found


def by_view(given: list[str] | None, option: str, convert: Callable[[str], T]) -> dict[str, T]:
    """VIEW=VALUE pairs as a mapping. Either side may have settings in brackets."""
    found: dict[str, T] = {}
    for pair in given or ():
        signs = (n for n, sign in enumerate(pair) if sign == "=")
        place = next((n for n in signs if pair[:n].count("(") == pair[:n].count(")")), 0)
        view = pair[:place].strip()
        try:
            value = convert(pair[place + 1 :].strip())
        except ValueError:
            view = ""
        if not view:
            raise typer.BadParameter(f"{pair!r} is not a name, = and its value", param_hint=option)
        if found.setdefault(view, value) is not value:
            raise typer.BadParameter(f"{view} is given twice; keep one", param_hint=option)
    return found


def table(path: str | Path | None, encoding: str | None) -> "semblant.TextFile | None":
    return None if path is None else semblant.TextFile(on_disk(path), encoding)


def priors(
    given: list[str] | None, encoding: str | None
) -> "dict[str, float] | semblant.TextFile | None":
    """NAME=P pairs as a mapping, or the one path of a table."""
    if not given:
        return None
    if len(given) == 1 and ("=" not in given[0] or _is_file(given[0])):
        return table(given[0], encoding)
    try:
        pairs = {(name, float(prior)) for name, prior in (pair.rsplit("=", 1) for pair in given)}
    except ValueError:
        raise typer.BadParameter(
            "give pairs such as cats=0.8, or one table", param_hint="--prior"
        ) from None
    if len(dict(pairs)) < len(pairs):
        raise typer.BadParameter("a name is given two priors; keep one", param_hint="--prior")
    return dict(sorted(pairs))


def searchable(
    terminal: Terminal, shards: Path | None, scheduler: str | None, max_pixels: int | None
) -> "contextlib.AbstractContextManager[semblant.Collection | semblant.Shards]":
    """The shards if they are named, and otherwise the store."""
    only_with("--shards", shards, {"--scheduler": scheduler})
    if shards is None:
        return contextlib.nullcontext(terminal.open(max_pixels=max_pixels))
    not_with("--shards", {"--store": terminal.store})
    return semblant.Shards(
        shards, scheduler=scheduler, registry=terminal.registry, max_pixels=max_pixels
    )
