"""The web page, as a plugin that adds the `serve` command."""

from semblant import Commands, hookimpl


@hookimpl
def register_commands(commands: Commands) -> None:
    # Imported here, so that a program that embeds Semblant never loads Typer.
    from semblant_web.command import serve

    commands.add("serve", serve)
