import shutil

import pytest

import semblant
from vectors import filled


@pytest.fixture(scope="session")
def large_store(tmp_path_factory, registry):
    with semblant.open(tmp_path_factory.mktemp("large"), create=True, registry=registry) as made:
        return filled(made).path


@pytest.fixture
def large(large_store, registry):
    with semblant.open(shutil.copytree(large_store, "large"), registry=registry) as collection:
        yield collection
