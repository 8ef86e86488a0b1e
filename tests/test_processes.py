"""Children end with their parent, and take with them what they have started."""

import os
import subprocess
import sys
import time

import pytest

from tests.ambiguity.bench import is_gone
from tests.conftest import ROOT
from verify.runtime import anytime
from verify.runtime.anytime import Deadline, Ending

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, and a pipe that can send a signal")


def die_leaving_a_fork(report):
    if pid := os.fork():
        report(pid)
        os._exit(1)
    time.sleep(60)


def spin(report):
    report(os.getpid())
    return 9**9**9  # which never lets another thread run


def test_a_death_is_noticed_though_a_fork_holds_the_pipe():
    reports = []
    assert anytime.run(die_leaving_a_fork, (), Deadline.after(30), reports.append, lambda: True, []) is Ending.DIED
    assert is_gone(reports[0])


def test_a_solver_that_is_stuck_in_c_code_ends_with_its_parent():
    code = "from tests.test_processes import *; anytime.run(spin, (), Deadline.after(60), print, lambda: True)"
    with subprocess.Popen([sys.executable, "-u", "-c", code], cwd=ROOT, stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert is_gone(pid)


def say(word, pause, report):
    time.sleep(pause)
    report((word, os.getpid()))


def with_side_jobs(pause, jobs, is_final, **options):
    reports, idle = [], []
    side = anytime.SideJobs(jobs(reports), lambda: is_final(reports))
    ending = anytime.run(
        say, ("task", pause), Deadline.after(30), reports.append, lambda: True, idle, side=side, **options
    )
    for child in idle:
        child.kill()
    return ending, dict(reports)


@pytest.mark.skipif(anytime.cores() < 2, reason="needs a second core")
def test_a_side_job_runs_beside_a_slow_task_and_can_end_it():
    ending, pids = with_side_jobs(60, lambda reports: iter([(say, ("job", 0))]), bool)
    assert (ending, list(pids)) == (Ending.FINISHED, ["job"])


def test_under_a_small_memory_limit_side_jobs_follow_the_task_in_its_process():
    def jobs(reports):
        while len(reports) < 3:
            yield say, (len(reports), 0)

    ending, pids = with_side_jobs(0.5, jobs, lambda reports: False, max_memory=500 << 20)
    assert (ending, list(pids), len(set(pids.values()))) == (Ending.FINISHED, ["task", 1, 2], 1)
