"""Running the teachbox command as a user does."""

import json
import sys

from click.testing import CliRunner

from teachbox.cli import main

TEACHBOX = [sys.executable, "-m", "teachbox"]


def teachbox(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def refusal(*arguments):
    """The one sentence with which the command fails."""
    [sentence] = teachbox(*arguments, status=1).stderr.splitlines()
    return sentence
