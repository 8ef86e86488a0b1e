"""A table of tasks: a row for each task, with the tasks that it depends on.

    task,depends on,size
    fetch,,300
    report,"fetch, parse",20

A dependency that has no row is a source. Further columns are attributes of the tasks, such as their weights.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from verify.errors import InputError, located, quoted
from verify.pebbling.dag import MAX_SUSPECTS, Builder
from verify.pebbling.formats.edges.headers import Columns
from verify.pebbling.formats.edges.lists import names_in
from verify.reading.names import likely_meant
from verify.reading.notes import note
from verify.reading.numbers import Notation
from verify.reading.tables import Row, cell_at


def dependencies(rows: Sequence[Row], columns: Columns) -> list[list[str]]:
    """Those of each row under the header."""
    body = rows[1:]
    tasks = {cell_at(cells, columns.head) for _, cells in body} - {""}
    found, seen = [], set()
    unlisted: dict[str, tuple[int, str]] = {}  # each with the line and the task that first need it
    for line, cells in body:
        with located(f"line {line}"):
            if not (task := cell_at(cells, columns.head)):
                raise InputError("the row names no task; write the task on each of its rows")
            if task in seen:
                note("a task has a further row, and depends on what either lists", task)
            seen.add(task)
            found.append(names_in(cell_at(cells, columns.tail), tasks))
        for name in found[-1]:
            if name not in tasks:
                unlisted.setdefault(name, (line, task))
    _check_unlisted(unlisted, tasks)
    _check_other_columns(rows, columns, tasks, unlisted)
    return found


def _check_unlisted(unlisted: Mapping[str, tuple[int, str]], tasks: set[str]) -> None:
    """A slip in a dependency must not pass for a new source."""
    remedy = "if it is a source, give it a row"
    for name, (line, needer) in islice(unlisted.items(), MAX_SUSPECTS):
        if meant := next((task for task in likely_meant(name, tasks) if task != needer), None):
            raise InputError(f"line {line}: {quoted(name)} is no task (did you mean {quoted(meant)}?); {remedy}")
    for name, (line, _) in unlisted.items():
        if not name:
            raise InputError(f"line {line}: a dependency has an empty name")
        if tasks.issuperset(re.split(r" and | ?[&+/|] ?|\s", " ".join(name.split()))):
            cause = "is no task, but its parts are; put semicolons between them"
            raise InputError(f"line {line}: {quoted(name)} {cause}")
        note("a dependency has no row of its own, and is read as a source", name, line=line)


def _check_other_columns(
    rows: Sequence[Row], columns: Columns, tasks: set[str], unlisted: Mapping[str, tuple[int, str]]
) -> None:
    """Dependencies may go on in a further column, or refer to the ids in one."""
    (top, header), *body = rows
    for k, title in enumerate(header):
        if k in (columns.tail, columns.head):
            continue
        values = {cell_at(cells, k) for _, cells in body}
        if unlisted and values >= unlisted.keys() and title.casefold() in ("id", "no", "no.", "#", "key", "task id"):
            cause = f"the dependencies name the column {quoted(title)}, not the tasks; head that column 'task'"
            raise InputError(f"line {top}: {cause}")
        if title.casefold() not in ("size", "cost") and (values - {""}) and (not title or values & tasks):
            note("a column is not read as dependencies", title or f"column {k + 1}", line=top)


def describe_tasks(builder: Builder, rows: Sequence[Row], columns: Columns, semicolons: bool) -> None:
    """Attributes are judged only if they serve as weights, so a doubtful value is kept as words that say why."""
    (_, header), *body = rows
    for k, title in enumerate(header):
        if not title or k in (columns.tail, columns.head):
            continue
        key = title.casefold() if title.casefold() in ("size", "cost") else title
        given = [(line, cells[columns.head], cells[k]) for line, cells in body if cell_at(cells, k)]
        notation, first = Notation((cell for _, _, cell in given), semicolons), dict[str, str]()
        for line, task, cell in given:
            try:
                value = notation.plain(cell, whole=key == "size" or "," in cell, line=line)
            except InputError:
                value = f"{cell} (with a doubtful separator)"
            if first.setdefault(task, value) != value:
                value = first[task] = "more than one value"
            builder.describe(task, {key: value})
