"""Results as pictures: contact sheets, HTML for notebooks, folders of copies, and plots."""

import lazy_loader

from semblant import Methods, hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add_property("gallery", f"{__name__}.gallery:Gallery")
    for result in ("Hits", "Rankings"):
        methods.add("sheet", f"{__name__}.hits:sheet", on=result)
        methods.add("to_html", f"{__name__}.hits:to_html", on=result)
        methods.add("copy_to", f"{__name__}.copies:copy_to", on=result)
    methods.add("sheet", f"{__name__}.listed:sheet_of_items", on="Items")
    methods.add("copy_to", f"{__name__}.copies:copy_items", on="Items")
