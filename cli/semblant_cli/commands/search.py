import os
from pathlib import Path
from typing import Annotated, Any

import typer

import semblant
from semblant import Report, Terminal
from semblant.utils.names import on_disk
from semblant_cli import formats, options


def search(
    terminal: Terminal,
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE", help="Files, folders, ids, or - for standard input."),
    ] = None,
    text: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="Search by words, after `index --neural`."),
    ] = None,
    unlike_text: Annotated[
        list[str] | None, typer.Option(metavar="WORDS", help="Words for what is not sought.")
    ] = None,
    unlike: Annotated[
        list[str] | None, typer.Option(metavar="IMAGE", help="An example of what is not sought.")
    ] = None,
    each: Annotated[
        bool, typer.Option("--each", help="Make each image a query, not an example of one query.")
    ] = False,
    regions: options.Regions = None,
    unlike_regions: Annotated[
        list[str] | None,
        typer.Option("--unlike-region", metavar="X,Y,W,H", help="The nth is for the nth --unlike."),
    ] = None,
    part: Annotated[
        bool, typer.Option("--part", help="The query is a part of the pictures sought.")
    ] = False,
    locate: Annotated[
        bool, typer.Option("--locate", help="Give the part's box in each hit. It implies --part.")
    ] = False,
    trace: Annotated[
        bool | None,
        typer.Option(
            "--trace/--no-trace",
            help="Put an outside picture's sources first. It is the default.",
        ),
    ] = None,
    views: options.Views = None,
    criterion: options.Criterion = None,
    view_criteria: Annotated[
        list[str] | None,
        typer.Option("--view-criterion", metavar="VIEW=SPEC", help="The criterion of one view."),
    ] = None,
    weights: options.Weights = None,
    fusion: Annotated[
        str | None, typer.Option(metavar="SPEC", help="How views become one distance, such as rrf.")
    ] = None,
    feedback: Annotated[
        str | None, typer.Option(metavar="SPEC", help="How several examples become one query.")
    ] = None,
    rerankers: Annotated[
        list[str] | None,
        typer.Option(
            "--reranker", metavar="SPEC", help="Run these in order, not the default ones."
        ),
    ] = None,
    first_stage: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="What finds the candidates, or none to scan every item."),
    ] = None,
    pipeline: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|TEXT", help="Run what --plan printed: its JSON, or its one line."
        ),
    ] = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="Print the pipeline, and do not search.")
    ] = False,
    k: Annotated[int, typer.Option("-k", metavar="N", min=1, help="How many hits.")] = 10,
    offset: Annotated[
        int, typer.Option(metavar="N", min=0, help="Pass over this many, for a later page.")
    ] = 0,
    max_distance: Annotated[
        float | None, typer.Option(metavar="D", help="Leave out hits that are farther.")
    ] = None,
    within: options.Within = None,
    where: options.Where = None,
    fields: options.Fields = None,
    include_query: Annotated[
        bool, typer.Option("--include-query", help="Let an indexed query find itself.")
    ] = False,
    group: Annotated[bool, typer.Option(help="Give only the best frame of each video.")] = True,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each view's share in each hit.")
    ] = False,
    rerank: options.Rerank = None,
    exact: options.Exact = False,
    priors: options.Priors = None,
    labels: options.Labels = None,
    encoding: options.Encoding = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw the query and its hits.")
    ] = None,
    copy_to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Copy the hits' files there.")
    ] = None,
    shards: options.Shards = None,
    scheduler: options.ShardScheduler = None,
    max_pixels: options.MaxPixels = None,
    **terms: list[str] | None,
) -> Report:
    """Find the pictures that are most like an image, a part of one, or some words.

    \b
    Example:
      semblant search cat.jpg --unlike dog.jpg -k 20 --sheet hits.png
      semblant search crop.png --part --locate
      semblant search cat.jpg --fusion rrf --reranker expansion --plan
      semblant search cat.jpg --pipeline plan.json
    """
    if plan:
        options.not_with("--plan", {"--sheet": sheet, "--copy-to": copy_to})
    elif not (images or text or any(terms.values())):
        worded = " or ".join(f"--{name}" for name in ("text", *terms))
        raise typer.BadParameter(f"give an image, or {worded}", param_hint="IMAGE")
    if view_criteria:
        options.not_with("--view-criterion", {"--criterion": criterion})
    if each:
        options.not_with(
            "--each",
            {"--text": text, "--unlike-text": unlike_text, "--unlike-region": unlike_regions},
        )
        if not (images or plan):
            raise typer.BadParameter("give the images that are to be queries", param_hint="--each")
    options.only_with("--prior", priors, {"--labels": labels})
    options.check_encoding(encoding, within, priors, labels)
    request: dict[str, Any] = {
        "region": options.boxes(regions),
        "unlike": unlike or (),
        "part": part,
        "locate": locate,
        "trace": trace,
        "views": views or (),
        "criterion": options.by_view(view_criteria, "--view-criterion", str) or criterion,
        "weights": options.by_view(weights, "--weight", float),
        "pipeline": None if pipeline is None else _text_of(pipeline),
        "first_stage": first_stage,
        "fusion": fusion,
        "feedback": feedback,
        "rerankers": rerankers or None,
        "k": k,
        "offset": offset,
        "fields": fields or (),
        "max_distance": max_distance,
        "within": options.table(within, encoding),
        "where": where,
        "include_query": include_query,
        "group": group,
        "explain": explain,
        "rerank": rerank,
        "exact": exact,
        "priors": options.priors(priors, encoding),
        "labels": options.table(labels, encoding),
        **terms,
    }
    queries = options.images(images)
    with options.searchable(terminal, shards, scheduler, max_pixels) as collection:
        if not each:
            request |= {"text": text, "unlike_text": unlike_text}
            request["unlike_region"] = options.boxes(unlike_regions)
        if plan:
            return collection.plan(queries[: 1 if each else None], **request)
        found = (
            collection.search_each(queries, progress=terminal.progress, **request)
            if each
            else collection.search(queries, **request)
        )
    if sheet is not None:
        found.sheet(sheet)
    if copy_to is not None:
        found.copy_to(copy_to)
    return found


def _text_of(pipeline: str) -> str:
    """A file's text, unless it is a pipeline itself."""
    if not os.path.exists(file := on_disk(pipeline)) and {"{", "|"} & set(pipeline):
        return pipeline
    try:
        return Path(file).read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise semblant.InputError(
            f"cannot read the pipeline {pipeline!r:.80} ({getattr(error, 'strerror', 'not UTF-8')}); "
            "save one with `--plan --format json`"
        ) from error


def _hits(found: Report) -> "semblant.Hits | semblant.Rankings":
    if not isinstance(found, semblant.Hits | semblant.Rankings):
        raise semblant.InputError("a plan has no hits to list; use --format table, json or csv")
    return found


FORMATS = {
    "paths": lambda found: formats.paths(_hits(found)),
    "trec": lambda found: _hits(found).to_trec(),
}
