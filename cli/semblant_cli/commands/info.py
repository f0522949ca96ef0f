from semblant import Report, Terminal


def info(terminal: Terminal) -> Report:
    """Show a collection's size, views, folders and settings.

    \b
    Example:
      semblant info --store photos.semblant
    """
    return terminal.open().info()
