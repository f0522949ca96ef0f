"""The built-in commands, one in each file. They register through the public hook."""

from semblant import Commands, hookimpl


@hookimpl
def register_commands(commands: Commands) -> None:
    # Imported here, so that a program that embeds Semblant never loads Typer.
    from semblant_cli.commands import (
        classify,
        demo,
        distances,
        evaluate,
        index,
        info,
        plugins,
        remove,
        search,
    )

    commands.add("index", index.index)
    commands.add("search", search.search, formats=search.FORMATS)
    commands.add("evaluate", evaluate.evaluate)
    commands.add("classify", classify.classify)
    commands.add("distances", distances.distances)
    commands.add("info", info.info)
    commands.add("remove", remove.remove)
    commands.add("plugins", plugins.plugins)
    commands.add("demo", demo.demo)
