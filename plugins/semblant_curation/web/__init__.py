"""The screen on which the owner reviews a dataset's findings."""

from pathlib import Path

from semblant_curation.web import routes
from semblant_web import Pages


def register(pages: Pages) -> None:
    pages.add_service(routes.Checker())
    pages.add_routes(routes.router)
    pages.add_static("findings", Path(__file__).with_name("static"))
    pages.add_screen("/findings", "findings/findings.js", menu="Findings", needs_items=True)
