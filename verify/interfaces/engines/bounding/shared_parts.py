"""Listing the Pareto sets of `parts` in several processes. Each set is listed alone, so a mate can take any of them."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import lru_cache
from typing import Any

from verify.interfaces.engines.bounding.pareto_sets import ParetoSet
from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.teamwork import Errand, Team

SHARE = 3.0  # of the tree's effort


def list_all(bounds: Bounds, team: Team, parts: list[ParetoSet], limit: Callable[[ParetoSet], int]) -> Iterator[int]:
    """List each up to its limit, and yield the effort. The easiest come first, and mates take the hardest."""
    waiting, out, owed = parts[:], dict[Errand, ParetoSet](), 0
    small = 2 * bounds.problem.domains.size
    while waiting or out:
        # The last part stays at home, unless it is a large one, which could keep all other engines waiting.
        while team.mates and (spare := len(waiting) - (len(waiting[-1].recipe[0]) <= small if waiting else 0)):
            if limit(part := waiting[-1]) <= part.limit:
                waiting.pop()
                continue
            errand = team.errand(bounds, _list, part.recipe, part.vectors, limit(part))
            if not errand.send(SHARE, queue=min(2, spare)):
                break
            out[errand] = waiting.pop()
        if waiting:
            (part := waiting.pop(0)).list_up_to(limit(part))
            yield part.spent() + owed
            owed = 0
        else:
            yield from team.wait_for(out)
        for errand in [errand for errand in out if not errand.is_out]:
            if not errand.is_done:
                waiting.append(out.pop(errand))
                continue
            if errand.result is None:
                raise Stuck
            part = out.pop(errand)
            part.vectors, part.limit, part.least, part.proof, spent = errand.result
            owed += spent // 2  # so the other engines gain from a mate too, though less


@lru_cache(maxsize=64)
def _set_for(bounds: Bounds, states: Sequence[int], multipliers: Sequence[int], suspects: Sequence[int]) -> ParetoSet:
    """A part is listed again and again, and its cuts stay of use."""
    return ParetoSet(bounds.problem, states, multipliers, list(suspects))


def _list(
    bounds: Bounds, recipe: Any, vectors: dict[tuple[int, ...], list[int]], limit: int
) -> Generator[int, None, Any]:
    """A mate's errand, whose result is None if it is stuck."""
    try:
        part = _set_for(bounds, *map(tuple, recipe))
        part.vectors, part.limit = vectors, -1
        part.list_up_to(limit)
    except Stuck:
        _set_for.cache_clear()  # that set is of no further use
        return None
    yield (spent := part.spent())
    return part.vectors, part.limit, part.least, part.proof, spent
