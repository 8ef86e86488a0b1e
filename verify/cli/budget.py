from typing import Any

import click

import verify
from verify.cli.interface_options import distance_meant, guarantee_flags
from verify.cli.options import Output, ask, output_flags_without, timeout_flag, unused_seed, without_subject
from verify.cli.usage import Command


@click.command("budget", cls=Command, epilog="verify budget --variables 64 --epsilon 0.01 --delta 1e-6 --run-mean 128")
@click.option("--variables", required=True, metavar="M", help="The number of variables.")
@click.option(
    "--values", default="2", metavar="K", help="The number of values of each, or a list as in 3,4,5. [default: 2]"
)
@guarantee_flags
@click.option("--run-mean", default="0", metavar="L", help="Sample after geometric runs of this mean. [default: 0]")
@click.option("--single-start", is_flag=True, help="All runs start from one state.")
@click.option("--added-states", is_flag=True, help="The record may have more states. [default]")
@click.option("--same-states", is_flag=True, help="It may not.")
@timeout_flag
@unused_seed
@output_flags_without("certificate")
def command(**flags: Any) -> int:
    """Compare what each tester needs to certify a distance, before running any."""
    output, added = Output.taken_from(flags), distance_meant(flags)
    return output.deliver(ask(without_subject(verify.budget), "", flags | {"added_states": added is not False}, {}))
