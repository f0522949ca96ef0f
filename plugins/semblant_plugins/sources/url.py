"""Whatever fsspec has a file system for: S3, Google Cloud Storage, Azure, SFTP and more."""

import re
import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from semblant import InputError, Listing, PluginError, Source

_URL = re.compile(r"[a-z][\w+.:-]+://", re.IGNORECASE)
# What the file systems call a checksum or, failing that, the time of the last change.
_VERSIONS = (
    "ETag",
    "etag",
    "md5Hash",
    "crc32c",
    "mtime",
    "LastModified",
    "last_modified",
    "created",
)


class Url(Source):
    """URLs, through fsspec. A login comes from the environment, as each provider's own tools take it."""

    is_remote = True

    def claim(self, address: str) -> tuple[str, str] | None:
        if not _URL.match(address):
            return None
        scheme, _, rest = address.rstrip("/").partition("://")
        if not rest or ":" in scheme:
            raise InputError(
                "that URL names no folder, or chains several; give one, as s3://bucket/photos"
            )
        parts = urlsplit(address)
        if (
            parts.password is not None
            or parts.query
            or (parts.username and scheme.startswith("http"))
        ):
            raise InputError(
                "the URL holds a login or a query, which would be stored; leave that out, and give "
                "the login in the environment"
            )
        system, path = _system(url := f"{scheme.lower()}://{rest}")
        system.invalidate_cache()
        try:
            is_file = system.info(path)["type"] == "file"
        except FileNotFoundError:
            return None
        except Exception as error:
            raise InputError(
                f"{url} cannot be read ({error}); check the connection and your login"
            ) from error
        root, _, name = url.rpartition("/")
        return (root, name) if is_file else (url, "")

    def list(self, root: str, path: str, listing: Listing) -> None:
        system, top = _system(root)
        system.invalidate_cache()
        top = top.rstrip("/") + "/"
        try:
            system.info(start := top + path if path else top.rstrip("/"))
        except FileNotFoundError:
            if path:  # It is deleted only if the root is still there.
                system.info(top)
            return
        # Unless it is told to raise them, fsspec passes over errors as if nothing were there.
        for _, _, files in system.walk(start, detail=True, on_error="raise"):
            for info in files.values():
                inner = info["name"].removeprefix(top)
                if info["type"] == "file" and {"", ".", ".."}.isdisjoint(inner.split("/")):
                    listing.add(inner, info["size"] or 0, 0, _tag(info))

    def read(self, root: str, path: str) -> bytes:
        system, top = _system(root)
        return bytes(system.cat_file(f"{top.rstrip('/')}/{path}"))


def _system(url: str) -> tuple[Any, str]:
    import fsspec

    try:
        system, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        scheme = url.partition(":")[0]
        remedy = (
            'pip install ".[s3]" in your clone' if scheme == "s3" else "install its fsspec package"
        )
        raise PluginError(
            f"{scheme} URLs cannot be read ({error}); check it, or {remedy}"
        ) from error
    return system, path


def _tag(info: Mapping[str, Any]) -> int:
    return zlib.crc32(str(next((info[key] for key in _VERSIONS if key in info), "")).encode())
