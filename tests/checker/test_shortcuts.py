"""What makes the checker fast, each against the plain definition that it stands for."""

import gc
import random
from copy import deepcopy
from functools import partial
from itertools import product

import pytest

from tests.benchmarks.instances import planted_values
from tests.pebbling import brute, weighted_brute
from tests.pebbling.games import inner, trusted
from tests.pebbling.test_engines import search_alone
from tests.pebbling.test_reductions import symmetric_game
from verify import checker
from verify.checker.interfaces.laws import failures, unlawful_among
from verify.checker.interfaces.table import read_table
from verify.checker.pebbling.backward import BackwardSteps, by_values, read_label
from verify.checker.pebbling.buckets import Bucket, marks
from verify.checker.pebbling.game import Game, Weights
from verify.checker.pebbling.reduced import ReducedLabels, interchangeable
from verify.checker.pebbling.weighted import WeightedBackwardSteps
from verify.checker.reading import Rejected
from verify.pebbling.engines.searching.automorphisms import automorphisms


def coloured(rng, values):
    red = values & rng.getrandbits(values.bit_length())
    return red, values ^ red & rng.getrandbits(values.bit_length())


def reached(rules, most):
    found = [rules.end]
    for position in found:
        if len(found) > most:
            break
        found += {step[1:3] for step in rules.choices(*position)}.difference(found)
    return found[:most]


@pytest.mark.parametrize("scale", [1, 3, 10**30])
def test_a_bucket_dominates_if_one_of_its_labels_does(scale):
    rng, verdicts = random.Random(scale), []
    for _ in range(60):
        sizes = [rng.randint(0, scale) for _ in range(6)]
        rules = WeightedBackwardSteps(Game([[]] * 6, 0, None, "free", True, False, Weights(sizes, sizes)))
        values, most = rng.randrange(1, 64), rng.choice([0, 4 * scale])
        labels = [(*coloured(rng, values), rng.randrange(4), rng.randint(0, most)) for _ in range(rng.randint(1, 6))]
        bucket = Bucket(rules, labels)
        for (red, blue), calls in product([coloured(rng, values) for _ in range(4)], range(4)):
            due = [t + rules.size(r & ~red) + rules.size(b & ~blue) for r, b, c, t in labels if c <= calls]
            for transfers in {0, 10**50, *due, *(max(0, t - 1) for t in due)}:
                net = transfers - rules.size(red & ~blue)
                verdicts.append(bucket.dominates(marks(rules, red, red & ~blue), range(12), calls, net))
                assert verdicts[-1] == any(t <= transfers for t in due)
    assert min(verdicts.count(False), verdicts.count(True)) > 500


@pytest.mark.parametrize(("games", "steps_of"), [(brute, BackwardSteps), (weighted_brute, WeightedBackwardSteps)])
def test_a_step_is_left_out_only_if_it_uses_up_what_is_spare(games, steps_of):
    def spare(transfers, more_calls):
        return transfers // (1 + more_calls)

    left_out = 0
    for seed in range(40):
        if (game := trusted(games.random_game(seed, (7, 9)))).trivially_infeasible:
            continue
        rules = steps_of(game)
        for position in reached(rules, 25):
            steps, (calls, transfers) = set(rules.choices(*position)), rules.compulsory(*position)
            for most in (1, 2, 3, 6):
                kept = set(rules.choices(*position, partial(spare, most)))
                assert kept <= steps
                for _, red, blue, c, t in steps - kept:
                    more_calls, more_transfers = rules.compulsory(red, blue)
                    assert t + more_transfers - transfers >= spare(most, c + more_calls - calls), game
                    left_out += 1
    assert left_out > 500


def test_a_label_stands_for_its_images_and_for_nothing_cheaper():
    moved = 0
    for seed in range(30):
        game, rng = inner(symmetric_game(seed, 9)), random.Random(seed)
        rules, group = BackwardSteps(trusted(game)), list(map(list, automorphisms(game)))
        for red, blue in reached(rules, 12):
            red ^= rules.forced_loads(red, blue)
            known = ReducedLabels(rules, [(red, blue, 2, 5)], [(9, 9)], group)
            images = rng.choice([list(range(len(game.parents))), *group])[:]
            for nodes in interchangeable(rules.game):
                for v, image in zip(nodes, rng.sample([images[v] for v in nodes], len(nodes)), strict=True):
                    images[v] = image
            position = [sum(1 << images[v] for v in rules.members(mask)) for mask in (red, blue)]
            assert [known.matches(1, *position, *cost) for cost in ((2, 5), (1, 5), (2, 4))] == [True, False, False]
            moved += position != [red, blue]
    assert moved > 30


def test_labels_of_the_same_values_get_the_same_verdict_together_as_one_by_one():
    def passes(cover, *arguments):
        try:
            cover(*arguments)
        except Rejected:
            return False
        return True

    verdicts = []
    for seed in range(72):
        game, rng = inner(symmetric_game(seed, 10)), random.Random(seed)
        (points, proof), rules = search_alone(game, symmetric=True), BackwardSteps(trusted(game))
        labels = [read_label(rules, text) for text in proof["labels"][:60]]
        labels = [(*label[:3], max(0, label[3] + rng.choice([-1, 0, 0, 0, 1]))) for label in labels]
        known = ReducedLabels(rules, labels, points, proof["symmetries"])
        for values, alike in by_values(labels).items():
            verdicts.append(passes(known.cover_alike, values, alike))
            assert verdicts[-1] == all(passes(known.cover_steps, *label) for label in alike), game
    assert min(verdicts.count(False), verdicts.count(True)) > 30


def test_a_check_leaves_the_garbage_collector_as_it_was():
    try:
        for switch, is_on in ((gc.disable, False), (gc.enable, True)):
            switch()
            assert not checker.check({}).accepted
            assert gc.isenabled() == is_on
    finally:
        gc.enable()


def test_whole_columns_show_the_states_at_which_a_law_fails():
    alone = set()
    for seed in range(150):
        rng = random.Random(seed)
        model = planted_values(seed, rng.choice([(2, 2), (3, 2), (2,), (3,)]), 12, rng.randrange(3))
        model["order"] = list(model["variables"])
        model["states"]["copy"] = deepcopy(model["states"]["s1"])  # writing back what it reads leads to s1
        if seed % 10 == 0:
            model["states"]["s0"]["reads"][0] = {"unlisted": "?"}
        table, states = read_table(model, list(model["states"])), rng.sample(range(13), rng.choice([0, 1, 13, 13]))
        laws = {x: {failure[0] for failure in failures(table, x)} for x in states}
        assert unlawful_among(table, states) == {x for x in states if laws[x] or min(table.readings[x]) < 0}
        alone.update(*(broken for broken in laws.values() if len(broken) == 1))
    assert alone == {"success", "preservation", "write-back", "overwrite", "commutation"}
