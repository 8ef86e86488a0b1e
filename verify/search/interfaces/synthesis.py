"""Counterexample-guided synthesis of a table, with Z3, among the tables of one frame.

The setters are unknowns, and Z3 is asked for a table that breaks the conjecture. The hard part is the distance, a
minimum over all records. So it is an unknown too, which Z3 may choose freely at first. We solve each proposed table
exactly, and tell Z3 what its nearest record shows: no table is further from the records than it is from this one.

Say Z3 proposes a table and supposes a distance of 1/2, but a record lies at 1/4. The new constraint rules out a
distance above 1/4 for that table, and lowers it for all the tables near that record. If Z3 supposes a distance that is
too small, it must from then on also show a record that attains it. When Z3 has no more proposals, the frame holds no
counterexample.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import combinations, islice, product
from typing import Any

import z3

from verify.exact import over_common_denominator
from verify.interfaces.model import written
from verify.search.evaluation import Node, number
from verify.search.expressions import compared, implied
from verify.search.formulas.domains import Domain
from verify.search.formulas.smt import Encoding
from verify.search.goals import Status
from verify.search.interfaces.batches import FLAGS, LAWS, Row
from verify.search.interfaces.frames import Frame, symmetries
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.laws import constraint
from verify.search.interfaces.weights import best_weights
from verify.search.intervals import INF
from verify.search.shards import Find, Tally

_MAX_IMAGES = 24  # of a learnt record, under the symmetries of the frame
_MAX_ORDERED = 60  # symmetries that a table must not get smaller under
_BUDGET = 2_000_000  # placements tried for one distance
_PATIENCE = 120_000  # milliseconds, for the loops in which Z3 does not count its steps


class Synthesis:
    """If the start is `weighted`, the weights of the marked states are unknowns too."""

    def __init__(self, judge: Judge, frame: Frame, weighted: bool) -> None:
        z3.z3._main_ctx = None  # Z3's choices depend on all that its context has seen, and must depend on this alone
        self._judge, self._m, self._n = judge, judge.m, len(frame) // 2
        self._reads, self._weighted = frame[: self._n], weighted
        self._solver, self._names = z3.SolverFor("ALL"), judge.goal.names
        m, states = self._m, range(self._n)
        # goes[w][x][y]: write w leads from x to y.
        self._goes = [[[z3.Bool(f"T{w}_{x}_{y}") for y in states] for x in states] for w in range(2 * m)]
        for choices in (choices for setter in self._goes for choices in setter):
            self._solver.add(z3.Or(choices), z3.AtMost(*choices, 1))
        self._symmetries = list(islice(symmetries(m, frame), _MAX_ORDERED))
        self._break_symmetries()
        marks = frame[self._n :]
        shares = [z3.Real(f"nu{x}") if weighted else z3.RealVal(Fraction(1, sum(marks))) for x in states]
        self._start = [share if mark else None for share, mark in zip(shares, marks, strict=True)]
        if weighted:
            self._solver.add(z3.Sum(shares[: sum(marks)]) == 1, *(share > 0 for share in shares[: sum(marks)]))
        self._mass, self._flow = self._measure()
        self._end, self._poles = cache(self._ends), dict[str, Any]()
        self._define_names()
        self._dropped = False
        self._attained: set[str] = set()
        self._learnt: set[tuple[str, tuple[int, ...]]] = set()

    def _break_symmetries(self) -> None:
        """Of the tables of a class, the one whose first entries come first is enough."""
        entries = list(islice(product(range(self._n), range(2 * self._m), range(self._n)), 60))
        for states, _, writes in self._symmetries[1:]:
            same = z3.BoolVal(True)
            for x, write, y in entries:
                one, image = self._goes[write][x][y], self._goes[writes[write]][states[x]][states[y]]
                if not one.eq(image):
                    self._solver.add(z3.Implies(z3.And(same, image), one))
                    same = z3.And(same, one == image)

    def _share(self, condition: Any, mass: Any) -> Any:
        """The mass if the condition holds, else 0. Its two bounds let Z3 reason before it knows which."""
        if mass is None or z3.is_rational_value(mass):
            return z3.RealVal(0) if mass is None else z3.If(condition, mass, 0)
        share = z3.FreshReal()
        self._solver.add(share >= 0, share <= mass, z3.If(condition, share >= mass, share <= 0))
        return share

    def _total(self, terms: Iterable[tuple[Any, Any]]) -> Any:
        return z3.Sum(z3.RealVal(0), *(self._share(condition, mass) for condition, mass in terms))

    def _flows(self, mass: list[Any]) -> list[list[list[Any]]]:
        """The mass of x if write w leads from there to y, by w, x and y."""
        flows = [[[z3.RealVal(0)] * self._n for _ in mass] for _ in self._goes]
        for (write, setter), (x, own) in product(enumerate(self._goes), enumerate(mass)):
            if own is not None and z3.is_rational_value(own):
                flows[write][x] = [z3.If(goes, own, 0) for goes in setter[x]]
            elif own is not None:
                parts = flows[write][x] = [z3.FreshReal() for _ in mass]
                self._solver.add(z3.Sum(parts) == own, *(part >= 0 for part in parts))
                self._solver.add(*(z3.Or(goes, part <= 0) for goes, part in zip(setter[x], parts, strict=True)))
        return flows

    def _measure(self) -> tuple[list[Any], list[list[list[Any]]]]:
        """The mass of each state, or None where that is 0; and its flows."""
        runs, mass, states = self._judge.runs, self._start, range(self._n)

        def edited(flows: list[list[list[Any]]]) -> list[Any]:
            return [z3.Sum([row[y] for setter in flows for row in setter]) / (2 * self._m) for y in states]

        for _ in range(runs.length or 0):
            after, mass = edited(self._flows(mass)), [z3.FreshReal() for _ in states]
            self._solver.add(*(new == arrived for new, arrived in zip(mass, after, strict=True)))
        if not runs.mean:
            return mass, self._flows(mass)
        q, mass = z3.RealVal(runs.mean / (1 + runs.mean)), [z3.FreshReal() for _ in states]
        for own, share, arrived in zip(mass, self._start, edited(flows := self._flows(mass)), strict=True):
            self._solver.add(own == q * arrived + (0 if share is None else (1 - q) * share))
        return mass, flows

    def _ends(self, x: int, word: tuple[int, ...]) -> list[Any]:
        """For each state, whether the word leads there."""
        if len(word) < 2:
            return self._goes[word[0]][x] if word else [z3.BoolVal(x == y) for y in range(self._n)]
        before, setter = self._end(x, word[:-1]), self._goes[word[-1]]
        return [z3.Or([z3.And(at, row[z]) for at, row in zip(before, setter, strict=True)]) for z in range(self._n)]

    def _meet(self, x: int, one: tuple[int, ...], other: tuple[int, ...]) -> Any:
        return z3.And([a == b for a, b in zip(self._end(x, one), self._end(x, other), strict=True)])

    def _reads_as(self, x: int, word: tuple[int, ...], label: int, bits: int) -> Any:
        return z3.Or(
            [at for at, read in zip(self._end(x, word), self._reads, strict=True) if not (read ^ label) & bits]
        )

    def _obeys(self, law: str, x: int) -> Any:
        label, writes = self._reads[x], range(2 * self._m)
        if law == "write_back":
            return z3.And([self._goes[2 * i + (label >> i & 1)][x][x] for i in range(self._m)])
        if law in ("success", "preservation"):
            masks = (1 << w // 2 if law == "success" else ~(1 << w // 2) for w in writes)
            return z3.And(
                [self._reads_as(x, (w,), written(label, w // 2, w % 2), bits) for w, bits in enumerate(masks)]
            )
        if law == "overwrite":
            return z3.And([self._meet(x, (v, w), (w,)) for v, w in product(writes, writes) if v // 2 == w // 2])
        return z3.And([self._meet(x, (v, w), (w, v)) for v, w in combinations(writes, 2) if v // 2 != w // 2])

    def _is_exact_at(self, x: int, flips: int) -> Any:
        """All writes do right at the states that so many flips lead to."""
        label, conditions = self._reads[x], []

        def word_to(wanted: int) -> tuple[int, ...]:
            return tuple(2 * i + (wanted >> i & 1) for i in range(self._m) if (wanted ^ label) >> i & 1)

        for here, write in product(range(1 << self._m), range(2 * self._m)):
            if (here ^ label).bit_count() == flips:
                word, wanted = (*word_to(here), write), written(here, write // 2, write % 2)
                conditions += [self._reads_as(x, word, wanted, -1), self._meet(x, word, word_to(wanted))]
        return z3.And(conditions)

    def _define_names(self) -> None:
        states, obeys = range(self._n), cache(self._obeys)
        sampled = [(x, mass) for x, mass in enumerate(self._mass) if mass is not None]
        for name in sorted(self._names.intersection(FLAGS) - {"reachable"}):
            holds = z3.And([obeys(law, x) for law in (LAWS if name == "lawful" else [name]) for x in states])
            self._solver.add(z3.Real(name) == z3.If(holds, 1, 0))
        for law in (law for law in self._judge.laws if law.name in self._names):
            self._solver.add(z3.Real(law.name) == z3.If(constraint(law, self._reads, self._goes), 1, 0))
        if "reachable" in self._names:
            reached = [z3.BoolVal(share is not None) for share in self._start]
            for _ in range(self._n - 1):
                steps = [[z3.And(reached[x], s[x][y]) for s in self._goes for x in states] for y in states]
                reached = [z3.Or(old, *ways) for old, ways in zip(reached, steps, strict=True)]
            self._solver.add(z3.Real("reachable") == z3.If(z3.And(reached), 1, 0))
        if "gamma" in self._names:
            failing = [(z3.Not(z3.And([obeys(law, x) for law in LAWS])), mass) for x, mass in sampled]
            self._solver.add(z3.Real("gamma") == self._total(failing))
        if "exact_depth" in self._names:
            exact, levels = z3.BoolVal(True), []
            for flips in range(self._m + 1):
                exact = z3.And(exact, *(z3.Or(mass == 0, self._is_exact_at(x, flips)) for x, mass in sampled))
                levels.append((exact, z3.RealVal(1)))
            self._solver.add(z3.Real("exact_depth") == self._total(levels))
            self._poles["exact_depth"] = z3.If(exact, z3.RealVal(1), z3.RealVal(0))

    def _ask(self, best: Find | None) -> None:
        """For a counterexample, or for a table that beats the best."""
        goal = self._judge.goal
        assert isinstance(goal.claim, Node)
        claim = goal.claim
        if goal.maximize and best and best.value and best.value.number > -INF:
            claim = compared(claim, "<=", number(Fraction(best.value.number)))
        elif goal.maximize:
            claim = Node("undefined", (compared(claim, "<=", claim),))
        box = dict.fromkeys(sorted(self._names), Domain(0, 1)) | {"exact_depth": Domain(0, INF)}
        box |= {"m": Domain(self._m, self._m), "n": Domain(self._n, self._n)}
        where = goal.where if isinstance(goal.where, Node) else None
        self._solver.add(*Encoding(box, 3, False, self._poles).refutation(implied(where, claim)))

    def _learn(self, name: str, placement: list[int]) -> None:
        m = self._m
        for states, labels, _ in self._symmetries[:_MAX_IMAGES]:
            moved, cubes = [0] * self._n, dict[int, int]()
            for x, place in enumerate(placement):
                moved[states[x]] = place >> m << m | labels[place % (1 << m)]
            image = tuple(cubes.setdefault(place >> m, len(cubes)) << m | place % (1 << m) for place in moved)
            if (name, image) not in self._learnt:
                self._learnt.add((name, image))
                self._solver.add(z3.Or([z3.Real(name) <= column for column in self._disagreements(image)]))

    def _disagreements(self, placement: tuple[int, ...]) -> list[Any]:
        at, pairs = {place: x for x, place in enumerate(placement)}, list(zip(placement, self._mass, strict=True))
        columns = [
            z3.Sum(
                z3.RealVal(0),
                *(p for (u, p), read in zip(pairs, self._reads, strict=True) if p is not None and (u ^ read) >> i & 1),
            )
            for i in range(self._m)
        ]
        for write, flows in enumerate(self._flow):
            targets = (at.get(written(place, write // 2, write % 2)) for place in placement)
            columns.append(
                z3.RealVal(1) - z3.Sum([row[y] for y, row in zip(targets, flows, strict=True) if y is not None])
            )
        return columns

    def _require_attained(self, name: str) -> None:
        m, n = self._m, self._n
        cubes = n if name == "Dinf" else n >> m
        places = [z3.BitVec(f"{name}_place{x}", m + n.bit_length()) for x in range(n)]
        self._solver.add(
            z3.Distinct(places), *(z3.ULT(place, min(x + 1, cubes) << m) for x, place in enumerate(places))
        )
        columns = [
            [z3.Extract(i, i, place) != read >> i & 1 for place, read in zip(places, self._reads, strict=True)]
            for i in range(m)
        ]
        for write, setter in enumerate(self._goes):
            wanted = [place | 1 << write // 2 if write % 2 else place & ~(1 << write // 2) for place in places]
            columns.append(
                [z3.Or([z3.And(goes, places[y] != wanted[x]) for y, goes in enumerate(setter[x])]) for x in range(n)]
            )
        self._solver.add(*(z3.Real(name) >= self._total(zip(lost, self._mass, strict=True)) for lost in columns))
        self._attained.add(name)

    def _proposal(self, model: Any) -> Row:
        shares = [Fraction(0) if share is None else _rational(model, share) for share in self._start]
        chosen = (next(y for y, goes in enumerate(row) if z3.is_true(model[goes])) for s in self._goes for row in s)
        return (*self._reads, *over_common_denominator(shares)[0], *chosen)

    def run(self, best: Find | None, effort: int) -> Tally:
        """`effort` is in Z3's own count of steps."""
        tally, judge, seen = Tally(complete=False), self._judge, set()
        self._ask(best)
        while (spent := self._spent()) < effort:
            self._solver.set(rlimit=effort - spent, timeout=_PATIENCE)
            if (verdict := self._solver.check()) != z3.sat:
                tally.complete = verdict == z3.unsat and not self._dropped
                break
            model = self._solver.model()
            batch, placements = judge.batch(self._n, row := self._proposal(model), fast=True), {}
            for name in sorted(judge.distances):
                batch.solve([name], [0], _BUDGET)
                placements[name] = batch.placement()
            status, value = judge.exactly(batch, 0, profile := batch.profiles()[0])
            tally.count(status)
            if status is Status.OPEN:
                break
            better = status is Status.FOUND and Find(row, value).beats(best)
            for name, placement in placements.items():
                self._learn(name, placement)
                too_small = _rational(model, z3.Real(name)) < judge.values(self._n, profile)[name]
                if too_small and not better and name not in self._attained:
                    self._require_attained(name)
            if better:
                best = tally.find = (
                    best_weights(judge, Find(row, value)) if self._weighted and value else Find(row, value)
                )
                if not best.value or best.value.number == INF:
                    break
                self._ask(best)
            elif row in seen:  # only bounds on a function let Z3 come back to a table
                self._exclude(row)
            seen.add(row)
        return tally

    def _exclude(self, row: Row) -> None:
        """With unknown weights, this gives up the others of the same table."""
        entries = (choices for setter in self._goes for choices in setter)
        self._solver.add(z3.Not(z3.And([choices[y] for choices, y in zip(entries, row[2 * self._n :], strict=True)])))
        self._dropped |= self._weighted

    def _spent(self) -> int:
        statistics = self._solver.statistics()
        counted = statistics.get_key_value("rlimit count") if "rlimit count" in statistics.keys() else 0  # noqa: SIM118
        return int(counted) + 3000 * len(self._learnt)


def _rational(model: Any, term: Any) -> Fraction:
    value = model.eval(term, model_completion=True)
    return Fraction((value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction())
