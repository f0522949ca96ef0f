"""The web page, as a plugin that adds the `serve` command."""
