import re
from pathlib import Path

import pytest

import semblant


def test_it_lists_what_it_wrote_and_not_the_components(program):
    files = [row["file"] for row in program.json("plugins", "new", "work/my-edges")]
    assert sorted(files) == sorted(str(f) for f in Path("work").rglob("*") if f.is_file())
    assert "work/my-edges/src/my_edges/components.py" in files
    assert "new" in program("plugins", "--help").stdout


@pytest.mark.parametrize("kind", ["extractor", "annotator", "notes", "first-stage", "page"])
def test_each_kind_is_written_under_its_new_name(program, kind):
    files = [Path(row["file"]) for row in program.json("plugins", "new", "my-own", "--kind", kind)]
    assert {"my-own/src/my_own/__init__.py", "my-own/tests/test_my_own.py"} < {*map(str, files)}
    assert 'my-own = "my_own"' in Path("my-own/pyproject.toml").read_text()
    assert not [file for file in files if re.search("example[-_]", f"{file} {file.read_text()}")]


@pytest.mark.parametrize("taken", ["command search", "plugin studies", "field rating"])
def test_a_name_that_would_clash_is_refused(program, taken):
    what, name = taken.split()
    assert f"a {what} called {name}" in program.error("plugins", "new", name, "--kind", "notes")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("My Edges", "cannot name a package"),
        ("2d", "cannot name a package"),
        ("class", "cannot name a package"),
        (".", "cannot name a package"),
        ("numpy", "a Python module called numpy"),
        ("gabor", "a component called gabor"),
        ("taken", "exists already"),
        ("taken/notes/edges", "cannot write"),
    ],
)
def test_a_name_that_cannot_work_writes_nothing(program, name, message):
    Path("taken").mkdir()
    Path("taken/notes").touch()
    assert message in program.error("plugins", "new", name)
    assert sorted(map(str, Path().rglob("*"))) == ["taken", "taken/notes"]


def test_a_command_needs_a_group_or_a_command_to_go_below(program_of):
    class Plugin:
        @semblant.hookimpl
        def register_commands(self, commands):
            commands.add("nowhere info", lambda terminal: None)

    program = program_of(semblant.Registry([Plugin()]))
    assert "there is no group 'nowhere'; start it" in program("plugins").stdout


def test_each_plugin_is_listed_with_its_state(program_of):
    listing = program_of(semblant.Registry(disabled="tracing"))("plugins").stdout
    rows = {row[0]: (row[1], row[-1]) for row in map(str.split, listing.splitlines()) if row[1:]}
    assert rows["tracing"] == ("semblant_tracing", "disabled")
    assert rows["studies"] == ("semblant_studies", "loaded")
