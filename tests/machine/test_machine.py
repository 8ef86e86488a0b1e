import random
import tracemalloc

import pytest

import verify
from tests.pebbling.games import SEEDS, frontier, solved
from verify.checker.pebbling.lower_bounds import implies
from verify.machine import Block, Machine, MachineError, Meter, fifo_frontier, run_program, to_pebbling
from verify.machine.programs.catalogue import PROGRAMS
from verify.machine.programs.measured import Bound, mixing


def small(**options):
    return Machine(2, 1, **{"stream": ["ab", "c"], "model": lambda op, *texts: "".join(texts)} | options)


def evicted(machine):
    machine.evict(block := machine.input())
    return block


@pytest.mark.parametrize(
    ("options", "controller", "message"),
    [
        ({}, lambda m: m.call("join", m.input(), m.input()), "overfill the context of 2 slots"),
        ({}, lambda m: [m.store(m.input(), k) for k in range(2)], "overfill the memory of 1 slot"),
        ({}, lambda m: m.emit(Block()), "not the machine's"),
        ({}, lambda m: m.call("join", "made up"), "a str is not the machine's"),
        ({}, lambda m: m.emit(small().input()), "not the machine's"),
        ({}, lambda m: m.emit(evicted(m)), "has been evicted"),
        ({}, lambda m: m.constant("answer"), "not declared"),
        ({}, lambda m: [m.input(0), m.input(0)], "cannot be read again"),
        ({}, lambda m: [evicted(m) for _ in range(3)], "has ended after 2 blocks"),
        ({}, lambda m: m.load(0), "nothing at 0"),
        ({}, lambda m: m.push(m.input()), "a ram, which has no push"),
        ({}, lambda m: m.call("join", m.input(), over=m.input()), "one of the call's arguments"),
        ({"interface": "stack"}, lambda m: m.pop(), "empty"),
        ({"interface": "stack", "stored": [1]}, lambda m: m.load(0), "no addresses"),
        ({"interface": "tape"}, lambda m: m.store(m.input(), 1), "no cell 1"),
        ({"read_only": True}, lambda m: m.store(m.input(), 0), "read-only"),
    ],
)
def test_a_broken_rule_is_named_and_not_charged(options, controller, message):
    machine = small(**options)
    with pytest.raises(MachineError, match=message):
        controller(machine)
    assert machine.meter.model_calls == 0


def test_the_meter_counts_each_kind_of_step():
    oracles = {
        "model": lambda op, *texts: "".join(texts),
        "tool": lambda op, text: [text],
        "verifier": lambda op, *_: 1,
    }
    machine = Machine(4, 9, interface="tape", stored=["ab", "c", "def"], **oracles)
    last, first = machine.load(2), machine.load(0)
    joined = machine.call("join", first, last)
    machine.store(listed := machine.tool("wrap", first), 7)
    assert machine.verify("fits", last, joined)
    machine.observe(listed).append("a change to a copy")
    machine.emit(listed)
    machine.emit(first)
    assert machine.outputs == [["ab"], "ab"]
    assert machine.origin(joined) == ("model", "join")
    assert machine.meter == Meter(1, 1, 1, 3, 2 + 2 + 7, 3, 5, 5, 4, 4)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_run():
    def peak(steps):
        machine = Machine(2, 1, constants={0: 0}, model=lambda op, x: x + 1, on_output=id)
        machine.store(block := machine.constant(0), 0)
        tracemalloc.start()
        for _ in range(steps):
            block = machine.call("next", block, over=block)
            machine.store(block, 0)
            machine.emit(block)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(100_000) < peak(500) + 50_000  # under a byte a step; other threads allocate too


@pytest.mark.slow
def test_a_schedule_becomes_a_run_with_the_same_counts_and_the_true_values():
    for game, points in map(solved, SEEDS):
        dag, truth = verify.read_dag(game), {}
        while points and len(truth) < len(dag.nodes):
            for node, parents in zip(dag.nodes, dag.parents, strict=True):
                if all(dag.nodes[u] in truth for u in parents):
                    truth[node] = mixing(node, *(truth[dag.nodes[u]] for u in parents))
        for point in frontier(game).points if points else ():
            sources = {v: truth[v] for v, parents in zip(dag.nodes, dag.parents, strict=True) if not parents}
            rules = {key: game[key] for key in ("context", "memory", "inputs", "recompute", "sliding")}
            values = {} if game["inputs"] == "free" else sources
            run = verify.run(
                dag, **rules, oracle=lambda v, inputs: mixing(v, *inputs.values()), values=values, schedule=point
            )
            assert (run.calls, run.transfers, run.paid) == (point.calls, point.transfers, point.calls)
            assert run.outputs == {v: truth[v] for v in set(dag.nodes) - {tail for tail, _ in game["edges"]}}


