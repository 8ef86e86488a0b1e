from dataclasses import replace
from typing import Any

import click

import verify
from verify.cli.options import Output, ask, encoding_flag, gallery_names, output_flags, status_line
from verify.cli.pebbling_options import (
    DAG_HELP,
    ScheduleOutput,
    graph_flags,
    order_flag,
    rule_flags,
    schedule_flags,
    solver_flags,
    weight_flags,
)
from verify.cli.usage import Command

_HELP = f"""Find the least context with which a DAG can be evaluated.

{DAG_HELP} A range (--memory 0..4, pyramid:2..5) gives a table. Exits 3 if it has bounds only."""


@click.command("capacity", cls=Command, help=_HELP, epilog="verify capacity pyramid:4 --memory 0 --inputs free")
@click.argument("dag", shell_complete=gallery_names("dag"))
@rule_flags
@weight_flags
@graph_flags
@schedule_flags
@order_flag
@solver_flags
@encoding_flag
@output_flags
def command(dag: str, **flags: Any) -> int:
    output = Output.taken_from(flags)
    schedule = ScheduleOutput.taken_from(flags, output)
    with status_line() as update:
        progress = {"progress": lambda lower, upper: update(f"between {lower} and {upper or '?'}")}
        result = ask(verify.capacity, dag, flags | progress, {"--certificate": output.certificate} | schedule.single)
    if not isinstance(result, verify.Capacity):
        return output.deliver(result)
    code = replace(output, plot=None).deliver(result)
    schedule.deliver(result.schedule)
    ScheduleOutput(False, output.plot).deliver(result.schedule)
    return code
