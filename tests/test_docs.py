"""The manual's examples run, its links lead somewhere, and it leaves nothing out."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import pictures
import semblant
from semblant import hooks
from semblant_cli.app import Commands

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
REFERENCE = runpy.run_path(ROOT / "docs" / "commands.py")
# These need another machine or drive, or a model, or do not end. They are only parsed.
ELSEWHERE = re.compile(r"tcp://|s3://|/media/|/srv/|semblant serve|--neural|street\.jpg|--text")


def text_of(*pages):
    return "\n".join(PAGES[page].read_text("utf-8") for page in pages)


def code_in(*pages):
    """Every word that is set as code."""
    code = re.compile(r"^```.*?^```|`[^`\n]+`", re.DOTALL | re.MULTILINE)
    spans = [span for page in pages for span in code.findall(text_of(page))]
    return set(re.findall(r"[\w-]+", " ".join(spans)))


def blocks_of(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


@pytest.fixture
def desk(photos, tmp_path):
    """The files that the examples name. The sorts are simulated."""
    pictures.save(pictures.picture("grass", 9, (200, 150)), tmp_path / "query.jpg")
    pictures.fill(tmp_path / "micrographs", each=1)
    (labels := tmp_path / "coco128/labels/train2017").mkdir(parents=True)
    (labels.parent / "classes.txt").write_text("person")
    for n in range(4):
        pictures.save(pictures.poster(n), tmp_path / f"coco128/images/train2017/{n}.jpg")
        (labels / f"{n}.txt").write_text("0 0.5 0.5 0.2 0.2")
    items = sorted(file.relative_to(photos).as_posix() for file in photos.glob("*/*"))
    rows = [
        f"{subject},{item},{'odd' if place == odd else item[:5]}"
        for odd, subject in enumerate(["ann", "bo", "cy", "di"])
        for place, item in enumerate(items)
    ]
    (tmp_path / "sorts.csv").write_text("\n".join(["subject,item,group", *rows]))


def run_line(app, line):
    words = shlex.split(line.partition(" > ")[0], comments=True)[1:]
    if ELSEWHERE.search(line.partition(" # ")[0]):
        command = REFERENCE["commands"]()[words[0]]
        command.make_context(words[0], words[1:], typer.Context(command))
    else:
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)])
def test_a_pages_examples_run_in_their_order(page, desk, registry, monkeypatch):
    app, names = Commands(registry).app, {}
    for language, block in blocks_of(page):
        if language == "sh":
            for line in re.findall(r"^(?:semblant .*|cd tour)$", block, re.MULTILINE):
                monkeypatch.chdir("tour") if line == "cd tour" else run_line(app, line)
        else:
            program = compile(block, page, "exec")
            if not ELSEWHERE.search(block):
                exec(program, names)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text_of(page)):
        file = PAGES[page].parent / target if target else PAGES[page]
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/(\w+\.md)\)", text_of("README.md")))
    assert listed == {path.name for path in ROOT.glob("docs/*.md")}


def test_every_hook_and_component_says_what_it_does(registry):
    specs = [spec for spec in vars(hooks.Specifications).values() if hasattr(spec, "semblant_spec")]
    assert specs
    assert [spec.__name__ for spec in specs if not spec.__doc__] == []
    components = semblant.Inventory.of(registry).components
    assert [component["name"] for component in components if not component["summary"]] == []


def test_every_public_name_is_documented(empty, registry):
    members = {name for name in dir(empty) if not name.startswith("_")}
    hooks = {f"register_{kind}" for kind in registry.catalogues()}
    headings = set(re.findall(r"^### (\w+)", text_of("reference.md"), re.MULTILINE))
    assert {*semblant.__all__, *members, *hooks} - code_in("reference.md") - headings == set()


@pytest.mark.slow
def test_the_python_reference_is_as_the_code_is_now():
    page = runpy.run_path(ROOT / "docs" / "reference.py")["page"]
    assert text_of("reference.md") == page(), "run `make format`"


def test_every_command_is_documented_as_it_is_now():
    assert text_of("commands.md") == REFERENCE["page"](), "run `make format`"
