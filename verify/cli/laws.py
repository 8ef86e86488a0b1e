from typing import Any

import click

import verify
from verify.cli.interface_options import MODEL_HELP, measure_flags, start_of
from verify.cli.options import Output, ask, encoding_flag, output_flags, recheck_flag, timeout_flag, unused_seed
from verify.cli.usage import Command

_HELP = f"""Find which variables affect which, with a shortest example for each pair.

It checks success, write-back, overwrite, preservation and commutation at every state. --all lists each failure.

--law checks more laws, such as 'twice: set(set(s, i, a), i, a) == set(s, i, a)'. There s and t are states, i and j
different variables, and a and b values. The exit code then speaks of those laws alone.

{MODEL_HELP} Exits 1 if a law fails anywhere, even at a state that no sample reaches."""
_LAW_HELP = "'NAME: statement', a lens law such as put_twice, or lens for all eleven. May be repeated."


@click.command(
    "laws", cls=Command, help=_HELP, epilog="verify laws split-corner --run-mean 1\nverify laws loggers --law lens"
)
@click.option("--law", multiple=True, metavar="LAW", help=_LAW_HELP)
@measure_flags
@recheck_flag
@timeout_flag
@unused_seed
@encoding_flag
@output_flags
def command(model: str, **flags: Any) -> int:
    output = Output.taken_from(flags)
    options = flags | {"start": start_of(flags["start"])}
    return output.deliver(ask(verify.laws, model, options, {"--certificate": output.certificate}))
