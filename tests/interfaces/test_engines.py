"""Each engine alone, with no other to cover for it."""

import random
from itertools import product

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st
from pysat.formula import CNF
from pysat.solvers import Solver

import verify
from tests.benchmarks.instances import planted, random_table
from tests.interfaces import brute
from tests.interfaces.solving import bounds_of, by_sat, by_tree, met_sets, problem_of, question
from verify.checker.interfaces import encoding as trusted_encoding
from verify.checker.interfaces.cuts import derive, equivalents, is_core
from verify.interfaces.engines import anneal, encoding, smt
from verify.interfaces.engines.bounding.cuts import Cut
from verify.interfaces.engines.bounding.packing_conflicts import PackingSearch
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.placing.pieces import compatible, grown, no_pieces
from verify.interfaces.problem import Problem


@pytest.mark.slow
@settings(max_examples=40)
@given(model=brute.models([(1, 8), (2, 4), (2, 8), (3, 8)]), runs=brute.runs, added=st.booleans())
def test_the_tree_and_sat_agree(model, runs, added):
    problem = problem_of(model, added, **runs)
    assert by_tree(problem) == by_sat(problem)


@pytest.mark.slow
@settings(max_examples=25)
@given(model=brute.models([(1, 6), (2, 4), (2, 8)]), runs=brute.runs, added=st.booleans())
def test_z3_and_sat_agree(model, runs, added):
    problem = problem_of(model, added, **runs)
    assert smt.minimise(bounds_of(problem), 0) == by_sat(problem)


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_alone_finds_where_added_states_help(seed):
    model = planted(seed, m=2, n=8, corruptions=seed % 2, twists=1, start="single")
    same, added = (problem_of(model, added, run_mean=1) for added in (False, True))
    assert by_tree(added) <= by_tree(same) == by_sat(same)


def test_annealing_alone_reaches_the_optimum():
    problem = problem_of(random_table(0, m=2, n=12), added_states=False)
    bounds, optimum = bounds_of(problem), by_sat(problem)
    assert bounds.upper > optimum
    next(anneal.runs(bounds, 0))
    assert bounds.upper == optimum


def test_the_bounds_refuse_a_placement_that_shares_a_position():
    with pytest.raises(RuntimeError, match="impossible placement"):
        Bounds(problem_of("twist", False), [0] * 8, lambda report: None)


def some_conditions(problem, rng):
    entries = range(problem.n * problem.width)
    pool = [*entries, *(~entry for entry in entries if entry % problem.width < problem.m)]
    return rng.sample(pool, rng.randint(1, 6))


@given(model=brute.models([(1, 4), (2, 3), (2, 4)]), rng=st.randoms(use_true_random=True))
@settings(max_examples=25)
def test_cores_are_what_no_candidate_meets(model, rng):
    problem, candidates = problem_of(model, True), list(met_sets(model, True))
    for _ in range(30):
        conditions = some_conditions(problem, rng)
        possible = any(met.issuperset(conditions) for met in candidates)
        assert compatible(problem, conditions) == possible
        assert is_core(question(problem, 0).table, conditions) != possible


@given(model=brute.models([(1, 4), (1, 6), (2, 4)]), rng=st.randoms(use_true_random=True))
@settings(max_examples=25)
def test_packing_conflicts_are_what_no_candidate_on_the_same_states_meets(model, rng):
    problem, candidates = problem_of(model, False), list(met_sets(model, False))
    for _ in range(20):
        conditions = list(filter(no_pieces(problem).add, some_conditions(problem, rng)))
        outcome = PackingSearch(problem).run(conditions)
        assert isinstance(outcome, list) == any(met.issuperset(conditions) for met in candidates)
        if isinstance(outcome, Cut):
            conflict, _ = derive(question(problem, 0), outcome.reason)
            assert not any(met.issuperset(conflict) for met in candidates)
        else:
            changed = set(problem.changed(outcome))
            assert all(~c in changed if c < 0 else c not in changed for c in conditions)


