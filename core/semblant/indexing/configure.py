"""Recording what a run asks for, before any image is read: views, decoding and previews."""

from collections.abc import Sequence

from semblant.images.reader import Decoding
from semblant.plugins.registry import Registry
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import InputError
from semblant.views import selection
from semblant.views.view import DEFAULT_VIEWS, View


def add_views(snapshot: StoreSnapshot, specs: Sequence[str], registry: Registry) -> dict[int, View]:
    """Add the views that are new, and give every view that can be filled from pixels, by key."""
    manifest = snapshot.manifest
    if not specs and not manifest.views_from_pixels:
        specs = DEFAULT_VIEWS
    before = manifest.visible_views
    for spec in specs:
        stored = selection.find(spec, before, registry)
        if stored is None:
            view = View.parse(spec, registry)
            stored = next((held for held in manifest.views if held.spec == view.spec), None)
        if stored is None:
            # A name leaves out some settings, such as a precision, in which alone two may differ.
            is_taken = any(held.name == view.name for held in manifest.visible_views)
            name = view.spec if is_taken else view.name
            stored = StoredView(manifest.new_key(), name, view.spec, view.versions)
            manifest.views.append(stored)
        stored.hidden = False
        selection.build(snapshot, stored, registry)  # A view that is asked for by name has to work.
    extracted = [stored for stored in manifest.views if stored.origin == "extracted"]
    usable = selection.loadable(snapshot, extracted, registry)
    return {stored.key: selection.build(snapshot, stored, registry) for stored in usable}


def change_decoding(snapshot: StoreSnapshot, decoding: Decoding) -> None:
    """Adopt new decoding settings. Models made under the old ones go, to be made again."""
    if decoding == snapshot.manifest.decoding:
        return
    from_pixels = snapshot.manifest.views_from_pixels
    modelled = {int(n) for view in from_pixels for n in snapshot.statistics(view).read()[0]}
    for item in snapshot.items.get(sorted(modelled)):
        file = snapshot.items.file(item)
        if not (file.exists() if file else snapshot.items.original(item)):
            raise InputError(
                f"a new working size or range means reading every image again, and {item.id} has "
                "no file at hand; bring it back, remove it, or index into a new store"
            )
    for view in from_pixels:
        snapshot.statistics(view).drop()
        view.count, view.calibration = 0, None
    snapshot.manifest.decoding = decoding


def change_previews(snapshot: StoreSnapshot, previews: bool | None) -> None:
    if previews is None or previews == snapshot.manifest.previews:
        return
    snapshot.manifest.previews = bool(previews)
    if previews:
        snapshot.fields.stamps.drop()  # So that every file is read again.
    else:
        snapshot.items.drop_previews()
