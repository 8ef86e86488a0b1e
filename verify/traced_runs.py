"""A trace that records dependencies, as a DAG and the order in which its steps ran."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from pathlib import Path

from verify.costs.traces.steps import Step, steps_of
from verify.errors import located
from verify.pebbling.dag import Builder, Dag, titled
from verify.reading.arguments import require_path
from verify.reading.files import FileName, shown
from verify.reading.notes import checked_encoding, note, reading, with_notes


def read_trace(path: FileName, *, encoding: str | None = None) -> tuple[Dag, list[str]]:
    """The DAG of a real run, with sizes in tokens, and its order: the first two arguments of `replay`.

    Parameters
    ----------
    path : path
        OpenTelemetry spans, each with links to those whose results it read; or the CSV of `Run.write_trace`.
    encoding : str, optional
        The file's encoding, such as "cp1251". By default it is detected.

    Returns
    -------
    Dag, list of str
        The DAG, whose `notes` say what was assumed, and the nodes as they were computed.

    Raises
    ------
    InputError
        If the file is no trace, or records no dependencies, or they have a cycle.

    Examples
    --------
    >>> import tempfile, verify
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     verify.run("chain:2", 2, oracle=lambda *_: 0, values={"x0": 0}).write_trace(path := Path(folder, "t.csv"))
    ...     dag, order = read_trace(path)
    >>> order, verify.replay(dag, order, context=2).on_frontier
    (['x1', 'x2'], True)
    """
    require_path("path", path)
    with reading(checked_encoding(encoding)) as current, located(shown(path)):
        steps = steps_of(path)
        named = {step.name: step for step in reversed(steps)}
        sizes = _sizes(steps, named)
        builder = Builder(dict.fromkeys(name for step in steps for name in (*step.reads, step.name)))
        for step in named.values():
            for name in step.reads:
                builder.link(name, step.name)
        for name, size in sizes.items():
            builder.describe(name, {"size": size})
        dag = titled(builder.dag(), Path(shown(path)).name)
        order = _operands_first(steps) if steps[0].is_span else [step.name for step in steps]
    return with_notes(dag, current.notes), order


def _sizes(steps: Sequence[Step], named: dict[str, Step]) -> dict[str, int]:
    """The declared sizes, or else each step's output tokens.

    What a call read beyond its operands of known size is shared among the others. If there are none, a span gets a
    source of its own for it, its prompt. So the sizes give the trace's own bill.
    """
    declared = [pair for step in steps for pair in (*step.reads.items(), (step.name, step.size))]
    if sizes := {name: size for name, size in declared if size is not None}:
        return sizes
    sizes = {name: step.output_tokens for name, step in named.items() if step.output_tokens is not None}
    names = {name for name, _ in declared}
    for step in (step for step in steps if named[step.name] is step):
        rest = (step.input_tokens or 0) - sum(sizes.get(name, 0) for name in step.reads)
        unsized = [name for name in step.reads if name not in sizes]
        if step.input_tokens is not None and rest < 0:
            note("a call read fewer tokens than its operands hold, and is charged for them all", step.name)
        elif step.input_tokens is not None and unsized:
            note("a value with no count of tokens gets an equal share of what its first reader read besides", *unsized)
            sizes |= {name: (rest + k) // len(unsized) for k, name in enumerate(unsized)}
        elif step.is_span and step.is_call and (rest > 0 or not step.reads):
            note("what a call read besides its links is an input of its own, its prompt", step.name)
            prompt = f"{step.name} prompt"
            while prompt in names:
                prompt += "'"
            step.reads[prompt] = None
            sizes |= {} if step.input_tokens is None else {prompt: rest}
        elif rest > 0:
            note("a call read more tokens than its operands hold, and the rest is not counted", step.name)
    return sizes


def _operands_first(steps: Sequence[Step]) -> list[str]:
    """By their start, but a span that starts before one that it reads, as a parent does, comes after it."""
    places = {step.name: place for place, step in enumerate(steps) if step.reads}
    sorter = TopologicalSorter(
        {k: [places[name] for name in steps[k].reads if name in places] for k in places.values()}
    )
    sorter.prepare()
    ready, order = list[int](), list[int]()
    while sorter.is_active():
        for place in sorter.get_ready():
            heappush(ready, place)
        order.append(heappop(ready))
        sorter.done(order[-1])
    if order != sorted(order):
        note("a span that started before one that it links to is taken to come after it")
    return [steps[place].name for place in order]
