"""Results as pictures: sheets with Pillow, and plots with matplotlib."""

import lazy_loader

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
