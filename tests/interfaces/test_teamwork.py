"""One distance in several processes. Where the course of the work must be steered, threads stand in for them."""

import _thread
import os
import pickle
import queue
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import psutil
import pytest

import verify
from tests.benchmarks.instances import planted, random_table
from tests.interfaces.solving import bounds_of, by_tree, certified, problem_of
from verify.interfaces.engines import tuned
from verify.interfaces.engines.bounding import parts, shared_tree
from verify.interfaces.engines.bounding.shared_tree import SharedTree
from verify.interfaces.engines.pricing import branch_and_price, shared_search
from verify.interfaces.engines.teamwork import Mate, Team
from verify.runtime import anytime
from verify.runtime.post import Disbanded, Post
from verify.runtime.team import TeamCrew


@dataclass
class ThreadPost:
    """The lead's starts the mates, and waits until they are ready. After `most` orders, they vanish."""

    boxes: list
    orders: list
    most: float
    number: int = 0

    def report(self, bound):
        pass

    def recruit(self, task):
        def work(number):
            with suppress(EOFError):
                pickle.loads(pickle.dumps(task))(number, ThreadPost(self.boxes, [], 0, number))

        for number in range(1, len(self.boxes)):
            threading.Thread(target=work, args=[number], daemon=True).start()
        for letter in [self.boxes[0].get(timeout=60) for _ in self.boxes[1:]]:
            self.boxes[0].put(letter)

    def send(self, to, content):
        if hasattr(content, "work"):
            self.orders.append(content.work.__name__)
            if len(self.orders) == self.most:
                self.dismiss()
                self.boxes[0].put(pickle.dumps(Disbanded()))
        self.boxes[to].put(pickle.dumps(content))

    def receive(self, seconds):
        with suppress(queue.Empty):
            return pickle.loads(self.boxes[self.number].get(timeout=seconds))

    def dismiss(self):
        for box in self.boxes[1:]:
            box.put(b"")


def mate_task(problem, placement, number, post):
    Mate(post, number, problem, placement).work(iter(()))


@pytest.fixture
def teamed(monkeypatch):
    """Makes a team that shares work out at the first chance, and the list of its orders."""
    monkeypatch.setattr(shared_tree, "_LEAST_STINT", 0)
    monkeypatch.setattr(shared_tree, "_MOST_STINT", 3000)
    posts = []

    def make(mates, most=None):
        posts.append(post := ThreadPost([queue.SimpleQueue() for _ in range(mates + 1)], [], most))
        return Team(post, mate_task), post.orders

    yield make
    for post in posts:
        post.dismiss()


def shared_cases(teamed, seed, mates, most=None):
    """`bounds_of` checks each proof."""
    problem = problem_of(random_table(seed, 2, 12, "skewed"), added_states=seed % 2 == 0)
    (team, orders), bounds = teamed(mates, most), bounds_of(problem)
    team.join(bounds)
    SharedTree(bounds, lambda effort: None, team).solve()
    assert bounds.lower == bounds.upper == by_tree(problem)
    return len(orders)


def test_a_shared_tree_has_the_same_value_and_a_proof(teamed):
    assert shared_cases(teamed, 2, mates=1) > 0


@pytest.mark.slow
@pytest.mark.parametrize(("mates", "most"), [(1, None), (3, None), (2, 2)])
def test_so_it_has_on_other_tables_and_if_the_mates_vanish(teamed, mates, most):
    assert sum(shared_cases(teamed, seed, mates, most) for seed in (3, 4, 5)) > 3


@pytest.mark.slow
@pytest.mark.parametrize("most", [None, 1])
def test_a_helper_goes_to_a_mate_and_comes_home_if_that_vanishes(teamed, most):
    problem, (team, orders) = problem_of(random_table(1, 2, 16), added_states=False), teamed(1, most)
    alone, together = bounds_of(problem), bounds_of(problem)
    tuned.solve(alone, 0)
    tuned.solve(together, 0, team)
    assert together.lower == together.upper == alone.upper
    assert orders


