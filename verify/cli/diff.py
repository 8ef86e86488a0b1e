import signal
import sys
from collections.abc import Sequence
from typing import Any

import click

import verify
from verify.cli.options import (
    emit,
    encoding_flag,
    gallery_names,
    json_flag,
    noted,
    prepare_file,
    print_blocks,
    status_line,
)
from verify.cli.usage import Command
from verify.errors import InputError, Interrupted, located, quoted
from verify.exact import whole
from verify.reading.files import json_text, write_file

_HELP = """Run several builds of one contract on the same inputs, and measure and explain where they disagree.

CONTRACT is a folder with symbolon.toml, or a gallery name. A BUILD is a Python file or a folder with
symbolon-impl.toml, given as PATH or NAME=PATH. Both are code, and are run with your rights.

Functions need no contract, as their type hints are one: give each as FILE.py:FUNCTION.

Exits 1 if the ambiguity is above --max-ambiguity, 2 if the run fails, and 3 if it is cut short or the gate is
undecided."""
_EXAMPLES = """verify diff refund --exact
verify diff fees.py:floor fees.py:nearest
verify diff versions/1 builds/a builds/b old=legacy.py --reference old --max-ambiguity 1%"""


@click.command("diff", cls=Command, help=_HELP, epilog=_EXAMPLES)
@click.argument("contract", shell_complete=gallery_names("contract"))
@click.argument("builds", nargs=-1, metavar="BUILD...")
@click.option("--exact", is_flag=True, help="Run every input of a finite domain.")
@click.option("--reference", metavar="NAME", help="Compare this build with the others, outside the ensemble.")
@click.option("--pool", multiple=True, metavar="FILE", help="More inputs, one on each line. May be repeated.")
@click.option("--pool-only", is_flag=True, help="Count the inputs of the --pool files and no others.")
@click.option("--realistic", metavar="FILE", help="Inputs from real use, for a second estimate.")
@click.option("--property-cases", metavar="N", help="Cases of each property. [default: 50]")
@click.option("--mutations", metavar="N", help="Attempts to edit an example or a case. [default: 500]")
@click.option("--schema-cases", metavar="N", help="Inputs from the schema. [default: 500, or 100 for a cli]")
@click.option("--search", metavar="N", help="Attempts to find more disagreements. [default: 300]")
@click.option("--seed", metavar="N", help="Seed of the inputs and of the intervals. [default: 0]")
@click.option("--weight", multiple=True, metavar="NAME=W", help="A build's weight. [default: 1]")
@click.option("--severity", multiple=True, metavar="TIER=W", help="[default: crash=1, value=1, format=0.1]")
@click.option("--max-ambiguity", metavar="X", help="Exit 1 if the ambiguity, or that on symbola's pool, is above.")
@click.option("--timeout", metavar="SECONDS", help="Stop then, and report on the inputs run. [default: 900]")
@click.option("--call-timeout", metavar="SECONDS", help="For one call. [default: 5, or the contract's for a cli]")
@click.option("--top", default="5", metavar="N", help="Splits to show. [default: 5]")
@click.option("--all", "everything", is_flag=True, help="Do not cut long lists short.")
@click.option("-o", "--output", "--out", "out", metavar="FILE", help="Write the JSON report.")
@encoding_flag
@json_flag
def command(
    contract: str, builds: tuple[str, ...], top: str, everything: bool, out: str | None, as_json: bool, **flags: Any
) -> int:
    as_json, out = (True, None) if out == "-" else (as_json, out)
    prepare_file(out)
    with located("top"):
        shown = None if everything else whole(top)
    flags |= {"weights": _pairs("weight", flags.pop("weight")), "severity": _pairs("severity", flags["severity"])}
    options = {name: value for name, value in flags.items() if value is not None}
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))  # the builds' processes must go too
    try:
        with status_line() as progress:
            result = verify.diff(contract, builds, progress=progress, **options)
    except Interrupted as stop:
        result = stop.result
    result = noted(result)
    if as_json:
        emit(json_text(result.to_json()))
    else:
        print_blocks(result._report(shown))
    if out is not None:
        write_file(out, json_text(result.to_json(), indent=2))
    return int(result._exit_code)


def _pairs(flag: str, given: Sequence[str]) -> dict[str, str]:
    pairs = {}
    for text in given:
        name, equals, value = text.rpartition("=")
        if not equals:
            raise InputError(f"{flag}: write it as {'NAME' if flag == 'weight' else 'TIER'}=W, not {quoted(text)}")
        pairs[name] = value
    return pairs
