"""A command in this process, which saves the start of Python."""

import importlib
import shlex

from click.testing import CliRunner


def output(line, *more):
    """What the command prints. Bad input raises InputError."""
    name, *words = [*shlex.split(line), *map(str, more)]
    command = importlib.import_module(f"verify.cli.{name}").command
    return CliRunner().invoke(command, words, standalone_mode=False, color=True, catch_exceptions=False).stdout
