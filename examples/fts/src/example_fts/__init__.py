"""A first stage that finds pictures by the words in their ids, through SQLite's FTS5."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import semblant

FILE = "example_fts.sqlite"


class Names(semblant.FirstStage):
    """Items whose ids have any of the words, best first by BM25."""

    reads_text = True

    def prepare(self, snapshot: semblant.CollectionSnapshot) -> None:
        if snapshot.store is None:
            return
        ids = {_as_text(item.id) for item in snapshot.items}
        with closing(sqlite3.connect(snapshot.store / FILE)) as database, database:
            database.execute("CREATE VIRTUAL TABLE IF NOT EXISTS names USING fts5(id)")
            held = dict(database.execute("SELECT id, rowid FROM names"))
            gone = [(held[name],) for name in held.keys() - ids]
            database.executemany("DELETE FROM names WHERE rowid = ?", gone)
            database.executemany("INSERT INTO names VALUES (?)", zip(ids - held.keys()))

    def shortlists(self, retrieval: semblant.Retrieval) -> list[Iterator[tuple[str, float]]] | None:
        if not all(retrieval.texts):
            return None
        if retrieval.store is None or not (file := retrieval.store / FILE).exists():
            raise semblant.InputError("the names are not indexed; run `semblant index` on a store")
        return [_matches(file, " ".join(texts)) for texts in retrieval.texts]


def _matches(file: Path, text: str) -> Iterator[tuple[str, float]]:
    # In quotes, a user's word is never taken for FTS5's syntax.
    words = " OR ".join('"{}"'.format(word.replace('"', '""')) for word in _as_text(text).split())
    sought = "SELECT id, rank FROM names WHERE names MATCH ? ORDER BY rank"
    with closing(sqlite3.connect(file)) as database:
        yield from database.execute(sought, [words])


def _as_text(name: str) -> str:
    """A file's name need not be valid Unicode, which SQLite's text must be."""
    return name.encode(errors="replace").decode()


@semblant.hookimpl
def register_first_stages(first_stages: semblant.Registrar) -> None:
    first_stages.add("example-fts", Names)
