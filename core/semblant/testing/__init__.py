"""Conformance checks for components, for any test runner: `semblant.testing.check("edges")`."""

from semblant.testing.checking import check

__all__ = ["check"]
