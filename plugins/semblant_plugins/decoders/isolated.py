"""Our own copies of the modules in which Pillow keeps its settings.

Those settings are globals, such as `ImageFile.LOAD_TRUNCATED_IMAGES`. Heeding them would make the
pixels depend on the host program, and swapping them for a while would reach its other threads. A
second copy of each module has the defaults, whatever the host does. `PIL.Image` stays shared, so
what the copies open are ordinary Pillow images.
"""

import builtins
import contextlib
import importlib.util
import re
import threading
from collections.abc import Callable, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from PIL import Image

_COPIED = re.compile(r"PIL\.(ImageFile|\w+ImagePlugin)|pillow_heif\.(as_plugin|heif|options)")
# These take their memory as they open, before core can apply its own limit.
_EAGER = "PIL.GifImagePlugin", "PIL.IcoImagePlugin", "PIL.WebPImagePlugin"
_EAGER_LIMIT = 178_956_970

_copies: dict[str, ModuleType] = {}
_python_decoders: dict[str, Any] = {}
_lock = threading.RLock()

OPENERS: dict[str, tuple[Callable[..., Image.Image], Callable[[bytes], bool | str] | None]] = {}
"""As `Image.OPEN`, for the formats whose module has been copied."""


def module(name: str) -> Any:
    with _lock:
        if name not in _copies:
            spec = importlib.util.find_spec(name)
            if spec is None or spec.loader is None:
                raise ModuleNotFoundError(f"there is no module {name}")
            copy = _copies[name] = importlib.util.module_from_spec(spec)
            vars(copy)["__builtins__"] = vars(builtins) | {"__import__": _import}
            try:
                spec.loader.exec_module(copy)
            except BaseException:
                del _copies[name]
                raise
            if name == "PIL.ImageFile":
                copy.ImageFile._crop = _crop
        return _copies[name]


def _import(
    name: str, scope: Any = None, local: Any = None, names: Sequence[str] = (), level: int = 0
) -> Any:
    """What `import` does inside a copy."""
    if name == "warnings":  # They are about metadata, and the host may have made them errors.
        return SimpleNamespace(warn=_nothing)
    if not names:
        return builtins.__import__(name, scope, local, names, level)
    source = importlib.util.resolve_name("." * level + name, scope["__package__"])
    if _COPIED.fullmatch(source):
        return module(source)

    def member(wanted: str) -> Any:
        if (full := f"{source}.{wanted}") == "PIL.Image":
            return _ImageModule(scope["__name__"] in _EAGER)
        if _COPIED.fullmatch(full):
            return module(full)
        return getattr(builtins.__import__(source, fromlist=[wanted]), wanted)

    return SimpleNamespace(**{wanted: member(wanted) for wanted in names})


class _LenientExif(Image.Exif):
    def load(self, data: bytes) -> None:
        with contextlib.suppress(Exception):  # AVIF's module would refuse the picture with it.
            super().load(data)


class _ImageModule:
    """`PIL.Image` as a copy sees it: with neither the host's pixel limit nor its registries."""

    Exif = _LenientExif

    def __init__(self, is_eager: bool) -> None:
        self._is_eager = is_eager

    def __getattr__(self, name: str) -> Any:
        return _nothing if name.startswith("register_") else getattr(Image, name)

    def register_open(self, name: str, factory: Any, accept: Any = None) -> None:
        OPENERS[name] = factory, accept

    def register_decoder(self, name: str, decoder: Any) -> None:
        _python_decoders[name] = decoder

    def _getdecoder(self, mode: str, name: str, args: Any, extra: tuple[Any, ...] = ()) -> Any:
        args = () if args is None else args if isinstance(args, tuple) else (args,)
        decoder = _python_decoders.get(name) or getattr(vars(Image)["core"], f"{name}_decoder")
        return decoder(mode, *args, *extra)

    def _decompression_bomb_check(self, size: tuple[int, int], **_: object) -> None:
        if self._is_eager and size[0] * size[1] > _EAGER_LIMIT:
            raise Image.DecompressionBombError(f"it is {size[0]} x {size[1]}")


def _crop(_: Image.Image, core: Any, box: Sequence[float]) -> Any:
    """Animations crop their frames, which would ask for the host's pixel limit."""
    return core.crop(tuple(round(edge) for edge in box))


def _nothing(*_: object, **__: object) -> None:
    pass
