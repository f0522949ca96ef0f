"""A third party's package passes its own tests, when its entry point is all that leads to it."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def outcome_of_tests(package):
    """As if it were installed: its metadata and its source are on the path."""
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    assert not [name for name in project.get("dependencies", ()) if name.startswith("semblant")]
    [(name, module)] = project["entry-points"]["semblant"].items()
    metadata = Path("site", f"{module}-0.dist-info").resolve()
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(f"[semblant]\n{name} = {module}\n")
    path = [metadata.parent, package / "src", *filter(None, [os.environ.get("PYTHONPATH")])]
    command = [sys.executable, "-B", "-m", "pytest", "-qq", "-rA", "-Werror", "-pno:cacheprovider"]
    run = subprocess.run(
        [*command, "-c", package / "pyproject.toml", package / "tests"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_a_new_plugin(tmp_path):
    subprocess.run([sys.executable, "-m", "semblant_cli", "plugins", "new", "my-edges"], check=True)
    assert outcome_of_tests(tmp_path / "my-edges").count("PASSED") == 4


@pytest.mark.parametrize("kind", ["annotator", "notes", "first-stage", "page"])
def test_a_new_plugin_of_each_other_kind(kind, program, tmp_path):
    program("plugins", "new", "my-own", "--kind", kind)
    assert "keeps_the_protocol" in outcome_of_tests(tmp_path / "my-own")


@pytest.mark.parametrize("name", ["annotator", "notes", "fts", "page"])
def test_a_small_example(name, pytestconfig):
    package = pytestconfig.rootpath / "examples" / name
    assert "keeps_the_protocol" in outcome_of_tests(package)
    sources = [file for file in (package / "src").rglob("*.*") if file.suffix != ".pyc"]
    assert sum(len(file.read_text().splitlines()) for file in sources) < 60


def test_the_example_with_a_component_of_each_kind(pytestconfig):
    assert outcome_of_tests(pytestconfig.rootpath / "examples/plugin").count("PASSED") == 16
