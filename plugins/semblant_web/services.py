"""What the routes work with."""

import asyncio
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

import semblant
from semblant_web import overview
from semblant_web.answers import Answers
from semblant_web.browsing import Browsing
from semblant_web.cleanup import Cleanup
from semblant_web.indexing import Indexing
from semblant_web.mapping import Mapping
from semblant_web.overview import Overview
from semblant_web.pictures import Pictures
from semblant_web.selections import Selections
from semblant_web.studies.invitations import Invitations
from semblant_web.studies.learning import Learning
from semblant_web.studies.participants import Participants
from semblant_web.uploads import Uploads

# More would finish no sooner, and would slow down the saving of people's moves.
_SEARCHES_AT_ONCE = 2


class Services:
    def __init__(
        self,
        collection: semblant.Collection,
        max_upload: int,
        index: Sequence[str],
        aside: Path | None,
    ) -> None:
        self.collection = collection
        self.pictures = Pictures(collection.gallery)
        self.uploads = Uploads(capacity=8 * max_upload)
        self.selections = Selections()
        self.browsing = Browsing(collection.gallery, self.selections)
        self.indexing = Indexing(collection, index)
        self.invitations = Invitations(collection)
        self.participants = Participants(collection, self.invitations)
        self.learning = Learning(collection)
        self.mapping = Mapping(collection)
        self.cleanup = Cleanup(collection, aside)
        self.searching = asyncio.Semaphore(_SEARCHES_AT_ONCE)
        self.answers = Answers(collection.gallery, self.searching)
        self._overview = functools.lru_cache(1)(
            functools.partial(overview.of, collection, max_upload)
        )

    def overview(self) -> Overview:
        return self._overview(self.collection.gallery.revision())


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Using = Annotated[Services, Depends(_services)]
