"""Whatever fsspec has a file system for: S3, Google Cloud Storage, Azure, SFTP and more."""

import contextlib
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

from semblant import InputError, Listing, PluginError, Source
from semblant.utils.paths import is_url
from semblant_folders.sources import archive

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
_WEB = ("http://", "https://")
# A password, which may hold a slash; a query; and on the web any login or fragment.
_SECRET = re.compile(r"^[^/]+//[^/[]*:(?!\d+/).*@|^[^/]+//[^/@]*:[^/]*@|\?|^https?://([^/]*@|.*#)")
_SECRET_IN_MESSAGE = re.compile(r"(?<=://)[^/\s]*@|\?[^\s'\"]+")


@contextlib.contextmanager
def _without_secrets() -> Iterator[None]:
    """A library's error may quote a signed URL that it was sent on to, or a proxy's login."""
    try:
        yield
    except PluginError:
        raise
    except Exception as error:
        # Over HTTP and FTP, fsspec calls every fault a missing file, and chains the true one.
        chained = error.__cause__ if isinstance(error, FileNotFoundError) else None
        cause = error if isinstance(chained, StopIteration | KeyError | None) else chained
        kind = FileNotFoundError if isinstance(cause, FileNotFoundError) else OSError
        raise kind(_SECRET_IN_MESSAGE.sub("", str(cause)) or type(cause).__name__) from None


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
        if _SECRET.search(url := f"{scheme.lower()}://{rest}"):
            raise InputError(
                "the URL holds a login or a query, which would be stored; leave that out, and give "
                "the login in the environment"
            )
        if url.lower().endswith(archive.SUFFIXES):
            raise InputError(f"{url} is an archive, which is not read at a URL; download it")
        try:
            with _without_secrets():
                system, path = _system(url, afresh=True)
                info = system.info(path)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(
                f"{url} cannot be read ({error}); check the URL, the connection and your login"
            ) from error
        root, _, name = url.rpartition("/")
        if not url.startswith(_WEB):
            return (root, name) if info["type"] == "file" else (url, "")
        if "html" in info.get("mimetype", "") or address.endswith("/") or "/" not in rest:
            raise InputError(
                f"{url} is a web page, which lists no folder reliably; name each picture's URL, "
                "or download them"
            )
        return root, unquote(name, errors="surrogateescape")

    @_without_secrets()
    def list(self, root: str, path: str, listing: Listing) -> None:
        system, top = _system(root, afresh=True)
        top = top.rstrip("/") + "/"
        if root.startswith(_WEB):  # There, a fault cannot be told from a deletion.
            info = system.info(top + _quoted(path))
            listing.add(path, info["size"] or 0, 0, _tag(info))
            return
        try:
            pending = [system.info(top + path if path else top.rstrip("/"))]
        except FileNotFoundError:
            # It is deleted only if the root is still there, and can be listed.
            if path and top + path in (info["name"] for info in _listed(system, top)):
                raise
            return
        # Not by fsspec's `walk`, which takes a refused subfolder for an empty one.
        seen, faults = set(), []
        while pending:
            info = pending.pop()
            inner = info["name"].removeprefix(top)
            if info["type"] != "directory" and {"", ".", ".."}.isdisjoint(inner.split("/")):
                listing.add(inner, info["size"] or 0, 0, _tag(info))
            elif info["type"] == "directory" and (folder := info["name"].rstrip("/")) not in seen:
                seen.add(folder)
                try:
                    pending += reversed(_listed(system, folder))
                except (PermissionError, FileNotFoundError) as error:
                    faults.append(f"{folder}: {str(error) or type(error).__name__}")
        if faults:
            raise OSError(faults[0] + (f", and {len(faults) - 1:,} more" if faults[1:] else ""))

    @_without_secrets()
    def read(self, root: str, path: str) -> bytes:
        system, top = _system(root)
        inner = _quoted(path) if root.startswith(_WEB) else path
        return bytes(system.cat_file(f"{top.rstrip('/')}/{inner}"))


def _quoted(name: str) -> str:
    return quote(name, safe="!$&'()*+,;=:@", errors="surrogateescape")


def _system(url: str, *, afresh: bool = False) -> tuple[Any, str]:
    """With `afresh`, it remembers no listing, and no connection that its server may have closed."""
    import fsspec

    scheme = url.partition(":")[0]
    try:
        if afresh and not (kind := fsspec.get_filesystem_class(scheme)).async_impl:
            kind.clear_instance_cache()
        system, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        remedy = (
            'pip install ".[s3]" in your clone' if scheme == "s3" else "install its fsspec package"
        )
        raise PluginError(
            f"{scheme} URLs cannot be read ({error}); check it, or {remedy}"
        ) from error
    if afresh:
        system.invalidate_cache()
    return system, path


def _listed(system: Any, folder: str) -> list[dict[str, Any]]:
    found = system.ls(folder := folder.rstrip("/") or "/", detail=True)
    # Over FTP a refused folder comes back empty, and differs only in that it is not cached.
    if not found and system.protocol == "ftp" and folder not in system.dircache:
        raise PermissionError("its listing was refused")
    return sorted(found, key=lambda info: info["name"])


def _tag(info: Mapping[str, Any]) -> int:
    return zlib.crc32(str(next((info[key] for key in _VERSIONS if key in info), "")).encode())
