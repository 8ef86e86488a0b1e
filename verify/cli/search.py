import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import verify
from verify.cli.options import (
    Output,
    ask,
    output_flags_without,
    prepare_file,
    print_blocks,
    stage_bar,
    status_line,
    timeout_flag,
    together,
    unused_seed,
    workers_flag,
)
from verify.cli.pebbling_options import rule_flags
from verify.cli.usage import Choice, Group
from verify.errors import InputError, quoted
from verify.reading.files import first_repeat, json_text, write_file
from verify.rendering.report import Grid
from verify.sweeps import Sweep

_VARIABLE = re.compile(r"\s*(\S+?)(?:\s+in\b|\s*[=∈:])(.*)", re.DOTALL)
_EXITS = "Exits 0 if it holds, 1 if it is refuted, and 3 if it is undecided or a best value is not settled."
# An expression may begin with a minus sign.
_SETTINGS = {"ignore_unknown_options": True}

_goal_flags = together(
    click.argument("expression", nargs=-1, required=True, metavar="EXPRESSION"),
    click.option("--where", multiple=True, metavar="STATEMENT", help="A hypothesis; may be repeated."),
    click.option("--maximize", is_flag=True, help="The expression is a number: find its greatest value."),
    click.option("--minimize", is_flag=True, help="Find its least value."),
)
_aim_flags = together(
    click.option("--from", "from_", multiple=True, metavar="MODEL", help="Search from this model; may be repeated."),
    click.option("--family", metavar="FILE.py:NAME", help="Search only the models that this generator yields."),
)
_seed_flag = click.option("--seed", default="0", metavar="N", help="Seed of the local search. [default: 0]")
_effort_flag = click.option(
    "--effort", default="1", metavar="N", help="Work N times as long before giving up. [default: 1]"
)
_scale_flags = together(
    workers_flag,
    click.option("--scheduler", metavar="ADDRESS", help="Run the shards on this Dask cluster."),
    click.option("--state", metavar="DIR", help="Keep finished shards here, and go on from them."),
    timeout_flag,
    click.option("--table", metavar="FILE", help="Write every class with its values as CSV."),
    click.option(
        "-o", "--output", "out", metavar="FILE", help="Save what is found here, with its certificate and picture."
    ),
    click.option("--no-save", is_flag=True, help="Do not save a counterexample in the current folder."),
    output_flags_without("all"),
)


@click.group("search", cls=Group, epilog='verify search dags "points <= 2" --context 3 --max-nodes 7')
def command() -> None:
    """Find the smallest counterexample to a statement, or the best value of an expression."""


@command.command(
    context_settings=_SETTINGS,
    help="Search interfaces by rising size.\n\nThe names are m, n, gamma, D, Dinf and exact_depth, and the conditions "
    f"success, write_back, overwrite, preservation, commutation, lawful and reachable. "
    f"So are the lens laws, such as put_twice. {_EXITS}",
    epilog='verify search interfaces "Dinf <= gamma" --variables 2 --max-states 3 --starts single',
)
@_goal_flags
@click.option("--variables", metavar="M", help="The number of variables, or a range such as 2..4.")
@click.option("--max-states", metavar="N", help="The greatest size.")
@click.option("--min-states", metavar="N", help="The least size.")
@_aim_flags
@click.option(
    "--starts", type=Choice(["uniform", "single", "pairs", "worst"]), default="uniform", help="[default: uniform]"
)
@click.option("--support", metavar="N", help="The states that the worst start may use. [default: 2]")
@click.option("--run-mean", metavar="L", help="Sample after geometric runs of this mean, or a range. [default: 0]")
@click.option("--run-length", metavar="K", help="Sample the ends of runs of exactly K writes.")
@click.option("--law", multiple=True, metavar="'NAME: STATEMENT'", help="Make NAME a condition; may be repeated.")
@click.option("--no-gallery", "gallery", flag_value=False, default=True, help="Start no local search from the gallery.")
@_effort_flag
@_seed_flag
@_scale_flags
def interfaces(**flags: Any) -> int:
    return _search(verify.search_interfaces, flags, [".json", ".toml", ".csv"])


