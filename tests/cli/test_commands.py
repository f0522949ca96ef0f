import csv
import io
import json
import sys

import pytest
from PIL import Image
from typer.testing import CliRunner

import pictures
import semblant


def test_index_reports_counts_and_failures(program, photos):
    (photos / "bad.png").touch()
    (photos / "notes.TXT").touch()
    result = program("index", photos, "--jobs", 1, "--format", "json")
    report = json.loads(result.stdout)
    [failure] = report.pop("failed")
    assert report == {
        "added": 12,
        "updated": 0,
        "moved": 0,
        "removed": 0,
        "unchanged": 0,
        "skipped": {".txt": 1},
        "missing": [],
    }
    assert result.stderr == f"warning: {photos / 'bad.png'}: {failure['reason']}\n"
    assert "12" in program("index", "--strict", "--jobs", 1, status=1).stdout


def test_search_in_every_format(indexed, photos):
    search = ("search", photos / "water/0.png", "-k", 3)
    hits = indexed.json(*search)
    assert list(hits[0]) == ["rank", "id", "path", "distance", "box"]
    assert sorted(hit["id"] for hit in hits) == ["water/1.png", "water/2.png", "water/3.png"]
    rows = list(csv.DictReader(io.StringIO(indexed(*search, "--format", "csv").stdout)))
    assert [float(row["distance"]) for row in rows] == [hit["distance"] for hit in hits]
    assert indexed(*search, "--format", "paths").stdout.splitlines() == [
        hit["path"] for hit in hits
    ]
    first = indexed(*search, "--format", "trec").stdout.splitlines()[0]
    assert first == f"water/0.png Q0 {hits[0]['id']} 1 {-hits[0]['distance']} semblant"
    assert indexed(*search).stdout.splitlines()[2].split() == [
        "1",
        f"{hits[0]['distance']:.4f}",
        hits[0]["id"],
    ]


def test_each_hit_names_its_query(indexed, tmp_path):
    hits = indexed.json(
        "search",
        "water/0.png",
        "grass/0.png",
        "--each",
        "-k",
        1,
        "--region",
        "all",
        "--region",
        "0,0,20,20",
        "--sheet",
        "s.png",
    )
    assert [(hit["query"], hit["id"][:5]) for hit in hits] == [
        ("water/0.png", "water"),
        ("grass/0.png", "grass"),
    ]
    assert (tmp_path / "s.png").exists()


def test_priors_as_pairs(indexed):
    assert {
        hit["id"][:5] for hit in indexed.json("search", "water/0.png", "--prior", "brick=1")
    } == {"brick"}


def test_evaluate(indexed, tmp_path):
    rows = indexed.json(
        "evaluate",
        "--criterion",
        "ml",
        "--criterion",
        "intersection",
        "--plot",
        "pr.png",
        "--report",
        "r.json",
    )
    assert [
        (row["view"], row["criterion"], row["map"], row["p@1"], row["r-precision"]) for row in rows
    ] == [("yuv/histogram", criterion, 1, 1, 1) for criterion in ("ml", "intersection")]
    assert (tmp_path / "pr.png").exists()
    assert len(json.loads((tmp_path / "r.json").read_text())["queries"]) == 12


