"""The views that a user asks `index` or `add` for, made ready before the store is locked."""

from collections.abc import Sequence

from semblant.base.errors import blame
from semblant.plugins import settings, specs
from semblant.plugins.registry import Registry
from semblant.storage.workspace import Workspace
from semblant.views import selection
from semblant.views.view import DEFAULT_VIEWS, NEURAL_VIEWS, View


def requested(workspace: Workspace, texts: Sequence[str], *, neural: bool = False) -> list[str]:
    """Their specs, with whatever they download pinned. Nothing else ever starts a download."""
    with workspace.read() as snapshot:
        manifest = snapshot.manifest
    if neural:
        texts = [*(texts or (() if manifest.views_from_pixels else DEFAULT_VIEWS)), *NEURAL_VIEWS]
    ready = []
    for text in texts:
        stored = selection.find(text, manifest.visible_views, workspace.registry)
        if stored is None:
            ready.append(_fetched(text, workspace.registry))
            continue
        if stored.origin == "extracted":
            _fetched(stored.spec, workspace.registry)
        ready.append(text)
    return ready


def _fetched(text: str, registry: Registry) -> str:
    extractor = View.parse(text, registry).extractor
    assert extractor is not None
    with blame(extractor):
        pinned = extractor.fetch()
    if pinned == extractor:
        return text
    first, second = specs.parse_parts(text)
    return f"{settings.written(first.name, pinned, every=True)}/{second}"
