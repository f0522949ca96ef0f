"""Finding a store on disk, and connecting to it."""

import logging
import os
from pathlib import Path

from semblant.components.store import Connection, Store
from semblant.plugins.registry import Registry
from semblant.utils.errors import PluginError, StoreError, blame

DEFAULT_NAME = ".semblant"
_MAKE_ONE = "name another with --store, or make one with `semblant index FOLDER`"

log = logging.getLogger(__name__)


def find_store(*, create: bool = False) -> Path:
    """$SEMBLANT_STORE, else the nearest `.semblant` from here upwards, else a new one here."""
    if named := os.environ.get("SEMBLANT_STORE"):
        return Path(named)
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / DEFAULT_NAME).is_dir():
            return folder / DEFAULT_NAME
    if create:
        return here / DEFAULT_NAME
    raise StoreError(f"there is no {DEFAULT_NAME} store in {here} or above it; {_MAKE_ONE}")


def connect(folder: Path, registry: Registry, *, create: bool, kind: str) -> Connection:
    """Open the store in `folder`. With `create`, a missing or empty folder becomes a `kind`."""
    try:
        # Looked at first: another process may be making this very store.
        vacant = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
        if name := _holder(folder, registry):
            return _connected(registry.stores.build(name), folder)
        if not create:
            raise StoreError(f"there is no store at {folder}; {_MAKE_ONE}")
        if not vacant:
            raise StoreError(
                f"{folder} is not a store, and holds something else; name a new folder with --store"
            )
        store = registry.stores.build(kind)
        folder.mkdir(parents=True, exist_ok=True)
        return _connected(store, folder)
    except OSError as error:
        raise _cannot_open(folder, error) from error


def kind_at(folder: Path | None, registry: Registry) -> str:
    """The kind of the store in `folder`. For one in memory, the first that was registered."""
    return (folder and _holder(folder, registry)) or next(iter(registry.stores)).name


def _holder(folder: Path, registry: Registry) -> str | None:
    for name in registry.stores.names():
        try:
            store = registry.stores.build(name)
        except PluginError as error:  # One broken store plugin must not disable the rest.
            log.warning("%s", error)
            continue
        with blame(store):
            if store.holds(folder):
                return name
    return None


def _connected(store: Store, folder: Path) -> Connection:
    with blame(store):
        try:
            return store.connect(folder)
        except OSError as error:
            raise _cannot_open(folder, error) from error


def _cannot_open(folder: Path, error: OSError) -> StoreError:
    return StoreError(
        f"cannot open the store at {folder} ({error.strerror}); name another with --store"
    )
