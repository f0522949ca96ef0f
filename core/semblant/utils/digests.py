"""What tells one content from another: the first 16 bytes of its SHA-256."""

import hashlib
import os

DIGEST_SIZE = 16


def digest_of(data: bytes | bytearray | str) -> bytes:
    encoded = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
    return hashlib.sha256(encoded).digest()[:DIGEST_SIZE]


def digest_of_file(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()[:DIGEST_SIZE]
