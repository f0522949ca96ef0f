"""Videos as containers of frames. PyAV is imported only when one is read."""

import contextlib
import math
import os
from collections.abc import Iterator
from dataclasses import replace

from semblant import CollectionSnapshot, Example, SearchQuery, SearchResult
from semblant_folders import Container

_CLIP_FRAMES, _CLIP_SECONDS, _DEPTH = 12, 60, 100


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


def best_frame(snapshot: CollectionSnapshot, clip: Example, file: str) -> Example:
    """The one that matches an item best. A clip may open on a title, or on other footage."""
    from semblant_videos import footage

    with footage.opened(file) as film:
        frames = [replace(clip, image=own) for own in film.spread(_CLIP_FRAMES, _CLIP_SECONDS)]
    queries = [SearchQuery([frame]) for frame in frames]
    plan, searched = snapshot.plan({}, queries, warns=False), snapshot.for_batch(queries)
    if plan.tracing:  # Its first re-ranker counts the keypoints that agree. The others cost more.
        plan = replace(plan.tracing, rerankers=plan.tracing.rerankers[:1])

    def distance(result: SearchResult) -> float:
        """The clip may be indexed too, and its own frames prove nothing."""
        searched.fetch(result.numbers)
        found = map(searched.items.address, searched.items.get(result.numbers))
        others = [not (own or "").startswith(f"{os.path.abspath(file)}#") for own in found]
        return min(result.distances[others].tolist(), default=math.inf)

    distances = dict(zip(frames, map(distance, searched.run(plan, queries, _DEPTH)), strict=True))
    return min(frames, key=distances.__getitem__, default=clip)
