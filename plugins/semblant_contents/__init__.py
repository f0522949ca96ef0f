"""What a collection holds: listing it, setting fields, supplying features and removing items."""

import lazy_loader

from semblant import Methods, hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("info", f"{__name__}.info:info")
    methods.add("items", f"{__name__}.items:items")
    methods.add_property("fields", f"{__name__}.fields:Fields")
    methods.add_property("tags", f"{__name__}.tags:Tags")
    methods.add_property("records", f"{__name__}.records:Records")
    methods.add("add_vectors", f"{__name__}.supplied:add_vectors")
    methods.add("add_samples", f"{__name__}.supplied:add_samples")
    methods.add("add_statistics", f"{__name__}.supplied:add_statistics")
    methods.add("remove", f"{__name__}.removal:remove")
