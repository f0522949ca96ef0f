import json

import pytest
from typer.testing import CliRunner

from semblant_cli.app import Commands


class Program:
    def __init__(self, registry):
        self.app = Commands(registry).app

    def __call__(self, *arguments, status=0):
        result = CliRunner().invoke(self.app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)

    def error(self, *arguments):
        """The one line that a failing command prints."""
        result = self(*arguments, status=1)
        [line] = result.stderr.splitlines()
        assert (result.stdout, line[:7], "; " in line) == ("", "error: ", True)
        return line


@pytest.fixture
def program_of():
    return Program


@pytest.fixture
def program(registry):
    return Program(registry)


@pytest.fixture
def indexed(program, photos):
    """The program, with the twelve photos in ./.semblant."""
    program("index", photos, "--view", "yuv/histogram", "--jobs", 1)
    return program
