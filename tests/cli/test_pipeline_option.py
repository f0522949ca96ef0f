from pathlib import Path


def test_a_printed_plan_can_be_run(indexed):
    query = "search", "brick/0.png"
    chosen = *query, "--fusion", "rrf", "--reranker", "expansion"
    hits, printed = indexed.json(*chosen), indexed(*chosen, "--plan", "--format", "json").stdout
    Path("plan.json").write_text(printed)
    [line] = [own for own in indexed(*chosen, "--plan").output.splitlines() if " | rrf | " in own]
    assert hits != indexed.json(*query)
    for given in ("plan.json", printed, line):
        assert indexed.json(*query, "--pipeline", given) == hits


def test_a_pipeline_that_cannot_run_is_one_line_of_error(indexed):
    query = "search", "brick/0.png", "--pipeline"
    assert "cannot read the pipeline 'gone.json'" in indexed.error(*query, "gone.json")
    assert "already decides 'fusion'" in indexed.error(*query, "- | - | - | -", "--fusion", "sum")
    assert "first-stage 'fts'" in indexed.error(*query[:2], "--first-stage", "fts")
