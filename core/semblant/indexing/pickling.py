"""Sending components to our own worker processes. Nothing that is pickled is ever stored."""

import pickle
import sys

from semblant.errors import PluginError
from semblant.indexing.describe import Describer


def pickled(describer: Describer) -> bytes:
    """A class that a worker could not import, as one loaded from a file's path, goes whole."""
    import cloudpickle

    parts = [part for view in describer.views.values() for part in view.components]
    names = {
        base.__module__
        for part in (*describer.reader.decoders, *parts)
        for base in type(part).__mro__
    }
    names -= {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    local = [sys.modules[name] for name in names if name in sys.modules and not _importable(name)]
    for module in local:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(describer))
    except (pickle.PicklingError, TypeError) as error:
        raise PluginError(
            f"a component cannot be sent to worker processes ({error}); index with one job"
        ) from error
    finally:
        for module in local:
            cloudpickle.unregister_pickle_by_value(module)


def _importable(module: str) -> bool:
    return any(finder.find_spec(module.partition(".")[0], None) for finder in sys.meta_path)
