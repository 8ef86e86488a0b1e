"""Clausal proofs with hints: each lemma names the clauses whose unit propagation proves it."""

import re
from typing import Any

from ..reading import Rejected, require, typed

_LEMMA = re.compile(r"((?:-?[1-9][0-9]{0,9} )*+)0 ((?:[1-9][0-9]{0,9} )*+)0")


def refute_clauses(clauses: list[list[int]], lemmas: list[Any]) -> None:
    """Require the lemmas to lead from the clauses to the empty clause.

    A lemma is `LITERALS 0 HINTS 0`, as in LRAT. Clauses are numbered from 1, and lemmas go on from there.
    """
    known: list[list[int]] = [*clauses]
    for number, line in enumerate(lemmas, 1):
        match = _LEMMA.fullmatch(typed(line, str, "a lemma"))
        if not match:
            raise Rejected(f"lemma {number} is malformed")
        lemma, hints = list(map(int, match[1].split())), list(map(int, match[2].split()))
        require(max(hints, default=0) <= len(known), f"lemma {number} hints at a clause that is not yet known")
        false = set(lemma)
        for hint in hints:
            free = set(known[hint - 1]) - false
            if not free:
                break
            if len(free) > 1:
                raise Rejected(f"a hint of lemma {number} forces nothing")
            false.add(-free.pop())
        else:
            raise Rejected(f"the hints of lemma {number} reach no conflict")
        known.append(lemma)
    require([] in known, "the lemmas do not reach the empty clause")
