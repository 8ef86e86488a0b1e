"""Charging a trace."""

import gc
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from fractions import Fraction
from pathlib import Path
from typing import Any

from verify.costs.traces.calls import Call, Part, Shortfall
from verify.costs.traces.counts import Conventions
from verify.costs.traces.estimates import Judgements
from verify.costs.traces.meter import Meter
from verify.costs.traces.nesting import calls_of
from verify.costs.traces.prices import Price, Prices, read_prices
from verify.costs.traces.sources import Sources, Stop
from verify.costs.traces.usage import Listed, Trace
from verify.costs.traces.vocabulary import FIELDS, count_named
from verify.costs.traces.wishes import Wishes
from verify.errors import InputError, Interrupted, located, printable, quoted, suggestion
from verify.exact import Number, nonnegative
from verify.reading.arguments import mapping_of, refuse, require_choice, require_path
from verify.reading.files import FileName, shown
from verify.reading.notes import note, reads_files
from verify.runtime.anytime import Deadline


@contextmanager
def _uncollected() -> Iterator[None]:
    """Spans hold no cycles, and the collector would walk all of them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _paths(path: FileName | Sequence[FileName]) -> list[FileName]:
    paths: dict[object, FileName] = {}
    given: Sequence[Any] = path if isinstance(path, list | tuple) and path else [path]
    for each in given:
        require_path("path", each)
        if (place := Path(os.path.realpath(each)) if each != "-" else each) in paths:
            note("a file that is named twice is read once", shown(each))
        paths.setdefault(place, each)
    return list(paths.values())


def _wishes(attributes: Mapping[str, str] | None, cache: str | None, evaluation: str | None) -> Wishes:
    attributes = mapping_of("attributes", attributes)
    for name, column in attributes.items():
        if name not in FIELDS:
            meant = count_named(str(name))
            hint = f" (did you mean {quoted(meant)}?)" if meant in FIELDS else suggestion(str(name), FIELDS)
            raise InputError(f"attributes: {quoted(name)} is none of {', '.join(FIELDS)}{hint}")
        if not isinstance(column, str):
            refuse("attributes", f"the name of an attribute or a column for {quoted(name)}", column)
    if cache is not None:
        require_choice("cache", cache, ("inside", "outside"))
    if evaluation is not None and not isinstance(evaluation, str):
        refuse("evaluation", "a name", evaluation)
    return Wishes(attributes, cache, evaluation)


def _charge(paths: list[FileName], sources: Sources, meter: Meter, judgements: Judgements, notes: Counter[str]) -> None:
    conventions, waiting = Conventions(notes), list[Call]()
    for call in sources.rows(paths):
        judgements.add(call)
        conventions.learn(call)
        if Part.OPEN in call.detail.parts:  # a later call of its model may show what its counts mean
            waiting.append(call)
        else:
            meter.add(call)
    with located(shown(paths[0])) if len(paths) == 1 else nullcontext():
        calls = calls_of(sources.spans(), notes, conventions)
    for call in calls:
        judgements.add(call)
        meter.add(call)
    for call in waiting:
        meter.add(conventions.settled(call))
    if judgements.rivals:
        names = ", ".join(map(quoted, sorted(judgements.rivals)[:5]))
        notes[f"calls have several evaluations, so no verdict is used; choose among {names} with --evaluation"] = 0


def _price_table(prices: Prices | None) -> dict[str, Price]:
    if prices is None or (isinstance(prices, str | list | tuple) and not prices):
        return {}
    if isinstance(prices, Mapping):
        with located("prices"):
            return read_prices(prices)
    if not isinstance(prices, str | os.PathLike):
        refuse("prices", 'a path, or a mapping such as {"big": {"input": 3, "output": 15}}', prices)
    return read_prices(prices)


@reads_files
def trace(
    path: FileName | Sequence[FileName],
    *,
    prices: Prices | None = None,
    verifier_price: Number | None = None,
    tool_price: Number | None = None,
    attributes: Mapping[str, str] | None = None,
    cache: str | None = None,
    evaluation: str | None = None,
    timeout: Number | None = None,
    encoding: str | None = None,
) -> Trace:
    r"""Count and charge the calls of a recorded run, and estimate its error rates.

    Parameters
    ----------
    path : path, or list of paths
        OpenTelemetry spans and logs, logged responses of OpenAI, Anthropic or Gemini, an export of Langfuse or
        LangSmith, or a CSV with a row for each call. "-" is stdin.
    prices : mapping or path, optional
        For each model, or a pattern such as "gpt-*", a mapping with its "input", "output", "cached" and "cache_write"
        prices for a million tokens, and its price for a "call". Or a TOML, JSON or CSV file of these, or LiteLLM's
        price file. Other models pay their list prices, if those are known.
    verifier_price : number, optional
        The price of a verifier call, besides its tokens.
    tool_price : number, optional
        The price of a tool call.
    attributes : mapping, optional
        The attribute or column that holds a field, such as {"correct": "my.truth"}.
    cache : {"inside", "outside"}, optional
        Whether counts of input include the cached tokens. By default the calls of each model decide.
    evaluation : str, optional
        The name of the evaluation whose verdicts count, where calls have several.
    timeout : number, optional
        Seconds after which reading stops.
    encoding : str, optional
        The encoding of the files that are read. By default it is detected.

    Returns
    -------
    Trace
        The calls, tokens and cost of each model, and the rates with their intervals. After a timeout they are of what
        was read, and `complete` is False.

    Raises
    ------
    InputError
        If an argument is of the wrong kind, a file cannot be read, no call is recorded, or `attributes` or
        `evaluation` names what the trace lacks.
    Interrupted
        On Ctrl-C. Its `result` holds what was read.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "calls.csv")
    ...     _ = file.write_text("kind,model,input_tokens,output_tokens\nmodel,big,1000,200\n")
    ...     result = trace(file, prices={"big": {"input": 3, "output": 15}})
    >>> result.model_calls, float(result.cost)
    (1, 0.006)
    """
    paths, wishes = _paths(path), _wishes(attributes, cache, evaluation)
    stop, table = Stop(Deadline.after(timeout)), _price_table(prices)
    flat = []
    for name, value in (("verifier_price", verifier_price), ("tool_price", tool_price)):
        with located(name):
            flat.append(None if value is None else nonnegative(value))
    judgements, notes = Judgements(), Counter[str]()
    meter = Meter(table, notes)
    with _uncollected():
        _charge(paths, Sources(wishes, notes, stop), meter, judgements, notes)
    models, unpriced = meter.finish()
    if not stop.early:
        wishes.require_met()
        if not models:
            _refuse_as_empty(paths, notes)
    rates, step_rates = judgements.finish()
    lists = meter.listed
    priced = bool(table or lists.used) or flat != [None, None]
    written = {_with_count(words, count): isinstance(words, Shortfall) for words, count in notes.items()}
    result = Trace(
        models,
        rates,
        step_rates,
        tuple(written),
        not stop.early,
        (flat[0] or Fraction(0), flat[1] or Fraction(0)) if priced else None,
        tuple(judgements.runs.values()),
        stop.interrupted,
        tuple(unpriced),
        tuple(words for words, is_short in written.items() if is_short),
        Listed(lists.source, *lists.dates, dict(sorted(lists.used.items()))) if lists.used else None,
    )
    if stop.interrupted:
        raise Interrupted(result)
    return result


def _with_count(words: str, count: int) -> str:
    """The words begin with a plural, unless there is nothing to count."""
    return words if count == 0 else f"in one case, {words}" if count == 1 else f"{count:,} {words}"


def _refuse_as_empty(paths: list[FileName], notes: Counter[str]) -> None:
    hint = next((f"; {words}" for words in notes if "--attribute" in words), "")
    subject = f"{printable(shown(paths[0]))}: it records" if len(paths) == 1 else "the files record"
    raise InputError(f"{subject} no model, verifier or tool call{hint}")
