"""JSON files, and the table that a list of records amounts to."""

import json
import os
from pathlib import Path
from typing import Any

from semblant.utils.arguments import PathLike
from semblant.utils.errors import TableError
from semblant_tables import MAX_CELLS, Line, Table, TableOptions, read_bytes, read_text


def content_of(path: PathLike) -> Any:
    """None if it is no JSON file. One with a document on each line gives a list of those."""
    suffix = Path(path).suffix.lower()
    # JATOS saves each person's results as a line of a text file.
    is_text = suffix == ".txt" and read_bytes(Path(path)).startswith((b'[{"', b'{"'))
    if suffix not in (".json", ".jsonl") and not is_text:
        return None
    text = read_text(path).strip()
    try:
        try:
            return json.loads(text) or []
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise TableError(f"{os.fspath(path)} is not JSON ({error}); export it again") from None


def records(content: Any) -> list[dict[str, Any]]:
    """Those of a list, of a list for each person, or of jsPsych's `{"trials": [...]}`."""
    if isinstance(content, dict) and [*content] == ["trials"]:
        content = content["trials"]
    parts = content if isinstance(content, list) else []
    found = [record for part in parts for record in (part if isinstance(part, list) else [part])]
    return found if all(isinstance(record, dict) for record in found) and any(found) else []


def table_of(path: PathLike, content: Any, options: TableOptions) -> Table:
    """A row for each record, numbered from 1. Lists and objects stay JSON, as in a CSV file."""
    name, rows = os.fspath(path), records(content)
    if options != TableOptions():
        raise TableError(f"{name} is JSON; leave out --header, --worksheet and --decimal")
    header = [*dict.fromkeys(key for row in rows for key in row)]
    if len(header) * len(rows) > MAX_CELLS:
        raise TableError(f"{name} has over {MAX_CELLS:,} cells; split it into parts")
    lines = [
        Line(number, [as_cell(row.get(key)) for key in header])
        for number, row in enumerate(rows, start=1)
    ]
    lines = [Line(0, header), *(line for line in lines if line.filled)]
    return Table(name, lines, options, places=[*range(1, len(header) + 1)])


def as_cell(value: Any) -> str:
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value)
