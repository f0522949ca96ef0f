import contextlib
import dataclasses
import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import typer

import semblant
from semblant import Report, StoreError, Terminal
from semblant_cli import options
from semblant_cli.terminal import complain

_CHANGES = ("added", "updated", "moved", "removed")


def index(
    terminal: Terminal,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH", help="Folders, files, archives or URLs. Default: all that it knows."
        ),
    ] = None,
    views: Annotated[
        list[str] | None,
        typer.Option("--view", metavar="SPEC", help="A view to add, such as mrsar/gaussian."),
    ] = None,
    neural: options.Neural = False,
    annotators: Annotated[
        list[str] | None,
        typer.Option(
            "--annotator", metavar="SPEC", help="An annotator to turn on. It is remembered."
        ),
    ] = None,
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
    previews: Annotated[
        bool | None,
        typer.Option(
            "--previews/--no-previews",
            help="Keep a small copy of each, as at first. It is remembered.",
        ),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on keeping up with the folders, until Ctrl-C.")
    ] = False,
    jobs: options.Jobs = None,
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
    **switches: bool | None,
) -> Report:
    """Add pictures to a collection, or bring it up to date with its folders.

    \b
    Example:
      semblant index photos/ --view yuv/histogram --exclude drafts
    """
    working_size, limits = _working_size(max_side), _limits(value_range)
    if scheduler is not None:
        options.not_with("--scheduler", {"--jobs": jobs})
    if watch:
        options.not_with("--watch", {"--strict": strict})
    if neural:
        semblant.require_extra("neural")
    for switch in terminal.registry.defaults.switches:
        if switch.extra and switches.get(switch.name):
            semblant.require_extra(switch.extra)
    terminal.registry.provider("scan_files", "folders")  # Refused before a store is made.
    try:
        collection = terminal.open(max_pixels=max_pixels)
    except StoreError:
        if not paths:
            raise
        # A mistyped command must not leave a new, empty store behind.
        for spec in views or ():
            semblant.View.parse(spec, terminal.registry)
        for spec in annotators or ():
            terminal.registry.annotators.build(spec)
        options.check_are_there(paths, terminal.registry)
        if scheduler is not None:
            semblant.workers_at(scheduler, terminal.registry)
        collection = terminal.open(create=True, max_pixels=max_pixels)
    request: dict[str, Any] = {
        "views": views or (),
        "neural": neural,
        "annotators": annotators or (),
        "max_side": working_size,
        "range": limits,
        "exclude": exclude or (),
        "previews": previews,
        "jobs": jobs,
        "scheduler": scheduler,
        "refresh": refresh,
        "progress": terminal.progress,
        **switches,
    }
    if watch:
        return _watched(collection.watch(paths or (), **request))
    report = collection.index(paths or (), **request)
    if strict and (count := len(report.failed) + len(report.missing)):
        terminal.fail_afterwards(
            f"{count} of the files or folders could not be read; mend them, or use --exclude"
        )
    return report


def _watched(reports: Iterator["semblant.IndexReport"]) -> Report:
    """A line for each change, and after Ctrl-C the sum of them."""
    total = next(reports)
    complain("watching", f"{_changes(total) or 'nothing has changed'}; stop with Ctrl-C")
    with contextlib.suppress(KeyboardInterrupt):
        for report in reports:
            sums = {name: getattr(total, name) + getattr(report, name) for name in _CHANGES}
            total = dataclasses.replace(report, **sums)
            if changes := _changes(report):
                complain(time.strftime("%X"), changes)
    return total


def _changes(report: "semblant.IndexReport") -> str:
    return ", ".join(f"{n:,} {name}" for name in _CHANGES if (n := getattr(report, name)))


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
