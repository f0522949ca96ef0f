"""Sending components to our own worker processes. Nothing that is pickled is ever stored."""

import functools
import importlib.metadata
import pickle
import site
import sys
import threading
from collections.abc import Iterable
from pathlib import Path

from semblant.utils.errors import PluginError

_registering = threading.Lock()  # cloudpickle has one list of modules for the whole process.


def pickled(value: object, classes: Iterable[type], *, remote: bool = False) -> bytes:
    """Those of the value's `classes` that a worker could not import go whole.

    A process here can import what this one can. A `remote` one has only what is installed.
    """
    import cloudpickle

    is_there = _installed if remote else _importable
    names = {base.__module__ for kind in classes for base in kind.__mro__} & sys.modules.keys()
    with _registering:
        names -= {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        local = [sys.modules[name] for name in names if not is_there(name)]
        for module in local:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(value))
        except (pickle.PicklingError, TypeError) as error:
            remedy = "install its plugin on every machine" if remote else "index with one job"
            raise PluginError(
                f"a component cannot be sent to worker processes ({error}); {remedy}"
            ) from error
        finally:
            for module in local:
                cloudpickle.unregister_pickle_by_value(module)


def _importable(module: str) -> bool:
    return any(finder.find_spec(module.partition(".")[0], None) for finder in sys.meta_path)


@functools.cache
def _installed(module: str) -> bool:
    package = module.partition(".")[0]
    if package == "semblant" or package in sys.stdlib_module_names:
        return True
    # A plugin that is installed as editable lies outside site-packages.
    points = importlib.metadata.entry_points(group="semblant")
    file = Path(getattr(sys.modules[module], "__file__", None) or "")
    return any(point.module.partition(".")[0] == package for point in points) or any(
        map(file.is_relative_to, [*site.getsitepackages(), site.getusersitepackages()])
    )
