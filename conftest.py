import gc
import os
import shutil
from pathlib import Path

import hypothesis
import pytest

import pictures
import semblant

pytest_plugins = ["fixtures.program", "fixtures.site", "fixtures.studies"]

VIEWS = ["yuv/histogram", "mrsar/gaussian"]

hypothesis.settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=30, database=None
)
hypothesis.settings.load_profile("quick")


def pytest_collection_finish():
    # Or each full collection of garbage would walk all that has been imported, for half a second.
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")
    if {"browser", "data"} & set(item.fixturenames):
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test finds the developer's own store."""
    monkeypatch.delenv("SEMBLANT_STORE", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def registry():
    return semblant.Registry()


@pytest.fixture(scope="session")
def _originals(tmp_path_factory):
    """The photos and their store. Copying them takes a fraction of the time of making them."""
    root = tmp_path_factory.mktemp("originals")
    with semblant.open(root / "store", create=True) as collection:
        collection.index(pictures.fill(root / "photos"), views=VIEWS, jobs=1)
    return root


@pytest.fixture
def photos(tmp_path, _originals):
    return shutil.copytree(_originals / "photos", tmp_path / "photos", dirs_exist_ok=True)


@pytest.fixture
def empty(tmp_path, registry):
    with semblant.open(tmp_path / "store", create=True, registry=registry) as collection:
        yield collection


@pytest.fixture
def collection(request, tmp_path, photos, _originals):
    """Three classes of four pictures, in a colour view and a texture view. It fills `empty`."""
    # A store that another fixture may have opened cannot be replaced.
    if not (tmp_path / "store").exists():
        shutil.copytree(_originals / "store", tmp_path / "store")
    collection = request.getfixturevalue("empty")
    # In a copy, this only records the files' new places.
    collection.index(photos, views=VIEWS, jobs=1)
    return collection


@pytest.fixture(scope="session")
def data(pytestconfig):
    """The public evaluation data, which is not part of the project."""
    folder = Path(pytestconfig.rootpath, os.environ.get("SEMBLANT_DATA", "../shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no evaluation data at {folder}; set SEMBLANT_DATA")
    return folder.resolve()
