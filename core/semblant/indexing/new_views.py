"""Making views ready to be filled: downloading their models, recording them and training them."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from semblant.images.reader import Decoding, ImageLike, Reader
from semblant.indexing.extraction import FeatureExtraction
from semblant.plugins import settings, specs
from semblant.plugins.registry import Registry
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arrays import Array
from semblant.utils.errors import ImageError, InputError, PluginError, SemblantError, blame
from semblant.utils.extras import require_extra
from semblant.utils.reports import Progress, counted
from semblant.views import selection
from semblant.views.view import View

_FEW_IMAGES = 20

log = logging.getLogger(__name__)


def download(workspace: Workspace, texts: Sequence[str], *, neural: bool) -> list[str]:
    """The specs to add, with their models downloaded and pinned, before the store is locked.

    The default neural views are known to work, so `prepared` fetches those later.
    """
    if neural:
        require_extra("neural")
    with workspace.read() as snapshot:
        manifest, registry = snapshot.manifest, workspace.registry
    deferred = registry.defaults.neural_views if neural else ()
    if not (texts or manifest.views_from_pixels):
        texts = registry.defaults.views
    ready = []
    for text in (*texts, *deferred):
        stored = selection.find(text, manifest.visible_views, registry)
        if stored and stored.origin == "extracted" and not _is_deferred(stored, registry):
            _pinned(stored.spec, registry)
        ready.append(text if stored or text in deferred else _pinned(text, registry))
    return ready


def record(snapshot: StoreSnapshot, texts: Sequence[str]) -> dict[int, View]:
    """Record the views that are new, and give every view that can be filled from pixels, by key."""
    manifest, registry = snapshot.manifest, snapshot.registry
    before = manifest.visible_views
    for text in texts:
        stored = selection.find(text, before, registry)
        if stored is None:
            view = View.parse(text, registry)
            stored = next((held for held in manifest.views if held.spec == view.spec), None)
        if stored is None:
            # A name leaves out some settings, such as a precision, so two views may share one.
            is_taken = any(held.name == view.name for held in manifest.visible_views)
            name = view.spec if is_taken else view.name
            stored = StoredView(manifest.new_key(), name, view.spec, view.versions)
            manifest.views.append(stored)
        stored.hidden = False
        selection.build(snapshot, stored)  # A view that is asked for has to work.
    extracted = [stored for stored in manifest.views if stored.origin == "extracted"]
    if not (usable := selection.loadable(snapshot, extracted)):
        raise PluginError("no plugin gives default views; name a view with --view")
    return {stored.key: selection.build(snapshot, stored) for stored in usable}


def change_decoding(snapshot: StoreSnapshot, decoding: Decoding) -> None:
    """Adopt new decoding settings. The models that were made under the old ones are dropped."""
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


def prepared(
    workspace: Workspace,
    extraction: FeatureExtraction,
    sample: Sequence[ImageLike],
    progress: Progress,
) -> FeatureExtraction:
    """With the deferred models downloaded, and the views that need it trained on `sample`.

    A view whose download fails is removed. One whose download is interrupted is kept.
    """
    registry, views, ready = workspace.registry, extraction.views, dict[int, View]()
    deferred = [key for key, view in views.items() if _is_deferred(view, registry)]

    def store(snapshot: StoreSnapshot) -> dict[int, View]:
        """If another writer has pinned or trained a view meanwhile, its work stands."""
        for stored in [held for held in snapshot.manifest.views if held.key in views]:
            if (view := ready.get(stored.key)) and stored.spec in (
                views[stored.key].spec,
                view.spec,
            ):
                stored.spec = view.spec
                if view.trained is not None and not snapshot.has_state(stored):
                    snapshot.put_state(stored, view.trained)
            elif stored.key in deferred and stored.spec == views[stored.key].spec:
                snapshot.remove_view(stored)
        held = (stored for stored in snapshot.manifest.views if stored.key in ready)
        return {stored.key: selection.build(snapshot, stored) for stored in held}

    try:
        for key in deferred:
            progress("Preparing models", len(ready), len(deferred))
            ready[key] = View.parse(_pinned(views[key].spec, registry), registry)
    except SemblantError:
        workspace.write(store)
        raise
    for key, view in {**views, **ready}.items():
        if sample and view.needs_training:
            ready[key] = _trained(view, extraction.reader, sample, progress)
    return replace(extraction, views={**views, **workspace.write(store)}) if ready else extraction


def _trained(view: View, reader: Reader, images: Sequence[ImageLike], progress: Progress) -> View:
    def samples() -> Iterator[Array]:
        for done, image in enumerate(images, start=1):
            with contextlib.suppress(ImageError):  # It is reported when it is indexed.
                yield view.extract([reader.read(image)])[0].values
            progress("Training", done, len(images))

    trained = view.train(samples(), len(images))
    if len(images) < _FEW_IMAGES:
        log.warning(
            "%s is trained for good on only %s; once there are more, remove it and add it again",
            *(view.name, counted(len(images), "image")),
        )
    return trained


def _is_deferred(view: View | StoredView, registry: Registry) -> bool:
    is_default = view.name in registry.defaults.neural_views
    return is_default and view.spec == View.parse(view.name, registry).spec


def _pinned(text: str, registry: Registry) -> str:
    """Download a view's model, and give the spec with that model's revision in it."""
    extractor = View.parse(text, registry).extractor
    assert extractor is not None
    with blame(extractor):
        pinned = extractor.fetch()
    if pinned == extractor:
        return text
    first, second = specs.parse_parts(text)
    return f"{settings.written(first.name, pinned, every=True)}/{second}"
