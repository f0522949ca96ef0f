"""Documents as containers of pages. Their libraries are imported only when one is read."""

import contextlib
import itertools
from collections.abc import Iterator

from semblant import ImageError
from semblant_folders import Container

MOST_PAGES = 10_000


class Pdf(Container):
    """The pages of a PDF and the photographs on them, through PDFium."""

    suffixes = (".pdf",)
    switch = needs_extra = "documents"
    part_suffix = ".png"

    def parts(self, file: str) -> Iterator[tuple[str, None]]:
        from semblant_documents import pdf

        pages, count = pdf.photographs(file, MOST_PAGES)
        for page, own in enumerate(pages, start=1):
            yield f"page={page}", None
            yield from ((f"page={page}&picture={picture}", None) for picture in own)
        _require_all(count)

    def read(self, root: str, path: str) -> bytes:
        return super().read(root, path or "page=1")  # Listing the parts would load every page.

    def part(self, file: str, place: dict[str, float]) -> bytes:
        from semblant_documents import pdf

        return pdf.drawn(file, int(place["page"]), int(place.get("picture", 0)))


class Tiff(Container):
    """The pages of a TIFF that has several."""

    suffixes = (".tif", ".tiff")
    switch = "documents"
    part_suffix = ".tif"

    def holds_parts(self, file: str) -> bool:
        from semblant_documents import tiff

        pages = tiff.pages(file)
        with contextlib.suppress(ImageError, StopIteration):
            next(pages)  # If it has none, its decoder says what is wrong.
            with contextlib.suppress(ImageError):
                return next(pages, None) is not None
            return True
        return False

    def parts(self, file: str) -> Iterator[tuple[str, bytes]]:
        from semblant_documents import tiff

        for number, page in enumerate(tiff.pages(file), start=1):
            _require_all(number)
            yield f"page={number}", tiff.alone(page)

    def part(self, file: str, place: dict[str, float]) -> bytes:
        from semblant_documents import tiff

        for page in itertools.islice(tiff.pages(file), int(place["page"]) - 1, None):
            return tiff.alone(page)
        raise ImageError("it has changed since it was indexed; run `semblant index`")


def _require_all(count: int) -> None:
    if count > MOST_PAGES:
        raise ImageError(f"only its first {MOST_PAGES:,} pages are indexed; split it")
