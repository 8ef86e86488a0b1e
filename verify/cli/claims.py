from typing import Any

import click

import verify
from verify.cli.options import (
    Output,
    emit,
    encoding_flag,
    output_flags_without,
    prepare_file,
    progress_bar,
    workers_flag,
)
from verify.cli.usage import Command
from verify.errors import InputError, Interrupted

_HELP = """Run the claims of the source papers, or those in your own Python files, which are code that gets run.

A TARGET is a file, a folder, or a pattern for ids such as harness or 'lemma-2*'. Exits 1 if a claim does not get the
verdict that it expects, and 3 if one is undecided."""


@click.command("claims", cls=Command, help=_HELP, epilog="verify claims interfaces/proposition-42 --twins")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--thorough", is_flag=True, help="Widen the scopes.")
@click.option("--twins", is_flag=True, help="Also run each claim's twins, which must get the other verdict.")
@click.option("--margins", is_flag=True, help="Also find how far each constant can move before the check fails.")
@click.option("--junit", metavar="FILE", help="Write a JUnit report for CI.")
@click.option("--baseline", metavar="FILE", help="Fail on any verdict or value that differs from this saved --json.")
@workers_flag
@click.option("--timeout", metavar="SECONDS", help="Stop then; what has not ended is undecided.")
@click.option("--claim-timeout", metavar="SECONDS", help="The same for each claim. [default: 120; thorough: 3600]")
@click.option("--seed", default="0", metavar="N", help="Seed of the random instances. [default: 0]")
@encoding_flag
@output_flags_without("certificate", "plot")
@click.option("--markdown", is_flag=True, help="Print a table as Markdown.")
def command(targets: tuple[str, ...], junit: str | None, markdown: bool, **flags: Any) -> int:
    output = Output.taken_from(flags)
    if markdown and not output.is_report:
        raise InputError("only one of --json, --csv, --latex and --markdown can have the standard output")
    prepare_file(junit)
    try:
        with progress_bar("claims") as progress:
            result = verify.run_claims(*targets, **flags, progress=progress)
    except Interrupted as stop:
        result = stop.result
    if markdown:
        emit(result.to_markdown())
    else:
        output.deliver(result)
    if junit is not None:
        result.write_junit(junit)
    return result._exit_code
