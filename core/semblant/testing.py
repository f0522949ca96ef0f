"""The conformance checks, under the name that plugins' tests import."""

from semblant_testing import check

__all__ = ["check"]
