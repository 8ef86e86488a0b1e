"""What runs in the solver's process. Each task reports as it goes, and may be killed at any moment."""

from collections.abc import Callable

from verify.checker.pebbling.game import Game
from verify.pebbling.engines import sat, tuned
from verify.pebbling.engines.least import Least, Narrowing
from verify.pebbling.engines.ledger import Floor, Ledger, Played

ENGINES = ("auto", "tuned", "sat")
_REMEDY_EFFORT = 10_000_000  # a second or so: what would do instead is only a side question


def frontier_task(
    game: Game, family: str | None, engine: str, report: Callable[[Played | Floor | Least], None]
) -> None:
    ledger = Ledger(game, report)
    if not ledger.settled and engine == "sat":
        sat.solve(ledger)
    elif not ledger.settled:
        tuned.solve(ledger, family)
    if not ledger.floor:
        remedies = [Narrowing(game, known, report) for known in first_remedies(ledger) if known]
        for narrowing in remedies:
            narrowing.estimate()
        for narrowing in remedies:
            narrowing.search(_REMEDY_EFFORT)


def first_remedies(ledger: Ledger) -> list[Least | None]:
    """What the failure of a game says of the least context, and of the least memory, that would do."""
    game, remedies = ledger.game, []
    for slots, failed in (("context", game.context), ("memory", game.memory)):
        known = Least.plain(game, slots)
        if known and failed is not None and failed >= known.lower:
            known = Least(slots, failed + 1, ledger.sources())
        remedies.append(known)
    return remedies


def capacity_task(game: Game, known: Least, engine: str, report: Callable[[Least], None]) -> None:
    narrowing = Narrowing(game, known, report)
    if engine != "sat":
        narrowing.estimate()
        narrowing.search(float("inf"))
    while engine == "sat" and not narrowing.settled:
        ledger = Ledger(narrowing.at(size := narrowing.known.lower))
        sat.solve(ledger, any_game=True)
        if ledger.points:
            narrowing.take(size, ledger)
        elif ledger.settled:
            narrowing.too_small(size, *ledger.sources())
        else:
            return
