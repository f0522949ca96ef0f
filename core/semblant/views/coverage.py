"""What a search has to say while slow views are being filled in."""

from collections.abc import Collection, Sequence

from semblant.plugins.registry import Registry
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import InputError
from semblant.views import selection
from semblant.views.learned import LearnedView
from semblant.views.view import View

_REMEDY = "wait for `semblant index` to finish, or run it again"


def caveats(
    snapshot: StoreSnapshot,
    registry: Registry,
    used: Collection[str],
    texts: Sequence[str | None],
    *,
    is_default: bool,
) -> list[str]:
    """On the views that a search has `used` though they lack items, and on those that it leaves out.

    `texts` has each example's words, or None. Words are refused if no view that reads them is ready.
    """
    manifest, said = snapshot.manifest, []
    for stored, view in _behind(snapshot, registry):
        state = f"{stored.name} holds {stored.count:,} of "
        state += f"{stored.count + selection.lacking(stored, manifest):,} images"
        if stored.name in used:
            others = "ranked without it" if len(used) > 1 else "not searched"
            said.append(f"{state}, so the others are {others}; {_REMEDY}")
        elif is_default and view.extractor and selection.is_filling(stored, manifest):
            if any(texts) and view.reads_text and not _reads_text(snapshot, registry, used):
                raise InputError(f"{state}, too few for this search by words; {_REMEDY}")
            if not (texts and all(texts)):
                said.append(f"{state}, so it is left out; {_REMEDY}")
    return said


def _reads_text(snapshot: StoreSnapshot, registry: Registry, names: Collection[str]) -> bool:
    named = (stored for stored in snapshot.manifest.visible_views if stored.name in names)
    return any(selection.build(snapshot, stored, registry).reads_text for stored in named)


def _behind(snapshot: StoreSnapshot, registry: Registry) -> list[tuple[StoredView, View]]:
    manifest = snapshot.manifest
    views = [
        (stored, selection.build(snapshot, stored, registry))
        for stored in manifest.views_from_pixels
        if not stored.hidden
        and selection.lacking(stored, manifest)
        and not selection.problem(snapshot, stored, registry)
    ]
    return [(stored, view) for stored, view in views if _waits(view)]


def _waits(view: View) -> bool:
    return any(map(_waits, view.sources)) if isinstance(view, LearnedView) else view.is_slow
