"""Semblant finds pictures by likelihood, and learns similarity from how people sort them.

Start with `semblant.open`. The public names are those in `__init__.pyi`. Each is imported when it
is first used, so that registering a plugin or printing help does not load NumPy.
"""

import logging

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

logging.getLogger(__name__).addHandler(logging.NullHandler())
