"""What the commands about interfaces share."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

import click

import verify
from verify.cli.options import (
    ask,
    gallery_names,
    max_memory_flag,
    prepare_file,
    recheck_flag,
    seed_flag,
    status_line,
    timeout_flag,
    together,
)
from verify.cli.usage import Choice
from verify.errors import InputError, located, quoted
from verify.exact import brief, nonnegative
from verify.interfaces import export
from verify.interfaces.reading import REFUSALS
from verify.interfaces.tasks import ENGINES
from verify.reading.files import first_repeat, suffix_among
from verify.rendering.report import Result
from verify.sweeps import ranges_in

MODEL_HELP = """MODEL is a JSON, TOML or CSV file (- for stdin), a gallery name such as twist:m=3, or a Python object
such as file.py:name."""

behaviour_flags = together(
    click.option(
        "--refusals",
        type=Choice(REFUSALS),
        default="fail",
        help="With ignore, a write that raises changes nothing. [default: fail]",
    ),
    click.option("--observed", is_flag=True, help="States are one if no writes and reads tell them apart."),
)
measure_flags = together(
    click.argument("model", shell_complete=gallery_names("interface")),
    click.option("--start", multiple=True, metavar="STATE[=WEIGHT]", help="Start runs here; may be repeated."),
    click.option("--run-mean", metavar="L", help="Sample after geometric runs of this mean. [default: 0; live: 2m]"),
    click.option("--run-length", metavar="K", help="Sample the ends of runs of exactly K writes."),
    behaviour_flags,
)
distance_flags = together(
    click.option("--added-states", is_flag=True, help="The record may have more states."),
    click.option("--same-states", is_flag=True, help="It may not. [default where they can fill whole cubes]"),
)
guarantee_flags = together(
    click.option("--epsilon", required=True, metavar="E", help="Certify a distance below this."),
    click.option("--delta", required=True, metavar="D", help="The chance of certifying wrongly."),
    click.option("--depth", metavar="d", help="The most writes that a check may go from a sample."),
    click.option("--support", metavar="N", help="At most this many states can be samples."),
)
solver_flags = together(
    distance_flags,
    click.option("--engine", type=Choice(ENGINES), default="auto", help="The solver. [default: auto]"),
    recheck_flag,
    timeout_flag,
    max_memory_flag,
    click.option("--workers", metavar="N", help="Cores to use. [default: 1, or all with a --timeout]"),
    seed_flag,
    click.option("--export", metavar="FILE", help="Write 'is any record nearer?' as .smt2 or .cnf."),
    click.option("--export-below", metavar="D", help="Export 'is any record nearer than D?' instead."),
)


def start_of(words: tuple[str, ...]) -> dict[str, str] | None:
    """The weights that `--start` flags give. A name that holds `=` needs its weight written out."""
    pairs = [word.rsplit("=", 1) if "=" in word else [word, "1"] for word in words]
    if (twice := first_repeat(name for name, _ in pairs)) is not None:
        raise InputError(f"start: state {quoted(twice)} is repeated")
    return {pair[0]: pair[1] for pair in pairs} or None


def distance_meant(flags: dict[str, Any]) -> bool | None:
    """Take the two flags that choose a distance. Returns whether states may be added, or None if neither was given."""
    added, same = flags.pop("added_states"), flags.pop("same_states")
    if added and same:
        raise InputError("give --added-states or --same-states, not both")
    return bool(added) if added or same else None


class Solving:
    """A call of `distance` or `complete`, from the flags that are left once the output's are taken."""

    def __init__(self, flags: dict[str, Any]) -> None:
        self._model, self._export, self._below = (flags.pop(name) for name in ("model", "export", "export_below"))
        added = distance_meant(flags)
        if self._below is not None:
            if self._export is None:
                raise InputError("--export-below needs --export FILE")
            with located("--export-below"):
                nonnegative(self._below)
        prepare_file(self._export, export.SUFFIXES)
        self._options = flags | {"start": start_of(flags["start"]), "added_states": added}

    def ask(self, question: Callable[..., Result], single: dict[str, object]) -> Any:
        is_dimacs = self._export is not None and not suffix_among(self._export, export.SUFFIXES).startswith(".smt")
        if is_dimacs and not any(ranges_in(self._model, self._options)):
            self._require_exportable(question)
        with status_line() as update:
            progress = {"progress": lambda lower, upper: update(f"between {brief(lower)} and {brief(upper)}")}
            return ask(question, self._model, self._options | progress, single | {"--export": self._export})

    def _require_exportable(self, question: Callable[..., Any]) -> None:
        """The formula's size depends on the sample measure, which the question finds first, with no search."""
        with redirect_stdout(sys.stderr):  # a user's module may print
            table = verify.read_interface(self._model, refusals=str(self._options["refusals"]))
        self._model = table if self._model == "-" else self._model
        first = question(
            table,
            **self._options | {"timeout": 0, "recheck": "never"} | dict.fromkeys(self._options.keys() & {"against"}),
        )
        if first.upper if self._below is None else nonnegative(self._below):  # below 0, the formula is one line
            export.require_fit(first._solved)

    def export(self, result: Any) -> None:
        if self._export is not None:
            result.export(self._export, self._below)
