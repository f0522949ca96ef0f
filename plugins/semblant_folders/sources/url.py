"""Whatever fsspec has a file system for: S3, Google Cloud Storage, Azure, SFTP and more."""

import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from semblant import InputError, Listing, PluginError, Source
from semblant.utils.paths import is_url

# What the file systems call a checksum or, failing that, the time of the last change.
_VERSIONS = (
    "ETag",
    "etag",
    "md5Hash",
    "crc32c",
    "mtime",
    "modify",
    "Last-Modified",
    "LastModified",
    "last_modified",
    "created",
)


class Url(Source):
    """URLs, through fsspec. A login comes from the environment, as each provider's own tools take it."""

    is_remote = True

    def claim(self, address: str) -> tuple[str, str] | None:
        if not is_url(address):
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
            info = system.info(path)
        except FileNotFoundError:
            return None
        except Exception as error:
            raise InputError(
                f"{url} cannot be read ({error}); check the connection and your login"
            ) from error
        if info.get("mimetype") == "text/html":
            raise InputError(
                f"{url} is a web page, which lists no folder reliably; name each picture's URL, "
                "or download them"
            )
        root, _, name = url.rpartition("/")
        return (root, name) if info["type"] == "file" else (url, "")

    def list(self, root: str, path: str, listing: Listing) -> None:
        system, top = _system(root)
        system.invalidate_cache()
        top = top.rstrip("/") + "/"
        try:
            pending = [system.info(top + path if path else top.rstrip("/"))]
        except FileNotFoundError as error:
            if root.startswith("http"):  # There, fsspec calls every fault a missing file.
                raise OSError(str(error.__cause__ or error)) from error
            # It is deleted only if the root is still there, and can be listed.
            if path and top + path in (info["name"] for info in _listed(system, top)):
                raise
            return
        # Not by fsspec's `walk`, which takes a refused subfolder for an empty one.
        seen, faults = set(), []
        while pending:
            info = pending.pop()
            inner = info["name"].removeprefix(top)
            if info["type"] == "file" and {"", ".", ".."}.isdisjoint(inner.split("/")):
                listing.add(inner, info["size"] or 0, 0, _tag(info))
            elif info["type"] == "directory" and (folder := info["name"].rstrip("/")) not in seen:
                seen.add(folder)
                try:
                    pending += reversed(_listed(system, folder))
                except (PermissionError, FileNotFoundError) as error:
                    faults.append(f"{folder}: {str(error) or type(error).__name__}")
        if faults:
            raise OSError(faults[0] + (f", and {len(faults) - 1:,} more" if faults[1:] else ""))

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


def _listed(system: Any, folder: str) -> list[dict[str, Any]]:
    found = system.ls(folder := folder.rstrip("/") or "/", detail=True)
    # Over FTP a refused folder comes back empty, and differs only in that it is not cached.
    if not found and system.protocol == "ftp" and folder not in system.dircache:
        raise PermissionError("its listing was refused")
    return sorted(found, key=lambda info: info["name"])


def _tag(info: Mapping[str, Any]) -> int:
    return zlib.crc32(str(next((info[key] for key in _VERSIONS if key in info), "")).encode())
