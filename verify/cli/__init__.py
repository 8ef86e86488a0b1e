"""The command line. Each command is a module that parses, calls the library and renders."""

import errno
import importlib
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import click

import verify
from verify.cli.usage import Group
from verify.errors import FontWarning, InputError, SolverFault, printable

# The summaries stand here so that the list of commands loads none of them.
_COMMANDS = {
    "laws": "Check the five laws at every state of an interface.",
    "distance": "Find the exact distance from the nearest record.",
    "complete": "Write the nearest record as a model.",
    "certify": "Test a table or a live object at random, with a guarantee.",
    "budget": "Compare what the testers need.",
    "frontier": "Find the best trade-offs between calls and transfers for a DAG.",
    "capacity": "Find the least context that can evaluate a DAG.",
    "replay": "Score your own schedule of a DAG against the frontier.",
    "run": "Run a DAG with your own function, or a program of the paper.",
    "cost": "Plan the checks of a long run, or charge a real one.",
    "diff": "Measure where builds of one contract disagree.",
    "claims": "Re-check the statements of the source papers, or of your own.",
    "search": "Find a conjecture's smallest counterexample, or its best constant.",
    "check": "Check a certificate, with no solver.",
    "models": "List the gallery.",
    "schema": "Print the JSON Schema of a model, a result or a certificate.",
}
# Files report their own failures, so these are the standard output's. Windows gives EINVAL for a closed pipe.
_OUTPUT_FAILURES = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EIO,
    errno.EBADF,
    errno.EPIPE,
    errno.EINVAL,
    errno.EAGAIN,
)


class _Commands(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"verify.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            for name in ("cost", "search"):
                if args[0] in getattr(self.get_command(ctx, name), "commands", ()):
                    raise InputError(f"no command '{args[0]}' (did you mean '{name} {args[0]}'?)")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="verify distance loggers",
)
@click.version_option(verify.__version__, prog_name="verify")
def _verify() -> None:
    """Exact answers about interfaces, pebbling and costs. One that is only a bound says so.

    Exit codes: 0 answered, 1 refuted or rejected, 2 bad input, 3 undecided.
    """


def _interrupt(number: int, frame: object) -> None:
    """Stop the search. A signal that follows at once is the same Ctrl-C, passed on by a wrapper such as `timeout`."""
    patient_until = time.monotonic() + 1

    def again(number: int, frame: object) -> None:
        if time.monotonic() > patient_until:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, again)
    raise KeyboardInterrupt


def main() -> NoReturn:
    signal.signal(signal.SIGINT, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = partial(_warn, warnings.showwarning)
    try:
        code = _verify.main(prog_name="verify", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        code = 2
    except click.ClickException as error:
        code = _fail(" ".join(error.format_message().split()))
    except InputError as error:
        code = _fail(str(error))
    except SolverFault as error:
        code = _fail(f"{error}. This is a fault in verify; please report it", 3)
    except SystemExit as stop:  # a user's code may call `exit`, and click does so if the help's reader has left
        code = stop.code if isinstance(stop.code, int) and stop.code != 1 else _fail(f"ended early by {stop!r}", 3)
    except MemoryError:
        code = _fail("out of memory")
    except click.Abort:
        code = _fail("interrupted before there was anything to report", 3)
    except OSError as error:
        if error.errno not in _OUTPUT_FAILURES:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = _fail(f"cannot write the output: {error.strerror}")
    sys.exit(code)


def _warn(usual: Callable[..., None], message: Warning | str, *details: Any, **more: Any) -> None:
    if isinstance(message, FontWarning):
        _fail(str(message))
    else:
        usual(message, *details, **more)


def _fail(message: str, code: int = 2) -> int:
    try:
        click.echo(f"verify: {printable(message)}", err=True)
    except OSError:  # the exit code must still say what happened
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    return code
