"""The map screen."""

from pathlib import Path

from semblant_analysis.web import routes
from semblant_analysis.web.mapping import Maps
from semblant_web import Pages


def register(pages: Pages) -> None:
    pages.add_service(Maps(pages.site))
    pages.add_routes(routes.router)
    pages.add_static("map", Path(__file__).with_name("static"))
    pages.add_screen("/map", "map/map.js", menu="Map")
