"""Sorts with a row for each item of each subject."""

from semblant.utils.names import folded
from semblant_studies.reading.file import Read, StudyFile
from semblant_studies.reading.reader import StudyReader
from semblant_studies.vocabulary import GROUP, ITEM, SUBJECT

_LAYOUT = "a row for each item that a subject sorted"


class LongSorts(StudyReader):
    order = 80

    def fits(self, file: StudyFile) -> bool:
        table, layout = file.table, file.layout
        if layout.is_wide:
            return False
        if layout.group or (layout.subject and layout.item) or not table.is_headed:
            return True
        subject, item = table.columns(SUBJECT), table.columns(ITEM)
        has_subject, has_item = layout.subject or subject, layout.item or item
        if table.columns(GROUP):
            return bool(has_item or has_subject)
        return bool(has_subject and has_item and len(file.other_columns()) == 3)

    def read(self, file: StudyFile) -> Read:
        table = file.table
        file.layout.allow(_LAYOUT, "sorts", "subject", "item", "group", "skip")
        subject, item = file.column("subject", SUBJECT), file.column("item", ITEM)
        group = file.column("group", GROUP)
        # kardSort numbers its groups too, and two of them may have one name.
        keys = [] if file.layout.group else table.columns(h for h in GROUP if h.endswith("id"))
        keys = [key for key in keys if key != group][:1]
        rest = file.other_columns(subject, item, group, *keys)
        if group is None and len(rest) == 1:
            file.refuse_if_wide(subject, f"--group {table.places[rest[0]]}")
            group = rest.pop()
        elif len(rest) > 1 and item is not None:
            file.refuse_if_wide(subject, f"--item {table.places[item]}")
        if item is None or group is None:
            raise file.unnamed("--subject, --item and --group, or with --rows if the table is wide")
        if subject is None and set(rest) - {*table.columns(ITEM)}:
            raise file.unnamed("--subject, or --skip the others if this is one person's sort")

        judgements, empty = [], []
        numbered: dict[tuple[str, str], dict[str, int]] = {}
        for line in file.records(subject, [item], [group, *keys]):
            who, name = file.stem if subject is None else line.cells[subject], line.cells[group]
            key = line.cells[keys[0]] if keys else ""
            if not name and not key:
                empty.append(line)
            elif not file.is_missing(line, group if name else keys[0]):
                if keys:
                    seen = numbered.setdefault((who, folded(name := name or key)), {})
                    count = seen.setdefault(key, len(seen) + 1)
                    name = name if count == 1 else f"{name} ({count})"
                judgements.append(file.judgement(line, who, [line.cells[item]], name))
        table.pass_over(empty, "no group")
        return file.read("sorts", _LAYOUT, judgements)
