"""Giving regions to a neural collection from before there were any."""

from dataclasses import replace

from semblant import CollectionSnapshot, Spec


def missing_views(snapshot: CollectionSnapshot) -> list[str]:
    """Only at a collection's first `index` with this plugin, so that regions can be removed."""
    records = snapshot.records("objects")
    if "upgraded" in records:
        return []
    records["upgraded"] = True
    views, missing = snapshot.extracted_views(), []
    if any(view.family == "regions" for view in views.values()):
        return []
    for default in snapshot.registry.defaults.neural_views:
        patches, density = _parts(default)
        if density.name == "regions" and (whole := views.get(f"{patches.name}/point")):
            # The same revision and precision, so that the two views share a forward pass.
            settings = {**_parts(whole.spec)[0].settings, **patches.settings}
            missing.append(f"{replace(patches, settings=settings)}/{density}")
    return missing


def _parts(view: str) -> tuple[Spec, Spec]:
    extractor, _, density = view.rpartition("/")
    return Spec.parse(extractor), Spec.parse(density)
