"""The protocols that plugins implement, one for each kind of component."""
