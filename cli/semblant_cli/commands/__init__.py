"""The built-in commands, one in each file. They register through the public hook."""

from semblant import Commands, hookimpl


@hookimpl
def register_commands(commands: Commands) -> None:
    # Imported here, so that a program that embeds Semblant never loads Typer.
    from semblant_cli.commands import (
        backup,
        check,
        classify,
        cluster,
        demo,
        distances,
        duplicates,
        evaluate,
        fields,
        index,
        info,
        learn,
        maps,
        outliers,
        plugins,
        relocate,
        remove,
        search,
        sorts,
        split,
        tune,
        views,
    )

    commands.add("index", index.index)
    commands.add("search", search.search, formats=search.FORMATS)
    commands.add("list", fields.items, formats=fields.FORMATS)
    commands.group("fields", "Give items fields of your own, to filter and label them by.")
    commands.add("fields import", fields.import_)
    commands.add("fields list", fields.list_)
    commands.add("fields remove", fields.remove)
    commands.add("evaluate", evaluate.evaluate, formats=evaluate.FORMATS)
    commands.add("tune", tune.tune)
    commands.add("duplicates", duplicates.duplicates)
    commands.add("outliers", outliers.outliers, formats=outliers.FORMATS)
    commands.add("classify", classify.classify)
    commands.add("distances", distances.distances)
    commands.add("cluster", cluster.cluster)
    commands.add("map", maps.map_)
    commands.add("learn", learn.learn)
    commands.group("sorts", "Keep and compare people's sorts, ratings and triplets.")
    commands.add("sorts import", sorts.import_)
    commands.add("sorts export", sorts.export, default_format="csv")
    commands.add("sorts list", sorts.list_)
    commands.add("sorts subjects", sorts.subjects)
    commands.add("sorts attributes", sorts.attributes)
    commands.add("sorts remove", sorts.remove)
    commands.add("sorts agreement", sorts.agreement)
    commands.add("sorts settling", sorts.settling)
    commands.group("views", "Look into learned views, and move them between collections.")
    commands.add("views explain", learn.explain)
    commands.add("views export", views.export)
    commands.add("views import", views.import_)
    commands.add("info", info.info)
    commands.add("remove", remove.remove)
    commands.add("check", check.check)
    commands.add("backup", backup.backup)
    commands.add("split", split.split)
    commands.add("relocate", relocate.relocate)
    commands.add("plugins", plugins.plugins)
    commands.add("plugins new", plugins.new)
    commands.add("demo", demo.demo)
