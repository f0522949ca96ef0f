"""The rules for a component of any kind."""

import dataclasses
import pickle
import typing
from typing import ClassVar

from semblant.components.component import Component
from semblant.plugins import settings, specs
from semblant_testing.rules import require, rule

_SENT_TO_WORKERS = ("extractor", "density", "decoder")


def check(component: Component) -> None:
    kind = type(component)
    with rule("a component is a frozen dataclass of its settings", "add @dataclass(frozen=True)"):
        hints = typing.get_type_hints(kind)
        declared = {
            n for n, hint in hints.items() if (typing.get_origin(hint) or hint) is not ClassVar
        }
        lost = declared - {field.name for field in dataclasses.fields(kind)}
        require(not lost, f"no spec can set {', '.join(sorted(lost))}")
    check_spec(component)
    if component.kind in _SENT_TO_WORKERS:
        import cloudpickle

        with rule("it can be sent to a worker process", "keep nothing in it but its settings"):
            require(pickle.loads(cloudpickle.dumps(component)) == component, "it came back changed")


def check_spec(component: Component) -> None:
    with rule("its spec builds it again", "give settings the types that a spec can write"):
        hash(component)
        text = str(settings.written(component.kind, component, every=True))
        again = settings.build(type(component), specs.parse(text))
        require(again == component, f"{text} gives {dataclasses.asdict(again)}")
