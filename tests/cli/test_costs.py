import json

import pytest

from tests.costs.test_traces import FORMS, TOTALS, runs

WITNESS = "--steps 1020 --error 5% --check-cost 0.2 --false-accept 1% --false-reject 5%"


def test_the_reference_cases(shared):
    from verify import costs

    for case in json.loads((shared / "cases" / "costs.json").read_text()):
        answer = getattr(costs, case["law"])(**{k.replace("-", "_"): v for k, v in case["options"].items()}).to_json()
        for key, due in case["expected"].items():
            assert answer[key] == (due and pytest.approx(due, rel=1e-9)), case["name"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("checkpoint --steps 97 --error 1% --check-cost 3 --derive --simulate", "1 segment of 17 and 5 of 16"),
        ("checkpoint --error 1%,1%,1%,40%,1% --check-cost 1", "Check after steps 3, 5."),
        ("checkpoint --error 1%,2% --check-cost 1", "Check after step 2."),
        (f"retry {WITNESS} --failure 1% --runs 50", "2 checks a step: an expected cost of 1,665.5 calls (1.633 n)"),
        (f"retry {WITNESS} --failure 1% --missed 1%", "cannot be met: the errors that every check misses"),
        (f"joint {WITNESS} --segment-check-cost 2 --hazard 1% 10%", "20 segments of 51"),
        ("vote --steps 1020 --error 5% --failure 1%", "11 votes a step"),
        (f"plan {WITNESS} --segment-check-cost 2 --failure 1% --no-drift", "(1.407 n)"),
        ("traffic --steps 16 --block-tokens 100", "8.5 times"),
    ],
)
def test_each_command_answers_draws_and_names_its_assumptions(command, arguments, shown):
    done = command("cost", *arguments.split(), "--plot", "p.svg")
    assert (done.returncode, done.stderr) == (0, "")
    assert shown in done.stdout
    assert "This assumes:" in done.stdout
    assert "</svg>" in (command.folder / "p.svg").read_text()


@pytest.mark.slow
def test_tables_and_latex(command):
    question = "cost", "checkpoint", "--steps", 16, "--error", "0.0485", "--check-cost"
    assert command(*question, "1..4:3", "--csv").stdout.splitlines()[1].startswith("1,exact,4 segments of 4,24.40028")
    assert command(*question, 1, "--latex").stdout.startswith(r"\[ T(k) = \frac{n \left(1 - \varepsilon\right)^{- k}")


def test_a_trace_from_stdin_with_prices(command):
    done = command("cost", "trace", "-", "--price", "big=2,10,1", "--price", "*=1,1", "--json", stdin=FORMS["otlp"])
    assert json.loads(done.stdout).items() >= (TOTALS | {"cost": 0.00271}).items()


@pytest.mark.slow
def test_plan_save_and_validate(command):
    for name, rate in (("old", 0.1), ("same", 0.1), ("worse", 0.25)):
        (command.folder / name).write_text(runs([rate] * 10, chains=900 if name == "old" else 80, seed=len(name)))
    made = command("cost", "plan", "--from-trace", "old", "--check-cost", "0.3", "--failure", "10%", "-o", "plan.json")
    assert "at the top of its interval" in made.stdout
    assert [command("cost", "plan", "plan.json", "--validate", name).returncode for name in ("same", "worse")] == [0, 1]


def test_rates_from_a_file(command):
    (command.folder / "rates.csv").write_text("step;Error\n1;0,01\n2;0,01\n3;0,4\n")
    answer = command.json("cost", "checkpoint", "--errors", "rates.csv", "--check-cost", "1/2")
    assert answer["segments"] == [{"length": 2, "count": 1}, {"length": 1, "count": 1}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("checkpoint --steps 9 --error 1 --check-cost 1", "--error: a rate must be at least 0 and below 1"),
        ("checkpoint --steps 9 --error 0 --check-cost -1", "--check-cost: -1 is negative"),
        ("checkpoint --steps 9 --error 0,05 --check-cost 1", "write a decimal with a point"),
        (f"joint {WITNESS} --segment-check-cost 2 --segment-false-accept 2", "--segment-false-accept: a rate"),
        (f"retry {WITNESS}", "--failure: these checks can accept an error"),
        ("vote --error 1% --failure 1%", "--steps: give the number"),
        ("plan absent.json --validate absent.csv", "absent.csv: no such file"),
        ("trace x --price big=1", "--price: write MODEL=INPUT,OUTPUT"),
    ],
)
def test_bad_input_names_its_flag(command, arguments, message):
    done = command("cost", *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
