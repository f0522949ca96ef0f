"""The shots of videos, as items."""

from semblant import Defaults, Registrar, Switch, hookimpl


@hookimpl
def register_sources(sources: Registrar) -> None:
    sources.add("video", f"{__name__}.video:Video")


@hookimpl
def register_defaults(defaults: Defaults) -> None:
    defaults.switches += (Switch("videos", "Keep frames of every shot of each video.", "videos"),)
