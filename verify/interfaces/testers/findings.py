"""From a rejection to a short walk that shows it.

Every rejection comes down to one walk from a fresh object: a write is refused, a variable reads what a record would
not, or two states on the way read the same and differ. The tester's own walk may be long, so it is shrunk as in delta
debugging: a part is dropped, the rest is replayed, and it is kept if it still shows a fault. For example,
`b = True; a = True; a = False; b = False` becomes `a = True; a = False` if turning `a` on and off leaves a trace.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from verify.interfaces.excerpts import windows
from verify.interfaces.live.default_state import difference
from verify.interfaces.live.driver import Driver
from verify.interfaces.live.variables import UNLISTED, Fault, Word, Write
from verify.interfaces.testers.probe import written

_SHRINKING_WRITES = 20_000
_LONGEST_STATE = 200  # characters, beside a wrong reading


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
    plain: bool = True  # for "reads": whether `==` serves to compare the reading with the values
    refusal: tuple[int, str] | None = None  # the last write that raised and was ignored: its place, and its error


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


def _compares_plainly(driver: Driver, i: int) -> bool:
    """With arrays, `==` gives an array or raises. With NaN it fails where it should hold."""
    variable = driver.subject._variables[i]
    with suppress(Exception):
        values = variable.get(driver.thing), *variable.choices
        return all((value == value) is True and type(values[0] == value) is bool for value in values)
    return False


def confirmed(driver: Driver, finding: Finding) -> Finding:
    """Replay a finding once more, and note its concrete states."""
    again = first_fault(driver, finding.start, finding.word)
    if again is None or replace(again, detail="") != replace(finding, detail=""):
        return Finding("unstable", finding.start, finding.word, "it failed once, and then did not")
    if finding.kind == "raises":
        return finding
    finding = replace(finding, refusal=driver.refusal)
    fields, last = driver.readout(), driver.describe()
    if finding.kind == "reads":
        state = last if len(last) <= _LONGEST_STATE else f"{last[:_LONGEST_STATE]}..."
        plain = _compares_plainly(driver, finding.variable)
        return replace(finding, detail=f"{finding.detail} (the state is {state})", plain=plain)
    driver.replay(finding.start, finding.word[: finding.earlier])
    driver.label()
    first, last = difference(driver.readout(), fields) or windows(driver.describe(), last)
    return replace(finding, detail=f"{first} against {last}")
