"""What the page needs to know of the collection as a whole."""

import contextlib

from pydantic import BaseModel, Field

import semblant


class View(BaseModel):
    name: str
    origin: str
    criteria: list[str] = Field(description="Those that work on it.")
    text: bool = Field(description="Whether it can be searched by words.")
    default: bool = Field(description="Whether a search that names no view uses it.")
    parts: bool = Field(description="The same, in a search for a part.")
    sources: bool = Field(description="Whether a picture can be traced by it.")


class Stage(BaseModel):
    name: str
    needs_scale: bool = Field(description="If so, it does not work in a default search for a part.")


class Overview(BaseModel):
    name: str
    images: int
    views: list[View]
    stages: dict[str, list[Stage]] = Field(description="By kind: fusion, feedback and reranker.")
    methods: list[str] = Field(description="What plugins add to the collection, such as `trace`.")
    ocr: bool = Field(description="Whether the words in its pictures can be searched.")
    max_upload: int = Field(description="In bytes.")
    revision: str = Field(description="It changes whenever the items, fields or views do.")


def of(collection: semblant.Collection, max_upload: int, revision: str) -> Overview:
    info, store = collection.info(), collection.path
    folder = store and (store.parent if store.name == ".semblant" else store)
    with collection.snapshot() as snapshot:
        has_words = bool(snapshot.fields.find("ocr"))
    return Overview(
        name=semblant.shown(folder.name if folder else "memory"),
        images=info.images,
        views=[View(**view) for view in info.views if view["images"] and not view["problem"]],
        stages=_stages(collection.registry),
        methods=sorted(name for _, name in collection.registry.members),
        ocr=has_words and "ocr" in collection.registry.defaults.term_options,
        max_upload=max_upload,
        revision=revision,
    )


def _stages(registry: semblant.Registry) -> dict[str, list[Stage]]:
    """Those that a menu can offer: they load, and need no setting."""
    found: dict[str, list[Stage]] = {}
    for catalogue in (registry.fusions, registry.feedback, registry.rerankers):
        found[catalogue.kind] = []
        for name in catalogue.names():
            with contextlib.suppress(semblant.SemblantError):
                needs_scale = getattr(catalogue.build(name), "needs_scale", False)
                found[catalogue.kind].append(Stage(name=name, needs_scale=needs_scale))
    return found
