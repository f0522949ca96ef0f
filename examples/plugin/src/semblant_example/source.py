"""One file that gives several items."""

import io
import os

from PIL import Image, UnidentifiedImageError

from semblant import Listing, Source


class Pages(Source):
    """Each page of a TIFF that is named, as the item `book.tif/0001.png`."""

    def claim(self, address: str) -> tuple[str, str] | None:
        is_tiff = address.lower().endswith((".tif", ".tiff")) and os.path.isfile(address)
        return (os.path.realpath(address), "") if is_tiff and _count(address) > 1 else None

    def list(self, root: str, path: str, listing: Listing) -> None:
        status = os.stat(root)
        for page in range(1, _count(root) + 1):
            listing.add(f"{page:04}.png", status.st_size, status.st_mtime_ns)

    def read(self, root: str, path: str) -> bytes:
        with Image.open(root, formats=["TIFF"]) as book:
            book.seek(int(path.removesuffix(".png")) - 1)
            book.convert("RGB").save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue()


def _count(file: str) -> int:
    try:
        with Image.open(file, formats=["TIFF"]) as book:
            return getattr(book, "n_frames", 1)
    except UnidentifiedImageError:  # Another decoder may know it, as one picture.
        return 0