@given(model=brute.models([(1, 6), (2, 4)]), rng=st.randoms(use_true_random=True))
@settings(max_examples=25)
def test_every_separated_cut_holds_of_every_candidate_within_the_cap(model, rng):
    problem = problem_of(model, False)
    separator, cap = Separator(problem), problem.scale * 3 // 4
    separator.follow(bounds_of(problem).changed)
    h = {entry: rng.choice([0.0, 0.3, 0.5, 0.9, 1.0]) for entry in range(problem.n * problem.width)}
    cuts = separator.cores(h) + separator.cliques(h) + separator.covers(h, cap, h) + separator.cardinalities(h)
    within = [met for met in met_sets(model, False) if max(problem.column_weights(~c for c in met if c < 0)) <= cap]
    for cut, met in product(cuts, within):
        conditions, failing = derive(question(problem, cap), cut.reason)
        assert sum(condition not in met for condition in conditions) >= failing
        assert cut.shortfall({~c: 1 for c in met if c < 0}) <= 0


@pytest.mark.parametrize("added", [False, True])
def test_exports_are_satisfiable_just_above_the_distance(added, tmp_path):
    result = verify.distance("twist", start="00z0", run_mean=1, added_states=added)
    for below, satisfiable in (
        (None, False),
        (0, False),
        (result.value + verify.exact.rational("1e-30"), True),
        (2, True),
    ):
        result.export(tmp_path / "q.cnf", below)
        result.export(tmp_path / "q.smt2", below)
        with Solver(name="glucose4", bootstrap_with=CNF(from_file=str(tmp_path / "q.cnf"))) as solver:
            assert solver.solve() == satisfiable
        smt_solver = z3.Solver()
        smt_solver.from_file(str(tmp_path / "q.smt2"))
        assert smt_solver.check() == (z3.sat if satisfiable else z3.unsat)


@pytest.mark.parametrize("seed", range(20))
def test_compiled_pieces_are_the_plain_ones(seed):
    rng = random.Random(seed)
    m, n = rng.choice([(1, 8), (2, 12), (3, 32)])
    table = verify.read_interface(planted(seed, m, n, rng.randint(1, n)))
    problem = Problem.of(table, [1] * n, True)
    conditions = rng.sample(problem.charged, 2 * n * m) + [~(x * 3 * m) for x in rng.sample(range(n), 3)]
    rng.shuffle(conditions)
    adopted = no_pieces(problem)
    adopted.add_many(conditions)

    def shapes(pieces):
        return sorted((sorted(piece.members.items()), piece.pinned, piece.base) for piece in pieces if piece.pinned)

    assert shapes(adopted) == shapes(grown(problem, conditions))
    placement = rng.sample(range(n << m), n)
    assert problem.bulk.changed(placement) == problem.changed(placement)


@given(brute.models([(1, 4), (2, 3)]))
@settings(max_examples=15)
def test_equivalent_entries_are_kept_together(model):
    table = verify.read_interface(model)
    problem = Problem.of(table, [1] * len(table.states), True)
    columns = [
        {table.index(x) * problem.width + c for x, c in brute.changed(model, p)} for p in brute.placements(model, True)
    ]
    for entry in problem.charged:
        alike = equivalents(question(problem, 0).table, entry)
        assert entry in alike
        assert tuple(alike) == problem.equivalents(entry) == problem.equivalents(alike[0])
        assert all(len({other in changed for other in alike}) == 1 for changed in columns)


@pytest.mark.parametrize("seed", range(60))
def test_the_solver_and_the_checker_write_the_same_formula(seed):
    rng = random.Random(seed)
    m, cubes, added = rng.randint(1, 3), rng.randint(1, 3), rng.random() < 0.5
    table = verify.read_interface(random_table(seed, m=m, n=cubes << m))
    problem = Problem.of(table, [rng.choice([0, 1, 2, rng.randrange(300)]) for _ in table.states], added)
    cap, shift = rng.randint(0, problem.scale), rng.choice([0, 0, 1, 3])
    anchors, label = [] if added else rng.sample(range(problem.n), cubes), rng.randrange(1 << m)
    ours, theirs = encoding.Formula(problem, cap, shift), trusted_encoding.Formula(question(problem, cap), shift)
    ours.add_anchors(anchors, label)
    theirs.anchor(anchors, table._domains.places(label))
    assert (ours.variables, ours.clauses) == (theirs.variables, theirs.clauses)
