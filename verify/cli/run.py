import sys
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import verify
from verify.cli.options import RUN_EXAMPLE, Output, ask, encoding_flag, gallery_names, output_flags, prepare_file
from verify.cli.pebbling_options import context_flag, graph_flags, money_flag, rule_flags, weight_flags
from verify.cli.usage import Command
from verify.errors import InputError, Interrupted
from verify.machine.journal import digest
from verify.machine.programs.catalogue import PROGRAMS, run_program
from verify.sweeps import ranges_in

_HELP = """Evaluate a DAG with your own function, within C and S; or run one of the paper's programs by name.

The oracle is called as oracle(node, {predecessor: value}). A stopped run goes on, without paying again, when the same
command is given again. Exits 1 if the run fails, and 3 if it is stopped. `verify models` lists the programs."""
_EXAMPLES = f"verify run tiled-grid:n=32,C=3..12 --plot grid.svg\n{RUN_EXAMPLE}"


@click.command("run", cls=Command, help=_HELP, epilog=_EXAMPLES)
@click.argument("target", metavar="DAG|PROGRAM", shell_complete=gallery_names("dag", "program"))
@click.option("--oracle", metavar="FILE.py:NAME", help="The function that computes a node.")
@click.option("--values", metavar="FILE", help="A JSON object with the value of each source.")
@context_flag(required=False)
@rule_flags
@weight_flags
@graph_flags
@click.option("--call-price", metavar="P", help="Of a call: take the cheapest point. [default: the fewest calls]")
@click.option("--transfer-price", metavar="P", help="Of a transfer, likewise; with --price, of a million.")
@money_flag
@click.option("--schedule", metavar="FILE", help="Take a saved schedule, or an order, as `verify replay` does.")
@click.option("--check", metavar="FILE.py:NAME", help="Retry a node until check(node, inputs, value) is true.")
@click.option("--policy", metavar="FILE", help="On a chain, follow the plan that `verify cost plan -o` saved.")
@click.option("--segment-check", metavar="FILE.py:NAME", help="Its check(last, {first: value}, value) of a segment.")
@click.option("--max-attempts", metavar="N", help="At one node or segment. [default: 10]")
@click.option("--max-calls", metavar="N", help="Pay for no more calls and checks than this.")
@click.option("--concurrency", metavar="N", help="Overlap up to N calls, where the context has room. [default: 1]")
@click.option("--retries", metavar="N", help="Repeat a call that raises, after longer and longer waits. [default: 0]")
@click.option("--call-timeout", metavar="SECONDS", help="Give up on a call then, as if it had raised.")
@click.option("--allow-divergence", is_flag=True, help="Go on, and say so, if a recomputed node differs.")
@click.option("--journal", metavar="FILE", help="Keep paid results here. [default: a file that goes on success]")
@click.option("--trace", metavar="FILE", help="Write the calls as a CSV for `verify cost trace` and `replay`.")
@click.option("--timeout", metavar="SECONDS", help="Stop the search for a schedule then. [default: 10]")
@click.option("--seed", metavar="N", help="Seed of a program that draws its input.")
@encoding_flag
@output_flags
def command(target: str, seed: str | None, **flags: Any) -> int:
    output, name = Output.taken_from(flags), target.partition(":")[0]
    is_program = name in PROGRAMS and not Path(target).is_file()
    if output.certificate is not None and (is_program or flags["policy"] is not None):
        raise InputError("--certificate: it holds the schedule of a DAG, and a program or a --policy follows none")
    if is_program:
        source = click.get_current_context().get_parameter_source
        if stray := [flag for flag in flags if source(flag) is ParameterSource.COMMANDLINE and flag != "timeout"]:
            raise InputError(
                f"{name} is a program: it takes parameters after a colon, and no --{stray[0].replace('_', '-')}"
            )
        if output.plot and not any(ranges_in(target, {})):
            raise InputError("--plot draws a range, such as tiled-grid:C=3..12")
        seeded = {"seed": seed} if seed and "seed" in PROGRAMS[name].parameters else {}
        return output.deliver(ask(_program, target, seeded | {"timeout": flags["timeout"]}, {}))
    if flags["oracle"] is None or flags["context"] is None:
        verify.read_dag(target, reverse=flags["reverse"], branch=flags["branch"], dim=flags["dim"])
        raise InputError("a DAG needs --oracle and --context")
    if output.plot:
        raise InputError("--plot draws a program over a range; `verify frontier --timeline` draws a schedule")
    prepare_file(trace := flags.pop("trace"))
    options = {flag: value for flag, value in flags.items() if value is not None}
    passing = None if "journal" in options else options.setdefault("journal", _journal_of(target, options))
    if trace is not None and Path(trace).resolve() == Path(options["journal"]).resolve():
        raise InputError("--trace and --journal name one file")
    trace = trace and Path(trace).absolute()  # an oracle may change the folder
    try:
        with redirect_stdout(sys.stderr):  # the user's functions may print
            result = verify.run(target, **options)
    except Interrupted as stop:
        result = stop.result
    spent = passing if result.status == "finished" else None
    if output.certificate is not None and result.status != "finished":
        click.echo("verify: the run has not finished, so no certificate is written", err=True)
        output = replace(output, certificate=None, as_json=output.as_json or output.certificate == "-")
    code = output.deliver(replace(result, journal=None) if spent else result)
    if trace is not None:
        result.write_trace(trace)
    if spent:  # only now, when nothing can be lost any more
        spent.unlink(missing_ok=True)
    return code


def _program(name: str, timeout: str | None = None, **parameters: Any) -> Any:
    """Half a run measures nothing, so the timeout holds only between the rows of a range."""
    return run_program(name, **parameters)


def _journal_of(dag: str, options: dict[str, Any]) -> Path:
    """A file for this question alone, so that another run's success does not remove it."""
    values = Path(options.get("values", ""))
    asked = [dag, *(options.get(key) for key in ("oracle", "check", "segment_check", "policy"))]
    asked += [[key, options[key]] for key in ("reverse", "branch", "dim") if options[key]]
    with suppress(OSError):
        asked.append(values.read_bytes().hex() if values.is_file() else None)
    return Path(f"verify-run-{digest(asked)[:8]}.journal").absolute()
