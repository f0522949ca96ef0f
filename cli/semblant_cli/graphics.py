"""Drawing a report's sheet in a terminal that can show pictures."""

import base64
import io
import os
import shutil
import sys
from typing import Any

import semblant

_MAX_TILES = 60
_CHUNK = 4096
_PIXELS_A_CELL = 9


def protocol() -> str | None:
    """$SEMBLANT_GRAPHICS, or else the terminal's known protocol. tmux passes neither on."""
    if not sys.stdout.isatty():
        return None
    if stated := os.environ.get("SEMBLANT_GRAPHICS"):
        return stated if stated in ("kitty", "iterm") else None
    term = os.environ.get("TERM", "")
    if term in ("xterm-kitty", "xterm-ghostty"):
        return "kitty"
    is_known = os.environ.get("TERM_PROGRAM") in ("iTerm.app", "WezTerm", "mintty")
    return "iterm" if is_known and not term.startswith(("screen", "tmux")) else None


def draw(report: Any) -> None:
    if (kind := protocol()) is None or not hasattr(report, "sheet"):
        return
    drawn = semblant.Hits, semblant.Rankings, semblant.Matches, semblant.Outliers, semblant.Doubts
    if isinstance(report, drawn) and 0 < len(report.rows()) <= _MAX_TILES:
        sheet, file = report.sheet(), io.BytesIO()
        sheet.save(file, "PNG", compress_level=1)
        cells = min(shutil.get_terminal_size().columns, sheet.width // _PIXELS_A_CELL)
        sys.stdout.write(_escaped(file.getvalue(), cells, kind) + "\n")


def _escaped(png: bytes, cells: int, kind: str) -> str:
    data = base64.b64encode(png).decode()
    if kind == "iterm":
        return f"\x1b]1337;File=inline=1;size={len(png)};width={cells}:{data}\a"
    return "".join(
        f"\x1b_G{'' if start else f'a=T,f=100,q=2,c={cells},'}m={int(start + _CHUNK < len(data))};"
        f"{data[start : start + _CHUNK]}\x1b\\"
        for start in range(0, len(data), _CHUNK)
    )
