import pytest

import semblant


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def imported(write, registry):
    """Import a table into a collection with no images. Gives the report and the study."""

    def imported(table, **options):
        path = write(table) if isinstance(table, str | bytes) else table
        with semblant.open(":memory:", registry=registry) as collection:
            return collection.studies.read(path, "s", **options), collection.studies.get("s")

    return imported


@pytest.fixture
def said(imported):
    """A table's judgements, each as its fields with spaces between."""

    def said(table, **options):
        records = imported(table, **options)[1].records()
        return sorted(
            " ".join(f"{f:g}" if isinstance(f, float) else str(f) for f in r) for r in records
        )

    return said
