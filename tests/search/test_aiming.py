import csv
import json
from fractions import Fraction
from itertools import count

import pytest

import verify
from verify.search import families

ONE = {"variables": 1, "workers": 1}


def test_sizes_that_the_hypotheses_rule_out_are_settled_unseen():
    result = verify.search_interfaces("Dinf < 1/2", where="n >= 3", max_states=3, **ONE)
    assert [(size.status, size.searched) for size in result.sizes[:2]] == [("settled", 0)] * 2
    assert (result.size, result.smallest) == (3, True)
    nothing = verify.search_interfaces("Dinf < 0", where="n > 500", variables=12, max_states=400, workers=1)
    assert (nothing.verdict, nothing.searched) == ("undecided", 0)


@pytest.mark.slow
def test_a_least_size_confines_what_the_answer_claims():
    refuted = verify.search_dags("edges < 1", min_nodes=4, max_nodes=5, workers=1)
    assert (refuted.size, refuted.smallest) == (4, False)
    assert "sizes below 4 were not searched" in str(refuted)
    assert verify.search_dags("edges < 1", where="n > 3", min_nodes=4, max_nodes=5, workers=1).smallest
    assert str(verify.search_interfaces("n > 1", min_states=2, max_states=3, **ONE)).startswith(
        "Holds for n from 2 to 3"
    )


def test_a_minimum_is_the_least_value_in_the_table(tmp_path):
    options = {"minimize": True, "max_nodes": 4, "workers": 1}
    listed = verify.search_dags("edges - 2*depth", table=True, **options)
    listed.write_table(tmp_path / "t.csv")
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert all(int(row["result"]) == int(row["edges"]) - 2 * int(row["depth"]) for row in rows)
    least = [min(int(row["result"]) for row in rows if row["n"] == str(n)) for n in range(1, 5)]
    assert [best.value for best in listed.best] == least == [0, -1, -2, -3]
    assert verify.search_dags(lambda dag: dag.edges - 2 * dag.depth, **options).value == listed.value == -3


@pytest.mark.slow
def test_a_minimum_that_is_not_attained_is_bounded_on_both_sides():
    result = verify.search_formula("x + 1", {"x": "(0, 1)"}, minimize=True)
    (entry,) = result.to_json()["best"]
    assert Fraction(entry["lower"]) <= 1 < Fraction(entry["upper"]) == result.value
    assert "The minimum is at most" in str(result)
    assert "infimum" in result.reason


def test_a_family_is_solved_as_the_other_commands_do():
    names = ["twist:m=3", "split-corner", "exact-to-depth-2", "twist"]
    result = verify.search_interfaces("Dinf", maximize=True, family=iter(names), run_mean=1, workers=1)
    due = [
        (len(verify.read_interface(x).states), verify.distance(x, added_states=True, run_mean=1).value) for x in names
    ]
    assert {best.size: best.value for best in result.best} == dict(sorted(due))
    assert result.best[-1].witness == verify.read_interface("twist:m=3")


@pytest.mark.slow
def test_a_family_answers_only_for_the_members_searched():
    def chains():
        return (
            {"nodes": list("abcdef"[:n]), "edges": list(map(list, zip("abcde", "bcdef"[: n - 1], strict=False)))}
            for n in (5, 2, 4)
        )

    refuted = verify.search_dags("depth < 3", family=chains, workers=1)
    assert (refuted.size, refuted.smallest, refuted.counterexample.nodes) == (4, True, tuple("abcd"))
    assert not verify.search_dags("depth < 3", family=chains, min_nodes=5, workers=1).smallest
    held = verify.search_dags("depth < 3", family=chains, max_nodes=3, workers=1)
    assert (str(held).splitlines()[0], held.notes[0][-3:]) == ("Holds among the members searched.", " 2.")


@pytest.mark.slow
def test_kept_shards_serve_only_the_same_members(tmp_path):
    def verdict(*names):
        return verify.search_interfaces("gamma == 0", family=names, state=tmp_path, workers=1).verdict

    corner = verify.read_interface("split-corner")
    assert (verdict(corner), verdict(corner.with_start(corner.states))) == ("holds", "refuted")
    with pytest.raises(verify.InputError, match="holds another search"):
        verify.search_interfaces("gamma == 0", variables=2, max_states=1, state=tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"variables": 1, "max_states": 2, "min_states": 3}, "min states: may be 2 at most"),
        ({"variables": 13, "max_states": 2}, "variables: may be 12 at most"),
        ({"variables": 2, "max_states": 33}, "32 sizes at most"),
        ({"max_states": 2}, "variables: their number is needed"),
        ({"variables": 2}, "max states: it is needed"),
        ({"from_": "twist", "max_states": 7}, "from: a model has 8 states"),
        ({"from_": "twist", "variables": 3}, "from: no model has 3 variables"),
        ({"family": ["twist"], "from_": "twist"}, "from: it does not go with a family"),
        ({"family": []}, "family: it has no member"),
        ({"family": "twist"}, "family: expected a generator"),
        ({"family": ["twist", "nothing"]}, "family: item 2"),
        ({"family": lambda: (1 // k for k in [0])}, "family: it raised ZeroDivisionError"),
        ({"family": lambda: ("twist" for _ in count())}, "family: it must end"),
        ({"variables": 1, "max_states": 1, "law": "gamma: s == s"}, "another use for this name"),
        ({"variables": 1, "max_states": 1, "maximize": True, "minimize": True}, "not both"),
    ],
)
def test_an_aim_that_makes_no_sense_is_refused(monkeypatch, options, cause):
    monkeypatch.setattr(families, "MAX_MEMBERS", 5)
    with pytest.raises(verify.InputError, match=cause):
        verify.search_interfaces("n > 0", **options)


@pytest.mark.slow
def test_a_model_to_start_from_is_judged_itself():
    options = {"from_": "exact-to-depth-3", "where": "exact_depth >= 3", "starts": "worst", "support": 12, "workers": 1}
    result = verify.search_interfaces("Dinf < 1/6", **options)
    assert (result.size, result.smallest, result.methods) == (92, False, ("given models",))
    assert result.counterexample == verify.read_interface("exact-to-depth-3")
    assert "own start is replaced" in verify.search_interfaces("n < 0", from_="split-corner", timeout=0).notes[0]


def test_local_search_grows_a_given_dag():
    result = verify.search_dags("depth < 11", from_="chain:8", min_nodes=12, max_nodes=12, workers=1)
    assert (result.verdict, result.methods, len(result.counterexample.edges) >= 11) == (
        "refuted",
        ("local search",),
        True,
    )


@pytest.mark.slow
def test_twelve_variables_are_sampled():
    result = verify.search_interfaces("Dinf < 1/3 or n < 3", variables=12, max_states=3, where="n != 2", workers=1)
    assert [size.status for size in result.sizes] == ["settled", "settled", "refuted"]
    assert verify.check(result.certificate()).complete


@pytest.mark.slow
def test_a_range_gives_a_table_and_a_plot_of_the_growth(command):
    (command.folder / "mine.py").write_text("def stars():\n    yield from (f'twist:m={m}' for m in (2, 3))\n")
    words = ["search", "interfaces", "Dinf", "--maximize", "--family", "mine.py:stars", "--variables", "2..3"]
    rows = json.loads(command(*words, "--json", "--plot", "growth.svg").stdout)["rows"]
    assert [(row["parameters"]["variables"], row["best"][0]["value"]) for row in rows] == [("2", "1/4"), ("3", "1/8")]
    assert "best Dinf found" in (command.folder / "growth.svg").read_text(encoding="utf-8")
    assert command(*words, "--state", "kept").returncode == 2