def test_a_missing_extra_gives_its_install_command(indexed, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[plot]"' in indexed.error("evaluate", "--plot", "pr.png")


def test_classify_and_distances(indexed):
    [row] = indexed.json("classify", "water/0.png", "-k", 1)
    assert (row["class"], row["fits"]) == ("water", True)
    assert 0.8 < row["posterior"] < 0.99  # Twelve items cannot vouch for more.
    matrix = indexed.json("distances", "--within", "water")
    assert (matrix["ids"][0], len(matrix["distances"]), round(matrix["distances"][1][1], 6)) == (
        "water/0.png",
        4,
        0,
    )
    [row] = indexed.json("distances", "water", "grass", "--bayes-error")
    assert 0 <= row["error"] <= row["bound"] < 0.05


def test_info_and_remove(indexed):
    assert indexed.json("remove", "brick", "water/0.png") == {"removed": 5, "views": []}
    info = indexed.json("info")
    assert (info["images"], info["format"], info["studies"], info["views"][0]["coverage"]) == (
        7,
        3,
        [],
        1,
    )


def test_plugins_lists_settings_and_pairings(program):
    rows = {(row["kind"], row["name"]): row for row in program.json("plugins")}
    assert rows["extractor", "mrsar"]["settings"]["window"] == 21
    assert "histogram" not in rows["extractor", "mrsar"]["pairs_with"]
    assert rows["density", "point"]["pairs_with"] == ["bayes", "cosine", "euclidean"]
    assert rows["criterion", "chi2"]["pairs_with"] == ["histogram"]
    assert "lmdb" in program("plugins").stdout


def test_the_store_is_named_or_in_the_environment_or_above(indexed, photos, tmp_path, monkeypatch):
    indexed("index", photos / "brick", "--store", "four", "--jobs", 1)
    monkeypatch.chdir(photos / "water")
    assert indexed.json("info")["images"] == 12
    monkeypatch.setenv("SEMBLANT_STORE", str(tmp_path / "four"))
    assert indexed.json("info")["images"] == 4
    assert indexed.json("info", "--store", tmp_path / ".semblant")["images"] == 12


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("search a.png", "typo"),
        ("evaluate", "typo"),
        ("classify a.png", "typo"),
        ("distances", "typo"),
        ("info", "typo"),
        ("remove a", "typo"),
        ("index", "typo"),
        ("index nowhere", "nowhere"),
        ("index . --view yuv/none", "no plugin provides the density 'none'"),
    ],
)
def test_a_mistake_creates_no_store(command, cause, program, tmp_path):
    assert cause in program.error(*command.split(), "--store", "typo")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("search nowhere.png", "neither a file nor the id"),
        ("search brick/0.png --region 60,0,9,9", "64 x 48"),
        ("search brick/0.png --criterion mll", "did you mean 'ml'"),
        ("search brick/0.png --criterion cosine", "does not work on yuv/histogram"),
        ("search brick/0.png --sheet hits.nothing", "cannot write hits.nothing"),
        ("evaluate --labels nowhere.csv", "cannot read nowhere.csv"),
        ("evaluate --measure p@0", "from 1 to"),
        ("evaluate --queries nowhere", "no image at"),
    ],
)
def test_a_mistake_is_one_line(command, message, indexed):
    assert message in indexed.error(*command.split())


@pytest.mark.parametrize(
    "command",
    [
        "search",
        "search a --region 1,2",
        "search a -k 0",
        "info --format xml",
        "remove",
        "index . --max-side big",
    ],
)
def test_wrong_usage_exits_with_2(command, indexed):
    assert "Usage" in indexed(*command.split(), status=2).stderr


def test_every_command_has_an_example(program):
    for command in program.app.registered_commands:
        assert (
            f"  semblant {command.name}"
            in program(command.name, "--help").stdout.partition("Example")[2]
        )


def test_a_plugin_adds_a_command(program_of, photos, collection):
    class Count(semblant.Report):
        def __init__(self, count):
            self.count = count

        def rows(self):
            return [{"count": self.count}]

    def count(terminal, times: int = 1):
        return Count(times * len(terminal.open()))

    class Plugin:
        @semblant.hookimpl
        def register_commands(self, commands):
            commands.add("count", count)
            commands.add("info", count)

    program = program_of(semblant.Registry([Plugin()]))
    assert program.json("count", "--times", 2, "--store", collection.path) == [{"count": 24}]
    assert (
        "semblant_cli.commands and Plugin both register the command 'info'"
        in program("plugins").stdout
    )


