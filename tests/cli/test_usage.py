"""Mistyped flags and values, and the examples in the help."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner

import verify
from verify.cli import _verify


def invoke(line):
    words = shlex.split(line)
    return CliRunner().invoke(_verify, words, prog_name="verify", standalone_mode=False, catch_exceptions=False)


def commands(command=_verify, path=""):
    yield path, command
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), f"{path} {name}".strip())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("search dags n<3 --max-node 3", "no flag '--max-node' (did you mean '--max-nodes'?)"),
        ("laws twist --jsno", "no flag '--jsno' (did you mean '--json'?)"),
        ("laws twist -json", "no flag '-json' (did you mean '--json'?)"),
        ("--json laws twist", "no flag '--json'; flags follow the command's name"),
        ("cost chekpoint", "no command 'chekpoint' (did you mean 'checkpoint'?)"),
        ("checkpoint", "no command 'checkpoint' (did you mean 'cost checkpoint'?)"),
        ("laws", "MODEL is missing; see `verify laws --help`"),
        ("laws twist 3", "'3' is one argument too many; see `verify laws --help`"),
        ("laws twist --json=1", "--json: it takes no value; write it alone"),
        ("laws twist --certificate --json", "--certificate: its value is missing; write --certificate FILE"),
        ("frontier chain:2", "--context: it is required; add --context C"),
        ("frontier chain:2 --context two", "--context: 'two' is not a whole number"),
        (
            "capacity chain:2 --inputs strem",
            "--inputs: 'strem' is none of memory, stream, free (did you mean 'stream'?)",
        ),
        ("laws twist --run-mean -1", "--run-mean: -1 is negative"),
    ],
)
def test_a_usage_error_names_the_flag_and_a_way_out(line, message):
    with pytest.raises(verify.InputError, match=f"^{re.escape(message)}$"):
        invoke(line)


def test_every_command_refuses_alike_and_fits_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "48")
    for path, command in commands():
        with pytest.raises(verify.InputError, match=r"^no flag '--zzz'"):
            invoke(f"{path} --zzz")
        text, _, examples = invoke(f"{path} --help").output.rpartition("\nExample")
        assert max(map(len, text.splitlines()[1:])) <= 48, path
        assert all(example in examples for example in command.epilog.split("\n"))


@pytest.mark.parametrize("path", ["replay", "cost trace", "check"])
def test_an_example_makes_the_files_that_it_needs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part in dict(commands())[path].epilog.split("\n")[0].split(" && "):
        assert invoke(part.removeprefix("verify ")).return_value == 0, part


def test_a_formula_holds_only_where_it_has_a_value(command):
    said = command("search", "formula", "sqrt(x - 1) <= 0", "--var", "x in [0, 1]").stdout
    assert said.startswith("Holds wherever it has a value.")
    assert "write 5% as 0.05" in command("search", "formula", "x <= 5%", "--var", "x in [0, 1]").stderr
