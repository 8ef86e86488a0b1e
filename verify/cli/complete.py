import sys
from typing import Any

import click

import verify
from verify.cli.interface_options import MODEL_HELP, Solving, measure_flags, solver_flags
from verify.cli.options import Output, emit, encoding_flag, output_flags, prepare_file
from verify.cli.usage import Command
from verify.interfaces.reading import WRITERS
from verify.rendering.report import show

_HELP = f"""Write the nearest lawful record as a model: to FILE, or else to the standard output.

{MODEL_HELP} Exits 3 if the record is only the best found so far."""


@click.command("complete", cls=Command, help=_HELP, epilog="verify complete loggers -o repaired.toml")
@measure_flags
@click.option("-o", "--output", "path", metavar="FILE", help="The model's file: .json, .toml or .csv.")
@solver_flags
@encoding_flag
@output_flags
def command(path: str | None, **flags: Any) -> int:
    path = None if path == "-" else path
    prepare_file(path, list(WRITERS), in_place=True)
    output = Output.taken_from(flags)
    solving = Solving(flags)
    result = solving.ask(verify.complete, {"complete": True})
    if path is not None:
        verify.write_interface(result.model, path)
    if path is None and (output.as_csv or output.text(result) is None):
        emit(WRITERS[".csv" if output.as_csv else ".json"](result.model))
        show([*result._blocks(0)[:2], result._verdict], sys.stderr)
        code = output.write_files(result)
    else:
        code = output.deliver(result)
    solving.export(result)
    return code
