"""Usage errors and help, in one style for all commands: the flag, the cause and a way out."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NoReturn

import click

from verify.errors import InputError, printable, quoted, suggestion
from verify.reading.notes import checked_encoding, reading

_FLAG = re.compile(r"--[^\W\d][\w-]*+(?:=.*)?", re.DOTALL)
# The library's arguments that are not called as their flags are.
_RENAMED = {"derivation": "derive", "attributes": "attribute", "simulate": "runs"}
_NARROW = 70


class _Formatter(click.HelpFormatter):
    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        """In a narrow terminal, each flag has a line of its own."""
        super().write_dl(rows, 2 if self.width < _NARROW else col_max, col_spacing)


class _Context(click.Context):
    def make_formatter(self) -> click.HelpFormatter:
        return _Formatter(width=max(min(shutil.get_terminal_size().columns, 100) - 2, 30))


class Command(click.Command):
    """`epilog` holds examples, one on each line."""

    context_class = _Context

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            self._require_known_flags(ctx, iter(args))
        ctx.allow_extra_args = True
        try:
            rest = super().parse_args(ctx, args)
        except click.BadParameter as error:
            raise InputError(_fault(ctx, error)) from None
        if rest and not ctx.resilient_parsing and not isinstance(self, click.Group):
            raise InputError(f"{quoted(rest[0])} is one argument too many{_see_help(ctx)}")
        return rest

    def _require_known_flags(self, ctx: click.Context, words: Iterator[str]) -> None:
        """Before all else, since a mistyped flag would show as a missing one, or be taken for a value."""
        flags = _flags(ctx)
        for word in words:
            if word == "--" or (isinstance(self, click.Group) and not word.startswith("-")):
                return
            name, equals, _ = word.partition("=")
            if (flag := flags.get(name)) is None:
                is_short = word[:2] in flags and not flags[word[:2]].is_flag and f"-{name}" not in flags  # as -oFILE
                # Where unknown flags are let through, an expression may begin with a minus sign.
                looks_so = _FLAG.fullmatch(word) if ctx.ignore_unknown_options else word.startswith("-")
                if looks_so and word != "-" and not is_short:
                    self._refuse_flag(ctx, name)
            elif flag.is_flag:
                if equals:
                    raise InputError(f"{name}: it takes no value; write it alone")
            else:
                values = list(islice(words, expected := flag.nargs - bool(equals)))
                if len(values) < expected or any(value in flags for value in values):
                    raise InputError(f"{name}: its value is missing; write {name} {_value_of(flag)}")

    def _refuse_flag(self, ctx: click.Context, name: str) -> NoReturn:
        if name == "--certificate" and not isinstance(self, click.Group):
            raise InputError(f"{name}: `{ctx.command_path}` has no answer that the checker could confirm; leave it out")
        known = {flag.lstrip("-"): flag for flag, option in _flags(ctx).items() if not option.hidden}
        bare = name.lstrip("-")
        begun = [flag for word, flag in known.items() if len(bare) > 1 and word.startswith(bare)]
        hint = f" (did you mean {quoted(min(begun, key=len))}?)" if begun else ""
        hint = hint or suggestion(bare, known).replace("'", "'--", 1) * (len(bare) > 1)
        if isinstance(self, click.Group):
            hint = hint or "; flags follow the command's name"
        raise InputError(f"no flag {quoted(name)}{hint or _see_help(ctx)}")

    def invoke(self, ctx: click.Context) -> Any:
        """Notes that the command's output had no place for go to stderr."""
        with self._flags_named(ctx), reading(checked_encoding(ctx.meta.get("encoding"))) as current:
            code = super().invoke(ctx)
            print_notes(current.take())
        return code

    @contextmanager
    def _flags_named(self, ctx: click.Context) -> Iterator[None]:
        """The library names the argument that is at fault. Here that is a flag, unless a file is called so."""
        try:
            yield
        except InputError as error:
            name, colon, cause = str(error).partition(": ")
            flag = "--" + re.sub("[ _]", "-", _RENAMED.get(name, name))
            files = (each for each in self.params if isinstance(each, click.Argument) or each.metavar == "FILE")
            if colon and flag in _flags(ctx) and all(ctx.params.get(each.name or "") != name for each in files):
                raise InputError(f"{flag}: {cause}") from None
            raise

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Examples are not wrapped, so that they can be pasted."""
        examples = (self.epilog or "").split("\n")
        with formatter.section("Examples" if len(examples) > 1 else "Example"):
            formatter.write("".join(f"  {example}\n" for example in examples))


class Group(Command, click.Group):
    command_class = Command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in (names := self.list_commands(ctx)) and not ctx.resilient_parsing:
            raise InputError(f"no command {quoted(args[0])}{suggestion(args[0], names) or _see_help(ctx)}")
        return super().resolve_command(ctx, args)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"verify: {printable(note)}", err=True)


def _flags(ctx: click.Context) -> dict[str, click.Option]:
    options = (option for option in ctx.command.get_params(ctx) if isinstance(option, click.Option))
    return {name: option for option in options for name in (*option.opts, *option.secondary_opts)}


def _value_of(flag: click.Parameter) -> str:
    return "|".join(flag.type.choices) if isinstance(flag.type, click.Choice) else flag.metavar or "VALUE"


def _see_help(ctx: click.Context) -> str:
    return f"; see `{ctx.command_path} --help`"


def _fault(ctx: click.Context, error: click.BadParameter) -> str:
    if isinstance(flag := error.param, click.Option):
        return f"{flag.opts[-1]}: {error.message or f'it is required; add {flag.opts[-1]} {_value_of(flag)}'}"
    return f"{flag.human_readable_name if flag else 'an argument'} is missing{_see_help(ctx)}"


class Choice(click.Choice[str]):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value not in self.choices:
            self.fail(f"{quoted(value)} is none of {', '.join(self.choices)}{suggestion(value, self.choices)}")
        return str(value)
