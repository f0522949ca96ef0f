"""Running a study on the web page: its plan and link, its participants, and its results."""

from pathlib import Path

from fastapi.responses import FileResponse

from semblant_studies.web.learning import Learning
from semblant_studies.web.participants import Participants, ParticipantsDep
from semblant_studies.web.routes import people, results, sorting, studies
from semblant_web import Pages

_STATIC = Path(__file__).with_name("static")


def _participants_page(people: ParticipantsDep, link: str) -> FileResponse:
    people.invitations.with_link(link)
    return FileResponse(_STATIC / "participant.html")


def register(pages: Pages) -> None:
    pages.add_service(Participants(pages.site))
    pages.add_service(Learning(pages.site))
    for routes in (studies, people, results):
        pages.add_routes(routes.router)
    pages.add_routes(sorting.router, public=True)
    pages.add_document("/sort/{link}", _participants_page, public=True)
    pages.add_static("studies", _STATIC)
    pages.add_screen("/studies", "studies/owner/list.js", menu="Studies")
    pages.add_screen("/start", "studies/owner/start.js", menu="Studies", needs_items=True)
    pages.add_screen("/import", "studies/owner/import.js", menu="Studies")
    pages.add_screen("/study", "studies/owner/study.js", menu="Studies")
    pages.add_action("Start a study", "/start", short="Study")
