"""The rules for an annotator."""

from PIL import Image

from semblant import Annotator, Fields, Picture, Pixels, Value
from semblant_testing import pictures
from semblant_testing.rules import require, rule
from semblant_testing.trial import Trial


def check(trial: Trial[Annotator]) -> None:
    annotator = trial.component
    with (
        rule(
            "a collection takes its `fields`", "give each a name that is free, and a field's type"
        ),
        trial.collection() as collection,
    ):
        require(annotator.fields, "it has none")
        collection.add({"scene": pictures.scene(0)}, annotators=trial.spec)
    for name, pixels in trial.pictures.items():
        _check_picture(annotator, _picture(pixels, pixels.image, None), f"{name} with no file")
    own = [pictures.encoded(pictures.scene(0), kind) for kind in ("PNG", "JPEG")]
    for number, data in enumerate([*trial.file_contents, *own], start=1):
        with trial.reader.opened(data) as (pixels, image):
            _check_picture(annotator, _picture(pixels, image, data), f"file {number}")


def _picture(pixels: Pixels, image: Image.Image, data: bytes | None) -> Picture:
    read = None if data is None else lambda: data
    return Picture(pixels, lambda side: pixels, image, read, {}, lambda problem: None)


def _check_picture(annotator: Annotator, picture: Picture, on: str) -> None:
    def values() -> dict[str, Value | None]:
        given = annotator.annotate(picture)
        unknown = given.keys() - annotator.fields.keys()
        require(not unknown, f"it gave {', '.join(map(repr, unknown))}, which it does not declare")
        return {name: Fields.converted(own, annotator.fields[name]) for name, own in given.items()}

    before = pictures.contents(picture.pixels)
    with rule(
        "any picture gives values that suit its `fields`", "give None for a missing one", on=on
    ):
        found = values()
    with rule("the picture is left as it was", "the views share it, so copy it", on=on):
        require(pictures.contents(picture.pixels) == before, "its pixels changed")
    with rule("the same input gives the same result", "seed what is random, and keep no state"):
        require((again := values()) == found, f"it gave {again} after {found}")
