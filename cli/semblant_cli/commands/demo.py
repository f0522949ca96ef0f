from pathlib import Path
from typing import Annotated

import typer

import semblant
from semblant import InputError, Report, Terminal

# Photographs and textures that ship inside scikit-image, all free of copyright restrictions.
_PHOTOGRAPHS = (
    *("astronaut", "chelsea", "coffee", "rocket", "hubble_deep_field"),
    *("immunohistochemistry", "retina", "camera", "coins", "text"),
)
_TEXTURES = ("brick", "grass", "gravel")
_TILES_ACROSS = 3
# The cup's handle, in a picture that is left whole.
_PART_OF, _PART = "coffee/whole.png", (190, 200, 130, 120)


def demo(
    terminal: Terminal,
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Where to put the pictures and the sheet.")
    ] = Path("semblant-demo"),
) -> Report:
    """Index sample pictures, search by a whole image and by a region, and draw the hits.

    \b
    Example:
      semblant demo
    """
    semblant.require_extra("scikit-image")
    pictures, sheet = folder / "pictures", folder / "hits.png"
    try:
        _write_pictures(pictures)
    except OSError as error:
        raise InputError(
            f"cannot write to {folder} ({error.strerror}); name another folder"
        ) from error
    store = terminal.store or folder / ".semblant"
    with semblant.open(store, create=True, registry=terminal.registry) as collection:
        collection.index(pictures, progress=terminal.progress)
        whole = collection.search(pictures / "brick" / "5.png", k=5)
        part = collection.search(
            pictures / _PART_OF, region=_PART, k=5, include_query=True, locate=True
        )
    rankings = semblant.Rankings([whole, part])
    rankings.sheet(sheet)
    typer.echo(
        semblant.shown(f"Drew {sheet}. Next, try: semblant evaluate --store {store}"), err=True
    )
    return rankings


def _write_pictures(folder: Path) -> None:
    """A folder for each sample: its tiles and, for a photograph, the whole of it."""
    from PIL import Image
    from skimage import data

    for name in (*_PHOTOGRAPHS, *_TEXTURES):
        target = folder / name
        target.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(getattr(data, name)()).convert("RGB")
        image.thumbnail((600, 600))
        width, height = image.width // _TILES_ACROSS, image.height // _TILES_ACROSS
        for number in range(_TILES_ACROSS**2):
            row, column = divmod(number, _TILES_ACROSS)
            tile = image.crop(
                (column * width, row * height, (column + 1) * width, (row + 1) * height)
            )
            tile.save(target / f"{number + 1}.png", compress_level=1)
        if name in _PHOTOGRAPHS:
            image.save(target / "whole.png", compress_level=1)
