"""What programs are written against: names, arguments, commands, flags and routes.

Each line of public_face.txt is a thing and its parts. `python tests/test_public_face.py` adds what is
new. What has been released is never changed or taken away.
"""

import inspect
import itertools
import runpy
from pathlib import Path

import semblant
from semblant import hooks
from semblant_web.app import create_app

PINNED = Path(__file__).with_name("public_face.txt")
CONSTRUCTED = ("Registry", "Shards", "TextFile", "Between", "Domain", "Samples", "Pixels")


def arguments_of(name, function):
    """Written `0:path`, with its place if it has one, and `=` if it is optional."""
    parameters = inspect.signature(function).parameters.values()
    for place, p in enumerate(p for p in parameters if p.name not in ("self", "cls")):
        before = {p.KEYWORD_ONLY: "", p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}
        after = "" if p.default is p.empty else "="
        yield f"{name}()", before.get(p.kind, f"{place}:") + p.name + after


def members_of(name, kind):
    """What it has from a public base is pinned there."""
    public = [base for base in kind.__mro__[1:] if base.__name__ in semblant.__all__]
    yield from ((name, f"({base.__name__})") for base in public)
    ours = [base for base in kind.__mro__ if base.__module__.startswith("semblant")]
    for member in {m for base in ours for m in [*vars(base), *inspect.get_annotations(base)]}:
        if not (member.startswith("_") or any(hasattr(base, member) for base in public)):
            yield name, member
            if inspect.isroutine(value := getattr(kind, member, None)) and callable(value):
                yield from arguments_of(f"{name}.{member}", value)


def python():
    for name in semblant.__all__:
        yield "semblant", name
        value = getattr(semblant, name)
        if inspect.isfunction(value) or name in CONSTRUCTED:
            yield from arguments_of(name, value)
        if inspect.isclass(value):
            yield from members_of(name, value)
    with semblant.open(":memory:") as collection:
        for part in ("studies", "verdicts", "upkeep"):
            yield from members_of(f"Collection.{part}", type(getattr(collection, part)))
    yield from arguments_of("testing.check", semblant.testing.check)
    yield from arguments_of("semblant_web.app.create_app", create_app)


def plugins():
    for name, hook in vars(hooks).items():
        if name.startswith("register_"):
            yield from arguments_of(f"hook {name}", hook)
    for component in semblant.Inventory.of(semblant.Registry()).components:
        kind, name = component["kind"], component["name"]
        yield kind, name
        yield from ((f"{kind} {name}", setting) for setting in component["settings"])


def commands():
    reference = runpy.run_path(Path(__file__).parent.parent / "docs" / "commands.py")
    for name, command in reference["commands"]().items():
        for p in command.params:
            flags = [p.metavar] if p.param_type_name == "argument" else p.opts + p.secondary_opts
            yield from ((f"semblant {name}", flag) for flag in flags)


def routes():
    with semblant.open(":memory:") as collection:
        document = create_app(collection).openapi()
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            yield path, method.upper()
            asked = (p["name"] for p in route.get("parameters", ()) if p["in"] == "query")
            yield from ((path, f"?{parameter}") for parameter in asked)
    for name, schema in document["components"]["schemas"].items():
        yield from ((f"JSON {name}", field) for field in schema.get("properties", ()))


def face():
    return {*python(), *plugins(), *commands(), *routes()}


def pinned():
    lines = (line.split(" | ") for line in PINNED.read_text("utf-8").splitlines())
    return {(thing, part) for thing, parts in lines for part in parts.split()}


def test_nothing_is_taken_away():
    assert pinned() - face() == set()


def test_nothing_becomes_public_by_accident():
    assert face() - pinned() == set(), "if it is meant, run `python tests/test_public_face.py`"


if __name__ == "__main__":
    things = itertools.groupby(sorted(pinned() | face()), key=lambda pair: pair[0])
    lines = (f"{thing} | {' '.join(part for _, part in pairs)}\n" for thing, pairs in things)
    PINNED.write_text("".join(lines), "utf-8")
