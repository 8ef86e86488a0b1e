import sys
from contextlib import redirect_stdout
from typing import Any

import click

import verify
from verify.cli.options import (
    Output,
    ask,
    encoding_flag,
    gallery_names,
    output_flags,
    prepare_file,
    status_line,
    workers_flag,
)
from verify.cli.pebbling_options import (
    DAG_HELP,
    ScheduleOutput,
    bounds_status,
    context_flag,
    graph_flags,
    order_flag,
    price_flags,
    rule_flags,
    schedule_flags,
    solver_flags,
    weight_flags,
)
from verify.cli.usage import Command
from verify.errors import InputError, counted, located
from verify.exact import whole
from verify.pebbling import export
from verify.pebbling.game import Game
from verify.pebbling.rules import Rules
from verify.sweeps import ranges_in

_HELP = f"""Find all the best trade-offs between calls and transfers for a DAG, each with a schedule.

{DAG_HELP} A range (--context 3..8, pyramid:2..5) gives a table. Exits 3 if it has bounds only."""


@click.command(
    "frontier", cls=Command, help=_HELP, epilog="verify frontier bitrev:8 --context 3 --memory 2 --inputs stream"
)
@click.argument("dag", shell_complete=gallery_names("dag"))
@context_flag(required=True)
@rule_flags
@weight_flags
@graph_flags
@price_flags
@schedule_flags
@order_flag
@click.option("--point", metavar="K", help="Show the Kth point's schedule. [default: the cheapest, or the first]")
@solver_flags
@workers_flag
@click.option("--export", metavar="FILE", help="Write 'can that point lose a transfer?' as .cnf.")
@click.option("--export-budget", nargs=2, metavar="CALLS TRANSFERS", help="Export 'is this enough?' instead.")
@encoding_flag
@output_flags
def command(dag: str, point: str | None, export_budget: tuple[str, str] | None, **flags: Any) -> int:
    output = Output.taken_from(flags)
    schedule, formula = ScheduleOutput.taken_from(flags, output), flags.pop("export")
    prepare_file(formula, export.SUFFIXES)
    if export_budget and formula is None:
        raise InputError("--export-budget needs --export FILE")
    if formula is not None and any(flags[name] for name in ("weighted", "weights", "size_from", "cost_from", "price")):
        raise InputError(f"--export: {export.UNWEIGHTED}")
    with located("--export-budget"):
        budget = list(map(whole, export_budget or ()))
    with located("--point"):
        number = None if point is None else whole(point, 1)
    single = {"--certificate": output.certificate, "--export": formula, "--point": point} | schedule.single
    subject = dag if formula is None or any(ranges_in(dag, flags)) else _exportable(dag, flags, budget)
    with status_line() as update:
        result = ask(
            verify.frontier, subject, flags | {"progress": lambda *bounds: update(bounds_status(*bounds))}, single
        )
    code = output.deliver(result)
    if isinstance(result, verify.Frontier):
        if number is not None and 0 < len(result.points) < number:
            raise InputError(f"--point: {number} is past the {counted(len(result.points), 'point')} found")
        chosen = result.cheapest if number is None or not result.points else result.points[number - 1]
        schedule.deliver(chosen)
        if formula is not None:
            result.export(formula, *(budget or ([int(chosen.calls)] if chosen else [])))
    return code


def _exportable(name: str, flags: dict[str, Any], budget: list[int]) -> verify.Dag:
    """Read the DAG, and refuse it before the search if its formula is too large even with the fewest calls."""
    with redirect_stdout(sys.stderr):  # a user's module may print
        dag = verify.read_dag(name, **{key: flags.pop(key) for key in ("reverse", "branch", "dim")})
    game = Game(
        dag.parents, Rules.read(*(flags[key] for key in ("context", "memory", "inputs", "recompute", "sliding")))
    )
    export.require_fit(game, budget[0] if budget else game.compulsory[0])
    return dag
