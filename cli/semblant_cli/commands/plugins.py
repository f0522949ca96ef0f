import semblant
from semblant import Report, Terminal


def plugins(terminal: Terminal) -> Report:
    """List every component with its settings and what it pairs with, and any broken plugin.

    \b
    Example:
      semblant plugins --format json
    """
    return semblant.Inventory.of(terminal.registry)
