"""The pages of PDF and TIFF files, as items."""

from semblant import Defaults, Registrar, Switch, hookimpl


@hookimpl
def register_sources(sources: Registrar) -> None:
    sources.add("pdf", f"{__name__}.containers:Pdf")
    sources.add("tiff", f"{__name__}.containers:Tiff")


@hookimpl
def register_defaults(defaults: Defaults) -> None:
    defaults.switches += (Switch("documents", "Take each page of PDFs and TIFFs.", "documents"),)
