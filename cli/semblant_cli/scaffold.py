"""Writing a new plugin's package: a copy of one of the examples, under a new name."""

import importlib.metadata
import importlib.util
import itertools
import keyword
import re
import shlex
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from semblant import InputError, Registry, Report
from semblant_cli.app import Commands

Kind: TypeAlias = Literal["extractor", "annotator", "notes", "first-stage", "page"]

_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*")
# Where the examples lie in a wheel, and in a clone.
_EXAMPLES = Path(__file__).with_name("examples"), Path(__file__).parents[2] / "examples"
_FILES = ("pyproject.toml", "README.md", "src/**/*", "tests/**/*")


@dataclass(frozen=True)
class Written(Report):
    folder: Path
    files: list[Path]

    def rows(self) -> list[dict[str, Any]]:
        return [{"file": str(file)} for file in self.files]

    def notes(self) -> list[str]:
        return [f"Next: cd {shlex.quote(str(self.folder))} && pip install -e . pytest && pytest"]


def write(folder: Path, kind: Kind, registry: Registry) -> Written:
    """The last part of `folder` names the plugin, its package and all that it registers."""
    name, package = folder.name, folder.name.replace("-", "_")
    _check_free(name, package, kind, registry)
    example = "fts" if kind == "first-stage" else kind
    root = next(filter(Path.is_dir, _EXAMPLES)) / example

    def renamed(text: str) -> str:
        return re.sub(f"example([-_]){example}", lambda m: name if m[1] == "-" else package, text)

    files = []
    try:
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise InputError(f"{folder} exists already; choose another name")
        for source in (path for pattern in _FILES for path in sorted(root.glob(pattern))):
            if source.is_file() and source.suffix != ".pyc":
                files.append(target := folder / renamed(source.relative_to(root).as_posix()))
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(renamed(source.read_text("utf-8")), "utf-8")
    except OSError as error:
        raise InputError(
            f"cannot write to {folder} ({error.strerror}); name another folder"
        ) from error
    return Written(folder, files)


def _check_free(name: str, package: str, kind: Kind, registry: Registry) -> None:
    if not _NAME.fullmatch(name) or keyword.iskeyword(package):
        raise InputError(
            f"{name!r} cannot name a package; use lower-case letters, then digits and hyphens too"
        )
    # A bare folder has a spec too, but no origin.
    if (found := importlib.util.find_spec(package)) and found.origin:
        raise InputError(f"there is a Python module called {package} already; choose another name")
    taken: dict[str, Container[str]] = {
        "component": {entry.name for known in registry.catalogues().values() for entry in known}
    }
    if kind != "extractor":  # The other kinds give their name to more than components.
        taken["plugin"] = importlib.metadata.entry_points(group="semblant").names
        taken["command"] = Commands(registry, only="")
        taken["field"] = {field for entry in registry.annotators for field in entry.load().fields}
    for (what, names), own in itertools.product(taken.items(), (name, package, f"{name}-distance")):
        if own in names:
            raise InputError(f"there is a {what} called {own} already; choose another name")
