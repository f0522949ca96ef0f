"""A note for each picture. Semblant keeps it with the picture, whatever that is called."""

from __future__ import annotations

from collections.abc import Iterator

import semblant

NAMESPACE = "example-notes"


class Notes(dict[str, str], semblant.Report):
    def rows(self) -> list[dict[str, str]]:
        return [{"item": item, "note": note} for item, note in self.items()]


def notes(
    terminal: semblant.Terminal, item: str = "", text: str = "", prune: bool = False
) -> Notes:
    """List the notes. --item sets one to --text; --prune deletes those of pictures that have left."""

    def change(snapshot: semblant.CollectionSnapshot) -> None:
        data = snapshot.item_data(NAMESPACE)
        if text:
            data[snapshot.items.named(item)] = text
        elif item:
            data.pop(snapshot.items.named(item), None)
        for departed in data.waiting() if prune else ():
            del data[departed]

    if text and not item:
        raise semblant.InputError("--text needs a picture; name it with --item")
    collection = terminal.open()
    if item or prune:
        collection.write(change)
    with collection.snapshot() as snapshot:
        return Notes({each.id: note for each, note in snapshot.item_data(NAMESPACE).items()})


@semblant.hookimpl
def register_commands(commands: semblant.Commands) -> None:
    commands.add("example-notes", notes)


@semblant.hookimpl
def find_faults(snapshot: semblant.CollectionSnapshot) -> Iterator[semblant.Fault]:
    for item, note in snapshot.item_data(NAMESPACE).waiting().items():
        problem = f"{item.id} has left, with the note {note!r}"
        remedy = "bring the picture back, or run `semblant example-notes --prune`"
        yield semblant.Fault("warning", NAMESPACE, problem, remedy)
