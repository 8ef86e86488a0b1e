import time

import pytest

import verify
from verify.runtime import anytime, ram
from verify.runtime.anytime import Deadline, Ending


def hog(report):
    held = []
    for _ in range(100):
        held.append(b"x" * (4 << 20))
        report(4 * len(held))
        time.sleep(0.005)


def tell_share(report):
    report(ram.share(50))


def run(task, max_memory):
    reports = []
    return anytime.run(task, (), Deadline.after(60), reports.append, lambda: True, max_memory=max_memory), reports


@pytest.fixture(autouse=True)
def _own_children(monkeypatch):
    monkeypatch.setattr(anytime, "_idle", idle := [])
    yield
    for child in idle:
        child.kill()


def test_a_child_is_stopped_near_its_limit_and_its_reports_are_kept():
    ending, reports = run(hog, 150 << 20)
    assert ending is Ending.MEMORY
    assert 40 < reports[-1] < 300


def test_each_task_is_told_its_own_limit():
    (_, [small]), (ending, [large]) = run(tell_share, 300 << 20), run(tell_share, 600 << 20)
    assert ending is Ending.FINISHED
    assert large - small == 150 << 20


def test_a_search_that_fills_its_memory_gives_bounds_and_says_why():
    result = verify.frontier("pyramid:12", 4, recompute=False, max_memory="160M", timeout=60)
    assert result.status == "bounded"
    assert "reached its memory limit" in " ".join(str(result).split())
    assert result.points[0].transfers > result.floor[0].transfers > 30


@pytest.mark.parametrize("question", [verify.distance, verify.complete, verify.capacity])
@pytest.mark.parametrize(("size", "cause"), [("lots", "not a size"), ("-1G", "not a size"), (4, "at least 50M")])
def test_a_bad_size_is_refused(question, size, cause):
    with pytest.raises(verify.InputError, match=f"max memory: .*{cause}"):
        question("tree:2" if question is verify.capacity else "twist", max_memory=size)


def test_limits_follow_the_machine(monkeypatch):
    monkeypatch.setattr(ram, "ceiling", lambda: 10 << 30)
    assert [ram.limit(size) >> 20 for size in (None, "1.5g", "500MiB", "1T")] == [5120, 1536, 500, 9216]


def test_control_groups_of_both_versions_are_read(tmp_path):
    files = {
        "cgroup": "4:cpu,memory:/job\n3:pids:/other\n0::/a/b\n",
        "memory/job/memory.limit_in_bytes": "700\n",
        "memory/other/memory.limit_in_bytes": "1\n",
        "a/b/memory.max": "max\n",
        "a/memory.max": "500\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert ram.group_limits(tmp_path / "cgroup", tmp_path) == [700, 500]
    assert ram.group_limits(tmp_path / "absent", tmp_path) == []
