"""Sorts with a row for each item of each subject."""

from semblant.utils.names import folded
from semblant_studies.reading.sheet import Read, Sheet
from semblant_studies.vocabulary import GROUP, ITEM, SUBJECT

_LAYOUT = "a row for each item that a subject sorted"


def fits(sheet: Sheet) -> bool:
    table, layout = sheet.table, sheet.layout
    if layout.group or (layout.subject and layout.item) or not table.is_headed:
        return True
    subject, item = table.columns(SUBJECT), table.columns(ITEM)
    has_subject, has_item = layout.subject or subject, layout.item or item
    if table.columns(GROUP):
        return bool(has_item or has_subject)
    return bool(has_subject and has_item and len(sheet.other_columns()) == 3)


def read(sheet: Sheet) -> Read:
    table = sheet.table
    sheet.layout.allow(_LAYOUT, "sorts", "subject", "item", "group", "skip")
    subject, item = sheet.column("subject", SUBJECT), sheet.column("item", ITEM)
    group = sheet.column("group", GROUP)
    # kardSort numbers its groups too, and two of them may have one name.
    keys = [] if sheet.layout.group else table.columns(h for h in GROUP if h.endswith("id"))
    keys = [key for key in keys if key != group][:1]
    rest = sheet.other_columns(subject, item, group, *keys)
    if group is None and len(rest) == 1:
        sheet.refuse_if_wide(subject, f"--group {table.places[rest[0]]}")
        group = rest.pop()
    elif len(rest) > 1 and item is not None:
        sheet.refuse_if_wide(subject, f"--item {table.places[item]}")
    if item is None or group is None:
        raise sheet.unnamed("--subject, --item and --group, or with --rows if the table is wide")
    if subject is None and set(rest) - {*table.columns(ITEM)}:
        raise sheet.unnamed("--subject, or --skip the others if this is one person's sort")

    judgements, empty = [], []
    numbered: dict[tuple[str, str], dict[str, int]] = {}
    for line in sheet.records(subject, [item], [group, *keys]):
        who, name = sheet.stem if subject is None else line.cells[subject], line.cells[group]
        key = line.cells[keys[0]] if keys else ""
        if not name and not key:
            empty.append(line)
        elif not sheet.is_missing(line, group if name else keys[0]):
            if keys:
                seen = numbered.setdefault((who, folded(name := name or key)), {})
                count = seen.setdefault(key, len(seen) + 1)
                name = name if count == 1 else f"{name} ({count})"
            judgements.append(sheet.judgement(line, who, [line.cells[item]], name))
    table.pass_over(empty, "no group")
    return sheet.read("sorts", _LAYOUT, judgements)
