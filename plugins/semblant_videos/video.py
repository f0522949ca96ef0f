"""Videos as containers of frames. PyAV is imported only when one is read."""

import contextlib
from collections.abc import Iterator

from semblant_folders import Container


class Video(Container):
    """The frames that stand for the shots of a video, through PyAV."""

    suffixes = (
        *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv"),
        *(".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts", ".mxf"),
    )
    switch = needs_extra = "videos"
    part_suffix = ".jpg"
    # After a trim, a shot may be kept by a neighbouring frame.
    likeness = 0.3

    def holds_parts(self, file: str) -> bool:
        """TypeScript has two of the suffixes, but is text."""
        with contextlib.suppress(OSError), open(file, "rb") as opened:
            if file.lower().endswith((".ts", ".mts")):
                return b"\0" in opened.read(4096)
        return True

    def parts(self, file: str) -> Iterator[tuple[str, bytes]]:
        from semblant_videos import footage, shots

        with footage.opened(file) as film:
            for frame in shots.key_frames(film.frames()):
                yield f"time={round(frame.start, 3)}", film.picture(frame)
            film.require_whole()

    def part(self, file: str, place: dict[str, float]) -> bytes:
        from semblant_videos import footage

        return footage.picture_at(file, place["time"])
