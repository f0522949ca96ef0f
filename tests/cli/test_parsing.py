"""Nothing on a command line is passed over, and Windows reads it as other systems do."""

import errno
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
import typer

import semblant
from semblant_cli import app, formats, windows

QUERY = "brick/0.png"


class Echo:
    @semblant.hookimpl
    def register_commands(self, commands):
        def echo(
            terminal,
            words: Annotated[list[str] | None, typer.Argument()] = None,
            one: str = "",
            many: list[str] | None = None,
        ):
            typer.echo("|".join([*(words or ()), one, *(many or ())]))

        commands.add("echo", echo)


@pytest.fixture
def echo(program_of):
    program = program_of(semblant.Registry([Echo()]))
    return lambda *words, status=0: program("echo", *words, status=status)


@pytest.mark.parametrize(
    "words",
    [
        ("search", QUERY, "--within", "grass", "--within=water"),
        ("search", QUERY, "--rerank", "--no-rerank"),
        ("search", QUERY, "-k", 1, "-k2"),
        ("info", "--store", "a", "--store", "b"),
        ("cluster", "-k", 2, "--clusterer", "pair-group", "--clusterer", "factor-analysis"),
        ("duplicates", "--apart", "a", "b", "--apart", "c", "d"),
        ("sorts", "remove", "--study", "a", "--study", "b"),
        ("plugins", "--format", "json", "--format", "csv"),
    ],
)
def test_two_values_for_one_option_are_refused(program, words):
    assert "given more than once" in program(*words, status=2).stderr


def test_a_plugins_command_is_treated_alike(echo):
    assert "given more than once" in echo("--one", "a", "--one", "b", status=2).stderr
    assert echo("--one", "a", "--one", "a", "--many", "b", "--many", "c").stdout == "a|b|c\n"


def test_a_value_or_an_argument_that_looks_like_an_option_is_no_repeat(echo):
    assert echo("--many", "--one", "--one", "a").stdout == "a|--one\n"
    assert echo("--one", "a", "--", "--one", "b").stdout == "--one|b|a\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("evaluate", "--clusterer", "pair-group"), "goes with --study"),
        (("search", QUERY, "--labels", "l.csv"), "goes with --prior"),
        (("search", QUERY, "--prior", "a=0.1", "--prior", "a=0.2"), "two priors"),
        (("distances", "--labels", "l.csv"), "goes with --bayes-error"),
        (("duplicates", "--verdicts", "--within", "grass"), "not go with --verdicts"),
        (("plugins", "--format", "json", "new", "edges"), "put it after new"),
    ],
)
def test_an_option_that_the_mode_would_drop_is_refused(program, words, message):
    assert message in program(*words, status=2).stderr


def test_an_empty_value_is_not_an_absent_one(indexed):
    for words in (("evaluate", "--study"), ("tune", "--study"), ("search", QUERY, "--within")):
        indexed.error(*words, "")


def test_an_option_with_no_effect_is_warned_of(indexed, echo):
    assert "--encoding has no effect" in indexed("search", QUERY, "--encoding", "cp1251").stderr
    assert "--store has no effect" in echo("--store", "a").stderr
    assert "--format has no effect" in echo("--format", "json").stderr
    assert "was not drawn" in indexed("duplicates", "--sheet", "copies.png").stderr
    Path("some.txt").write_text(QUERY)
    quiet = indexed("cluster", "-k1", "--within=some.txt", "--encoding=cp1251", "--store=.semblant")
    assert quiet.stderr == ""


def test_remove_takes_exact_ids(indexed):
    assert "no item has the id 'brick'" in indexed.error("remove", "--id", "brick")
    assert indexed.json("remove", "--id", QUERY)["removed"] == 1


class TestWindows:
    @pytest.fixture(autouse=True)
    def _on_windows(self, monkeypatch):
        monkeypatch.setattr(windows, "ACTIVE", True)

    def test_patterns_are_expanded_only_where_files_are_listed(self, echo, monkeypatch):
        monkeypatch.setenv("HOME", "/home/me")
        Path("Trip [2019]").mkdir()
        for name in ("a.png", "b.tmp.png", "Trip [2019]/c.png", "Trip 2"):
            Path(name).touch()
        words = ["*.png", "Trip [2019]", "Trip [2019]/*", "*.gif", "~/x", "$HOME"]
        assert echo(*words, "--one", "*.png", "--many", "*.tmp.png").stdout.strip().split("|") == [
            *("a.png", "b.tmp.png", "Trip [2019]", "Trip [2019]/c.png", "*.gif"),
            *("/home/me/x", "$HOME", "*.png", "*.tmp.png"),
        ]

    def test_index_takes_a_pattern_and_an_exclusion(self, program, photos):
        for name in ("a.png", "b.png", "c.tmp.png"):
            shutil.copy(photos / QUERY, name)
        program("index", "?.png", "--exclude", "*.tmp.png", "--view", "yuv/histogram", "--jobs", 1)
        with semblant.open() as collection:
            assert collection.ids() == ["a.png", "b.png"]
        program("remove", "--exclude", "*.tmp.png")

    def test_typer_is_told_to_expand_nothing(self, monkeypatch):
        calls = []
        monkeypatch.setattr(typer.Typer, "__call__", lambda _, **options: calls.append(options))
        monkeypatch.setattr(sys, "argv", ["semblant", "info"])
        app.main()
        assert [options["windows_expand_args"] for options in calls] == [False]

    @pytest.mark.parametrize(("code", "lines"), [(errno.EINVAL, 0), (errno.ENOSPC, 1)])
    def test_a_closed_pipe_ends_quietly(self, indexed, monkeypatch, tmp_path, code, lines):
        def fail(*_):
            monkeypatch.setattr(sys.stdout, "fileno", output.fileno)
            raise OSError(code, "it failed")

        monkeypatch.setattr(formats, "_print", fail)
        with (tmp_path / "output").open("w") as output:
            assert len(indexed("info", status=1).stderr.splitlines()) == lines


def test_a_plain_search_loads_nothing_that_it_can_do_without(tmp_path):
    with semblant.open(tmp_path, create=True) as collection:
        collection.add_vectors("own", ["a", "b", "c"], np.eye(3) + np.tri(3))
    code = """
import sys
from semblant_cli.app import main
try:
    main()
finally:
    loaded = {"rich", "scipy", "cv2", "numpy.ma", "numpy.random"} & set(sys.modules)
    print(loaded | {m for m in sys.modules if m.startswith(("semblant_tables.", "semblant_drawing."))})
"""
    words = ["search", "c", "-k", "1", "--view", "own", "--format", "paths", "--store", tmp_path]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("b\nset()\n", "")
