from functools import partial
from typing import Any

import click

import verify
from verify.cli.interface_options import (
    MODEL_HELP,
    distance_flags,
    distance_meant,
    guarantee_flags,
    measure_flags,
    start_of,
)
from verify.cli.options import (
    Output,
    ask,
    encoding_flag,
    output_flags_without,
    progress_bar,
    recheck_flag,
    timeout_flag,
)
from verify.cli.usage import Choice, Command
from verify.errors import InputError
from verify.interfaces.reading import open_model
from verify.interfaces.testers.certification import NO_CERTIFICATE
from verify.reading.specs import names_object

_HELP = f"""Test at random whether an interface is near a record, with a guarantee.

{MODEL_HELP} Exits 0 if it is certified, 1 if it is rejected, and 3 if it passes with no theorem to certify that."""


@click.command("certify", cls=Command, help=_HELP, epilog="verify certify split-corner --epsilon 0.1 --delta 0.01")
@measure_flags
@distance_flags
@guarantee_flags
@click.option(
    "--tester",
    type=Choice(["audit", "laws", "ball", "exactness", "support"]),
    help="[default: the cheapest that certifies]",
)
@click.option("--lengthen", is_flag=True, help="Let law checks take longer runs, as in Proposition 44.")
@click.option("--samples", metavar="N", help="Draw this many, and not the theorem's number.")
@click.option("--max-calls", default="1e8", metavar="N", help="Refuse a test of more writes. [default: 1e8]")
@click.option("--edits", metavar="K", help="Say what a certificate means over K further edits. [default: the mean]")
@recheck_flag
@timeout_flag
@click.option("--seed", default="0", metavar="N", help="Seed of the samples. [default: 0]")
@encoding_flag
@output_flags_without("plot")
def command(model: str, **flags: Any) -> int:
    output, added = Output.taken_from(flags), distance_meant(flags)
    with progress_bar("samples") as progress:
        options = flags | {"start": start_of(flags["start"]), "added_states": added, "progress": progress}
        result = ask(partial(_certify, output.certificate), model, options, {"--certificate": output.certificate})
    return output.deliver(result)


def _certify(certificate: str | None, model: Any, **options: Any) -> verify.Certification:
    """Only a Python object can be live. It is refused before its test, which may be long."""
    if certificate is not None and names_object(model):
        model = open_model(model)
        if isinstance(model, verify.Subject) and model._table is None:
            raise InputError(f"--certificate: {NO_CERTIFICATE}")
    return verify.certify(model, **options)
