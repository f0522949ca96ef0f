"""What the routes work with."""

import asyncio
from typing import Annotated

from fastapi import Depends, Request

import semblant
from semblant_web.invitations import Invitations
from semblant_web.learning import Learning
from semblant_web.participants import Participants
from semblant_web.pictures import Pictures
from semblant_web.uploads import Uploads

# More would finish no sooner, and would slow down the saving of people's moves.
_SEARCHES_AT_ONCE = 2


class Services:
    def __init__(self, collection: semblant.Collection, max_upload: int) -> None:
        self.collection = collection
        self.max_upload = max_upload
        self.pictures = Pictures(collection.gallery)
        self.uploads = Uploads(capacity=8 * max_upload)
        self.invitations = Invitations(collection)
        self.participants = Participants(collection, self.invitations)
        self.learning = Learning(collection)
        self.searching = asyncio.Semaphore(_SEARCHES_AT_ONCE)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Using = Annotated[Services, Depends(_services)]
