"""The parts of an installation that may be missing: extras, and the modules of plugins."""

import functools
import importlib.util
import pkgutil
from typing import Any

from semblant.utils.errors import PluginError

_MODULES = {
    "plot": ("matplotlib",),
    "pandas": ("pandas",),
    "neural": ("huggingface_hub", "onnx", "onnxruntime", "tokenizers"),
    "transformers": ("onnxscript", "torch", "transformers"),
    "timm": ("onnxscript", "timm", "transformers"),
    "scale": ("faiss",),
    "cluster": ("distributed",),
    "web": ("fastapi", "uvicorn"),
    "datasets": ("pyarrow", "yaml"),
    "raw": ("rawpy",),
    "ocr": ("onnxruntime", "rapidocr"),
    "videos": ("av",),
    "documents": ("pypdfium2",),
    "jxl": ("imagecodecs", "pyjpegxl"),
    "imagecodecs": ("imagecodecs",),
    "scikit-image": ("skimage",),
    "scikit-learn": ("sklearn",),
    "watch": ("watchfiles",),
}
_imported = functools.cache(pkgutil.resolve_name)


def resolved(target: object, description: str) -> Any:
    """What a plugin registered, imported now if it was given as "package.module:name"."""
    try:
        return _imported(target) if isinstance(target, str) else target
    except Exception as error:
        raise PluginError(
            f"{description} cannot be loaded ({error}); reinstall that plugin"
        ) from error


def has_extra(extra: str) -> bool:
    return not _missing(extra)


def require_extra(extra: str) -> None:
    """Raise PluginError, with the command that installs it, unless an extra is installed."""
    if missing := _missing(extra):
        raise PluginError(f"this needs {' and '.join(missing)}; {how_to_install(extra)}")


def how_to_install(extra: str) -> str:
    return f'install the extra, in your clone of Semblant, with: pip install ".[{extra}]"'


def _missing(extra: str) -> list[str]:
    return [name for name in _MODULES[extra] if importlib.util.find_spec(name) is None]
