"""The views that a user asks `index` or `add` for, made ready before the store is locked."""

from collections.abc import Mapping, Sequence

from semblant.plugins import settings, specs
from semblant.plugins.registry import Registry
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.errors import SemblantError, blame
from semblant.utils.extras import require_extra
from semblant.utils.reports import Progress
from semblant.views import selection
from semblant.views.view import DEFAULT_VIEWS, NEURAL_VIEWS, View


def requested(workspace: Workspace, texts: Sequence[str], *, neural: bool = False) -> list[str]:
    """Their specs, with whatever they download pinned. Only what is asked for here is downloaded.

    `NEURAL_VIEWS` are known to work, so their download is put off until the quick views are filled.
    """
    with workspace.read() as snapshot:
        manifest = snapshot.manifest
    if neural:
        require_extra("neural")
        texts = [*(texts or (() if manifest.views_from_pixels else DEFAULT_VIEWS)), *NEURAL_VIEWS]
    registry, ready = workspace.registry, []
    for text in texts:
        stored = selection.find(text, manifest.visible_views, registry)
        if stored is None:
            ready.append(text if neural and text in NEURAL_VIEWS else _fetched(text, registry))
            continue
        if stored.origin == "extracted" and not _is_put_off(stored.name, stored.spec, registry):
            _fetched(stored.spec, registry)
        ready.append(text)
    return ready


def fetch_the_rest(
    workspace: Workspace, views: Mapping[int, View], progress: Progress
) -> dict[int, View]:
    """Pin those of `views` that `requested` put off. If that fails they go; if it is stopped they stay."""
    registry = workspace.registry
    waiting = {k: v for k, v in views.items() if _is_put_off(v.name, v.spec, registry)}
    specs: dict[int, str] = {}

    def settle(snapshot: StoreSnapshot) -> dict[int, View]:
        """Another writer may have pinned a view meanwhile, and then its pin stands."""
        for stored in [v for v in snapshot.manifest.views if v.key in waiting]:
            if stored.spec == waiting[stored.key].spec and stored.key in specs:
                stored.spec = specs[stored.key]
            elif stored.spec == waiting[stored.key].spec:
                snapshot.remove_view(stored)
        held = (stored for stored in snapshot.manifest.views if stored.key in waiting)
        return {stored.key: selection.build(snapshot, stored, registry) for stored in held}

    try:
        for key, view in waiting.items():
            progress("Preparing models", len(specs), len(waiting))
            specs[key] = View.parse(_fetched(view.spec, registry), registry).spec
    except SemblantError:
        workspace.write(settle)
        raise
    return workspace.write(settle) if waiting else {}


def _is_put_off(name: str, spec: str, registry: Registry) -> bool:
    return name in NEURAL_VIEWS and spec == View.parse(name, registry).spec


def _fetched(text: str, registry: Registry) -> str:
    extractor = View.parse(text, registry).extractor
    assert extractor is not None
    with blame(extractor):
        pinned = extractor.fetch()
    if pinned == extractor:
        return text
    first, second = specs.parse_parts(text)
    return f"{settings.written(first.name, pinned, every=True)}/{second}"
