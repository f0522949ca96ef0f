"""`semblant serve`. Only running it loads the server."""

import contextlib
from typing import Annotated

import typer

from semblant import Terminal, require_extra


def serve(
    terminal: Terminal,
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
    launch: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Serve a web page to search by dragging a box, and to collect people's sorts.

    \b
    Example:
      semblant serve --open
      semblant serve --host 0.0.0.0    # so that people at other machines can sort
    """
    require_extra("web")
    from semblant_web import server
    from semblant_web.access import Access
    from semblant_web.app import create_app

    access = Access.of(host, names or (), token)
    app = create_app(terminal.open(), access, max_upload=max_upload * 1_000_000)
    with server.listen(host, port) as listener, contextlib.suppress(KeyboardInterrupt):
        link = access.link(listener.getsockname()[1])
        typer.echo(link)
        typer.echo("Open that link in a browser. Ctrl+C stops the server.", err=True)
        if launch:
            typer.launch(link)
        server.create_server(app).run([listener])
