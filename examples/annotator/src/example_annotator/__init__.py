"""Gives every picture a field that says how sharp it is."""

from typing import ClassVar

import semblant


class Sharpness(semblant.Annotator):
    """The standard deviation of the Laplacian, which is low in a blurred picture."""

    fields: ClassVar = {"example_annotator": "number"}
    version = 1  # Raise it when the values change, and the next `index` renews them.

    def annotate(self, picture: semblant.Picture) -> dict[str, float]:
        # Imported here, as every command loads this module.
        from scipy import ndimage

        # Slight blur does not show at the collection's working size.
        grey = picture.pixels_at(1024).grey
        return {"example_annotator": round(float(ndimage.laplace(grey).std()), 1)}


@semblant.hookimpl
def register_annotators(annotators: semblant.Registrar) -> None:
    annotators.add("example-annotator", Sharpness)
