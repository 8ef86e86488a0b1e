"""Which rows of a trace's CSV are the calls of one run, in their order."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from verify.errors import InputError, located
from verify.reading.notes import note


def calls_of_run(rows: Iterable[tuple[int, Mapping[str, Any]]]) -> Iterator[tuple[int, Mapping[str, Any], bool]]:
    """Each row but a verifier's: its line, its cells by column, and whether it only repeats the call before."""
    last: Mapping[str, Any] = {}
    for line, row in rows:
        if row.get("kind", "").casefold() == "verifier":
            continue
        with located(f"line {line}"):
            if not row.get("step"):
                raise InputError("the call names no step")
            if last and row.get("chain") != last.get("chain"):
                raise InputError("a second chain starts here; give the rows of one run")
        if repeats := row["step"] == last.get("step"):
            note("a call that repeats the one before, as a retry or a vote does, is left out", row["step"], line=line)
        yield line, row, repeats
        last = row
