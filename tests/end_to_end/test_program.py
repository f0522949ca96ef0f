"""The installed `semblant` program, as a process."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = Path(sys.executable).with_name("semblant")


def run(*arguments, **environment):
    return subprocess.run(
        [PROGRAM, *arguments],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        check=True,
    )


def imported(*arguments):
    lines = run(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_version():
    assert run("--version").stdout.startswith("semblant 0.")


def test_help_imports_no_numpy():
    modules = imported("search", "--help")
    assert "typer" in modules
    assert not modules & {"numpy", "scipy", "PIL", "lmdb"}


@pytest.mark.slow
def test_a_search_imports_only_what_it_needs(photos):
    run("index", photos)
    modules = imported("search", "brick/0.png")
    assert "numpy" in modules
    assert not modules & {"scipy", "sklearn", "skimage", "matplotlib", "loky", "pillow_heif"}


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(photos):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    subprocess.run(
        [PROGRAM, "index", photos],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env=environment,
        check=True,
    )
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert all(part in shown for part in ("Indexing", "12/12", "/s", "left"))


@pytest.mark.parametrize(
    ("name", "view", "goal", "baseline", "lead"),
    [
        ("coil", "yuv/histogram", 0.81, "intersection", 0.09),
        ("brodatz", "mrsar/gaussian", 0.80, "mahalanobis", 0.02),
    ],
)
def test_likelihood_wins_on_the_papers_data(data, name, view, goal, baseline, lead):
    run("index", data / name, "--view", view)
    ml, other = json.loads(
        run("evaluate", "--criterion", "ml", "--criterion", baseline, "--format", "json").stdout
    )
    assert ml["map"] >= max(goal, other["map"] + lead)
    assert other["map_p"] < 0.001
