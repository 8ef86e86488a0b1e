"""The commands under `verify cost`."""

from typing import Any

import click

from verify import costs
from verify.cli import cost_options as flag
from verify.cli.cost_options import answer
from verify.cli.options import (
    RUN_EXAMPLE,
    Output,
    encoding_flag,
    output_flags_without,
    prepare_file,
    recheck_flag,
    timeout_flag,
)
from verify.cli.usage import Group
from verify.errors import InputError

_WITNESS = "--steps 1020 --error 5% --check-cost 0.2 --false-accept 1% --false-reject 5%"


@click.group("cost", cls=Group, epilog="verify cost checkpoint --steps 1000 --error 1% --check-cost 3")
def command() -> None:
    """Plan how to vote, check and checkpoint a chain of unreliable calls, or charge a real run.

    Costs are in model calls. A range, such as --check-cost 1..8, gives a table.
    """


@command.command(
    epilog="verify cost checkpoint --steps 1000 --error 1% --check-cost 3 --derive\n"
    "verify cost checkpoint --mtbf 900 --check-cost 3 --restart-cost 30"
)
@flag.chain
@click.option("--mtbf", metavar="T", help="Mean time between crashes, in place of --error.")
@flag.check("a segment", required=True)
@flag.faults
@flag.transfers
@flag.budget
@flag.interval
@flag.hazard
@click.option("--derive", "derivation", is_flag=True, help="Derive the optimum, and check each step.")
@recheck_flag
@flag.closing
def checkpoint(**flags: Any) -> int:
    """Cut a chain into segments that are checked and redone.

    With --error, failures are silent until the next check. With --mtbf, they stop the job at once: costs are then
    times, a step takes one unit, and --steps may be left out.
    """
    return answer(costs.checkpoint, flags)


@command.command(epilog=f"verify cost retry {_WITNESS} --failure 1%")
@flag.chain
@flag.check("a step", required=True)
@flag.faults
@flag.short_circuit
@flag.budget
@flag.checks
@recheck_flag
@flag.closing
def retry(**flags: Any) -> int:
    """Retry each step until enough checks accept it."""
    return answer(costs.retry, flags)


@command.command(epilog=f"verify cost joint {_WITNESS} --segment-check-cost 2")
@flag.chain
@flag.check("a step", required=True)
@flag.segment_check(required=True)
@flag.faults
@flag.short_circuit
@flag.transfers
@flag.budget
@flag.checks
@flag.interval
@flag.hazard
@recheck_flag
@flag.closing
def joint(**flags: Any) -> int:
    """Tune local checks and segment rollback together."""
    return answer(costs.joint, flags)


@command.command(epilog="verify cost vote --steps 1000 --error 10% --failure 1%")
@flag.chain
@flag.alternatives
@flag.budget
@click.option("--votes", metavar="M", help="Price this many votes instead.")
@flag.simulation
@timeout_flag
@output_flags_without("certificate")
def vote(**flags: Any) -> int:
    """Take the plurality of enough samples at each step."""
    return answer(costs.vote, flags)


@command.command(epilog=f"verify cost plan {_WITNESS} --segment-check-cost 2 --failure 1%")
@click.argument("forecast", required=False)
@flag.chain
@flag.budget
@flag.check("a step", required=False)
@flag.segment_check(required=False)
@flag.faults
@flag.short_circuit
@flag.transfers
@flag.alternatives
@click.option("--whole-cost", metavar="C", help="Cost of the whole task in one call. [default: that of its steps]")
@click.option("--whole-error", metavar="E", help="Its chance to fail. [default: that of its steps]")
@click.option("--from-trace", metavar="TRACE", help="Estimate the rates that are not given.")
@click.option("--per-step", is_flag=True, help="Estimate an error rate for each step.")
@click.option("--validate", metavar="TRACE", help="Test the plan, or the saved FORECAST, against these runs.")
@flag.attributes
@flag.evaluation
@click.option("--drift/--no-drift", default=None, help="Find how far inputs may move. [default: if that is quick]")
@click.option("-o", "--output", "path", metavar="FILE", help="Save the forecast as JSON.")
@flag.simulation
@timeout_flag
@output_flags_without("certificate")
def plan(
    forecast: str | None,
    validate: str | None,
    path: str | None,
    attributes: dict[str, str],
    evaluation: str | None,
    **flags: Any,
) -> int:
    """Compare all policies, and choose the cheapest within a budget.

    With --validate, exits 1 if the runs depart from the forecast.
    """
    prepare_file(path)
    if flags["from_trace"] is not None:
        flags["from_trace"] = costs.trace(flags["from_trace"], attributes=attributes, evaluation=evaluation)
    if forecast is None and flags["failure"] is None:
        raise InputError("--failure: give the budget, such as 1%")
    if validate is None:
        if forecast is not None:
            raise InputError("a saved forecast goes with --validate TRACE")
        return answer(costs.plan, flags, path)
    output = Output.taken_from(flags)
    given = [name for name, value in flags.items() if value not in (None, False)]
    if output.plot or path or (forecast is not None and given):
        raise InputError("--validate goes with a saved forecast or the flags of a plan, and draws and saves nothing")
    made = forecast or costs.plan(**flag.arguments(flags | {"drift": False}))
    return output.deliver(costs.validate(made, costs.trace(validate, attributes=attributes, evaluation=evaluation)))


@command.command(epilog="verify cost traffic --steps 64 --block-tokens 200 --prompt-tokens 500")
@click.option("--steps", required=True, metavar="N", help="Steps of the chain.")
@click.option("--block-tokens", required=True, metavar="B", help="Tokens of each result.")
@click.option("--prompt-tokens", metavar="P", help="Tokens of the fixed prompt. [default: 0]")
@click.option("--step-tokens", metavar="U", help="Tokens of each step's own instructions. [default: 0]")
@click.option("--dependencies", metavar="D", help="Results that a step reads. [default: 1]")
@click.option("--cache-price", metavar="SHARE", help="Of a cached token against a fresh one. [default: 10%]")
@timeout_flag
@output_flags_without("certificate")
def traffic(**flags: Any) -> int:
    """Count the input tokens of two ways of prompting."""
    return answer(costs.traffic, flags)


@command.command(
    epilog=f"{RUN_EXAMPLE} --trace calls.csv && verify cost trace calls.csv\n"
    "verify cost trace spans.jsonl --price 'gpt-*=2.5,10,1.25'"
)
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--price", multiple=True, metavar="MODEL=IN,OUT[,CACHED[,WRITE]]", help="Of a million tokens; may be repeated."
)
@click.option("--prices", metavar="FILE", help="The same as TOML, JSON or CSV, or LiteLLM's. [default: list prices]")
@click.option("--verifier-price", metavar="P", help="Of a verifier call, besides its tokens.")
@click.option("--tool-price", metavar="P", help="Of a tool call.")
@flag.attributes
@flag.evaluation
@click.option(
    "--cache",
    type=click.Choice(["inside", "outside"]),
    help="Whether input counts include cached tokens. [default: as each model's calls show]",
)
@timeout_flag
@encoding_flag
@output_flags_without("certificate", "plot")
def trace(paths: tuple[str, ...], price: tuple[str, ...], prices: str | None, **flags: Any) -> int:
    """Charge a real run, and estimate its error rates.

    A FILE (- for stdin) holds OpenTelemetry spans or logs, responses of OpenAI, Anthropic or Gemini, an export of
    Langfuse or LangSmith, or a CSV with a row for each call.
    """
    output, table = Output.taken_from(flags), flag.price_table(prices, price)
    return output.deliver(flag.asked(costs.trace, flags | {"path": paths, "prices": table}))
