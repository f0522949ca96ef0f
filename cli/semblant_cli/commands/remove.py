from typing import Annotated

import typer

import semblant
from semblant import Report, Terminal


def remove(
    terminal: Terminal,
    items: Annotated[
        list[str] | None, typer.Argument(metavar="ITEM", help="Ids, files or folders.")
    ] = None,
    ids: Annotated[
        list[str] | None,
        typer.Option(
            "--id", metavar="ID", help="An item by its exact id, never a path or a folder."
        ),
    ] = None,
    views: Annotated[
        list[str] | None, typer.Option("--view", metavar="SPEC", help="A view to remove.")
    ] = None,
    annotators: Annotated[
        list[str] | None,
        typer.Option(
            "--annotator", metavar="NAME", help="An annotator to forget, with its fields."
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="An exclusion to forget.")
    ] = None,
    missing_ok: Annotated[
        bool, typer.Option("--missing-ok", help="An item that is not there is no error.")
    ] = False,
) -> Report:
    """Take items, folders or views out of a collection. No picture file is touched.

    A file that is still in an indexed folder comes back with the next `index`, unless excluded.

    \b
    Example:
      semblant remove holiday/blurred.jpg --view gabor/gaussian
    """
    if not (items or ids or views or annotators or exclude):
        raise typer.BadParameter("name an item, a folder, a --view, an --annotator or an --exclude")
    names = [*(items or ()), *map(semblant.Id, ids or ())]
    return terminal.open().remove(
        names,
        views=views or (),
        annotators=annotators or (),
        exclude=exclude or (),
        missing_ok=missing_ok,
    )
