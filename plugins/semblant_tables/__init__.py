"""Reading a table as people save it: CSV in any dialect and encoding, or a workbook."""

import lazy_loader

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
