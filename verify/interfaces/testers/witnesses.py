"""From a rejection to a short walk that shows it, and that walk as Python.

Every rejection comes down to one walk from a fresh object: a write is refused, a variable reads what a record would
not, or two states on the way read the same and differ. The tester's own walk may be long, so it is shrunk as in delta
debugging: a part is dropped, the rest is replayed, and it is kept if it still shows a fault. For example,
`b = True; a = True; a = False; b = False` becomes `a = True; a = False` if turning `a` on and off leaves a trace.
"""

import ast
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum
from itertools import product
from keyword import iskeyword
from typing import Any

from verify.interfaces.law_checks import word_json
from verify.interfaces.live.default_state import difference
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import Driver, fault_text, spelled_word
from verify.interfaces.live.variables import UNLISTED, Fault, Word, Write
from verify.interfaces.testers.probe import written
from verify.reading.specs import names_object

_SHRINKING_WRITES = 20_000
Named = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Witness:
    """`kind` is "reads", "state", "raises", "hangs" or "unstable". `script` is Python that fails in the same way.

    From start object `start`, `writes` lead to the fault; each is a variable and the number of a value. For "state",
    the writes `versus` lead to another state that reads the same.
    """

    kind: str
    start: int
    writes: Named
    versus: Named | None
    variable: str | None
    message: str
    script: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"writes": word_json(self.writes), "versus": word_json(self.versus)}


@dataclass(frozen=True)
class Finding:
    """A witness before it is put into words: its variables and values are numbers."""

    kind: str
    start: int
    word: Word
    detail: str = ""
    earlier: int = 0  # for "state": the length of the word's prefix that reads the same
    variable: int = 0  # for "reads", with the value that is expected; with no writes, any that is listed
    expected: int = 0


def first_fault(driver: Driver, start: int, word: Word) -> Finding | None:
    """Take the walk on a fresh object, up to its first departure from a record."""
    try:
        driver.replay(start, ())
        label = driver.label()
        if (i := label.find(UNLISTED)) >= 0:
            return Finding("reads", start, (), driver.reading(i), variable=i)
        seen: dict[bytes, tuple[Hashable, int]] = {label: (driver.checked_state(), 0)}
        for k, write in enumerate(word, 1):
            driver.write(write)
            found, label = driver.label(), written(label, write)
            if found != label:
                i = next(i for i in range(len(label)) if found[i] != label[i])
                return Finding("reads", start, word[:k], driver.reading(i), variable=i, expected=label[i])
            state = driver.checked_state()
            if (known := seen.setdefault(label, (state, k)))[0] != state:
                return Finding("state", start, word[:k], earlier=known[1])
    except Fault as fault:
        return Finding(fault.kind, start, fault.word, fault.detail)
    return None


def _shorter(word: Word, label: bytes) -> Iterator[Word]:
    """Parts of the word, and at last all shorter words that change its variables among the values that it meets."""
    size = len(word) // 2
    while size > 2:
        yield from (word[:k] + word[k + size :] for k in range(0, len(word), size))
        size //= 2
    yield from (tuple(write for write in word if write[0] != i) for i in dict.fromkeys(i for i, _ in word))
    yield from (word[:k] + word[k + size :] for size in (2, 1) for k in range(len(word)))
    yield from (word[:j] + word[j + 1 : k] + word[k + 1 :] for k in range(len(word)) for j in range(k))
    # A variable that the word never changes gets one more value, so that it has a change to try.
    met = {i: {label[i], *(a for j, a in word if j == i)} for i, _ in sorted(word)}
    pools = {i: sorted(values if len(values) > 1 else values | {int(not label[i])}) for i, values in met.items()}
    turns = [(i, by) for i, pool in pools.items() for by in range(1, len(pool))]
    for length in range(1, len(word)):
        for chosen in product(turns, repeat=length):
            yield tuple(_turned(label, pools, chosen))


def _turned(label: bytes, pools: dict[int, list[int]], turns: Iterable[tuple[int, int]]) -> Iterator[Write]:
    """Each turn moves a variable some places on in its pool of values, and round at the end."""
    now = list(label)
    for i, by in turns:
        now[i] = pools[i][(pools[i].index(now[i]) + by) % len(pools[i])]
        yield i, now[i]


def shrinking(driver: Driver, finding: Finding) -> Iterator[Finding]:
    """Ever shorter findings, until none is found or the effort is spent."""
    driver.replay(finding.start, ())
    spent, label = 0, driver.label()
    while True:
        for word in _shorter(finding.word, label):
            spent += len(word) + 5
            if spent > _SHRINKING_WRITES:
                return
            if found := first_fault(driver, finding.start, word):
                yield (finding := found)
                break
        else:
            return


