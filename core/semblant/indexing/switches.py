"""Plugins' options of `index`, which a collection remembers."""

from collections.abc import Mapping

from semblant.indexing import annotation
from semblant.plugins.registry import Registry
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import InputError, choices
from semblant.utils.extras import require_extra


def checked(given: Mapping[str, bool | None], registry: Registry) -> dict[str, bool]:
    extras = {switch.name: switch.extra for switch in registry.defaults.switches}
    for name, is_on in given.items():
        if name not in extras:
            raise InputError(f"index has no option {name!r}; {choices(name, extras)}")
        if not isinstance(is_on, bool | None):
            raise InputError(f"{name} cannot be {is_on!r}; give True or False")
        if is_on and (extra := extras[name]):
            require_extra(extra)
    return {name: is_on for name, is_on in given.items() if is_on is not None}


def record(snapshot: StoreSnapshot, given: Mapping[str, bool]) -> list[str]:
    """Forget the annotators that the switches turn off, and give the specs of those turned on."""
    manifest, specs = snapshot.manifest, {}
    manifest.switches = sorted(n for n in {*manifest.switches, *given} if given.get(n, True))
    for _, switched in snapshot.registry.implementations("switched_annotators") if given else ():
        specs.update(switched(snapshot=snapshot, given=given))
    annotation.remove(
        snapshot, [a.name for a in manifest.annotators if not specs.get(a.name, True)]
    )
    return [spec for spec in specs.values() if spec]
