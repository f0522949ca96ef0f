"""The conformance checks, under the name that plugins import."""

from semblant_testing import *  # noqa: F403
