"""The screen on which the owner reviews duplicates."""

from pathlib import Path

from semblant_duplicates.web import routes
from semblant_duplicates.web.cleanup import Cleanup
from semblant_web import Pages


def register(pages: Pages) -> None:
    pages.add_service(Cleanup(pages.site, pages.option("aside")))
    pages.add_routes(routes.router)
    pages.add_static("duplicates", Path(__file__).with_name("static"))
    pages.add_screen("/duplicates", "duplicates/duplicates.js", menu="Duplicates", needs_items=True)
