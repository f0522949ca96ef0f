"""The default search of a million collages, against that of 100,000."""

import statistics
import sys

import numpy as np

from benchmarks import collages
from benchmarks.common import PROGRAM, at_most, ms, run_command, seconds, table, verdict

SIZES = (100_000, 1_000_000)
ITEMS, TIMED_EXACTLY = 50, 10


def run() -> None:
    outside = [str(file) for file in collages.files(held_out=True)[::2]]
    items = [f"{n:07}" for n in np.random.default_rng(1).choice(SIZES[0], ITEMS, replace=False)]
    rows = []
    with collages.collection(SIZES[0]) as few, collages.collection(SIZES[1]) as many:
        many.search(outside[0], exact=True)  # It asks for the cache of an exact search.
        many.prepare()
        for name, queries in {"Real pictures from outside": outside, "Items": items}.items():
            exact = many.search_each(queries, exact=True)
            found = []
            for collection in (few, many):
                collection.search(queries[0])
            # Query by query in turn, so that the machine's moods fall on both alike.
            times = [
                (
                    seconds(lambda q=query: few.search(q)),
                    seconds(lambda q=query, f=found: f.append(many.search(q))),
                )
                for query in queries
            ]
            small, large = np.median(times, axis=0)
            scan = statistics.median(
                seconds(lambda q=query: many.search(q, exact=True))
                for query in queries[:TIMED_EXACTLY]
            )
            pairs = zip(exact, found, strict=True)
            recall = np.mean([len({h.id for h in a} & {h.id for h in b}) for a, b in pairs]) / 10
            slow = np.quantile(times, 0.9, axis=0)[1]
            rows.append(
                [
                    *(name, ms(small), ms(large), large / small, at_most(large / small, 2)),
                    *(ms(slow), ms(scan), recall, verdict(recall, 0.95)),
                ]
            )
    header = ["Queries", "100,000", "A million", "Ratio", "Goal", "Nine in ten", "`--exact`"]
    table("The default search, features included", [*header, "Exact top 10 found", "Goal"], rows)
    serving = (
        f"import semblant; c = semblant.open({str(many.path)!r})\n"
        f"for query in {outside[:30]}: c.search(query)"
    )
    peak = run_command(sys.executable, "-c", serving)
    process = seconds(lambda: run_command(PROGRAM, "search", outside[0], "--store", many.path))
    sizes = [
        f"{sum(f.stat().st_size for f in many.path.glob(f'cache/*-{kind}*')) / SIZES[1]:,.0f}"
        for kind in ("lists", "segment")
    ]
    table(
        "At a million",
        ["Own memory", "Goal", "A whole process", "Bytes an item: sketches", "Float32"],
        [[f"{peak:.0f} MB", at_most(peak, 1000), ms(process), *sizes]],
    )
