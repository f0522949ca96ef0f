"""Feature extraction in worker processes, and sending components to any worker."""

import lazy_loader

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
