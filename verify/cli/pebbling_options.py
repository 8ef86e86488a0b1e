"""What the commands about DAGs share."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import click

from verify.cli.options import (
    Output,
    max_memory_flag,
    prepare_file,
    print_blocks,
    recheck_flag,
    timeout_flag,
    together,
    unused_seed,
)
from verify.cli.usage import Choice
from verify.errors import InputError, counted
from verify.pebbling.game import Paid
from verify.pebbling.results.schedule import Schedule
from verify.pebbling.rules import INPUTS
from verify.pebbling.tasks import ENGINES
from verify.rendering import figures

DAG_HELP = """DAG is a family such as bitrev:8, a Python object such as file.py:graph, or a file (- for stdin):
JSON, DOT, GraphML, Mermaid, ONNX, an edge list, kthlist, DIMACS or hyperDAG."""

graph_flags = together(
    click.option("--reverse", is_flag=True, help="The arrows lead from a target to what it needs."),
    click.option("--branch", metavar="FROM=TO", multiple=True, help="Take this conditional edge, and not the others."),
    click.option("--dim", metavar="NAME=N", multiple=True, help="Set a symbolic dimension of an ONNX model."),
)
rule_flags = together(
    click.option("--memory", metavar="S", help="Slots of memory, or its size. [default: unbounded]"),
    click.option(
        "--inputs",
        type=Choice(INPUTS),
        default="memory",
        help="Sources start in memory, arrive once in order, or are computed. [default: memory]",
    ),
    click.option(
        "--no-recompute",
        "recompute",
        is_flag=True,
        callback=lambda context, flag, given: not given,
        help="Compute no node twice.",
    ),
    click.option("--sliding", is_flag=True, help="A result may take the slot of an operand."),
)
weight_flags = together(
    click.option("--weighted", is_flag=True, help="Use each node's size and cost."),
    click.option("--weights", metavar="FILE", help="Take them from a CSV headed node,size,cost."),
    click.option(
        "--size-from", metavar="NAME", help="The attribute or column of sizes; in a hyperDAG, as hyperedge:2."
    ),
    click.option("--cost-from", metavar="NAME", help="That of costs; in a hyperDAG, as node:2."),
)
money_flag = click.option(
    "--price", metavar="IN,OUT", help="Of a million tokens read and written: a call costs money, by the sizes."
)
price_flags = together(
    click.option("--call-price", metavar="P", help="Of a call: take the cheapest point. [default: 1]"),
    click.option(
        "--transfer-price",
        metavar="P",
        help="Of a transfer, likewise; with --price, of a million. [default: 1; with --price, 0]",
    ),
    money_flag,
)
context_flag = partial(click.option, "--context", metavar="C", help="Slots of context, or its size, as 1.5k or 8MiB.")
solver_flags = together(
    click.option("--engine", type=Choice(ENGINES), default="auto", help="The solver. [default: auto]"),
    recheck_flag,
    timeout_flag,
    max_memory_flag,
    unused_seed,
)
order_flag = click.option(
    "-o", "--output", "order", metavar="FILE", help="Write the best order found: .json with priorities, .onnx, or text."
)
schedule_flags = together(
    click.option("--moves", "steps", is_flag=True, help="List the schedule step by step."),
    click.option("--timeline", metavar="FILE", help="Draw what sits in context and memory: .svg, .png or .pdf."),
)


def bounds_status(lower: Sequence[Paid], points: Sequence[Paid]) -> str:
    doubtful = [corner for corner in lower if corner not in points]
    found = f"{counted(len(points), 'point')}, the last {points[-1]}" if points else "no schedule yet"
    return f"{found}; still open from {doubtful[0]}" if doubtful else found


def prepare_order(path: str | None, in_place: bool = False) -> None:
    if path == "-":
        raise InputError("-o needs a file, as the report takes stdout; --json has the order too")
    prepare_file(path, in_place=in_place)


@dataclass(frozen=True)
class ScheduleOutput:
    steps: bool
    timeline: str | None
    order: str | None = None

    @classmethod
    def taken_from(cls, flags: dict[str, Any], output: Output) -> "ScheduleOutput":
        wanted = cls(flags.pop("steps"), flags.pop("timeline"), flags.pop("order", None))
        prepare_order(wanted.order)
        prepare_file(wanted.timeline, figures.SUFFIXES)
        if wanted.steps and not output.is_report:
            raise InputError("--moves adds to the report for people; --json has the moves already")
        return wanted

    @property
    def single(self) -> dict[str, object]:
        return {"--moves": self.steps or None, "--timeline": self.timeline, "--output": self.order}

    def deliver(self, schedule: Schedule | None) -> None:
        if schedule is None:
            if self.timeline is not None:
                click.echo("verify: there is no schedule to draw", file=sys.stderr)
            if self.order is not None:
                click.echo("verify: there is no schedule to write", file=sys.stderr)
            return
        if self.order is not None:
            schedule.write_order(self.order)
        if self.steps:
            print_blocks(schedule._blocks(None), gap=True)
        if self.timeline is not None:
            schedule.plot(self.timeline)