def confirmed(driver: Driver, finding: Finding) -> Finding:
    """Replay a finding once more, and note its concrete states."""
    again = first_fault(driver, finding.start, finding.word)
    if again is None or replace(again, detail="") != replace(finding, detail=""):
        return Finding("unstable", finding.start, finding.word, "it failed once, and then did not")
    if finding.kind == "raises":
        return finding
    fields, last = driver.readout(), driver.describe()[:300]
    if finding.kind == "reads":
        return replace(finding, detail=f"{finding.detail} (the state is {last})")
    driver.replay(finding.start, finding.word[: finding.earlier])
    driver.label()
    first, last = difference(driver.readout(), fields) or (driver.describe(), last)
    return replace(finding, detail=f"{first[:300]} against {last[:300]}")


def witness_of(subject: Description, finding: Finding, source: object) -> Witness:
    """`source` is what the user named the model by."""
    variables, word = subject._variables, finding.word
    variable = variables[finding.variable]
    versus = word[: finding.earlier] if finding.kind == "state" else None
    if versus is not None:
        other = f"[{spelled_word(subject, versus)}]" if versus else "no writes"
        ends = f"leave the same readings and different states: {finding.detail}"
        message = f"{other} and [{spelled_word(subject, word)}] {ends}"
    elif finding.kind == "reads" and not word:
        message = f"on a fresh object, variable {variable.name} has none of its values, but reads {finding.detail}"
    elif finding.kind == "reads":
        expected = finding.expected if subject._table else variable.choices[finding.expected]
        message = f"after [{spelled_word(subject, word)}], variable {variable.name} should read {expected!r}"
        message += f" but reads {finding.detail}"
    else:
        message = fault_text(subject, Fault(finding.kind, finding.start, word, finding.detail))

    def named(writes: Word) -> Named:
        return tuple((variables[i].name, a) for i, a in writes)

    read = variable.name if finding.kind == "reads" else None
    script = "\n".join(_script(subject, finding, source))
    return Witness(
        finding.kind, finding.start, named(word), None if versus is None else named(versus), read, message, script
    )


def _script(subject: Description, finding: Finding, source: object) -> Iterator[str]:
    named = isinstance(source, str) and subject._table is None and names_object(source)
    if subject._table:
        yield "import verify"
        yield (
            f"subject = verify.Subject.from_table({source!r})"
            if isinstance(source, str)
            else "subject = verify.Subject.from_table(model)"
        )
    elif named:
        where, _, name = str(source).rpartition(":")
        first, dot, rest = name.partition(".")
        module = (
            f"runpy.run_path({where!r})[{first!r}]"
            if where.endswith(".py")
            else f"importlib.import_module({where!r}).{first}"
        )
        yield f"import {module.partition('.')[0]}"
        yield f"subject = {module}{dot}{rest}"
    maker = subject._makers[finding.start]
    in_scope = not named and subject._table is None
    making = f"subject.make({finding.start if len(subject._makers) > 1 else ''})"
    making = (
        repr(maker()) if subject._table else f"{maker.__name__}()" if in_scope and isinstance(maker, type) else making
    )

    def value(i: int, a: int) -> str:
        choice = subject._variables[i].choices[a]
        if in_scope and isinstance(choice, Enum) and str(choice.name).isidentifier():
            return f"{type(choice).__name__}.{choice.name}"
        return repr(choice) if _is_literal(choice) else f"subject.values({subject._variables[i].name!r})[{a}]"

    def is_attribute(i: int) -> bool:
        return bool(subject._read_all) and all(
            p.isidentifier() and not iskeyword(p) for p in subject._variables[i].name.split(".")
        )

    def built(thing: str, word: Word) -> Iterator[str]:
        yield f"{thing} = {making}"
        for i, a in word:
            name = subject._variables[i].name
            yield (
                f"{thing}.{name} = {value(i, a)}"
                if is_attribute(i)
                else f"{thing} = subject.write({thing}, {name!r}, {value(i, a)})"
            )

    if finding.kind in ("state", "unstable"):
        yield from built("a", finding.word[: finding.earlier] if finding.kind == "state" else finding.word)
    yield from built("b", finding.word)
    if finding.kind in ("state", "unstable"):
        yield "assert subject.state(a) == subject.state(b)"
    elif finding.kind == "reads":
        name = subject._variables[finding.variable].name
        reading = f"b.{name}" if is_attribute(finding.variable) else f"subject.read(b, {name!r})"
        yield f"assert {reading} == {value(finding.variable, finding.expected)}"


def _is_literal(value: object) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value) and repr(value).isprintable()
    except (ValueError, SyntaxError):
        return False
