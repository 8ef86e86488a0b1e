"""A game with a budget of calls, as a formula in conjunctive normal form.

Each step makes at most one node. Before it stand the sets `red` and `blue`, and just after it the red set `after`.
Of these, `kept` (red) and `held` (blue) are not dropped, and loads and stores lead from them to the next step.
These moves can be put in a legal order unless the board is full, which only a slide brings about.

For example, "v is red at step t only if it was kept or is loaded" is the clause
`not red(t, v) or kept(t - 1, v) or load(t, v)`. The limits on context, memory and transfers are
cardinality constraints from PySAT.
"""

from collections.abc import Iterable
from itertools import pairwise, product

from pysat.card import CardEnc, EncType
from pysat.formula import IDPool

from verify.pebbling.engines.moves import Action, making, transfers
from verify.pebbling.game import Game


class Formula:
    def __init__(self, game: Game, calls: int) -> None:
        self.game, self.pool = game, IDPool()
        self.clauses: list[list[int]] = []
        self.steps = calls + (len(game.given) if game.rules.inputs == "stream" else 0)
        self._nodes = range(len(game.parents))
        self._stored = set(game.stored_sources)
        self._made = [v for v in self._nodes if v not in self._stored]
        for v in self._nodes:
            self.clauses += [[-self.id(name, -1, v)] for name in ("kept", "done")]
            self.clauses += [
                [-self.id("red", self.steps, v)],
                [self.id("blue", -1, v) * (1 if v in self._stored else -1)],
            ]
        self.clauses += [[self.id("done", self.steps - 1, v)] for v in self._made]
        self.clauses += [[self.id("blue", self.steps, v)] for v in game.sinks if game.rules.inputs == "memory"]
        self.clauses += [[]] if game.is_trivially_infeasible else []
        for t in range(self.steps + 1):
            self._encode_transfers(t)
        for t in range(self.steps):
            self._encode_step(t)
        self._charges = self._encode_charges()

    def id(self, name: str, t: int, v: int = 0) -> int:
        return int(self.pool.id((name, t, v)))

    def _at_most(self, literals: list[int], bound: int, encoding: int = EncType.seqcounter) -> list[list[int]]:
        if bound < 0:
            return [[]]
        return (
            [] if bound >= len(literals) else list(CardEnc.atmost(literals, bound, vpool=self.pool, encoding=encoding))
        )

    def _all(self, name: str, t: int) -> list[int]:
        return [self.id(name, t, v) for v in self._nodes]

    def _encode_transfers(self, t: int) -> None:
        game, add = self.game, self.clauses.extend
        for v in self._nodes:
            load, store, held = self.id("load", t, v), self.id("store", t, v), self.id("held", t, v)
            kept = self.id("kept", t - 1, v)
            add([[-self.id("red", t, v), kept, load], [-load, held], [-held, self.id("blue", t - 1, v)]])
            add([[-self.id("blue", t, v), held, store], [-store, kept]])
        if game.rules.memory is None:
            return
        add(self._at_most(self._all("blue", t), game.rules.memory))
        if game.rules.sliding:  # a transfer needs a free slot of either colour
            free = [self.id("red is free", t), self.id("blue is free", t)]
            add([[-load, *free] for load in self._all("load", t)])
            add([-free[0], *clause] for clause in self._at_most(self._all("kept", t - 1), game.rules.context - 1))
            add([-free[1], *clause] for clause in self._at_most(self._all("held", t), game.rules.memory - 1))

    def _encode_step(self, t: int) -> None:
        game, add = self.game, self.clauses.extend
        add(self._at_most([self.id("make", t, v) for v in self._made], 1))
        add(
            self._at_most(self._all("red", t), max(0, game.rules.context - (not game.rules.sliding)))
        )  # in an idle step too
        add(self._at_most(self._all("after", t), game.rules.context))
        add([-self.id("kept", t, v), self.id("after", t, v)] for v in self._nodes)
        add([-self.id("after", t, v), self.id("red", t, v)] for v in self._stored)
        for v in self._made:
            make, red, after, done = (self.id(name, t, v) for name in ("make", "red", "after", "done"))
            before = self.id("done", t - 1, v)
            add(
                [
                    [-after, red, make],
                    [-make, after],
                    [-make, -red],
                    [-done, before, make],
                    [-make, done],
                    [-before, done],
                ]
            )
            once = not game.rules.recompute or (game.rules.inputs == "stream" and not game.parents[v])
            add([[-make, -before]] if once else [])
            for u in game.parents[v]:
                add([-make, self.id(name, t, u)] for name in (("red",) if game.rules.sliding else ("red", "after")))
                if not game.rules.recompute:  # implied, and a great help: what is made stays somewhere until it is used
                    made = [] if u in self._stored else [-self.id("done", t, u)]
                    add([[*made, done, self.id("kept", t, u), self.id("blue", t, u)]])
        for u, v in pairwise(game.streamed_sources):
            add([[-self.id("make", t, v), self.id("done", t - 1, u)]])

    def _encode_charges(self) -> list[int]:
        """The transfers past the compulsory ones, which are a source's first load and a sink's first store."""
        game, charges = self.game, []
        outputs = game.sinks if game.rules.inputs == "memory" else set()
        for v, op in product(self._nodes, ("load", "store")):
            compulsory = v in (self._stored - outputs if op == "load" else outputs - self._stored)
            for t in range(self.steps + 1):
                move = self.id(op, t, v)
                charges.append(self.id(f"second {op}", t, v) if compulsory else move)
                if compulsory:
                    before, after = self.id(f"any {op}", t - 1, v), self.id(f"any {op}", t, v)
                    self.clauses += [[-move, after], [-before, after], [-move, -before, charges[-1]]]
        return charges

    def within(self, budget: int) -> list[list[int]]:
        """The further clauses that allow no more than that many transfers."""
        return self._at_most(self._charges, budget - self.game.compulsory[1], EncType.kmtotalizer)

    def actions(self, model: Iterable[int]) -> list[Action]:
        true, game = set(model), self.game

        def chosen(name: str, t: int) -> set[int]:
            return {v for v in self._nodes if self.id(name, t, v) in true}

        actions: list[Action] = []
        for t in range(self.steps + 1):
            actions += transfers(game, chosen("kept", t - 1), chosen("held", t), chosen("red", t), chosen("blue", t))
            actions += [making(game, v) for v in self._made if t < self.steps and self.id("make", t, v) in true]
        return actions
