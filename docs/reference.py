"""Writes reference.md from the signatures and docstrings of the public names. `make format` runs it."""

import ast
import inspect
import itertools
import pkgutil
import re
import textwrap
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import semblant
from semblant.hooks import Specifications

PAGE = Path(__file__).with_suffix(".md")
_INTRODUCTION = """# Python reference

<!-- reference.py writes this page from the code. -->

This page lists the [functions](#functions) and [classes](#classes) of `semblant`, its
[hooks](#hooks), and the built-in [components](#components) with their default settings.
[Embedding](api.md) and [Writing plugins](plugins.md) show how they are used. A member that has no
description here, and that no guide names, may change."""


def page() -> str:
    registry = semblant.Registry()
    public = {name: getattr(semblant, name) for name in semblant.__all__}
    functions = {name: value for name, value in public.items() if inspect.isfunction(value)}
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    others = sorted(public.keys() - functions.keys() - classes.keys())
    for member in registry.members.values():
        if member.is_property and inspect.isclass(part := pkgutil.resolve_name(member.target)):
            classes[part.__name__] = part
    specs = _Specs([Specifications])
    for _, declare in registry.implementations("register_hooks"):
        declare(hooks=specs)
    lines = [
        _INTRODUCTION,
        "\n## Functions\n",
        *(_function(name, _parsed(functions[name]), skipped=0) for name in sorted(functions)),
        f"\nType aliases, constants and markers: {', '.join(f'`{name}`' for name in others)}.",
        "\n## Classes",
        *(line for name in sorted(classes) for line in _class(name, classes, registry)),
        "\n## Hooks\n",
        *(line for spec in specs for _, line in _members(spec)),
        "\n## Components",
        *_components(registry),
    ]
    return "\n".join(lines) + "\n"


class _Specs(list[Any]):
    """Stands in for `Hooks`, to gather what plugins declare."""

    add = list.append


def _class(name: str, classes: dict[str, type], registry: semblant.Registry) -> Iterator[str]:
    own, node = classes[name], _parsed(classes[name])
    bases = {f"`{n}`": base for n, base in classes.items() if base in own.__mro__[1:]}
    listed = {kind for base in bases.values() for kind in base.__mro__}
    unlisted = [k for k in own.__mro__ if k not in listed and k.__module__.startswith("semblant")]
    yield f"\n### {name}\n"
    if introduction := [*filter(None, [_doc(node), bases and f"Extends {', '.join(bases)}."])]:
        yield " ".join(introduction) + "\n"
    members: dict[str, str] = {}
    for kind in unlisted:
        for member, line in _members(kind):
            # An override that says nothing new is already listed under its base.
            if not (line.endswith("`") and any(member in vars(base) for base in listed)):
                members.setdefault(member, line)
    for (on, member), found in registry.members.items():
        if on in {kind.__name__ for kind in unlisted}:
            target = _parsed(pkgutil.resolve_name(found.target))
            members[member] = (
                _line(f"{member}: {target.name}", "")
                if found.is_property
                else _function(member, target, skipped=1)
            )
    yield from members.values()


def _members(kind: Any) -> Iterator[tuple[str, str]]:
    body = _parsed(kind).body
    for node, following in itertools.zip_longest(body, body[1:]):
        if isinstance(node, ast.FunctionDef):
            marks = {ast.unparse(mark).rpartition(".")[2] for mark in node.decorator_list}
            if node.name == "__init__":
                yield node.name, _function(kind.__name__, node, skipped=1)
                yield from _attributes(node)
            elif node.name.startswith("_") or marks & {"setter", "overload"}:
                continue
            elif marks & {"property", "cached_property"}:
                yield node.name, _line(f"{node.name}: {ast.unparse(node.returns)}", _doc(node))
            else:
                is_bound = "staticmethod" not in marks and not isinstance(kind, types.ModuleType)
                yield node.name, _function(node.name, node, skipped=is_bound)
        elif isinstance(node, ast.AnnAssign) and not (name := node.target.id).startswith("_"):
            text = re.sub(r"ClassVar\[(.*)\]( =|$)", r"\1\2", ast.unparse(node))
            yield name, _line(text.partition(" = field(")[0], _string(following))


def _attributes(init: ast.FunctionDef) -> Iterator[tuple[str, str]]:
    """Those that a constructor sets, each statement's on one line."""
    for node, following in itertools.zip_longest(init.body, init.body[1:]):
        stored = (n for n in ast.walk(node) if isinstance(n, ast.Attribute))
        names = [n.attr for n in stored if isinstance(n.ctx, ast.Store) and n.attr[0] != "_"]
        if names:
            yield names[0], _line("`, `".join(names), _string(following))


def _function(name: str, node: ast.FunctionDef, *, skipped: int) -> str:
    del node.args.args[:skipped]
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    result = ast.unparse(node.returns).strip("'").replace("semblant.", "")
    arrow = "" if result == "None" else f" -> {result}"
    return _line(f"{name}({ast.unparse(node.args)}){arrow}", _doc(node))


def _components(registry: semblant.Registry) -> Iterator[str]:
    components = semblant.Inventory.of(registry).components
    for kind, those in itertools.groupby(components, lambda component: component["kind"]):
        yield f"\n### {kind.capitalize()} components\n"
        yield from dict.fromkeys(_line(own["spec"], own["summary"]) for own in those)


def _line(code: str, doc: str) -> str:
    return f"- `{code}`" + (f": {doc}" if doc else "")


def _parsed(value: Any) -> Any:
    tree = ast.parse(textwrap.dedent(inspect.getsource(value)))
    return tree if isinstance(value, types.ModuleType) else tree.body[0]


def _doc(node: Any) -> str:
    return " ".join((ast.get_docstring(node) or "").split())


def _string(node: ast.stmt | None) -> str:
    """An attribute's docstring, which is the statement after it."""
    is_string = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return " ".join(str(node.value.value).split()) if is_string else ""


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
