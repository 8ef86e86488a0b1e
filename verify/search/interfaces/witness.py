"""A table that the search has found, solved again by the engine that gives certificates."""

from dataclasses import replace
from functools import partial

from verify.errors import counted
from verify.interfaces.formats.documents import to_document
from verify.interfaces.model import Interface, label_text
from verify.interfaces.questions import distance
from verify.interfaces.reading import write_interface
from verify.rendering.report import Block, Grid
from verify.search.interfaces.batches import DISTANCES, FLAGS, NAMES, SMALL_STATES, interface_of, row_of
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.space import Interfaces
from verify.search.shards import Find
from verify.search.witnesses import Witness, shown


def scope(space: Interfaces, states: str) -> str:
    starts = {
        "uniform": "a uniform start",
        "single": "one start state",
        "pairs": "an even start on two states",
        "worst": f"any start on up to {counted(space.support, 'state')}",
    }[space.starts]
    sizes = f"{counted(space.judge.m, 'variable')} and {states}"
    return f"among interfaces of {sizes}, with {starts} and samples from {space.judge.runs}"


def confirmed(judge: Judge, find: Find, given: Interface | None = None) -> Witness:
    """If the find is a model that was `given`, it keeps its names."""
    table, runs, names = given or interface_of(judge.m, find.row), judge.runs, judge.goal.names
    judge = replace(judge, m=len(table.variables), _known={})
    n, measure = len(table.states), {"run_mean": runs.mean} if runs.length is None else {"run_length": runs.length}
    batch = judge.batch(n, row_of(table), fast=False)
    values = judge.values(n, batch.profiles()[0])
    values |= {law.name: law.holds(table) for law in judge.laws}
    wanted = [name for name in DISTANCES if name in judge.distances and name in values] or ["Dinf"]
    answers = {name: distance(table, added_states=name == "Dinf", **measure) for name in wanted}
    values |= {name: answer.upper for name, answer in answers.items()}
    if any(answer.violation_rate != values["gamma"] for answer in answers.values()) or not judge.goal.is_borne_out(
        values, find.value
    ):
        raise RuntimeError("the solver does not confirm what the search has found")
    listed = {
        name: values[name] for name in (*NAMES[2:], *FLAGS, *judge.named) if name in names or name in ("gamma", *wanted)
    }
    writes = [f"T{write // 2 + 1},{write % 2}" for write in range(2 * judge.m)]
    rows = [
        [name, label_text(table.reads[x], judge.m), *(table.states[s[x]] for s in table.setters), shown(table.start[x])]
        for x, name in enumerate(table.states)
    ]
    blocks: list[Block] = ["Its table:", Grid(["state", "reads", *writes, "start"], rows)]
    if n > SMALL_STATES:
        blocks = [f"Its table of {n:,} states is too long to show."]
    return Witness(table, listed, to_document(table), blocks, answers[wanted[-1]], partial(write_interface, table))
