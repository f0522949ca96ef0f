"""Conformance checks for components, for any test runner: `semblant.testing.check("edges")`."""

from semblant_testing.checking import check

__all__ = ["check"]