@pytest.mark.slow
@pytest.mark.parametrize("most", [None, 2])
def test_mates_list_parts(teamed, most):
    problem, (team, orders) = problem_of(planted(0, 2, 64, 4, twists=5), added_states=True), teamed(1, most)
    team.join(bounds := bounds_of(problem))
    team.catch_up()
    for _ in parts.slices(bounds, [1.0] * problem.width, team):
        team.catch_up(0.01)
    assert bounds.lower == bounds.upper == by_tree(problem)
    assert "_list" in orders


@pytest.mark.slow
@pytest.mark.parametrize(("mates", "most"), [(1, None), (2, None), (1, 2)])
def test_mates_take_cases_of_branch_and_price(teamed, monkeypatch, mates, most):
    monkeypatch.setattr(shared_search, "_STINT", 0)
    problem, (team, orders) = problem_of(random_table(mates, 2, 16, "skewed"), mates == 2), teamed(mates, most)
    team.join(bounds := bounds_of(problem))
    team.catch_up()
    for _ in shared_search.slices(bounds, team, 8.0):
        team.catch_up()
    list(branch_and_price.slices(alone := bounds_of(problem)))
    assert bounds.lower == bounds.upper == alone.lower
    assert "_below" in orders


def test_a_case_keeps_its_own_step_if_a_mate_finds_no_better():
    """As when a placement that meets the case's bound has turned up while the case was on its way."""
    bounds = bounds_of(problem_of(random_table(1, 2, 8), added_states=True))
    case = branch_and_price.Case((~0,), bounds.upper, {"overfull": 0})
    errand = Team().errand(bounds, shared_search._below)
    with pytest.raises(StopIteration) as stop:
        next(shared_search._below(bounds, case.choices, case.bound))
    errand.is_done, errand.result = True, stop.value.value
    search = shared_search._SharedSearch(bounds, errand.team, 1.0)
    search._out[errand] = case
    list(search._gather(is_idle=False))
    assert (search._out, case.step) == ({}, {"overfull": 0})


def lead(task, report):
    (post := Post(report)).recruit(task)
    report(type(post.receive(60)).__name__)


def greets(number, post):
    post.send(0, number)
    time.sleep(60)


def dies(number, post):
    os._exit(1)


def grows(number, post):
    hoard = b"x" * (450 << 20)
    time.sleep(60)
    return hoard


def finishes(number, post):
    post.report("finished")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "heard"), [(greets, "int"), (dies, "Disbanded"), (grows, "Disbanded"), (finishes, "finished")]
)
def test_the_lead_outlives_its_mates_and_any_child_may_finish(task, heard):
    reports, idle, deadline = [], [], anytime.Deadline.after(50)
    before, crew = set(psutil.Process().children()), partial(TeamCrew, 2)
    ending = anytime.run(lead, (task,), deadline, reports.append, lambda: True, idle, 600 << 20, make_crew=crew)
    assert (ending, reports) == (anytime.Ending.FINISHED, [heard])
    assert [child.pid for child in set(psutil.Process().children()) - before] == [idle[0].pid]
    idle[0].kill()


@pytest.mark.slow
def test_workers_give_the_same_value_with_a_certificate():
    model = planted(0, 3, 128, 30, twists=3)
    alone, together = (verify.distance(model, workers=workers) for workers in (1, 3))
    assert together.value == alone.value is not None
    assert certified(together)


@pytest.mark.slow
def test_an_interrupt_stops_all_workers_and_gives_the_bounds():
    anytime._dismiss()
    before, seen = set(psutil.Process().children()), []

    def watch():
        deadline = anytime.Deadline.after(50)
        while len(seen) < 2 and deadline.remaining() > 0:
            time.sleep(0.1)
            seen[:] = set(psutil.Process().children()) - before
        _thread.interrupt_main()

    threading.Thread(target=watch).start()
    with pytest.raises(verify.Interrupted) as stop:
        verify.distance(random_table(0, 4, 128), workers=2)
    assert len(seen) == 2
    assert not any(child.is_running() for child in seen)
    assert stop.value.result.unsettled == "interrupt"
    assert certified(stop.value.result)


@pytest.mark.parametrize("workers", [0, "two", 2000])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(verify.InputError, match="workers"):
        verify.distance("twist", workers=workers)
