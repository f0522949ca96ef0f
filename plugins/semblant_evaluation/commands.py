"""The commands `evaluate` and `tune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import semblant
from semblant import Report, Terminal, require_extra
from semblant_cli import options
from semblant_studies import StudyOptions

FORMATS = {"markdown": lambda found: found.to_markdown(), "latex": lambda found: found.to_latex()}


def evaluate(
    terminal: Terminal,
    labels: options.Labels = None,
    qrels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="TREC judgements, or a CSV of query, item and gain."),
    ] = None,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="Rank the views by their agreement with it.")
    ] = None,
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
    k: StudyOptions.Groups = None,
    clusterer: StudyOptions.Clusterer = None,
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
    rerank: options.Rerank = None,
    exact: options.Exact = False,
    criteria: Annotated[
        list[str] | None, typer.Option("--criterion", metavar="SPEC", help="A row for each.")
    ] = None,
    fusions: Annotated[
        list[str] | None,
        typer.Option("--fusion", metavar="SPEC", help="A row for each. It implies --fused."),
    ] = None,
    rerankers: Annotated[
        list[str] | None,
        typer.Option(
            "--reranker", metavar="SPEC", help="A row for each: one, a chain as 'a + b', or none."
        ),
    ] = None,
    weights: options.Weights = None,
    runs: Annotated[
        list[Path] | None,
        typer.Option("--run", metavar="FILE", help="A row for an outside system's TREC run."),
    ] = None,
    save_runs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write each row's TREC run, and qrels, in a new folder."),
    ] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Cut every ranking here. Default: never.")
    ] = None,
    judged_only: Annotated[
        bool, typer.Option("--judged-only", help="Take unjudged items out of the rankings.")
    ] = False,
    measures: Annotated[
        list[str] | None,
        typer.Option("--measure", metavar="SPEC", help="Default: map, p@1, p@10 and r-precision."),
    ] = None,
    within: options.Within = None,
    where: options.Where = None,
    priors: options.Priors = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="OUT.png", help="Draw precision against recall, or a study's bars."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.json", help="Record specs, versions, seed and each query's values."
        ),
    ] = None,
) -> Report:
    """Measure how well views and pipelines rank, and whether they differ by more than chance.

    \b
    Example:
      semblant evaluate --view yuv/histogram --criterion ml --criterion intersection
      semblant evaluate --reranker none --reranker diffusion --run theirs.run --format latex
      semblant evaluate --study pilot
    """
    subjects = StudyOptions(study, only, without, who)
    options.only_with("--study", study, {"-k": k, "--clusterer": clusterer})
    options.check_encoding(encoding, labels, qrels, within, priors, runs)
    if qrels:
        options.not_with("--qrels", {"--labels": labels})
    if plot is not None:
        require_extra("plot")
    request: dict[str, Any] = {
        "views": views or (),
        "criteria": criteria or (),
        "measures": measures or (),
        "fused": fused,
        "within": options.table(within, encoding),
        "where": where,
        "seed": seed,
        "progress": terminal.progress,
    }
    evaluation: semblant.Evaluation | semblant.StudyEvaluation
    if study is not None:
        ranked: dict[str, object] = {"--labels": labels, "--qrels": qrels}
        ranked |= {"--queries": queries, "--sample": sample}
        ranked |= {"--part": part, "--rerank": rerank, "--prior": priors, "--weight": weights}
        ranked |= {"--fusion": fusions, "--reranker": rerankers, "--run": runs, "--depth": depth}
        options.not_with(
            "--study", ranked | {"--save-runs": save_runs, "--judged-only": judged_only}
        )
        collection = terminal.open()
        chosen = subjects.study(collection) or study
        request |= {} if clusterer is None else {"clusterer": clusterer}
        evaluation = collection.evaluate_study(chosen, k=k, **request)
    else:
        evaluation = terminal.open().evaluate(
            fusion=fusions or (),
            rerankers=rerankers or (),
            weights=options.by_view(weights, "--weight", float),
            runs=[semblant.TextFile(run, encoding) for run in runs or ()],
            save_runs=save_runs,
            depth=depth,
            judged_only=judged_only,
            part=part,
            rerank=rerank,
            exact=exact,
            labels=options.table(labels, encoding),
            qrels=options.table(qrels, encoding),
            queries=queries,
            priors=options.priors(priors, encoding),
            sample=sample,
            **request,
        )
    if report is not None:
        evaluation.save(report)
    if plot is not None:
        evaluation.plot(plot)
    return evaluation


def tune(
    terminal: Terminal,
    labels: options.Labels = None,
    study: Annotated[str | None, typer.Option(metavar="NAME", help="Follow this study.")] = None,
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
    within: options.Within = None,
    where: options.Where = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default weights.")] = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
) -> Report:
    """Learn the views' weights from folders, labels or a study, and keep them if they help.

    \b
    Example:
      semblant tune --labels classes.csv
    """
    subjects = StudyOptions(study, only, without, who)
    options.check_encoding(encoding, labels, within)
    if study is not None:
        options.not_with("--study", {"--labels": labels})
    collection = terminal.open()
    return collection.tune(
        labels=options.table(labels, encoding),
        study=subjects.study(collection),
        within=options.table(within, encoding),
        where=where,
        reset=reset,
        seed=seed,
        progress=terminal.progress,
    )
