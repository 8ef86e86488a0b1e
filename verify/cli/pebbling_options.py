"""What the commands about DAGs share."""

import sys
from dataclasses import dataclass
from typing import Any

import click

from verify import figures
from verify.cli.options import Output, prepare_file, print_blocks, timeout_flag, together
from verify.errors import InputError
from verify.pebbling.schedules import Schedule
from verify.pebbling.setting import INPUTS
from verify.pebbling.tasks import ENGINES

DAG_HELP = """DAG is a family such as bitrev:8, a Python object such as file.py:graph, or a file (- for stdin):
JSON, DOT, GraphML, an edge list, kthlist, DIMACS or hyperDAG."""

rule_flags = together(
    click.option("--memory", metavar="S", help="Slots of memory. [default: unbounded]"),
    click.option(
        "--inputs",
        type=click.Choice(INPUTS),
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
solver_flags = together(
    click.option("--engine", type=click.Choice(ENGINES), default="auto", help="The solver. [default: auto]"),
    timeout_flag,
    click.option("--seed", metavar="N", expose_value=False, hidden=True),  # scripts may pass it; nothing here is random
)
schedule_flags = together(
    click.option("--schedule", "steps", is_flag=True, help="List the schedule step by step."),
    click.option("--timeline", metavar="FILE", help="Draw what sits in context and memory: .svg, .png or .pdf."),
)


@dataclass(frozen=True)
class ScheduleOutput:
    steps: bool
    timeline: str | None

    @classmethod
    def taken_from(cls, flags: dict[str, Any], output: Output) -> "ScheduleOutput":
        wanted = cls(flags.pop("steps"), flags.pop("timeline"))
        prepare_file(wanted.timeline, figures.SUFFIXES)
        if wanted.steps and not output.is_report:
            raise InputError("--schedule adds to the report for people; --json has the moves already")
        return wanted

    @property
    def single(self) -> dict[str, object]:
        return {"--schedule": self.steps or None, "--timeline": self.timeline}

    def deliver(self, schedule: Schedule | None) -> None:
        if schedule is None:
            if self.timeline is not None:
                click.echo("verify: there is no schedule to draw", file=sys.stderr)
            return
        if self.steps:
            print_blocks(schedule._blocks(None), gap=True)
        if self.timeline is not None:
            schedule.plot(self.timeline)
