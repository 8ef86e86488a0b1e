"""Files that people write by hand or paste from other tools."""

from argparse import Namespace

import pytest

import verify
from verify.costs.rates import read_rates
from verify.costs.traces.prices import read_prices


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        " source | target\n--------+--------\n a      | b\n b      | c\n(2 rows)\n",
        "+------+----+\n| from | to |\n+------+----+\n| a    | b  |\n| b    | c  |\n+------+----+\n",
        "| source | target |\n|:--|---|\n| a | b |\n| b | c |\n",
        "source target\n------ ------\na      b\nb      c\n\n2 rows selected.\n",
    ],
)
def test_a_rule_under_the_header_is_no_node(text, file):
    assert verify.read_dag(file("d.txt", text)).names == ("a", "b", "c")


def test_other_tables_may_have_a_rule(file):
    model = file("m.md", "| state | on | on=0 | on=1 |\n|---|---|---|---|\n| x | 0 | x | y |\n| y | 1 | x | y |\n")
    assert verify.laws(model).holds
    assert verify.costs.trace(file("t.csv", "kind | model\n-----+------\nmodel | big\n(1 row)\n")).model_calls == 1


def test_names_of_signs_are_no_rule(file):
    assert verify.read_dag(file("d.csv", "from,to\n---,--+\n--+,-++\n")).names == ("---", "--+", "-++")


def test_an_edge_to_a_singular_noun_is_no_count(file):
    assert verify.read_dag(file("d.edges", "1 2\n2 3\n3 model\n")).edges[-1] == ("3", "model")
    assert verify.read_dag(file("d.edges", "a b\n1 edge\n")).names == ("a", "b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("app: main.o\nmain.o: main.c\n", "the colon after 'app'"), ("a-b\nb-c\n", "'a-b' is one name")],
)
def test_other_notations_for_edges_are_refused(text, cause, file):
    with pytest.raises(verify.InputError, match=f"line 1: {cause}"):
        verify.read_dag(file("d.txt", text))


def test_two_slashes_start_a_comment_but_may_start_a_name(file):
    assert verify.read_dag(file("d.edges", "a b\n// libraries\nb //lib:c // why\n")).names == ("a", "b", "//lib:c")


@pytest.mark.parametrize("header", ["Task,Dependencies", "step,needs", "task,prerequisites"])
def test_a_table_of_tasks(header, file):
    assert verify.read_dag(file("d.csv", f"{header}\na,\nb,a\nc,a; b\n")).edges == [("a", "b"), ("a", "c"), ("b", "c")]


@pytest.mark.parametrize("cell", ["a b", "a and b", "a + b"])
def test_tasks_that_are_not_parted_are_no_new_source(cell, file):
    with pytest.raises(verify.InputError, match=r"line 4: .* is no task, but its parts are"):
        verify.read_dag(file("d.csv", f"task,depends on\na,\nb,a\nc,{cell}\nd,c\n"))


def test_the_weights_in_a_table_of_tasks(file):
    tasks = file("d.csv", "task,depends on,size\nfetch,,100\nparse,fetch,20\n")
    assert "--weighted" in verify.capacity(tasks).notes[0]
    assert verify.capacity(tasks, weighted=True).value == verify.capacity(tasks, weights=tasks).value == 120
    german = file("e.csv", "Task;Depends on;Size;Tokens\nfetch;;1.200,0;7\nparse;fetch;20;8\n")
    assert [verify.capacity(german, size_from=key).value for key in ("size", "Tokens")] == [1220, 15]
    for rows, cause in (("a;;1.200\nb;a;2\n", "doubtful"), ("c;a;1\nc;b;2\n", "more than one")):
        doubtful = file("f.csv", f"task;depends on;size\n{rows}")
        assert verify.capacity(doubtful).status == "exact"
        with pytest.raises(verify.InputError, match=cause):
            verify.capacity(doubtful, weighted=True)


def test_a_title_of_two_words_is_not_taken_for_an_edge(file):
    with pytest.raises(verify.InputError, match=r"line 1: .* may be a title"):
        verify.read_dag(file("d.edges", "Nightly build\nfetch parse\nparse report\n"))


def test_a_column_of_error_rates(file):
    assert read_rates(file("r.csv", "Step,Error rate\nfetch,1%\nparse,4%\n")) == ["1%", "4%"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("step,error\n1,0.5\n2,4\n", "line 3: a rate must be"),
        ("step,error\n1,1%\n2,4%\n1,3%\n", "line 4: step 1 is repeated"),
    ],
)
def test_a_fault_among_rates_has_its_file_and_line(text, cause, file):
    with pytest.raises(verify.InputError, match=f"r.csv: {cause}"):
        read_rates(file("r.csv", text))


def test_prices_with_the_sign_of_one_currency(file):
    assert read_prices(file("p.csv", "model,input,output\nbig,$2.50,$10\n"))["big"][:2] == (2.5, 10)
    assert read_prices(file("p.csv", "model;input;output\nbig;2,50 €;10 €\n"))["big"][:2] == (2.5, 10)
    with pytest.raises(verify.InputError, match="several currencies"):
        read_prices(file("p.csv", "model,input,output\nbig,$2.50,€10\n"))


@pytest.mark.parametrize(("name", "cause"), [(":Lamp", r"from_attributes\(Lamp"), ("", "lamp.py:subject")])
def test_a_class_or_its_file_is_told_how_to_be_a_model(name, cause, file):
    with pytest.raises(verify.InputError, match=cause):
        verify.laws(f"{file('lamp.py', 'class Lamp: on = False')}{name}")


def test_builds_with_no_contract(file):
    with pytest.raises(verify.InputError, match="the contract comes before the builds"):
        verify.diff(file("a.py", ""), [file("b.py", ""), file("c.py", "")])


def test_names_with_spaces_stay_apart_in_a_schedule(file):
    graph = file("d.dot", 'digraph { "sales data" -> total; costs -> total }')
    assert "sales data, costs" in str(verify.frontier(graph, 3).points[0])


def test_a_class_and_an_object_in_the_wrong_places():
    with pytest.raises(verify.InputError, match="a class is no model"):
        verify.laws(Namespace)
    with pytest.raises(verify.InputError, match="a function that makes a fresh object"):
        verify.Subject.from_attributes(Namespace(on=False), on=bool)
