"""Quick search of large collections. Without this plugin, every search scans in float64."""

import lazy_loader

from semblant import Hooks, Registrar, hookimpl, kindspec

# Not its `__dir__`, which would hide the hooks from pluggy.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _Specs:
    @kindspec("shortlister", checks=f"{__name__}.conformance:check")
    def register_shortlisters(self, shortlisters: Registrar) -> None:
        """Add ways to search one large view approximately."""


@hookimpl
def register_hooks(hooks: Hooks) -> None:
    hooks.add(_Specs)


@hookimpl
def register_first_stages(first_stages: Registrar) -> None:
    first_stages.add("float32", f"{__name__}.stage:Float32")
    first_stages.add("approximate", f"{__name__}.stage:Approximate")


@hookimpl
def register_shortlisters(shortlisters: Registrar) -> None:
    shortlisters.add("faiss", f"{__name__}.inverted_file:InvertedFile")
