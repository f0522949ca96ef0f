"""Every command once: as a process, and with each application left out.

`.ci/run` names the installed wheel's program in $SEMBLANT_PROGRAM.
"""

import json
import os
import runpy
import shlex
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

import pictures
import semblant
from semblant_datasets import LabelledBox, write_boxes

PROGRAM = os.environ.get("SEMBLANT_PROGRAM", Path(sys.executable).with_name("semblant"))
# Each line, with something that it must print.
LINES = {
    "demo sample": "coffee",
    "index photos --jobs 2": "12",
    "search brick/0.png --sheet hits.png": "brick/1.png",
    "trace query.jpg": "water/0.png",
    "fields import prices.csv": "price",
    "fields list": "price",
    "list --where 'price > 10'": "water/3.png",
    "fields remove price": "format",
    "tag add keep brick": "keep",
    "tag remove keep brick/0.png": "keep",
    "evaluate --plot curves.png": "map",
    "tune": "weight",
    "duplicates": "group",
    "outliers": "isolation",
    "dataset check --html findings.html": "to review",
    "sample 3": "water",
    "classify grass/0.png": "grass",
    "distances brick/0.png water/0.png": "water/0.png",
    "cluster -k 3": "water",
    "map": "grass/2.png",
    "sorts import sorts.csv --study pilot": "pilot",
    "sorts attributes ages.csv --study pilot": "age",
    "sorts list": "pilot",
    "sorts subjects --study pilot": "simulated-2",
    "sorts agreement --study pilot": "kappa",
    "sorts settling --study pilot": "subjects",
    "sorts export --study pilot": "simulated-3,water/3.png,water",
    "learn --study pilot --name people --view yuv/histogram": "people",
    "views explain people": "yuv",
    "views export people people.npz": "",
    "views import people.npz --name again": "again",
    "sorts remove --study pilot --subject simulated-0": "pilot",
    "info": "12 images",
    "check": "12",
    "backup copy": "copy",
    "split shards -n 2": "shards",
    "relocate photos moved": "moved",
    "dataset export set --as folders": "Written to set",
    "remove brick/0.png": "1",
    "dataset import set --store imported --jobs 1": "Imported as folders",
    "dataset search --store boxed a.png tile": "b.png",
    "plugins": "histogram",
    "plugins new edges": "edges",
}
# Each with the commands that it brings.
APPLICATIONS = {
    "analysis": ("classify", "cluster", "distances", "map", "outliers"),
    "approximate": (),
    "curation": ("dataset check", "dataset search", "sample"),
    "datasets": ("dataset export", "dataset import"),
    "duplicates": ("duplicates",),
    "evaluation": ("evaluate", "tune"),
    "maintenance": ("backup", "check", "relocate"),
    "shards": ("split",),
    "studies": ("learn", "sorts", "views"),
    "tracing": ("trace",),
}


def write_inputs(photos):
    pictures.picture("water", 0).save("query.jpg")
    items = sorted(file.relative_to(photos).as_posix() for file in photos.glob("*/*"))
    sorts = [
        f"simulated-{odd},{item},{'odd' if place == odd else item[:5]}"
        for odd in range(4)
        for place, item in enumerate(items)
    ]
    prices = [f"{item},{place}" for place, item in enumerate(items)]
    Path("sorts.csv").write_text("\n".join(["subject,item,group", *sorts]))
    Path("prices.csv").write_text("\n".join(["item,price", *prices]))
    with semblant.open("boxed", create=True) as boxed:
        for name in ("a", "b"):
            pictures.save(pictures.scene(ord(name)), Path(f"scenes/{name}.png"))
        boxed.index("scenes", views="yuv/histogram", jobs=1)
        tile = LabelledBox("tile", (20, 20, 80, 60))
        boxed.write(lambda snapshot: write_boxes(snapshot, {snapshot.items.named("a.png"): [tile]}))
    Path("ages.csv").write_text("subject,age\nsimulated-0,20\nsimulated-1,30\n")


def images_served():
    command = [PROGRAM, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().strip().rstrip("/")
            with urllib.request.urlopen(f"{link}/api/collection", timeout=60) as answer:
                return json.load(answer)["images"]
        finally:
            server.send_signal(signal.SIGINT)


@pytest.mark.slow
def test_every_command_runs(photos):
    write_inputs(photos)
    failed = {}
    for line, expected in LINES.items():
        if line.startswith("relocate"):
            photos.rename("moved")
        done = subprocess.run([PROGRAM, *shlex.split(line)], capture_output=True, text=True)
        if done.returncode or expected not in done.stdout:
            failed[line] = done.stdout + done.stderr
    assert failed == {}
    assert images_served() == 11


@pytest.mark.slow
@pytest.mark.parametrize("absent", APPLICATIONS)
def test_without_one_application_the_others_work(absent, photos, program_of):
    write_inputs(photos)
    program = program_of(semblant.Registry(disabled=absent))
    for line, expected in LINES.items():
        words = shlex.split(line.replace("--jobs 2", "--jobs 1"))
        if {words[0], " ".join(words[:2])} & {*APPLICATIONS[absent]}:
            assert "No such command" in program(*words, status=2).stderr
        elif words[0] != "demo":
            if words[0] == "relocate":
                photos.rename("moved")
            assert expected in program(*words).stdout, line


def test_no_command_is_left_out(pytestconfig):
    commands = runpy.run_path(pytestconfig.rootpath / "docs/commands.py")["commands"]()
    lines = [*LINES, "serve"]
    assert [c for c in commands if not any(f"{n} ".startswith(f"{c} ") for n in lines)] == []
