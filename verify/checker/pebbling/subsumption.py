"""Proofs in which a label also stands for positions that have more left to compute. This builds on `reduced`.

There a label is compared only with positions of the same values. But a game that has computed much contains a game
that has computed less, and if memory can hold all values, the smaller game can end with any values that it has made.

Take the chain a, b, c, d, with a in memory. One label needs d blue, and has 5 transfers from there to the end. Another
needs b blue, and has 4. From any game that reaches the first, leave out c and d, and store b in place of d. That game
reaches the second label and is no dearer. So the second *subsumes* the first, whose steps need not be looked at.

A proof has `labels`, whose steps must all be covered, and `subsumed` labels, which only help to cover them. For each of
those, `subsumers` gives the number of a label that subsumes it. Call the values of a position and their ancestors,
stored sources aside, its *past*. A label's *total* is its cost plus the compulsory moves on the way to its position.

7. *Subsumption,* only where memory can hold all values. Let the past of a label Q lie within that of a position P, and
   take a game that reaches P. Leave out the computes and transfers of all nodes that Q has no need of; a streamed
   source still arrives, and is dropped. Delete nothing from memory. Store, as soon as it is made, each value that is
   not blue in P, if Q has it blue or has it red where P does not. In the end, load what only Q has red. This game
   reaches Q, and has no more productive moves. Its calls and transfers past the compulsory ones are at most those
   of the old game, plus:
   - a load of each value that only Q has red, and its store if it is blue in neither;
   - the store of each value in Q's past that only P has blue.
8. *Stand-ins.* Let v be red in P and outside Q's past, and let a predecessor u of it be red only in Q. Whenever v is
   computed, u is red. So u can take the slot of v there, and then make all of v's moves. This spares the last load of
   u. It also spares the store of u, unless v is blue in P: then one store remains, which was compulsory for v only.
   Each such v, in the order of the nodes, takes the first such u that is left.

So if Q's total, with those transfers added, is at most P's, then a game that refutes P's claim gives one that refutes
Q's. In the argument of `reduced`, take the smallest game that refutes one of the `labels`. Its last step undoes a
productive move. If a subsumed label matches that step, a game with fewer of those refutes its subsumer. That cannot
be, so all claims are true.
"""

from typing import Any

from ..reading import field, integers, require
from .backward import BackwardSteps, Label, bits
from .game import Cost, Game
from .reduced import ReducedLabels, read_reduced_label, read_symmetries

Summary = tuple[int, int, int, int, int]  # of a label: its past, red, blue, and its total


def summary(rules: BackwardSteps, label: Label) -> Summary:
    red, blue, c, t = label
    calls, transfers = rules.compulsory(red, blue)
    return (red | blue | rules.above(red | blue)) & ~rules.stored, red, blue | rules.stored, c + calls, t + transfers


def subsumes(rules: BackwardSteps, smaller: Summary, larger: Summary) -> bool:
    past, their_red, their_blue, their_calls, their_transfers = smaller
    whole, red, blue, calls, transfers = larger
    loads = their_red & ~red
    stores = loads & ~(blue | their_blue)
    for v in bits(red & whole & ~past):
        if operands := rules.parents[v.bit_length() - 1] & loads:
            loads ^= (u := operands & -operands)
            stores &= -1 if v & blue else ~u
    extra = loads.bit_count() + stores.bit_count() + (blue & past & ~their_blue).bit_count()
    return not past & ~whole and their_calls <= calls and their_transfers + extra <= transfers


def check_subsuming_labels(game: Game, part: dict[str, Any], bound: list[Cost]) -> None:
    """Require a proof that each finished game costs at least some point of the bound."""
    rules = BackwardSteps(game)
    require(rules.memory == len(game.parents), "labels subsume others though the memory is limited")
    symmetries = read_symmetries(rules, part)
    labels = [read_reduced_label(rules, text) for text in field(part, "labels", list)]
    subsumed = [read_reduced_label(rules, text) for text in field(part, "subsumed", list)]
    subsumers = integers(field(part, "subsumers", list), 0, len(labels), "the list of subsumers")
    require(len(subsumers) == len(subsumed), "there is not one subsumer for each subsumed label")
    summaries = [summary(rules, label) for label in labels]
    for label, number in zip(subsumed, subsumers, strict=True):
        require(subsumes(rules, summaries[number], summary(rules, label)), "a label does not subsume another")
    ReducedLabels(rules, labels + subsumed, bound, symmetries).require_closed(labels)
