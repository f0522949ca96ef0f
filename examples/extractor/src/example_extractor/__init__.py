"""Registers the components. Each is named by a string, so it is imported only when it is used."""

import semblant


@semblant.hookimpl
def register_extractors(extractors: semblant.Registrar) -> None:
    extractors.add("example-extractor", f"{__name__}.components:Gradients")


@semblant.hookimpl
def register_criteria(criteria: semblant.Registrar) -> None:
    criteria.add("example-extractor-distance", f"{__name__}.components:Manhattan", family="point")