@pytest.mark.slow
def test_demo(program, tmp_path):
    hits = program.json("demo", "shown")
    assert {hit["id"].split("/")[0] for hit in hits if hit["query"] == "brick/5.png"} == {"brick"}
    assert next(hit["id"] for hit in hits if hit["query"] == "coffee/whole.png").startswith(
        "coffee/"
    )
    assert Image.open(tmp_path / "shown/hits.png").convert("RGB").width > 1000
    header = program("demo", "shown").stdout.splitlines()[0]
    assert header.split() == ["query", "rank", "distance", "id", "box", "contains", "verdict"]


@pytest.mark.slow
def test_a_part_is_located_explained_and_said_to_be_there_or_not(program, tmp_path):
    for seed in range(3):
        pictures.save(pictures.scene(seed), tmp_path / "scenes" / f"{seed}.png")
    pictures.scene(1).crop((40, 30, 120, 90)).save("crop.png")
    program("index", "scenes", "--jobs", 1)
    hit = program.json("search", "crop.png", "--part", "--locate", "--explain")[0]
    assert (hit["id"], hit["box"], hit["contains"]) == ("1.png", [40, 30, 80, 60], True)
    assert hit["views"]["layout/template"]["share"] > 0.1
    assert "layout/template" in program("search", "crop.png", "--part", "--explain").stdout
    assert "No hit is likely" in program("search", "scenes/1.png", "--region", "40,30,80,60").stdout
    assert program.json("search", "crop.png", "--region", "0,0,48,48", "--criterion", "ml")


def test_feedback_tuning_and_duplicates(indexed, photos):
    indexed("index", "--view", "layout/template", "--view", "mrsar/gaussian", "--jobs", 1)
    hits = indexed.json("search", "brick/0.png", "--unlike", "grass/0.png", "--max-distance", 1.0)
    assert [hit["id"][:5] for hit in hits[:3]] == ["brick"] * 3
    assert "grass" not in {hit["id"][:5] for hit in hits}
    assert indexed.json("tune")["after"] == 1
    for name in ("new/copy.png", "new/scene.png"):
        pictures.save(pictures.scene(0), photos / name)
    indexed("index", "--jobs", 1)
    assert [row["id"] for row in indexed.json("duplicates", "--within", "new")] == [
        "new/copy.png",
        "new/scene.png",
    ]
    assert (
        indexed.json("duplicates", "--within", "new", "--apart", "new/copy.png", "new/scene.png")
        == []
    )
    assert len(indexed.json("duplicates", "--verdicts")) == 1


def test_the_shell_is_given_completions(program):
    asked = {"COMP_WORDS": "semblant search --loc", "COMP_CWORD": "2"}
    result = CliRunner().invoke(
        program.app, prog_name="semblant", env=asked | {"_SEMBLANT_COMPLETE": "complete_bash"}
    )
    assert result.stdout.split() == ["--locate"]


def test_a_plan_shows_the_stages_that_options_choose(indexed):
    stages = ["--fusion", "rrf(k=9)", "--reranker", "expansion", "--reranker", "diffusion"]
    views = ["--weight", "yuv/histogram=2", "--view-criterion", "yuv/histogram=kl(symmetric=False)"]
    plan = indexed.json("search", "brick/0.png", *stages, *views, "--plan")
    assert plan["fusion"].startswith("rrf(k=9.0")
    assert [spec.partition("(")[0] for spec in plan["rerankers"]] == ["expansion", "diffusion"]
    assert (plan["views"][0]["weight"], plan["views"][0]["criterion"]) == (2, "kl(symmetric=False)")
    assert "a plan has no hits" in indexed.error("search", "--plan", "--format", "paths")
    rows = indexed.json("evaluate", *stages)
    assert [row["reranker"] for row in rows] == ["expansion", "diffusion"]
    assert indexed("evaluate", "--format", "latex").stdout.startswith(r"\begin{tabular}")
