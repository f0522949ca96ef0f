"""Writing a new plugin's package, from the templates in this folder."""

import importlib.resources
import importlib.util
import keyword
import re
import shlex
import string
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semblant import InputError, Registry, Report

_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*")
_TEMPLATES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "hooks.py": "src/{package}/__init__.py",
    "components.py": "src/{package}/components.py",
    "tests.py": "tests/test_{package}.py",
}


@dataclass(frozen=True)
class Written(Report):
    folder: Path
    files: list[Path]

    def rows(self) -> list[dict[str, Any]]:
        return [{"file": str(file)} for file in self.files]

    def notes(self) -> list[str]:
        return [f"Next: cd {shlex.quote(str(self.folder))} && pip install -e . pytest && pytest"]


def write(folder: Path, registry: Registry) -> Written:
    """The last part of `folder` names the plugin, its package and its components."""
    name, package = folder.name, folder.name.replace("-", "_")
    _check_free(name, package, registry)
    files = []
    try:
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise InputError(f"{folder} exists already; choose another name")
        for source, target in _TEMPLATES.items():
            template = importlib.resources.files(__name__) / f"{source}.template"
            text = string.Template(template.read_text("utf-8"))
            files.append(folder / target.format(package=package))
            files[-1].parent.mkdir(parents=True, exist_ok=True)
            files[-1].write_text(text.substitute(name=name, package=package), "utf-8")
    except OSError as error:
        raise InputError(
            f"cannot write to {folder} ({error.strerror}); name another folder"
        ) from error
    return Written(folder, files)


def _check_free(name: str, package: str, registry: Registry) -> None:
    if not _NAME.fullmatch(name) or keyword.iskeyword(package):
        raise InputError(
            f"{name!r} cannot name a package; use lower-case letters, then digits and hyphens too"
        )
    # A bare folder has a spec too, but no origin.
    if (found := importlib.util.find_spec(package)) and found.origin:
        raise InputError(f"there is a Python module called {package} already; choose another name")
    for catalogue in registry.catalogues().values():
        if taken := {name, f"{name}-distance"}.intersection(catalogue.names()):
            raise InputError(
                f"there is a component called {min(taken)} already; choose another name"
            )
