"""The default views: their size, and searching and adding to 100,000 images."""

import functools
from pathlib import Path

import numpy as np

import semblant
from benchmarks import derived, parts
from benchmarks.common import (
    PROGRAM,
    at_most,
    data,
    ms,
    new_collection,
    run_command,
    scratch,
    seconds,
    table,
    typical,
)

COUNT = 100_000
ADDED = 70


def run() -> None:
    thousand()
    hundred_thousand()
    adding()


def thousand() -> None:
    with new_collection() as corel:
        corel.index(data("corel"))
        with corel.snapshot() as snapshot:
            size = (
                sum(len(snapshot.kv.get(k)) for k in snapshot.kv.keys("view/") if "/rows/" in k)
                / len(corel)
                / 1000
            )
        on_disk = (
            sum(file.stat().st_blocks for file in corel.path.iterdir()) * 512 / len(corel) / 1000
        )
    table(
        "Kilobytes an image of corel",
        ["Models", "Goal", "The whole store on disk"],
        [[f"{size:.2f}", at_most(size, 8), f"{on_disk:.2f}"]],
    )


def crowded() -> semblant.Collection:
    """Corel among patches of all the sets."""
    collection = semblant.open(scratch() / "crowded", create=True)
    if len(collection) < COUNT:
        collection.index(data("corel"))
        collection.add(derived.patches(COUNT - 1000, 64), jobs=None)
    collection.index()
    return collection


def hundred_thousand() -> None:
    truth = parts.truth_of(data("corel-crops"))
    outside = sorted(data("ratings/animals/images").iterdir())[:25]
    with crowded() as collection:
        whole, traced = (
            typical(lambda image, t=trace: collection.search(image, trace=t), outside)
            for trace in (False, None)
        )
        part, part_traced = (
            typical(
                lambda crop, t=trace: collection.search(crop, part=True, trace=t), [*truth][:25]
            )
            for trace in (False, None)
        )
        quick, exact = (
            parts.share_first(collection.search_each(list(truth), part=True, exact=exact), truth)
            for exact in (False, True)
        )
        peaks = [
            run_command(PROGRAM, "search", outside[0], "--store", collection.path, *o)
            for o in ([], ["--part"])
        ]
        cache = sum(file.stat().st_size for file in collection.path.glob("cache/*")) / COUNT / 1000
    rows = [
        ["Fused and re-ranked", ms(whole), at_most(whole * 1e3, 100), ms(traced), peaks[0]],
        ["Part", ms(part), at_most(part * 1e3, 250), ms(part_traced), peaks[1]],
    ]
    table(
        f"{COUNT:,} images, query features included",
        ["Search", "With --no-trace", "Goal", "Traced", "A process's own MB"],
        rows,
    )
    row = [quick, exact, at_most(round(100 * (exact - quick), 6), 1), f"{cache:.1f} KB"]
    table(
        "The source comes first",
        ["Shortlist", "Every mixture", "Points lost", "Search cache an image"],
        [row],
    )


def adding() -> None:
    """Of enough pictures that the last block is merged, and that the search cache catches up."""
    *added, query = sorted(data("ratings/animals/images").iterdir())[: ADDED + 1]
    rows = []
    with crowded() as collection:
        with collection.snapshot() as snapshot:
            reader = snapshot.reader
        views = [semblant.View.parse(spec, collection.registry) for spec in semblant.DEFAULT_VIEWS]

        def features(file: Path) -> None:
            pixels = reader.read(file)
            for view in views:
                view.fit(view.extract([pixels])[0])

        for name, asked in {"An item": collection.ids()[0], "An outside picture": query}.items():
            search = functools.partial(collection.search, asked)
            search()
            times = np.array(
                [
                    [
                        seconds(functools.partial(features, file)),
                        seconds(functools.partial(collection.add, {file.name: file})),
                        seconds(search),
                        seconds(search),
                    ]
                    for file in added
                ]
            )
            collection.remove([file.name for file in added])
            own, add, after, alone = times.T
            both = add - own + after
            ratios = [float(of(both) / of(alone)) for of in (np.median, np.mean)]
            shown = map(ms, [np.median(alone), np.median(both), both.max()])
            rows.append([name, *shown, *ratios, at_most(max(ratios), 2)])
    header = ["Query", "A search alone", "`add` and a search", "At worst", "Ratio of medians"]
    table("Less the added picture's features", [*header, "Of means", "Goal"], rows)
