"""Adding views to a collection: downloading their models, recording them and training them."""

import contextlib
import logging
from collections.abc import Iterator, Mapping, Sequence

from semblant.images.reader import ImageLike, Reader
from semblant.plugins import settings, specs
from semblant.plugins.registry import Registry
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arrays import Array
from semblant.utils.errors import ImageError, PluginError, SemblantError, blame
from semblant.utils.extras import require_extra
from semblant.utils.reports import Progress, counted
from semblant.views import selection
from semblant.views.view import View

_FEW_IMAGES = 20

log = logging.getLogger(__name__)


def download(workspace: Workspace, texts: Sequence[str], *, neural: bool) -> list[str]:
    """The specs to add, with their models downloaded and pinned, before the store is locked.

    The default neural views are known to work, so `download_deferred` fetches those later.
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
        selection.build(snapshot, stored, registry)  # A view that is asked for has to work.
    extracted = [stored for stored in manifest.views if stored.origin == "extracted"]
    if not (usable := selection.loadable(snapshot, extracted, registry)):
        raise PluginError("no plugin gives default views; name a view with --view")
    return {stored.key: selection.build(snapshot, stored, registry) for stored in usable}


def download_deferred(
    workspace: Workspace, views: Mapping[int, View], progress: Progress
) -> Mapping[int, View]:
    """`views`, all pinned. A view whose download fails is removed; an interrupted one is kept."""
    registry, pins = workspace.registry, dict[int, str]()
    waiting = {key: view for key, view in views.items() if _is_deferred(view, registry)}

    def store(snapshot: StoreSnapshot) -> dict[int, View]:
        for stored in [held for held in snapshot.manifest.views if held.key in waiting]:
            if stored.spec != waiting[stored.key].spec:
                continue  # Another writer has pinned it meanwhile.
            if stored.key in pins:
                stored.spec = pins[stored.key]
            else:
                snapshot.remove_view(stored)
        return _rebuilt(snapshot, views)

    try:
        for key, view in waiting.items():
            progress("Preparing models", len(pins), len(waiting))
            pins[key] = View.parse(_pinned(view.spec, registry), registry).spec
    except SemblantError:
        workspace.write(store)
        raise
    return workspace.write(store) if waiting else views


def train(
    workspace: Workspace,
    views: Mapping[int, View],
    reader: Reader,
    images: Sequence[ImageLike],
    progress: Progress,
) -> Mapping[int, View]:
    """`views`, with those that need it trained on `images`."""

    def samples(view: View) -> Iterator[Array]:
        for done, image in enumerate(images, start=1):
            with contextlib.suppress(ImageError):  # It is reported when it is indexed.
                yield view.extract([reader.read(image)])[0].values
            progress("Training", done, len(images))

    def store(snapshot: StoreSnapshot) -> dict[int, View]:
        for stored in snapshot.manifest.views:
            # If another writer has trained it meanwhile, that training stands.
            if (state := states.get(stored.key)) is not None and not snapshot.has_state(stored):
                snapshot.put_state(stored, state)
        return _rebuilt(snapshot, views)

    untrained = {key: view for key, view in views.items() if view.needs_training}
    states = {key: v.train(samples(v), len(images)).trained for key, v in untrained.items()}
    for view in untrained.values() if len(images) < _FEW_IMAGES else ():
        log.warning(
            "%s is trained for good on only %s; once there are more, remove it and add it again",
            *(view.name, counted(len(images), "image")),
        )
    return workspace.write(store)


def _rebuilt(snapshot: StoreSnapshot, views: Mapping[int, View]) -> dict[int, View]:
    held = (stored for stored in snapshot.manifest.views if stored.key in views)
    return {**views, **{s.key: selection.build(snapshot, s, snapshot.registry) for s in held}}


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
