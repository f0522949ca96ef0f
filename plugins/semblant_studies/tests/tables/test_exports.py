"""What jsPsych, PsychoPy and Meadows save, and readers from other plugins."""

import csv
import io
import json

import numpy as np
import pytest
import scipy.io

import semblant
from semblant import InputError, PluginError, TableError
from semblant.testing import check

TRIPLETS = [("a", "b", "c", 0), ("b", "d", "a", 1), ("c", "a", "d", 1)]
NEARER = ["a.png b.png c.png", "b.png a.png d.png", "c.png d.png a.png"]
PAIRS = [("a.png", "b.png", 20), ("a.png", "c.png", 75)]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, [*dict.fromkeys(key for row in rows for key in row)])
    writer.writeheader()
    for row in rows:
        writer.writerow({k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()})
    return text.getvalue()


def session(trials, plugin="html-button-response", **everywhere):
    rows = [
        {"trial_type": "preload", "failed_images": []},
        {"trial_type": "survey-multi-choice", "response": {"consent": "Yes"}},
        {"trial_type": plugin, "stimulus": "<p>Like this:\n<img src='x.png'></p>", "response": 0},
    ]
    for trial in trials:
        rows += [{"trial_type": "html-keyboard-response", "stimulus": "+", "response": None}]
        rows += [{"trial_type": plugin, "rt": 812, **trial}]
    return [{"trial_index": n, **row, **everywhere} for n, row in enumerate(rows)]


def tags(*names):
    return [f'<img width="90" src="{name}.png">' for name in names]


def by(subject, judgements):
    return [f"{subject} {judgement}" for judgement in judgements]


SHOWN = {
    "choices": lambda r, a, b, n: {"stimulus": f"{r}.png", "choices": tags(a, b), "response": n},
    "sides": lambda r, a, b, n: {
        "stimulus": "".join(tags(r, a, b)),
        "right_image": f"{b}.png",
        "left_image": f"{a}.png",
        "sample": f"{r}.png",
        "response": ["ArrowLeft", "ArrowRight"][n],
    },
    "names": lambda r, a, b, n: {
        "target": f"{r}.png",
        "options": [f"{a}.png", f"{b}.png"],
        "response": "k",
        "chosen_image": f"{(a, b)[n]}.png",
    },
    "winner": lambda r, a, b, n: {
        "head": f"{r}.png",
        "winner": f"{(a, b)[n]}.png",
        "loser": f"{(b, a)[n]}.png",
    },
}


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("shown", SHOWN)
def test_jspsych_triplets(said, write, shown, suffix):
    rows = session([SHOWN[shown](*triplet) for triplet in TRIPLETS], subject_id="ann")
    text = as_csv(rows) if suffix == "csv" else json.dumps(rows)
    assert said(write(text, f"run.{suffix}")) == by("ann", NEARER)


def test_people_stay_apart_with_no_id_or_with_one_in_a_single_row(said, write):
    first, second = (session([SHOWN["choices"](*t) for t in TRIPLETS]) for _ in range(2))
    second[1]["PROLIFIC_PID"] = "bo"
    expected = by("bo", NEARER) + by("all_runs 1", NEARER)
    assert said(write(as_csv(first + second), "all_runs.csv")) == sorted(expected)
    lines = f"{json.dumps(first)}\n{json.dumps(second)}\n"
    assert said(write(lines, "all_runs.txt")) == sorted(expected)


def test_rows_that_are_no_judgement_are_counted(imported):
    trials = [SHOWN["choices"](*t) for t in [*TRIPLETS, ("b", "b", "d", 0), ("a", "c", "d", None)]]
    trials += [SHOWN["choices"]("d", "b", "c", 0) | {"task": "practice"}]
    report, _ = imported(text := as_csv(session(trials)))
    assert report.judgements == 3
    told = "; ".join(report.passed_over)
    assert all(part in told for part in ("(practice)", "and 5 more (no judgement)", "1 triplet"))
    assert imported(text, keep=["practice"])[0].judgements == 4


def test_one_of_three_buttons_is_the_odd_one(said):
    trials = [{"stimulus": "Which is odd?", "choices": tags(*"abc"), "response": 1}]
    trials += [{"stimulus": "Which is odd?", "choices": tags(*"dab"), "response": 2}]
    expected = ["a.png c.png b.png", "a.png d.png b.png", "c.png a.png b.png", "d.png a.png b.png"]
    assert said(as_csv(session(trials))) == by("table", expected)


def test_three_pictures_of_which_one_is_never_chosen_need_their_reference(said):
    text = as_csv(session({"stimulus": "".join(tags(*t[:3])), "response": t[3]} for t in TRIPLETS))
    with pytest.raises(TableError, match="--item"):
        said(text)
    assert said(text, item="stimulus") == by("table", NEARER)