@command.command(
    context_settings=_SETTINGS,
    help="Search DAGs by rising size.\n\nThe names are n, edges, sources, sinks, indegree, outdegree, depth, C, "
    f"min_calls, min_transfers and points, and the condition connected. {_EXITS}",
    epilog='verify search dags "points <= 2" --context 3 --max-nodes 7 --where "sinks == 1"',
)
@_goal_flags
@click.option("--max-nodes", metavar="N", help="The greatest size.")
@click.option("--min-nodes", metavar="N", help="The least size.")
@_aim_flags
@click.option("--context", metavar="C", help="Slots of context, or a range such as 3..5.")
@rule_flags
@_effort_flag
@_seed_flag
@_scale_flags
def dags(**flags: Any) -> int:
    return _search(verify.search_dags, flags, [".json"])


@command.command(
    context_settings=_SETTINGS,
    help=f"Decide a statement about numbers. {_EXITS}",
    epilog="""verify search formula "(1-e)**(-k) <= 1 + 2*k*e" --var 'e in (0, 1/10)' --var 'k in 1..20'""",
)
@_goal_flags
@click.option("--var", multiple=True, metavar="'x in RANGE'", help="(0, 1] for reals, or 2..100 for integers.")
@_effort_flag
@timeout_flag
@unused_seed
@click.option("--workers", expose_value=False, hidden=True)  # a formula takes one process
@output_flags_without("all", "certificate", "plot")
def formula(var: tuple[str, ...], **flags: Any) -> int:
    output, pairs = Output.taken_from(flags), []
    for text in var:
        if not (match := _VARIABLE.fullmatch(text)):
            raise InputError(f"--var: write it like 'x in (0, 1)' or 'k in 2..100', not {quoted(text)}")
        pairs.append((match[1], match[2]))
    if (twice := first_repeat(name for name, _ in pairs)) is not None:
        raise InputError(f"--var: {quoted(twice)} is repeated")
    with status_line() as update:
        flags |= {"variables": dict(pairs), "progress": lambda count: update(f"{count:,} points and boxes")}
        result = _asked(verify.search_formula, flags, {})
    return output.deliver(result)


def _asked(question: Callable[..., Any], flags: dict[str, Any], single: dict[str, object]) -> Any:
    """`single` holds the flags that a range excludes."""
    words, hypotheses = flags.pop("expression"), flags.pop("where")
    if len(words) > 1:
        raise InputError(f"{quoted(words[1])} is one argument too many; put the expression in quotes")
    where = " and ".join(f"({text})" for text in hypotheses) if len(hypotheses) > 1 else next(iter(hypotheses), None)
    return ask(question, words[0], flags | {"where": where}, single)


def _search(question: Callable[..., Any], flags: dict[str, Any], suffixes: Sequence[str]) -> int:
    output, (table, out, no_save) = Output.taken_from(flags), (flags.pop(key) for key in ("table", "out", "no_save"))
    if output.certificate == "-":
        raise InputError("--certificate needs a file, since a search may find nothing to certify")
    prepare_file(table)
    prepare_file(out, suffixes)
    single = {"--table": table, "--output": out, "--certificate": output.certificate, "--state": flags["state"]}
    with stage_bar() as progress:
        result = _asked(question, flags | {"table": table is not None, "progress": progress}, single)
    if isinstance(result, Sweep):
        return output.deliver(result)
    replace(output, certificate=None, plot=None).deliver(result)
    if table is not None:
        result.write_table(table)
        if any(size.status == "unfinished" for size in result.sizes):
            click.echo("verify: the search did not end, so the table lacks some classes", err=True)
    if result._witness and out is None and output.is_report and not (no_save or flags["maximize"] or flags["minimize"]):
        # The name comes from the content, so it replaces no other file.
        out = (
            f"counterexample-{hashlib.sha256(json_text(result.certificate()['problem']).encode()).hexdigest()[:8]}.json"
        )
    stem = out and str(Path(out).with_suffix(""))
    files = {
        out: result.save,
        output.certificate or (stem and f"{stem}.certificate.json"): lambda path: write_file(
            path, json_text(result.certificate())
        ),
        output.plot or (stem and f"{stem}.svg"): result.plot,
    }
    if result._witness is None:
        if any(files):
            click.echo("verify: nothing was found, so nothing is saved", err=True)
    elif saved := [path for path in files if path]:
        for path in saved:
            files[path](path)
        if output.is_report:
            print_blocks([Grid([], [["saved", path] for path in saved])], gap=True)
    return int(result._exit_code)
