"""Uses every component through the installed `semblant` program, in the current folder."""

import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

COLOURS = {"brick": (190, 70, 50), "grass": (60, 160, 70), "water": (50, 90, 200)}
VIEW = "opponent(step=1)/laplace"


def semblant(*arguments):
    print("semblant", *arguments, flush=True)
    program = Path(sys.executable).with_name("semblant")
    return json.loads(subprocess.check_output([program, *arguments, "--format", "json"]))


def classes(hits):
    return {hit["id"].split("/")[0] for hit in hits}


def write_pictures_and_simulated_sorts():
    random, sorts = np.random.default_rng(0), ["subject,item,group"]
    for name, colour in COLOURS.items():
        Path("photos", name).mkdir(parents=True)
        for number in range(16):
            rgb = random.normal(colour + random.normal(0, 4, 3), 12, (24, 32, 3)).clip(0, 255)
            rgba = (257 * np.dstack([rgb, np.full((24, 32), 255)])).astype(">u2")
            header = b"farbfeld" + struct.pack(">II", 32, 24)
            Path("photos", name, f"{number}.ff").write_bytes(header + rgba.tobytes())
            sorts += [f"{subject},{name}/{number}.ff,{name}" for subject in ("s1", "s2", "s3")]
    Path("sorts.csv").write_text("\n".join(sorts))


write_pictures_and_simulated_sorts()

# The decoder, the extractor and the density, in two worker processes.
report = semblant("index", "photos", "--view", VIEW, "--jobs", "2", "--store", "first")
assert (report["added"], report["failed"]) == (48, [])

# The command and the store. All that follows reads and writes SQLite.
assert semblant("to-sqlite", ".semblant", "--store", "first")["images"] == 48
assert Path(".semblant/semblant.sqlite").is_file()
assert semblant("index", "--view", "opponent/histogram", "--jobs", "2")["updated"] == 48

# The criterion, the built-in `ml` that comes with a log-density, and both views fused.
for options in (["--view", VIEW, "--criterion", "kl"], ["--view", VIEW, "--criterion", "ml"], []):
    assert classes(semblant("search", "photos/grass/0.ff", *options)) == {"grass"}

# The codebook, fusion, feedback and re-ranker: in a search, on shards, and in an evaluation.
semblant("index", "--view", "opponent/vlad(8)", "--jobs", "2")
semblant("split", "shards", "-n", "2")
stages = ["--fusion", "geometric", "--reranker", "reciprocal"]
query = ["photos/grass/0.ff", "--unlike", "photos/brick/0.ff", "--feedback", "nearest", *stages]
hits = semblant("search", *query, "--explain")
assert classes(hits) == {"grass"}
assert "opponent/vlad(words=8)" in hits[0]["views"]
assert [h["id"] for h in semblant("search", *query, "--shards", "shards")] == [
    h["id"] for h in hits
]
[row] = semblant("evaluate", *stages)
assert (row["fusion"], row["reranker"], row["p@10"]) == ("geometric", "reciprocal", 1)

# The evaluators, the clusterer and the learner.
[row] = semblant("evaluate", "--view", VIEW, "--measure", "reciprocal-rank")
assert row["reciprocal-rank"] == 1
semblant("sorts", "import", "sorts.csv", "--study", "pilot")
[row] = semblant("evaluate", "--study", "pilot", "--view", VIEW, "--measure", "jaccard")
assert row["jaccard"] == 1
grouping = semblant("cluster", "-k", "3", "--study", "pilot", "--clusterer", "farthest-first")
assert grouping["kappa"] == 1
semblant("learn", "--study", "pilot", "--name", "people", "--view", VIEW, "--learner", "weights")
assert classes(semblant("search", "photos/water/0.ff", "--view", "people")) == {"water"}
semblant("check")
