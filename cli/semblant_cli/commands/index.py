from pathlib import Path
from typing import Annotated, Literal

import typer

import semblant
from semblant import InputError, Report, StoreError, Terminal
from semblant_cli import options


def index(
    terminal: Terminal,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Folders or files. Default: all that it knows."),
    ] = None,
    views: Annotated[
        list[str] | None,
        typer.Option("--view", metavar="SPEC", help="A view to add, such as mrsar/gaussian."),
    ] = None,
    neural: Annotated[
        bool, typer.Option("--neural", help="Add DINOv2 and SigLIP, a download of 0.9 GB.")
    ] = False,
    max_side: Annotated[
        str | None,
        typer.Option(metavar="N|full", help="The working size, at first 384. It is remembered."),
    ] = None,
    value_range: Annotated[
        str | None,
        typer.Option(
            "--range",
            metavar="BLACK,WHITE",
            help="The range of 16-bit and float grey images, such as 0,4095. It is remembered.",
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Leave out these files or folders. It is remembered."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Processes. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers, not processes."),
    ] = None,
    max_pixels: options.MaxPixels = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Renew the calibrations, however little has changed.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 1 if any file could not be read.")
    ] = False,
) -> Report:
    """Add pictures to a collection, or bring it up to date with its folders.

    \b
    Example:
      semblant index photos/ --view yuv/histogram --exclude drafts
    """
    working_size, limits = _working_size(max_side), _limits(value_range)
    if scheduler is not None:
        options.not_with("--scheduler", {"--jobs": jobs})
    if neural:
        semblant.require_extra("neural")
    try:
        collection = terminal.open(max_pixels=max_pixels)
    except StoreError:
        if not paths:
            raise
        # A mistyped command must not leave a new, empty store behind.
        for spec in views or ():
            semblant.View.parse(spec, terminal.registry)
        for path in paths:
            if not Path(options.stored_as(path)).exists():
                raise InputError(f"there is no file or folder {path}; check the path") from None
        if scheduler is not None:
            semblant.workers_at(scheduler, terminal.registry)
        collection = terminal.open(create=True, max_pixels=max_pixels)
    report = collection.index(
        paths or (),
        views=views or (),
        neural=neural,
        max_side=working_size,
        range=limits,
        exclude=exclude or (),
        jobs=jobs,
        scheduler=scheduler,
        refresh=refresh,
        progress=terminal.progress,
    )
    if strict and (count := len(report.failed) + len(report.missing)):
        terminal.fail_afterwards(
            f"{count} of the files or folders could not be read; mend them, or use --exclude"
        )
    return report


def _working_size(text: str | None) -> int | Literal["full"] | None:
    if text is None:
        return None
    if text == "full":
        return "full"
    if not text.isdecimal() or int(text) < 16:
        raise typer.BadParameter("give 16 pixels or more, or full", param_hint="--max-side")
    return int(text)


def _limits(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        black, white = map(float, text.split(","))
    except ValueError:
        black = white = 0
    if not black < white:
        raise typer.BadParameter("give two rising numbers, such as 0,4095", param_hint="--range")
    return black, white
