from typing import Any

import click

import verify
from verify.cli.interface_options import MODEL_HELP, Solving, measure_flags, solver_flags
from verify.cli.options import Output, encoding_flag, output_flags
from verify.cli.usage import Command

_HELP = f"""Find how far an interface is from the nearest lawful record, and why no record is nearer.

{MODEL_HELP} A range (twist:m=2..5, --run-mean 0..8) gives a table. Exits 3 if it has bounds only."""


@click.command(
    "distance", cls=Command, help=_HELP, epilog="verify distance twist --start 00z0 --run-mean 1 --plot twist.svg"
)
@measure_flags
@click.option(
    "--worst-start", is_flag=True, help="Find the start that makes it greatest; on the --start states, if any."
)
@click.option("--support", metavar="N", help="The worst start may be on N states at most.")
@solver_flags
@encoding_flag
@output_flags
def command(**flags: Any) -> int:
    output = Output.taken_from(flags)
    solving = Solving(flags)
    result = solving.ask(verify.distance, {"--certificate": output.certificate})
    code = output.deliver(result)
    solving.export(result)
    return code
