"""The shots of videos, as items."""

import contextlib

import semblant
from semblant import Defaults, Registrar, Switch, hookimpl


@hookimpl
def register_sources(sources: Registrar) -> None:
    sources.add("video", f"{__name__}.video:Video")


@hookimpl
def register_defaults(defaults: Defaults) -> None:
    defaults.switches += (Switch("videos", "Keep frames of every shot of each video.", "videos"),)


@hookimpl
def revise_example(
    snapshot: "semblant.CollectionSnapshot", example: "semblant.Example"
) -> "semblant.Example":
    from semblant_videos.video import Video, best_frame

    with contextlib.suppress(semblant.SemblantError):  # The search itself then reports it.
        match example.image:
            case semblant.Member(Video(is_installed=True), file, ""):
                return best_frame(snapshot, example, file)
    return example
