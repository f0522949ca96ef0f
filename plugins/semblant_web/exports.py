"""Some items as a list to download."""

import json
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from fastapi import Response

import semblant

Format: TypeAlias = Literal["csv", "json", "paths"]
Row: TypeAlias = dict[str, Any]


class _Table(semblant.Report):
    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows

    def rows(self) -> list[Row]:
        return self._rows

    def columns(self) -> list[str]:
        return super().columns() or ["id", "path"]


def listed(
    collection: semblant.Collection, rows: Mapping[str, Row], form: Format, name: str
) -> Response:
    """`rows` has, by id and in order, what is to be said of each item besides its path and fields."""
    items = collection.items([*map(semblant.Id, rows)]) if rows else _Table([])
    known = {row["id"]: row for row in (items.to_json() if form == "json" else items.rows())}
    # A field of the user's may have any name, and must not pass for the rank or the distance.
    whole = [
        {"id": item_id, "path": known[item_id]["path"]}
        | own
        | {f"fields.{k}" if k in own else k: value for k, value in known[item_id].items()}
        for item_id, own in rows.items()
        if item_id in known
    ]
    if form == "json":
        text, suffix = json.dumps(whole, indent=2), "json"
    elif form == "csv":
        # Without the byte order mark, Excel misreads every accented name.
        text, suffix = "\ufeff" + _Table(whole).to_csv(), "csv"
    else:
        text, suffix = "".join(f"{row['path'] or row['id']}\n" for row in whole), "txt"
    return download(text.encode("utf-8", "surrogateescape"), f"{name}.{suffix}")


def download(data: bytes, name: str) -> Response:
    """Bytes that a browser only saves, and never shows or runs."""
    return Response(data, headers=attachment(name))


def attachment(name: str) -> dict[str, str]:
    disposition = f"attachment; filename*=utf-8''{quote(name, safe='', errors='replace')}"
    return {"Content-Disposition": disposition, "Content-Type": "application/octet-stream"}
