from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal, require_extra
from semblant_cli import options


def evaluate(
    terminal: Terminal,
    labels: options.Labels = None,
    qrels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="TREC judgements, or a CSV of query, item and gain."),
    ] = None,
    queries: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A folder of query images. Default: every item."),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Use this many queries, drawn at random.")
    ] = None,
    views: Annotated[
        list[str] | None,
        typer.Option("--view", metavar="SPEC", help="A row for each. Default: what `search` uses."),
    ] = None,
    fused: Annotated[bool, typer.Option("--fused", help="Fuse the views into one row.")] = False,
    part: Annotated[
        bool, typer.Option("--part", help="The queries are parts of the pictures sought.")
    ] = False,
    criteria: Annotated[
        list[str] | None, typer.Option("--criterion", metavar="SPEC", help="A row for each.")
    ] = None,
    measures: Annotated[
        list[str] | None,
        typer.Option("--measure", metavar="SPEC", help="Default: map, p@1, p@10 and r-precision."),
    ] = None,
    within: options.Within = None,
    priors: options.Priors = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw the precision and recall curves.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.json", help="Record specs, versions, seed and each query's values."
        ),
    ] = None,
) -> Report:
    """Measure how well views and criteria rank, and whether they differ by more than chance.

    \b
    Example:
      semblant evaluate --view yuv/histogram --criterion ml --criterion intersection
    """
    if labels and qrels:
        raise typer.BadParameter("give one source of truth", param_hint="--labels / --qrels")
    if plot is not None:
        require_extra("plot")
    evaluation = terminal.open().evaluate(
        views=views or (),
        criteria=criteria or (),
        measures=measures or (),
        fused=fused,
        part=part,
        labels=options.table(labels, encoding),
        qrels=options.table(qrels, encoding),
        queries=queries,
        priors=options.priors(priors, encoding),
        within=options.table(within, encoding),
        sample=sample,
        seed=seed,
        progress=terminal.progress,
    )
    if report is not None:
        evaluation.save(report)
    if plot is not None:
        evaluation.plot(plot)
    return evaluation
