import json
import signal
import time
from xml.etree import ElementTree

import pytest

from tests.conftest import ROOT

STREAMED = "--context", 3, "--memory", 2, "--inputs", "stream"


def texts(path):
    return {node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}


@pytest.mark.slow
def test_a_frontier_with_its_picture_and_certificate(command):
    done = command("frontier", "bitrev:16", *STREAMED, "--plot", "f.svg", "--certificate", "c.json")
    assert done.stdout.startswith("13 points, from (54, 21) to (101, 8) (exact)\n")
    assert {"(54, 21)", "(101, 8)", "calls", "transfers"} <= texts(command.folder / "f.svg")
    assert command.json("check", "c.json")["lower_bound"] == "checked"


def test_json_holds_the_schedules_and_the_cheapest_point(command):
    answer = command.json("frontier", "report", "--context", 3, "--transfer-price", "5/2", "--seed", 1)
    assert [(point["calls"], point["transfers"]) for point in answer["frontier"]] == [(12, 17), (13, 16)]
    assert answer["lower"] == {"calls": 12, "transfers": 16}
    assert answer["cheapest"] == {"calls": 13, "transfers": 16, "cost": "53", "lower": "53"}
    assert len(command.json("frontier", "report", "--context", 3, "--no-recompute")["frontier"]) == 1


@pytest.mark.slow
def test_a_schedule_as_a_table_and_a_timeline_keeps_names_as_text(command):
    name = "<b>$x$[red]\x1b"
    dag = json.dumps({"edges": [[name, "out"]]})
    done = command("frontier", "-", "--context", 1, "--sliding", "--moves", "--timeline", "t.svg", stdin=dag)
    assert "compute out over <b>$x$[red]\\x1b" in done.stdout
    assert {"<b>$x$[red]\\x1b", "in context", "in memory"} <= texts(command.folder / "t.svg")


@pytest.mark.slow
def test_infeasible_is_an_answer(command):
    done = command("frontier", "pyramid:3", "--context", 2, "--plot", "f.png", "--timeline", "t.png")
    assert done.returncode == 0
    assert "reads 2 values" in done.stdout
    assert "The least C that would do is 3. No S alone is enough." in done.stdout
    assert "no schedule to draw" in done.stderr
    assert command.json("capacity", "pyramid:3", "--memory", 3)["status"] == "infeasible"


@pytest.mark.slow
def test_capacity(command):
    answer = command.json("capacity", "pyramid:3", "--memory", 0, "--inputs", "free", "--plot", "t.pdf")
    assert (answer["status"], answer["lower"], answer["upper"]) == ("exact", 5, 5)
    assert (command.folder / "t.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_ranges(command):
    done = command("frontier", "report", "--context", "2..3", "--csv", "--plot", "r.svg")
    assert done.stdout == "context,status,calls,transfers\n2,infeasible,,\n3,exact,12,17\n3,exact,13,16\n"
    assert {"C = 2 (infeasible)", "C = 3"} <= texts(command.folder / "r.svg")
    assert (
        r"$2$ & 7 & exact & 4 & 4 \\"
        in command("capacity", "tree:1..2", "--memory", 0, "--inputs", "free", "--latex").stdout
    )


def test_a_range_of_butterflies_keeps_to_powers_of_two(command):
    assert [row["parameters"]["size"] for row in command.json("capacity", "fft:2..9")["rows"]] == ["2", "4", "8"]


@pytest.mark.slow
def test_the_gallery_prints_files_that_read_back(command):
    for form in ("json", "dot"):
        text = command("models", "fft:4", "--as", form).stdout
        assert command("frontier", "-", "--context", 3, stdin=text).stdout.startswith(
            "1 point: 8 calls and 14 transfers"
        )


@pytest.mark.slow
def test_replay_scores_an_order_and_draws_it_beside_the_frontier(command):
    question = "replay", "incident", "-", "--context", 10_000, "--weighted"
    order = (ROOT / "models" / "runs" / "incident.txt").read_text()
    done = command(*question, "--plot", "f.svg", "-o", "better.txt", stdin=order)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "Legal: 51 calls and 39,300 transfers")
    assert {"your schedule", "(51, 39300)", "(51, 26600)", "calls (total cost)"} <= texts(command.folder / "f.svg")
    answer = command.json(*question[:2], "better.txt", *question[3:])
    assert [answer[key] for key in ("legal", "calls", "transfers", "reason")] == [True, 51, 26_600, None]


def test_an_illegal_schedule_exits_1(command):
    done = command("replay", "chain:1", "-", "--context", 1, "--plot", "f.svg", stdin="load x0\n\ncompute x1\n")
    assert (done.returncode, "f.svg is not written" in done.stderr) == (1, True)
    assert done.stdout.startswith("Illegal: move 2 on line 3, 'compute x1': the context would hold 2, and C is 1")


def test_a_table_says_on_stderr_that_weights_are_ignored(command):
    done = command("frontier", "incident", "--context", "5..6", "--csv")
    assert done.stderr == "verify: The nodes' sizes and costs are ignored; --weighted uses them.\n"


@pytest.mark.slow
def test_ctrl_c_gives_bounds(command):
    with command.start("frontier", "fft:64", "--context", "5", "--json") as process:
        time.sleep(3)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert (process.returncode, errors, json.loads(output)["status"]) == (3, "", "bounded")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("frontier chain:3", "--context: it is required"),
        ("frontier absent.dot --context 3", "absent.dot: no such file"),
        ("frontier chain:3 --context 2..3 --moves", "--moves needs a single question"),
        ("frontier chain:3 --context 2 --moves --json", "--json has the moves"),
        ("frontier chain:3 --context 2 --export q.txt", "must end in .cnf or .dimacs"),
        ("frontier chain:3 --context 2 --point 2", "past the 1 point found"),
        ("frontier chain:3 --context 2 --weighted --export q.cnf", "cannot be exported"),
        ("capacity fft:5..7", "5 is not a power of 2"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, message):
    done = command(*arguments.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


def test_models_prints_a_dag_file_as_json(command, tmp_path):
    (path := tmp_path / "flow.dot").write_text("digraph { a -> b }")
    assert json.loads(command("models", str(path)).stdout)["edges"] == [["a", "b"]]
