import copy
import random
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import pytest

import verify
from tests.interfaces.solving import bounds_of, question
from verify.checker.interfaces.claims import check_lower_bound
from verify.checker.reading import Rejected
from verify.exact import over_common_denominator
from verify.interfaces.engines import colouring
from verify.interfaces.engines.bounding import quotient
from verify.interfaces.engines.bounding.branch_and_cut import BranchAndCut
from verify.interfaces.engines.bounding.symmetry import blocks_of, random_subgroup
from verify.interfaces.problem import Problem


def twisted(seed):
    """A hidden bit toggles on some edges of variable 1, by how many others are set. Masses go by that count too."""
    rng = random.Random(seed)
    m = rng.choice([3, 4])
    record, toggles = verify.read_interface(f"record:m={m},cubes=2"), [0, 1, *rng.choices([0, 1], k=m - 2)]
    counts = [(label >> 1).bit_count() for label in record.reads]
    first = [tuple(y ^ (x != y and toggles[counts[x]]) << m for x, y in enumerate(s)) for s in record.setters[:2]]
    masses = [1, *rng.choices([0, 1, 2, 7], k=m - 1)]
    start = tuple(Fraction(masses[count], sum(masses[c] for c in counts)) for count in counts)
    table = replace(record, setters=(*first, *record.setters[2:]), start=start)
    return Problem.of(table, over_common_denominator(start)[0], True)


@pytest.mark.parametrize("seed", range(8))
def test_bounds_over_orbits_enclose_the_distance(seed):
    problem = twisted(seed)
    symmetric, exact = (bounds_of(problem) for _ in range(2))
    quotient.bound(symmetric, blocks_of(problem.bulk))
    BranchAndCut(exact, lambda effort: None).solve()
    assert symmetric.lower <= exact.upper <= symmetric.upper
    assert bool(symmetric.lower) == bool(exact.upper)


def test_an_orbit_proof_shows_no_more_than_it_says():
    table, events = verify.read_interface("twisted-rectangle"), []
    problem = Problem.of(table, over_common_denominator(table.start)[0], True)
    quotient.bound(bounds_of(problem, events), blocks_of(problem.bulk))
    (lower,) = events
    assert Fraction(lower.weight, problem.scale) == Fraction(3, 64)
    with pytest.raises(Rejected, match="do not outweigh"):
        check_lower_bound(question(problem, lower.weight), lower.proof)
    tamperings = {
        "ask more": lambda proof: proof["symmetries"].pop(),
        "more of an orbit": lambda proof: proof["weights"].__setitem__(0, proof["weights"][0] + 1),
        "changes a": lambda proof: proof["symmetries"][0]["variables"].reverse(),
        "keeps all of a core": lambda proof: proof["facts"][0]["core"].pop(),
    }
    for cause, tamper in tamperings.items():
        tamper(proof := copy.deepcopy(lower.proof))
        with pytest.raises(Rejected, match=cause):
            check_lower_bound(question(problem, lower.weight - 1), proof)
    heavier = replace(problem, weights=[weight + (x == 3) for x, weight in enumerate(problem.weights)])
    with pytest.raises(Rejected, match="changes the measure"):
        check_lower_bound(question(heavier, lower.weight - 1), lower.proof)


def test_a_subgroup_is_made_of_symmetries():
    table = verify.read_interface("twisted-rectangle")
    bulk, rng = Problem.of(table, over_common_denominator(table.start)[0], True).bulk, random.Random(0)
    blocks = blocks_of(bulk)
    assert [block.size for block in blocks] == [4, 4]
    assert sorted(blocks[1].cycle([1, 2, 3]).variables[5:] - [5, 6, 7]) in ([-2, 1, 1], [-1, -1, 2])
    for g in (g for _ in range(20) for g in random_subgroup(blocks, rng)):
        assert (bulk.setters[g.states][:, g.writes] == g.states[bulk.setters]).all()


@pytest.mark.parametrize("added_states", [False, True])
def test_colouring_finds_the_nearest_record_of_the_small_rectangle(added_states):
    table = verify.read_interface("twisted-rectangle")
    bounds = bounds_of(problem := Problem.of(table, over_common_denominator(table.start)[0], added_states))
    nearest = Fraction(3, 64) * problem.scale
    assert bounds.upper > nearest
    assert any(bounds.upper == nearest for _ in islice(colouring.slices(bounds, blocks_of(problem.bulk), 0), 200))
