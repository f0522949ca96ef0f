"""The shots of videos, as items."""
