"""A file's bytes, and its text."""

import os
from dataclasses import dataclass
from pathlib import Path

from semblant.utils.errors import TableError
from semblant.utils.names import existing, may_be_path

MAX_BYTES = 200_000_000
MAX_CELLS = 50_000_000
# Unrestricted, chardet takes a short Western file for Baltic or Chinese. Users name any other.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@dataclass(frozen=True)
class TextFile(os.PathLike[str]):
    """A path with an encoding, for a table that is neither Unicode nor Windows-1252."""

    path: str | os.PathLike[str]
    encoding: str | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def read_text(file: str | os.PathLike[str]) -> str:
    return decoded(file, read_bytes(Path(file)))[0]


def check_cells(name: object, count: int) -> None:
    if count > MAX_CELLS:
        raise TableError(
            f"{name} has over {MAX_CELLS:,} cells; split it into parts, or delete any stray cell far "
            "from the table"
        )


def decoded(file: str | os.PathLike[str], data: bytes) -> tuple[str, bool]:
    """The text, and whether its encoding is a guess: code pages cannot be told apart."""
    import chardet

    path, named = Path(file), file.encoding if isinstance(file, TextFile) else None
    if not (encoding := named):
        found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)
        if not (encoding := found["encoding"]):
            raise TableError(
                f"{path} is not text, but {found['mime_type']}; give a CSV file, or a workbook "
                "with its own suffix, such as .xlsx"
            )
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise TableError(
            f"there is no encoding {encoding!r}; name one such as utf-8, cp1251 or shift_jis"
        ) from None
    except UnicodeError:
        raise TableError(
            f"{path} is not text in {named or 'UTF-8, UTF-16 or Windows-1252'}; "
            "save it as UTF-8, or name its encoding with --encoding"
        ) from None
    return text, not named and not encoding.lower().startswith("utf") and not text.isascii()


def read_bytes(path: Path) -> bytes:
    if not may_be_path(path):
        raise TableError(f"{str(path)!r} cannot name a file; check the path")
    try:
        with open(existing(path) or path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # A pipe's is 0.
            data = file.read(MAX_BYTES + 1) if size <= MAX_BYTES else b""
    except OSError as error:
        raise TableError(f"cannot read {path} ({error.strerror}); check the path") from error
    if max(size, len(data)) > MAX_BYTES:
        raise TableError(
            f"{path} is over the limit of {MAX_BYTES // 10**6} MB; split it into parts"
        )
    return data
