import sys
from dataclasses import replace
from typing import Any

import click

import verify
from verify.cli.interface_options import MODEL_HELP, Solving, measure_flags, solver_flags
from verify.cli.options import Output, emit, encoding_flag, output_flags, prepare_file
from verify.cli.usage import Command
from verify.interfaces.reading import WRITERS
from verify.rendering.report import ROWS, show

_HELP = f"""Write the nearest lawful record as a model: to FILE, or else to the standard output.

With --fewest, --keep or --against, the repair is printed as rules, and only -o writes the model. {MODEL_HELP} Exits 3
if the record is only the best found so far, and 1 if no record keeps what --keep names."""


@click.command(
    "complete",
    cls=Command,
    help=_HELP,
    epilog="verify complete loggers -o repaired.toml\nverify complete loggers --fewest --keep readers",
)
@measure_flags
@click.option("-o", "--output", "path", metavar="FILE", help="The model's file: .json, .toml or .csv.")
@click.option("--fewest", is_flag=True, help="Change the fewest entries, whatever their mass.")
@click.option("--keep", multiple=True, metavar="readers|VARIABLE", help="Leave these entries alone; may be repeated.")
@click.option("--against", metavar="MODEL", help="Score this repair of your own, beside the best.")
@solver_flags
@encoding_flag
@output_flags
def command(path: str | None, **flags: Any) -> int:
    prints_model = path == "-" or (path is None and not (flags["fewest"] or flags["keep"] or flags["against"]))
    path = None if path == "-" else path
    prepare_file(path, list(WRITERS), in_place=True)
    output = Output.taken_from(flags)
    solving = Solving(flags)
    result = solving.ask(verify.complete, {"complete": True})
    has_record = bool(result.placement)
    if not has_record:
        output = replace(output, plot=None)
    if prints_model and has_record and (output.as_csv or output.text(result) is None):
        emit(WRITERS[".csv" if output.as_csv else ".json"](result.model))
        show([*result._blocks(0)[:2], *result._rule_blocks(ROWS), result._verdict], sys.stderr)
        code = output.write_files(result)
    else:
        code = output.deliver(result)
    if path is not None and has_record:  # after the report, which a format's refusal should not take away
        verify.write_interface(result.model, path)
    solving.export(result)
    return code
