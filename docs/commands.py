"""Writes the reference in commands.md from the commands' own help. `make format` runs it."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

import semblant
from semblant_cli.app import Commands

PAGE = Path(__file__).with_suffix(".md")
_MARK = "<!-- commands.py writes the rest of this page. -->\n"
_SHARED = ("store", "output")


def commands() -> dict[str, Any]:
    """Each command that can be run, by its words."""

    def below(group: Any, words: str) -> Iterator[tuple[str, Any]]:
        for name, command in getattr(group, "commands", {}).items():
            if command.params:
                yield words + name, command
            yield from below(command, f"{name} ")

    return dict(below(typer.main.get_command(Commands(semblant.Registry()).app), ""))


def page() -> str:
    introduction = PAGE.read_text("utf-8").partition(_MARK)[0]
    return introduction + _MARK + "".join(_section(*pair) for pair in commands().items())


def _section(name: str, command: Any) -> str:
    summary = inspect.cleandoc(command.help).partition("\b")[0].strip()
    rows = [_row(command, p) for p in command.params if p.name not in _SHARED]
    table = ["", "| Argument | Meaning |", "|---|---|", *rows] if rows else []
    return "\n".join(["", f"## {name}", "", summary, *table, ""])


def _row(command: Any, parameter: Any) -> str:
    usage, meaning = parameter.get_help_record(typer.Context(command))
    if parameter.param_type_name == "argument":
        usage = parameter.metavar
    if parameter.multiple or parameter.nargs == -1:
        usage += "..."
    cells = f"`{usage}`", " ".join(meaning.split())
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
