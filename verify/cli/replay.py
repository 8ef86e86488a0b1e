from dataclasses import replace
from typing import Any

import click

import verify
from verify.cli.options import (
    Output,
    ask,
    encoding_flag,
    gallery_names,
    max_memory_flag,
    output_flags,
    recheck_flag,
    status_line,
    unused_seed,
)
from verify.cli.pebbling_options import (
    DAG_HELP,
    ScheduleOutput,
    bounds_status,
    context_flag,
    graph_flags,
    order_flag,
    prepare_order,
    price_flags,
    rule_flags,
    schedule_flags,
    weight_flags,
)
from verify.cli.usage import Choice, Command
from verify.errors import InputError, printable
from verify.pebbling.scoring import EVICTIONS

_HELP = f"""Score your own schedule: its first illegal move, or its cost and how far that lies from the frontier.

{DAG_HELP}

SCHEDULE is a file with a move on each line (load a, compute b, compute c over b), a JSON list of moves, or what
`verify frontier --json` writes. Or it is only an order of computes, which --evict completes: one name a line, or a
JSON object with each node's rank.

With no SCHEDULE, DAG is a trace that holds both: spans with links, or the CSV of `verify run --trace`.

Exits 1 if it is illegal, and 3 if the optimal evictions are not settled."""


@click.command(
    "replay",
    cls=Command,
    help=_HELP,
    epilog="verify models --copy gallery && "
    "verify replay incident gallery/runs/incident.txt --context 10000 --weighted",
)
@click.argument("dag", shell_complete=gallery_names("dag"))
@click.argument("schedule", required=False)
@context_flag(required=True)
@rule_flags
@weight_flags
@graph_flags
@click.option("--evict", type=Choice(EVICTIONS), help="How to complete an order. [default: optimal]")
@click.option("--point", metavar="K", help="Of a saved frontier, take the Kth. [default: the cheapest, or the first]")
@price_flags
@schedule_flags
@order_flag
@click.option(
    "--timeout", default="10", metavar="SECONDS", help="Stop then, with the best answer so far. [default: 10]"
)
@max_memory_flag
@recheck_flag
@unused_seed
@encoding_flag
@output_flags
def command(dag: str, order: str | None, **flags: Any) -> int:
    output = Output.taken_from(flags)
    steps = ScheduleOutput.taken_from(flags, output)
    prepare_order(order, in_place=True)
    single = steps.single | {"--certificate": output.certificate, "--output": order}
    single["stdin"] = "-" if "-" in (dag, flags["schedule"]) else None  # each row reads its files again
    graph: Any = dag
    if flags["schedule"] is None or flags["schedule"] == dag != "-":
        try:
            graph, flags["schedule"] = verify.read_trace(dag)
        except InputError as error:
            raise InputError(f"SCHEDULE is missing, and DAG is no trace that holds one: {error}") from None
    with status_line() as update:
        result = ask(verify.replay, graph, flags | {"progress": lambda *bounds: update(bounds_status(*bounds))}, single)
    if not isinstance(result, verify.Replay):
        return output.deliver(result)
    if result.comparison is None:
        if unwritten := [path for path in (output.plot, output.certificate, order) if path is not None]:
            click.echo(f"verify: with nothing to compare, {printable(unwritten[0])} is not written", err=True)
        output, order = replace(output, plot=None, certificate=None), None
    code = output.deliver(result)
    steps.deliver(result.schedule)
    if order is not None:
        result.write_order(order)
    return code
