"""All that is known of the earlier formats.

The first write to an old store migrates it, in the same transaction. Until then, a reader who
needs it migrates a private overlay. No plugin takes part, so an absent one loses nothing.
"""

from typing import Any

_METADATA_FIELDS = {
    "taken": "date",
    **dict.fromkeys(["camera", "format", "place"], "text"),
    **dict.fromkeys(["latitude", "longitude", "rating"], "number"),
    "keywords": "tags",
    "pair": "text",
}


def upgrade_manifest(fields: dict[str, Any]) -> None:
    """Enough to search the store as it is."""
    if fields["format"] == 1:
        fields["linked_up_to"] = fields["next_number"]
        fields["has_unread_fields"] = bool(fields["folders"])
        for folder in fields["folders"]:
            folder["sentinels"] = folder.pop("witnesses")
    # Before there were annotators, every store had the fields of the one called "metadata".
    metadata = {"key": "field/stamps", "name": "metadata", "spec": "metadata", "version": 1}
    state = {"fields": dict(_METADATA_FIELDS), "is_behind": fields.pop("has_unread_fields", False)}
    fields.setdefault("annotators", [metadata | state])