def test_a_file_of_two_kinds_or_two_tasks_is_refused_with_the_option(said):
    slider = {"trial_type": "html-slider-response"}
    rated = [slider | {"stimulus": [a, b], "response": value} for a, b, value in PAIRS]
    text = as_csv(session([*rated, *(SHOWN["choices"](*t) for t in TRIPLETS)]))
    with pytest.raises(TableError, match="--kind similarities or dissimilarities, or --kind trip"):
        said(text)
    assert said(text, kind="triplets") == by("table", NEARER)
    expected = ["table a.png b.png 20", "table a.png c.png 75"]
    assert said(text, kind="similarities") == expected
    sure = [trial | {"trial_type": "survey-likert", "response": {"Q0": 4}} for trial in rated]
    with pytest.raises(TableError, match="--skip"):
        said(text := as_csv(session(rated + sure)), kind="similarities")
    assert said(text, kind="similarities", skip=["survey-likert"]) == expected


def test_a_sort_has_the_labels_of_the_buttons_and_not_the_true_category(said):
    trials = [
        {"stimulus": "a.png", "category": "x", "choices": ["sky", "sea"], "response": 0},
        {"stimulus": "b.png", "category": "y", "choices": ["sea", "sky"], "response": 1},
    ]
    text = as_csv(session(trials)[3:])
    with pytest.raises(TableError, match="--kind sorts"):
        said(text)
    assert said(text, kind="sorts") == ["table a.png sky", "table b.png sky"]


def test_a_whole_sort_may_be_one_answer(said):
    piles = {"sky": ["a.png", "b.png"], "sea": ["c.png"]}
    text = as_csv(session([{"trial_type": "card-sort", "response": piles}]))
    assert said(text) == by("table", ["a.png sky", "b.png sky", "c.png sea"])


def test_an_example_in_the_instructions_is_no_sort(said):
    with pytest.raises(TableError, match="no trial"):
        said(as_csv(session([])), kind="sorts")


def test_a_free_sort_gives_distances(said):
    places = [{"src": "a.png", "x": 0, "y": 0}, {"src": "b.png", "x": 30, "y": 40}]
    text = as_csv(session([{"trial_type": "free-sort", "final_locations": places}]))
    assert said(text) == ["table a.png b.png 50"]
    with pytest.raises(TableError, match="gives distances"):
        said(text, kind="triplets")


def test_a_folder_passes_over_one_who_left_during_the_instructions(imported, write, tmp_path):
    (tmp_path / "runs").mkdir()
    write(json.dumps(session([SHOWN["choices"](*t) for t in TRIPLETS])), "runs/ann.json")
    write(json.dumps(session([])[:2]), "runs/bo.json")
    report, study = imported(tmp_path / "runs")
    assert (study.subjects, report.passed_over[0]) == (["ann"], "'bo.json'")


def test_words_are_items_and_instructions_are_not(said):
    trials = [
        {"stimulus": f"<p>{r}</p>", "choices": [a, b], "response": n} for r, a, b, n in TRIPLETS
    ]
    trials += [{"stimulus": "Take a break now.", "response": 0}]
    found = said(as_csv(session(trials)), kind="triplets")
    assert found == by("table", ["a b c", "b a d", "c d a"])


def test_an_item_with_no_image_stays_in_its_trial(by_class, write):
    known = [name.rpartition(".")[0] for name in by_class.ids()[:3]]
    trials = [{"stimuli": [known[0], other], "response": 5} for other in [*known[1:], "lost"]]
    report = by_class.studies.read(write(as_csv(session(trials))), "s", kind="similarities")
    assert (report.judgements, report.no_image) == (3, ["lost"])


def psychopy(trials, participant="07"):
    info = {"participant": participant, "date": f"2024-05-{participant}", "psychopyVersion": "2024"}
    rows = [{"welcome.keys": "space"}, trials[0] | {"practice.thisN": 0}]
    rows += [trial | {"trials.thisN": n} for n, trial in enumerate(trials)]
    return "\ufeff" + as_csv([row | info | {"": ""} for row in rows])


@pytest.mark.parametrize(
    ("column", "answers"),
    [("key.keys", ["left", "right"]), ("mouse.clicked_name", ["['imgL']", "['imgL', 'imgR']"])],
)
def test_psychopy_triplets(said, column, answers):
    trials = [
        {"imgR": f"{b}.png", "target": f"{r}.png", "imgL": f"{a}.png", column: answers[n]}
        for r, a, b, n in TRIPLETS
    ]
    trials.append(trials[0] | {column: "None"})
    both = psychopy(trials) + psychopy(trials, "08").removeprefix("\ufeff")
    assert said(both) == by("07", NEARER) + by("08", NEARER)


