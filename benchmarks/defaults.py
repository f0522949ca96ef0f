"""The default views: their size, a search as a whole process, and searches of 100,000 images."""

import subprocess
import sys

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
    table,
    typical,
)

COUNT = 100_000
IMPORTS = "import numpy, PIL.Image, lmdb, typer"
IDLE_PROGRAM = """
import rich, rich.table
def main(k: int = 10):
    rich.print(rich.table.Table("rank"))
typer.run(main)
"""


def run() -> None:
    thousand()
    hundred_thousand()


def thousand() -> None:
    with new_collection() as corel:
        corel.index(data("corel"))
        with corel._searcher() as searcher:
            snapshot = searcher.snapshot.kv
            size = (
                sum(len(snapshot.get(k)) for k in snapshot.keys("view/") if "/rows/" in k)
                / len(corel)
                / 1000
            )
        on_disk = (
            sum(file.stat().st_blocks for file in corel.path.iterdir()) * 512 / len(corel) / 1000
        )
        outside = sorted(data("ratings/animals/images").iterdir())[:15]

        def process(*command: object) -> None:
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

        peer, idle = (
            typical(lambda _, code=code: process(sys.executable, "-c", code), outside)
            for code in (IMPORTS, f"{IMPORTS}\n{IDLE_PROGRAM}")
        )
        rows = [
            ["Peer: importing NumPy, Pillow, lmdb and Typer", ms(peer), "1", ""],
            [
                "The same, parsing one option and printing a table",
                ms(idle),
                f"{idle / peer:.2f}",
                "",
            ],
        ]
        for title, options in {
            "default views": [],
            "with `--no-trace`": ["--no-trace"],
            "one view": ["--view", "yuv/histogram"],
        }.items():
            ours = typical(
                lambda q, o=options: process(PROGRAM, "search", q, "--store", corel.path, *o),
                outside,
            )
            rows.append(
                [
                    f"`semblant search`, {title}",
                    ms(ours),
                    f"{ours / peer:.2f}",
                    at_most(ours / peer, 2.5),
                ]
            )
    table("A whole process, 1,000 images", ["Work", "Time", "Against the peer", "Goal"], rows)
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
