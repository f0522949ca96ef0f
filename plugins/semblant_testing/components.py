"""The rules for a component of any kind."""

import dataclasses
import pickle
import typing
from typing import Any, ClassVar

from semblant import Component, Criterion, Registration, Registry, Spec
from semblant_testing.rules import require, rule
from semblant_testing.trial import Trial

_SENT_TO_WORKERS = ("extractor", "density", "decoder", "annotator")


def check(trial: Trial[Any]) -> None:
    component, kind = trial.component, type(trial.component)
    with rule("a component is a frozen dataclass of its settings", "add @dataclass(frozen=True)"):
        hints = typing.get_type_hints(kind)
        declared = {
            n for n, hint in hints.items() if (typing.get_origin(hint) or hint) is not ClassVar
        }
        lost = declared - {field.name for field in dataclasses.fields(kind)}
        require(not lost, f"no spec can set {', '.join(sorted(lost))}")
    check_spec(component, trial.entry)
    if component.kind in _SENT_TO_WORKERS:
        import cloudpickle

        with rule("it can be sent to a worker process", "keep nothing in it but its settings"):
            require(pickle.loads(cloudpickle.dumps(component)) == component, "it came back changed")


def check_spec(component: Component, entry: Registration[Any]) -> None:
    with rule("its spec builds it again", "give settings the types that a spec can write"):
        hash(component)
        again = entry.build(Spec.parse(text := str(entry.spec_of(component))))
        require(again == component, f"{text} gives {dataclasses.asdict(again)}")


def family_of(density: str, registry: Registry) -> str:
    name = Spec.parse(density).name
    return registry.densities.load(name).family or name


def criterion_for(name: str, density: str, registry: Registry) -> Registration[Criterion] | None:
    kind = registry.densities.load(Spec.parse(density).name)
    return registry.criterion_for(name, kind, family_of(density, registry))