def test_psychopy_ratings_with_two_sliders(said):
    trials = [
        {
            "person": b[0],
            "image1": a,
            "image2": b,
            "alike.response": n,
            "sure.response": n // 10,
            "go.keys": "x",
        }
        for a, b, n in PAIRS
    ]
    with pytest.raises(TableError, match="choose one with --group"):
        said(psychopy(trials), kind="similarities")
    with pytest.raises(TableError, match="--kind similarities"):
        said(psychopy(trials), group="alike.response")
    found = said(psychopy(trials), kind="similarities", group="alike.response")
    assert found == ["07 a.png b.png 20", "07 a.png c.png 75"]


def test_each_person_in_meadows_matrices_has_their_own_order(said, tmp_path):
    held = {"rdmutv_calm_owl": [[1.0, 2, 3]], "stimuli_calm_owl": np.array(["a", "bb", "c"])}
    held |= {"rdmutv_red_ant": [[4, np.nan, 6]], "stimuli_red_ant": np.array(["c", "a", "bb"])}
    scipy.io.savemat(path := tmp_path / "Meadows_demo_v_v1_arrangement_1D.mat", held)
    expected = by("calm-owl", ["a bb 1", "a c 2", "bb c 3"]) + by("red-ant", ["a bb 6", "c a 4"])
    assert said(path) == expected


def test_a_meadows_tree_of_one_person_or_several(said, write):
    def task(name, **results):
        return {"task": {"name": name}, "stimuli": [{"name": "a"}, {"name": "b"}], **results}

    tree = {"token": "t", "tasks": [task("info"), task("shape", rdm=[1]), task("hue", rdm=[2])]}
    path = write(json.dumps(tree), "Meadows_demo_v_v1_calm-owl_tree.json")
    with pytest.raises(TableError, match="'shape', 'hue'; choose one with --group"):
        said(path)
    assert said(path, group="hue") == ["calm-owl a b 2"]
    path = write(json.dumps({"calm-owl": tree, "red-ant": tree}), "all.json")
    assert said(path, group="shape") == ["calm-owl a b 1", "red-ant a b 1"]


def test_meadows_annotations_give_the_odd_one_by_its_id(said):
    text = (
        "task,participation,stim1_id,stim2_id,stim3_id,stim1_name,stim2_name,stim3_name,label\n"
        "practice,calm-owl,6f,e4,3c,rain,fire,sea,6f\n"
        "main,calm-owl,6f,e4,3c,rain,fire,sea,e4\n"
        "main,red-ant,6f,e4,3c,rain,fire,sea,3c\n"
    )
    expected = by("calm-owl", ["rain sea fire", "sea rain fire"])
    assert said(text) == expected + by("red-ant", ["fire rain sea", "rain fire sea"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"trial_type": ', "is not JSON"),
        ('{"a": 1}', "no layout that is known"),
        ('{"tasks": [1]}', "not as Meadows writes it"),
        ('[{"trial_type": "preload", "trial_index": 0}]', "no trial with both"),
    ],
)
def test_bad_json_is_named(said, write, text, message):
    with pytest.raises(TableError, match=message):
        said(write(text, "bad.json"))


class Piles(semblant.StudyReader):
    formats = (".piles",)

    def read(self, file):
        piles = enumerate(file.path.read_text().splitlines())
        said = [
            semblant.RawJudgement(f"line {n + 1}", file.stem, (item,), str(n))
            for n, pile in piles
            for item in pile.split()
        ]
        return semblant.Read("sorts", "a line for each pile", said, [], [])


def test_a_plugin_adds_a_reader(write):
    class Plugin:
        @semblant.hookimpl
        def register_study_readers(self, study_readers):
            study_readers.add("piles", Piles)

    registry, path = semblant.Registry([Plugin()]), write("a b\nc\n", "ann.piles")
    check("piles", files=[path], registry=registry)
    with semblant.open(":memory:", registry=registry) as collection:
        assert collection.studies.read(path, "s").layout == "a line for each pile"
        assert collection.studies.get("s").partitions.tolist() == [[0, 0, 1]]


def test_a_reader_that_takes_every_table_breaks_a_rule(registry):
    class Greedy(Piles):
        formats = ("table",)

    with pytest.raises(PluginError, match="it took a table of sorts"):
        check(Greedy, registry=registry)


def test_a_study_that_is_too_large_is_not_stored(empty, write, monkeypatch):
    monkeypatch.setattr("semblant_studies.study.MAX_CELLS", 3)
    empty.studies.read(write("subject,item,group\nann,a,x\nann,b,x\n"), "s")
    with pytest.raises(InputError, match="over 3 subjects times items"):
        empty.studies.read(write("subject,item,group\nbo,a,x\n"), "s")
    assert empty.studies.get("s").subjects == ["ann"]
