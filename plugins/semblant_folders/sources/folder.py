import os
from pathlib import Path

from semblant import Listing, Source


class Folder(Source):
    """Files and folders on this machine."""

    has_files = True

    def claim(self, address: str) -> tuple[str, str] | None:
        if not os.path.exists(address):
            return None
        real = os.path.realpath(address)
        return (real, "") if os.path.isdir(real) else os.path.split(real)

    def list(self, root: str, path: str, listing: Listing) -> None:
        listing.walk()

    def read(self, root: str, path: str) -> bytes:
        return Path(root, path).read_bytes()
