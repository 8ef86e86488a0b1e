"""Flags that several commands share, and the way from a question to its output and exit code."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

import verify
from verify.cli.usage import Choice, print_notes
from verify.errors import InputError, Interrupted
from verify.exact import Number
from verify.reading.files import json_text, require_writable, shown, suffix_among, write_file
from verify.reading.notes import current_reading, with_notes
from verify.rechecking import RECHECKS
from verify.rendering import figures, latex
from verify.rendering.report import ROWS, Block, Result, show
from verify.sweeps import Sweep, ranges_in, sweep, takes_timeout

Function = TypeVar("Function", bound=Callable[..., Any])

RUN_EXAMPLE = (
    "verify models --copy gallery && "
    "verify run report --context 3 --oracle gallery/runs/report.py:write --values gallery/runs/report.json"
)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """One decorator for several flags, which the help lists in this order."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def gallery_names(*kinds: str) -> Callable[[click.Context, click.Parameter, str], list[CompletionItem]]:
    """Shell completion for an argument that is a gallery name of these kinds, or else a file."""

    def complete(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
        known = [model for model in verify.gallery().models if model.kind in kinds and model.name.startswith(start)]
        named = [CompletionItem(model.name, help=model.description) for model in known]
        return named if start and named else [CompletionItem(start, type="file")]

    return complete


json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
encoding_flag = click.option(
    "--encoding",
    metavar="NAME",
    expose_value=False,
    callback=lambda context, flag, name: context.meta.update(encoding=name),  # for `Command.invoke`
    help="Of the files that are read, as cp1251. [default: detected]",
)
timeout_flag = click.option("--timeout", metavar="SECONDS", help="Stop then, with the best answer so far.")
max_memory_flag = click.option(
    "--max-memory", metavar="SIZE", help="Stop with bounds near this much RAM, as 4G. [default: half of all]"
)
recheck_flag = click.option(
    "--recheck",
    type=Choice(RECHECKS),
    default="auto",
    help="Run the checker on the answer; auto does if that is quick. [default: auto]",
)
# Scripts may pass these two to a command that has no use for them.
unused_timeout = click.option("--timeout", expose_value=False, hidden=True)
unused_seed = click.option("--seed", expose_value=False, hidden=True)
workers_flag = click.option("--workers", metavar="N", help="Cores to use. [default: all]")
seed_flag = click.option(
    "--seed", default="0", metavar="N", help="Seed of the search; exact values do not depend on it. [default: 0]"
)
_OUTPUT_FLAGS = {
    "json": json_flag,
    "csv": click.option("--csv", "as_csv", is_flag=True, help="Print a table as CSV."),
    "latex": click.option("--latex", "as_latex", is_flag=True, help="Print a table as LaTeX."),
    "all": click.option("--all", "everything", is_flag=True, help="Do not cut long lists short."),
    "certificate": click.option("--certificate", metavar="FILE", help="Write evidence for `verify check`."),
    "plot": click.option("--plot", metavar="FILE", help="Draw a picture: .svg, .png, .pdf, or TikZ as .tex."),
}


def output_flags_without(*names: str) -> Callable[[Function], Function]:
    return together(*(flag for name, flag in _OUTPUT_FLAGS.items() if name not in names))


output_flags = together(*_OUTPUT_FLAGS.values())


@dataclass(frozen=True)
class Output:
    """Where an answer goes. It is checked when it is made, so that a bad flag costs no solving time."""

    as_json: bool = False
    as_csv: bool = False
    as_latex: bool = False
    everything: bool = False
    certificate: str | None = None
    plot: str | None = None

    def __post_init__(self) -> None:
        if self.as_json + self.as_csv + self.as_latex + (self.certificate == "-") > 1:
            raise InputError("only one of --json, --csv, --latex and --certificate - can have the standard output")
        prepare_file(self.plot, figures.SUFFIXES)
        if self.certificate != "-":
            prepare_file(self.certificate)

    @classmethod
    def taken_from(cls, flags: dict[str, Any]) -> "Output":
        return cls(**{name: flags.pop(name) for name in cls.__dataclass_fields__ if name in flags})

    @property
    def is_report(self) -> bool:
        return not (self.as_json or self.as_csv or self.as_latex or self.certificate == "-")

    def text(self, result: Any) -> str | None:
        """What a flag asks to have printed in place of the report."""
        if self.as_json or self.certificate == "-":
            return json_text(result.to_json() if self.as_json else result.certificate())
        if self.as_csv or self.as_latex:
            table = result if isinstance(result, Sweep) else Sweep((({}, result),))
            formulas = "".join(f"{latex.display(formula)}\n" for formula in result._formulas())
            return table.to_csv() if self.as_csv else formulas + table.to_latex()
        return None

    def deliver(self, result: Any) -> int:
        """Print the result, write its files, and return its exit code. The answer comes first: it cannot be lost."""
        result, limit = noted(result), None if self.everything else ROWS
        is_table = isinstance(result, Sweep) or self.as_csv or self.as_latex
        if is_table and not self.as_json:  # which has no place for notes
            print_notes(result.notes)
        if (text := self.text(result)) is not None:
            emit(text)
        else:
            print_blocks(result._blocks(limit) if is_table else result._report(limit))
        return self.write_files(result)

    def write_files(self, result: Any) -> int:
        if self.certificate not in (None, "-"):
            write_file(str(self.certificate), json_text(result.certificate()))
        if self.plot is not None:
            result.plot(self.plot)
        return int(result._exit_code)


def noted(result: Any) -> Any:
    """A result that is about to be shown, with the notes on all files that the command has read."""
    return with_notes(result, current_reading().take())


def prepare_file(path: str | None, suffixes: Sequence[str] = (), in_place: bool = False) -> None:
    """Refuse an output file that could not be written, or that the command also reads, unless it works `in_place`."""
    if path is not None:
        if suffixes:
            suffix_among(path, suffixes)
        require_writable(path)
        if not in_place and sum(_names_file(value, path) for value in click.get_current_context().params.values()) > 1:
            raise InputError(f"{shown(path)}: the command names this file twice, and would write over it")


def _names_file(value: object, path: str) -> bool:
    if isinstance(value, tuple):
        return any(_names_file(item, path) for item in value)
    with suppress(OSError, ValueError):
        return (
            isinstance(value, str) and Path(re.sub(r"(?<=\.py):.*", "", value)).samefile(path) and Path(path).is_file()
        )
    return False


def print_blocks(blocks: Sequence[Block], gap: bool = False) -> None:
    with _closed_pipe_ignored():
        sys.stdout.write("\n" * gap)
        show(blocks, sys.stdout)


def emit(text: str) -> None:
    """Print data. In a file or a pipe it is UTF-8, as a narrower encoding would change the names that it lacks."""
    with _closed_pipe_ignored():
        if hasattr(sys.stdout, "reconfigure") and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        sys.stdout.write(text)


@contextmanager
def _closed_pipe_ignored() -> Iterator[None]:
    """A reader such as `head` may leave early; files are still written, and the exit code is still the answer's."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def without_subject(question: Callable[..., Result]) -> Callable[..., Result]:
    """A question of keywords alone, for `ask`. One that is too quick to need a timeout has it only between rows."""

    def asked(_: str, timeout: Number | None = None, **options: Any) -> Result:
        if timeout is not None and takes_timeout(question):
            options["timeout"] = timeout
        return question(**options)

    return asked


def ask(question: Callable[..., Result], subject: object, options: dict[str, Any], single: dict[str, object]) -> Any:
    """Ask once, or over the ranges given. Ctrl-C gives the answer so far. `single` holds what a range excludes."""
    ranged = any(ranges_in(subject, options))
    for flag, value in single.items():
        if ranged and value is not None:
            raise InputError(f"{flag} needs a single question, not a range")
    try:
        with redirect_stdout(sys.stderr):  # a user's module may print
            return sweep(question, subject, **options) if ranged else question(subject, **options)
    except Interrupted as stop:
        return stop.result


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """A way to show the current bounds on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("starting", total=None)
        yield lambda text: progress.update(task, description=f"{text}  (Ctrl-C stops with these)")


@contextmanager
def stage_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """A way to show how much of a stage is done, and the time left, on stderr if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", total=None)

        def update(stage: str, done: int, total: int) -> None:
            if stage != progress.tasks[0].description:
                progress.reset(task, description=stage)
            progress.update(task, completed=done, total=total)

        yield update


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None] | None]:
    """The same for work of one stage."""
    with stage_bar() as update:
        yield partial(update, unit) if update else None
