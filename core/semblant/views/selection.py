"""From what a user calls a view to the one that the store holds."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from semblant.plugins import settings, specs
from semblant.plugins.catalogue import Catalogue
from semblant.plugins.registry import Registry
from semblant.storage.manifest import Manifest, StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import InputError, SemblantError, SpecError, choices
from semblant.views.view import View

STALE_SHARE = 0.1
_REMEDY = "wait for `semblant index` to finish, or run it again"

log = logging.getLogger(__name__)


def find(text: str, stored: Sequence[StoredView], registry: Registry) -> StoredView | None:
    """The view called `text`, or else the only one that has all the settings that it states."""
    if named := [view for view in stored if text == view.name]:
        return named[0]
    if "/" not in text:
        return None
    asked = View.parse(text, registry)
    if same := [view for view in stored if view.spec == asked.spec]:
        return same[0]
    matching = [view for view in stored if _has_settings(view, text, registry)]
    if len(matching) > 1:
        names = " or ".join(view.name for view in matching)
        raise SpecError(f"{text} matches more than one view; say which: {names}")
    return matching[0] if matching else None


def require(snapshot: StoreSnapshot, text: str) -> StoredView:
    if not isinstance(text, str):
        raise InputError(f"{text!r:.60} cannot name a view; give one name or spec, as text")
    if found := find(text, snapshot.manifest.visible_views, snapshot.registry):
        return found
    names = [view.name for view in snapshot.manifest.visible_views]
    if "/" in text:
        raise InputError(
            f"the collection has no view {text}; add it with `semblant index --view '{text}'`"
            + (f", or use {', '.join(names)}" if names else "")
        )
    raise InputError(f"the collection has no view {text!r}; {choices(text, names)}")


def default(
    snapshot: StoreSnapshot, *, part: bool, fits: Callable[[View], bool] | None
) -> list[StoredView]:
    """The views of a search that names none. A filter that would leave no view is skipped."""
    filled = [v for v in snapshot.manifest.visible_views if v.count and v.origin != "learned"]
    if not filled:
        raise InputError("the collection has no default view for this query; name one with --view")
    chosen = [(v, build(snapshot, v)) for v in loadable(snapshot, filled)]
    for preferred in (
        fits,
        lambda view: view.extractor is not None,
        lambda view: view.finds(part=part),
    ):
        chosen = [pair for pair in chosen if preferred is None or preferred(pair[1])] or chosen
    ready = [v for v, view in chosen if not (view.is_slow and is_filling(v, snapshot.manifest))]
    return ready or [stored for stored, _ in chosen]


def lacking(stored: StoredView, manifest: Manifest) -> int:
    """How far a view from pixels is behind the fullest one."""
    return max(view.count for view in manifest.views_from_pixels) - stored.count


def is_filling(stored: StoredView, manifest: Manifest) -> bool:
    """Whether it lacks so many items, or is calibrated on so few, that it would skew a fusion."""
    behind = lacking(stored, manifest)
    return behind > 0 and max(behind, stored.changed) > STALE_SHARE * stored.count


def caveats(
    snapshot: StoreSnapshot, used: Collection[str], texts: Sequence[str | None], *, is_default: bool
) -> list[str]:
    """What a search with the views `used` goes without, while slow views are being filled.

    `texts` has each example's words, or None. Words are refused if no view that reads them is ready.
    """
    manifest, said = snapshot.manifest, []
    for stored in manifest.views_from_pixels:
        if stored.hidden or not lacking(stored, manifest) or problem(snapshot, stored):
            continue
        if not (view := build(snapshot, stored)).is_slow:
            continue
        state = f"{stored.name} holds {stored.count:,} of "
        state += f"{stored.count + lacking(stored, manifest):,} images"
        if stored.name in used:
            others = "ranked without it" if len(used) > 1 else "not searched"
            said.append(f"{state}, so the others are {others}; {_REMEDY}")
        elif is_default and view.extractor and is_filling(stored, manifest):
            ready = (build(snapshot, v) for v in manifest.visible_views if v.name in used)
            if any(texts) and view.reads_text and not any(other.reads_text for other in ready):
                raise InputError(f"{state}, too few for this search by words; {_REMEDY}")
            if not (texts and all(texts)):
                said.append(f"{state}, so it is left out; {_REMEDY}")
    return said


def build(snapshot: StoreSnapshot, stored: StoredView) -> View:
    """The components of a stored view, exactly as they were when its models were made."""
    registry = snapshot.registry
    try:
        if stored.origin == "supplied":
            view = View.supplied(stored.name, stored.spec, registry)
        elif stored.origin == "learned":
            sources = [build(snapshot, snapshot.manifest.view(key)) for key in stored.sources]
            learned = registry.provider("learned_view", "learned views")
            view = learned(snapshot=snapshot, stored=stored, sources=sources)
        else:
            view = replace(View.parse(stored.spec, registry), name=stored.name)
    except SemblantError as error:
        raise SpecError(
            f"the view {stored.name} needs a plugin that is missing or has changed "
            f"({str(error).partition(';')[0]}); install it, or remove the view with "
            "`semblant remove --view`"
        ) from error
    if view.versions != stored.versions:
        raise SpecError(
            f"the view {stored.name} was made by other versions of its components; remove it with "
            "`semblant remove --view`, then add it again"
        )
    if view.needs_training and snapshot.has_state(stored):
        return replace(view, trained=snapshot.state(stored))
    return view


def problem(snapshot: StoreSnapshot, stored: StoredView) -> str | None:
    """Why a stored view cannot be used, if it cannot."""
    try:
        build(snapshot, stored)
    except SpecError as error:
        return str(error)
    return None


def loadable(snapshot: StoreSnapshot, views: Sequence[StoredView]) -> list[StoredView]:
    """The views whose plugins are there. The others are warned of, or an error if they are all."""
    problems = {view.key: found for view in views if (found := problem(snapshot, view))}
    if problems and len(problems) == len(views):
        raise SpecError(problems[views[0].key])
    for found in problems.values():
        log.warning("%s", found)
    return [view for view in views if view.key not in problems]


def _has_settings(stored: StoredView, text: str, registry: Registry) -> bool:
    if stored.origin != "extracted":
        return False
    catalogues: tuple[Catalogue[Any], ...] = registry.extractors, registry.densities
    parts = specs.parse_parts(text), specs.parse_parts(stored.spec)
    return all(
        asked.name == held.name
        and settings.given(catalogue.load(asked.name), asked).items() <= held.settings.items()
        for catalogue, asked, held in zip(catalogues, *parts, strict=True)
    )