def test_any_run_becomes_a_legal_pebbling_that_costs_no_more():
    saved = 0
    for seed in SEEDS[:200]:
        rng, (game, _) = random.Random(seed), solved(seed)
        dag = verify.read_dag(game)
        parents = {
            node: [dag.nodes[u] for u in operands] for node, operands in zip(dag.nodes, dag.parents, strict=True)
        }
        cells = {node: node for node in dag.nodes if not parents[node]}
        machine = Machine(5, len(dag.nodes) + 2, stored=cells, model=lambda node, *_: node, trace=True)
        held = []
        while len(set(cells.values())) < len(dag.nodes):  # a wasteful controller, which ends with everything stored
            node, choice = rng.choice(dag.nodes), rng.random()
            blocks = {machine.origin(block).name: block for block in held}
            if not machine.room or (held and choice < 0.1):
                machine.evict(held.pop(rng.randrange(len(held))))
            elif node in blocks and choice < 0.2:
                held.append(machine.copy(blocks[node]))
            elif node in blocks and choice < 0.7:
                machine.store(blocks[node], address := rng.choice([node, node, 0, 1]))
                cells[address] = node
            elif parents[node] and all(u in blocks for u in parents[node]):
                over = rng.choice([None, None, *held])
                made = machine.call(node, *held, over=over)
                held = [block for block in (*held, made) if block is not over]
            else:
                held.append(machine.load(rng.choice(list(cells))))
        schedule, meter = to_pebbling(dag, machine), machine.meter
        assert implies([(meter.model_calls, meter.transfers)], [(schedule.calls, schedule.transfers)])
        saved += schedule.transfers < meter.transfers
    assert saved > 50


@pytest.mark.parametrize(
    ("controller", "message"),
    [
        (lambda m: m.store(m.call("x1", m.constant("x0")), "x1"), "a constant brings a value"),
        (lambda m: m.emit(m.call("x1", m.load("x0"))), "emitting it stores nothing"),
        (lambda m: m.store(m.tool("x1"), "x1"), "a tool makes a value"),
        (lambda m: m.store(m.call("x1"), "x1"), "not given all its predecessors"),
    ],
)
def test_where_the_correspondence_breaks(controller, message):
    machine = Machine(2, stored={"x0": 1}, constants={"x0": 1}, model=mixing, tool=mixing, trace=True)
    controller(machine)
    assert machine.meter.transfers < verify.frontier("chain:1", 2).points[0].transfers
    with pytest.raises(verify.InputError, match=message):
        to_pebbling("chain:1", machine)


@pytest.mark.parametrize(
    "name",
    [
        *PROGRAMS,
        "tiled-grid:n=1..7,C=3..9:2",
        "tiled-matmul:n=1..5,C=4..16:4",
        "bitrev-recomputing:m=2..5,C=3..6,S=1..9:4",
        "fifo-stack:n=1..9,C=5",
        "fifo-frontier:n=1..5,copy_free=0..1",
        "group-sum:n=1..9,C=3..5",
        "turing:t=1..20",
        "pointer-landmarks:n=64,k=2..16:7,C=12..80:34",
    ],
)
def test_each_program_is_right_and_within_its_bounds(name):
    for _, result in verify.sweep(run_program, name).rows:
        assert result.holds, str(result)


def test_the_programs_show_what_the_paper_says():
    moves = {
        name: run_program(f"pointer-{name}:n=4096,k=1024,trials=5").bounds[0].measured for name in ("tape", "landmarks")
    }
    assert moves["landmarks"] < moves["tape"]
    assert run_program("bitrev-resident").meter.transfers == 0
    assert run_program("uncharged-values").meter.transfers < run_program("tiled-matmul:C=4").bounds[0].limit
    for name, family, context in (("tiled-grid:n=3,C=4", "grid:3", 4), ("tiled-matmul:n=2,C=4", "matmul:2", 4)):
        assert run_program(name).meter.transfers >= verify.frontier(family, context).lower.transfers
    assert fifo_frontier(6).points[0] == (4, 2, 4)
    assert not Bound("calls", 3, "≤", 2, "").holds
