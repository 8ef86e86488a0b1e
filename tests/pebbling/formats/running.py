"""The command line, in this process."""

from click.testing import CliRunner

from verify.cli import _verify


def main(*words):
    result = CliRunner().invoke(_verify, list(map(str, words)), standalone_mode=False, catch_exceptions=False)
    assert result.return_value == 0, result.output
    return result.stdout
