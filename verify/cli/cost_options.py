"""The flags of `verify cost`, and the way from them to a call."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from verify.cli.options import (
    Function,
    Output,
    ask,
    encoding_flag,
    output_flags,
    timeout_flag,
    together,
    without_subject,
)
from verify.costs.rates import read_rates
from verify.costs.traces.prices import PRICES, Price, read_prices
from verify.errors import InputError, Interrupted, located, quoted
from verify.reading.specs import parse_range


def _mapping(context: object, flag: object, words: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in word for word in words):
        raise InputError("--attribute: write FIELD=NAME, such as correct=my.truth")
    return {field: name for field, _, name in (word.partition("=") for word in words)}


chain = together(
    click.option("--steps", metavar="N", help="Steps of the chain."),
    click.option("--error", metavar="E", help="Chance that a call errs, or E1,E2,... for each step."),
    click.option("--errors", metavar="FILE", help="A rate for each step: one a line, or a CSV column 'error'."),
    encoding_flag,
)
faults = together(
    click.option("--missed", metavar="SHARE", help="Of errors, that every check misses. [default: 0]"),
    click.option("--restart-cost", metavar="C", help="Of each retry or rollback. [default: 0]"),
)
budget = click.option("--failure", metavar="D", help="The budget: the highest chance of a wrong result.")
transfers = click.option("--transfer-price", metavar="P", help="Of loading or storing a checkpoint. [default: 0]")
short_circuit = click.option("--short-circuit", is_flag=True, help="Stop checking at the first rejection.")
checks = click.option("--checks", metavar="T", help="Price this many checks of a step instead.")
interval = click.option("--interval", metavar="K", help="Price a check every K steps instead.")
hazard = click.option("--hazard", nargs=2, metavar="LOW HIGH", help="Bound the cost under dependent errors.")
alternatives = click.option("--alternatives", metavar="A", help="Wrong answers that votes spread over. [default: 1]")
attributes = click.option(
    "--attribute",
    "attributes",
    multiple=True,
    callback=_mapping,
    metavar="FIELD=NAME",
    help="Where a trace keeps a field.",
)
evaluation = click.option("--evaluation", metavar="NAME", help="Whose verdicts count, where calls have several.")
simulation = together(
    click.option("--simulate", is_flag=True, help="Run the policy on random draws."),
    click.option("--runs", metavar="N", help="So many times. [default: 10,000, or fewer if they are long]"),
    click.option("--seed", metavar="N", help="Seed of the draws. [default: 0]"),
)
closing = together(simulation, timeout_flag, output_flags)


def check(of: str, required: bool) -> Callable[[Function], Function]:
    return together(
        click.option("--check-cost", required=required, metavar="C", help=f"Of a check of {of}."),
        click.option("--false-accept", metavar="A", help="Chance that it accepts an error. [default: 0]"),
        click.option("--false-reject", metavar="R", help="Chance that it rejects a right result. [default: 0]"),
    )


def segment_check(required: bool) -> Callable[[Function], Function]:
    return together(
        click.option("--segment-check-cost", required=required, metavar="C", help="Of a check of a segment."),
        click.option("--segment-false-accept", metavar="A", help="As for a step. [default: 0]"),
        click.option("--segment-false-reject", metavar="R", help="As for a step. [default: 0]"),
        click.option("--segment-missed", metavar="SHARE", help="Of errors, that it misses too. [default: --missed]"),
    )


def arguments(flags: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in flags.items() if value is not None}
    if "runs" in given:
        given["simulate"] = given.pop("runs")
    if "errors" not in flags:
        return given
    if "errors" in given:
        if "error" in given:
            raise InputError("give --error or --errors, not both")
        given["error"] = read_rates(given.pop("errors"))
    elif "," in given.get("error", ""):
        if re.fullmatch(r"0,\d+%?", given["error"]):
            raise InputError("--error: commas part the rates of steps; write a decimal with a point")
        given["error"] = given["error"].split(",")
    if not given.keys() & {"error", "from_trace", "mtbf"}:
        crashes = ", or --mtbf for failures that stop the job at once" * ("mtbf" in flags)
        raise InputError(f"--error: give the chance that a call errs, such as 5%{crashes}")
    return {"steps": None} | given


def price_table(path: str | None, words: tuple[str, ...]) -> dict[str, Price]:
    table = read_prices(Path(path)) if path else {}
    with located("--price"):
        for word in words:
            model, equals, numbers = word.rpartition("=")
            if not equals or not 2 <= len(values := numbers.split(",")) <= 4:
                raise InputError(f"write MODEL=INPUT,OUTPUT, not {quoted(word)}")
            table |= read_prices({model: dict(zip(PRICES, values, strict=False))})
    return table


def asked(question: Callable[..., Any], given: dict[str, Any], single: dict[str, object] | None = None) -> Any:
    """With `single`, which holds what a range excludes, the question may have ranges."""
    if single is not None and any(map(parse_range, given.values())):
        return ask(without_subject(question), "", given, single)
    try:
        return without_subject(question)("", **given)
    except Interrupted as stop:
        return stop.result


def answer(question: Callable[..., Any], flags: dict[str, Any], path: str | None = None) -> int:
    output = Output.taken_from(flags)
    result = asked(question, arguments(flags), {"-o": path, "--certificate": output.certificate})
    code = output.deliver(result)
    if path is not None:
        result.save(path)
    return code
