"""`semblant serve`. Only running it loads the server."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from semblant import Terminal, require_extra
from semblant_cli import options
from semblant_web.access import Access


def serve(
    terminal: Terminal,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Folders to index, while the page shows the progress."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any that is free.")
    ] = 8765,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is every network.")
    ] = "127.0.0.1",
    names: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="Another name that browsers call it by."),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="SEMBLANT_TOKEN",
            metavar="TEXT",
            help="What the owner must show. One is made if other machines can connect.",
        ),
    ] = None,
    max_upload: Annotated[
        int, typer.Option(min=1, metavar="MB", help="The largest picture that can be dropped.")
    ] = 32,
    aside: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where duplicates go. Default: beside the store."),
    ] = None,
    watch: Annotated[
        bool | None,
        typer.Option("--watch/--no-watch", help="Index what changes. Default: with a PATH."),
    ] = None,
    launch: Annotated[
        bool | None,
        typer.Option("--open/--no-open", help="Open the page in a browser. Default: with a PATH."),
    ] = None,
) -> None:
    """Serve a web page to search by dragging a box, and to collect people's sorts.

    \b
    Example:
      semblant serve photos/
      semblant serve --host 0.0.0.0    # so that people at other machines can sort
    """
    require_extra("web")
    from semblant_web import server
    from semblant_web.app import create_app

    access = Access.of(host, names or (), token)
    options.check_are_there(paths := paths or [], terminal.registry)
    with server.listen(host, port) as listener, contextlib.suppress(KeyboardInterrupt):
        # Only now, so that a command that fails leaves no new store behind.
        collection = terminal.open(create=bool(paths))
        app = create_app(
            collection,
            access,
            max_upload=max_upload * 1_000_000,
            index=paths,
            watch=watch,
            aside=aside,
        )
        link = access.link(listener.getsockname()[1])
        typer.echo(link)
        typer.echo("Open that link in a browser. Ctrl+C stops the server.", err=True)
        if launch or (launch is None and paths):
            typer.launch(link)
        server.run(app, listener)
