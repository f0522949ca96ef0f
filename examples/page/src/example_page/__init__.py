"""A screen of the pictures with the fewest pixels."""

from pathlib import Path

import semblant
import semblant_web


@semblant.hookimpl(optionalhook=True)
def register_pages(pages: "semblant_web.Pages") -> None:
    # Imported here, so that no other command waits for FastAPI.
    from example_page.routes import router

    pages.add_routes(router)
    pages.add_static("example-page", Path(__file__).with_name("static"))
    pages.add_screen("/example-page", "example-page/screen.js", menu="Smallest")
    pages.add_action("Smallest first", "/example-page")
