"""How well views' distances follow a study."""
