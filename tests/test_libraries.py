"""No library is patched or used through its private names, which any release of it may change."""

import ast
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = "benchmarks", "cli", "core", "examples", "plugins", "storage"
# Python documents these.
PUBLIC = {"_asdict", "_exit", "_fields", "_make", "_replace"}
# Settings that are documented as variables. The second is set only for a peer in a benchmark.
SETTINGS = "os.environ[", "faiss.cvar."
# It is an extra, and takes seconds to import.
UNINSPECTED = "torch"


def private(names):
    return {name for name in names if name and re.fullmatch(r"_\w*[^_]", name)} - PUBLIC


def defined(nodes):
    for node in nodes:
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.Name(name, ast.Store()) | ast.Attribute(ast.Name("self"), name, ast.Store()):
                yield name


def imported(nodes):
    """Each name that is bound by an import from a library, with what it stands for."""
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name
                if not path.startswith(("semblant", "benchmarks")):
                    yield alias.asname or alias.name.partition(".")[0], path


def trespasses(nodes, ours):
    libraries = dict(imported(nodes))

    def in_library(node):
        first, rest = re.match(r"(\w*)(.*)", ast.unparse(node), re.DOTALL).groups()
        return libraries[first] + rest if first in libraries else ""

    yield from private(part for path in libraries.values() for part in path.split("."))
    for node in nodes:
        match node:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()) if in_library(
                node
            ):
                if not in_library(node).startswith(SETTINGS):
                    yield in_library(node)
            case ast.Call(ast.Name("setattr" | "vars"), [owner, *_]) if in_library(owner):
                yield in_library(owner)
            case ast.Attribute(attr=name) | ast.keyword(arg=name):
                yield from private([name]) - ours
            case ast.ClassDef(bases=bases) if names := private(defined(ast.walk(node))):
                for path in filter(None, map(in_library, bases)):
                    if not path.startswith(UNINSPECTED):
                        yield from names & inherited(pkgutil.resolve_name(path.partition("[")[0]))


def inherited(base):
    written = [kind for kind in getattr(base, "__mro__", ()) if inspect.isfunction(kind.__init__)]
    source = "".join(inspect.getsource(kind.__init__) for kind in written)
    return {*dir(base), *re.findall(r"self\.(\w+)", source)}


@pytest.mark.slow
def test_the_source_keeps_to_what_libraries_offer():
    files = [file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py")]
    files = [file for file in files if "tests" not in file.relative_to(ROOT).parts]
    trees = {file: list(ast.walk(ast.parse(file.read_bytes()))) for file in files}
    ours = {name for nodes in trees.values() for name in defined(nodes)}
    found = [(file.name, name) for file, nodes in trees.items() for name in trespasses(nodes, ours)]
    assert found == []


@pytest.mark.parametrize(
    "line",
    [
        "from PIL._util import is_path",
        "tags._ifds[1] = {}",
        "TiffFile(file, _multifile=False)",
        "Image.MAX_IMAGE_PIXELS = None",
        "vars(Image).update(OPEN={})",
        "class Own(Image.Image):\n def load(self): self._size = 1, 1",
    ],
)
def test_each_kind_of_trespass_is_noticed(line):
    nodes = list(ast.walk(ast.parse(f"from PIL import Image\n{line}")))
    assert len(list(trespasses(nodes, set(defined(nodes))))) == 1
