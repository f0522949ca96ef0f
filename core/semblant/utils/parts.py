"""Addresses of the pictures inside one file, such as `film.mp4#time=12.48` and `a.pdf#page=3`."""

import re
from pathlib import Path
from typing import Any

_FRAGMENT = re.compile(r"#((?:time|page)=\d+(?:\.\d+)?(?:&[a-z]+=\d+)*)\Z")


def split(address: str) -> tuple[str, str]:
    """The file, and the fragment that names a part of it, or "" for an ordinary picture."""
    found = _FRAGMENT.search(address)
    return (address[: found.start()], found[1]) if found else (address, "")


def place(address: str | None) -> dict[str, Any]:
    """Where a part lies in its file, such as `{"page": 3}`. It is empty for an ordinary picture."""
    pairs = re.findall(r"(\w+)=([\d.]+)", split(address or "")[1])
    return {name: float(value) if "." in value else int(value) for name, value in pairs}


def group(address: str | None) -> tuple[str, int | None] | None:
    """What the parts have in common that count as one hit: a video, or a page."""
    return (split(address)[0], own.get("page")) if address and (own := place(address)) else None


def order(address: str) -> tuple[Any, ...]:
    """A key to sort by, which puts page 2 before page 10."""
    return (split(address)[0], *place(address).values()) if "#" in address else (address,)


def cells(address: str | None) -> dict[str, Any]:
    """As reports give it: the file's path, and then any time or page."""
    return {"path": address and split(address)[0]} | place(address)


def clock(row: dict[str, Any]) -> dict[str, Any]:
    """A row of a table for people, with any time in hours, minutes and seconds."""
    if "time" not in place(row["id"]) or not isinstance(row.get("time"), float):
        return row
    minutes, tenths = divmod(round(row["time"] * 10), 600)
    return row | {"time": f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"}


class Located:
    """A result about an item. For a frame or a page, its `path` is that of the whole file."""

    address: str | None

    def __post_init__(self) -> None:
        if place(self.address):
            object.__setattr__(self, "path", Path(split(self.address or "")[0]))

    @property
    def time(self) -> float | None:
        """For a frame of a video, in seconds from its start."""
        return place(self.address).get("time")

    @property
    def page(self) -> int | None:
        """For a page of a document, counted from 1."""
        return place(self.address).get("page")
