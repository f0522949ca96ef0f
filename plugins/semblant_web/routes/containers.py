"""The video or document that a frame or a page is of, for the browser to open at that place."""

import os

from fastapi import APIRouter
from fastapi.responses import FileResponse

from semblant.utils import parts
from semblant_web.errors import NotFoundError
from semblant_web.pictures import Version
from semblant_web.site import SiteDep

router = APIRouter(tags=["Browse"])

# Never guessed, so that no file can pass for a script or a page. Browsers try any video as MP4.
_TYPES = {".pdf": "application/pdf", ".webm": "video/webm", ".ogv": "video/ogg"}


@router.get("/items/{number}/container", response_class=FileResponse)
def container(site: SiteDep, number: int, v: Version = "") -> FileResponse:
    """The whole file of a frame or a page, or a range of its bytes."""
    entry = site.pictures.entry(number, v)
    file, fragment = parts.split(entry.address or "")
    if not (fragment and site.gallery.has_original(entry)):
        raise NotFoundError(
            f"{entry.id} is of no video or document that is at hand as it was indexed; "
            "bring that back, or run `semblant index`"
        )
    is_frame = "time" in parts.place(entry.address)
    kind = _TYPES.get(os.path.splitext(file)[1].lower(), "video/mp4" if is_frame else None)
    return FileResponse(
        file,
        media_type=kind or "application/octet-stream",
        filename=os.fsencode(os.path.basename(file)).decode(errors="replace"),
        content_disposition_type="inline" if kind else "attachment",
    )
