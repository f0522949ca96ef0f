"""What every plot needs. None touches pyplot, so the host's backend and figures stay as they are."""

import os

from semblant.utils.extras import require_extra
from semblant.utils.files import writing
from semblant.utils.reports import shown

require_extra("plot")

from matplotlib.figure import Figure as Figure  # noqa: E402


def literal(text: str) -> str:
    """Text in which matplotlib finds no mathematics."""
    return shown(text).replace("$", r"\$")


def saved(figure: Figure, path: str | os.PathLike[str] | None) -> Figure:
    if path is not None:
        with writing(path) as file:
            figure.savefig(file, dpi=130)
    return figure
