import click

import verify
from verify.cli.options import emit, encoding_flag, json_flag, print_blocks
from verify.cli.usage import Command
from verify.reading.files import json_text
from verify.reading.notes import current_reading
from verify.rendering.report import Grid


@click.command("check", cls=Command, epilog="verify distance twist --certificate c.json && verify check c.json")
@click.argument("certificate")
@click.option("--verified", is_flag=True, help="Also run the checker that is proved right. Needs Lean 4.")
@encoding_flag
@json_flag
def command(certificate: str, verified: bool, as_json: bool) -> int:
    """Check a certificate against its own problem, with no solver.

    Exits 0 if all of it is true, 1 if it is rejected, and 3 if a part, such as the lower bound, has no proof.
    With --verified, it also exits 3 if the checker in Lean does not cover the certificate.
    """
    verdict = verify.check(certificate, verified=verified)
    notes = list(current_reading().take())
    if as_json:
        emit(json_text(verdict.to_json() | {"notes": notes}))
    else:
        headline, *about = str(verdict).split("\n")
        print_blocks([headline, *[Grid([], [line.split(": ", 1) for line in about])] * bool(about), *notes])
    return 0 if verdict.complete and verdict.verified is not False else 3 if verdict.accepted else 1
