"""Sorts as folders SUBJECT/GROUP/picture."""

from pathlib import Path

from semblant.base.digests import digest_of_file
from semblant.base.errors import some
from semblant.sources.scan import images_in, is_passed_over
from semblant.storage.items import Items
from semblant.studies.reading.sheet import Layout, Read, Said


def read(root: Path, layout: Layout, items: Items, suffixes: frozenset[str]) -> Read:
    """A picture is a link to an image, a copy of it, or has its name."""
    copies: dict[bytes, list[str]] = {}
    for item in items:
        copies.setdefault(item.digest, []).append(item.id)
    judgements, left = [], [path for path in _visible(root, "*") if not path.is_dir()]
    for group in _visible(root, "*/*"):
        if not group.is_dir() or layout.is_missing(group.name):
            left.append(group)
            continue
        files = list(map(Path, images_in(str(group), suffixes, required=False)))
        found = {file.resolve() for file in files}
        left += [p for p in _visible(group, "**/*") if not p.is_dir() and p.resolve() not in found]
        for file in files:
            if (number := items.at_path(file.resolve())) is not None and file.is_symlink():
                name = items.get([number])[0].id
            else:
                same = copies.get(digest_of_file(file), [])
                name = same[0] if len(same) == 1 else file.name
            judgements.append(Said(str(file), group.parent.name, (name,), group.name))
    passed_over = [some((path.relative_to(root).as_posix() for path in left), 5)] if left else []
    return Read("sorts", "a folder for each subject", judgements, passed_over, [])


def _visible(folder: Path, pattern: str) -> list[Path]:
    paths = sorted(folder.glob(pattern))
    return [p for p in paths if not any(map(is_passed_over, p.relative_to(folder).parts))]
