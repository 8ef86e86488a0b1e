"""Whatever a reader drops, adds, merges or assumes gets a note, and what is ambiguous is refused."""

import csv
import json
import re

import networkx
import pytest
from click.testing import CliRunner

import verify
from tests.files.samples import SAMPLES, schedule, trace, weights
from verify.cli import _verify
from verify.costs.rates import read_rates
from verify.costs.traces.prices import read_prices
from verify.reading.notes import note, reading

dag, model = verify.read_dag, verify.read_interface
TASKS = "task,depends on\nfetch,\nparse,fetch\n"
STATES = "state,on,on=0,on=1,start\n01,0,01,y,1\ny,1,01,y,0\n"
CALLS = "kind,model,input_tokens\nmodel,big,9\n"


def graphml(body, keys=""):
    return f'<graphml>{keys}\n<graph edgedefault="directed"><node id="a"/><node id="b"/>\n{body}</graph></graphml>'


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("read", "name", "text", "words"),
    [
        (dag, "d.edges", "a b\nb c\n2 edges\n", "line 3: left out as a footer: '2 edges'"),
        (dag, "d.edges", "a rows\nb rows\n2 rows\n", "line 3: read as a row"),
        (dag, "d.edges", "my pipeline\na b\nb c\n", "line 1: joined to no other line"),
        (dag, "d.edges", "a b\nb c\nthank you\n", "line 3: joined to no other line"),
        (dag, "d.edges", "My steps\n\nsource target\na b\n", "line 1: left out as a title: 'My steps'"),
        (dag, "d.edges", "input output\na b\n", "line 1: read as a header"),
        (dag, "d.edges", "source -> target\ntarget -> b\n", "line 1: read as an edge"),
        (dag, "d.edges", "a b\nb c\na b\n", "line 3: a repeated edge counts once: 'a -> b'"),
        (dag, "d.edges", "a b 3\nb c 4\n", "lines 1-2: the number after an edge is not read"),
        (dag, "d.edges", "a b {'weight': 3}\n", "line 1: what follows an edge is not read"),
        (dag, "d.edges", "a b\n#1 #2\nb #3\n", "lines 2-3: left out as a comment: '#1 #2', '#3'"),
        (dag, "d.edges", "fetch parse\nprase report\n", "line 2: 'prase' is read as a source of its own (did you"),
        (dag, "d.csv", "a,b\nb,c\n", "line 1: no header"),
        (dag, "d.csv", "from,to,bytes\na,b,3\n", "line 1: a column is not read: 'bytes'"),
        (dag, "d.csv", "from,to\na,b\n,c\nb,c\n", "line 3: a row with one name"),
        (dag, "d.csv", "from,to\na,b\n# later\nb,c\n", "line 3: left out as a comment"),
        (dag, "d.csv", "from,to\n---,---\na,b\n", "line 2: left out as a rule"),
        (dag, "d.csv", 'from,to\na,b\n"a;b",c\n', "line 3: a cell is read as one name"),
        (dag, "d.csv", "from,to\n\"['a', 'b']\",c\n", "line 2: a cell is read as a list"),
        (dag, "d.csv", 'from,to,note\na,b,"x\nb,c,y"\n', "line 2: a quoted cell runs on"),
        (dag, "d.csv", TASKS + "ship,parse; key\n", "line 4: a dependency has no row of its own"),
        (dag, "d.csv", TASKS + "key,nan\nship,key\n", "line 4: read as no dependency: 'nan'"),
        (dag, "d.csv", TASKS + "key,\nparse,key\n", "line 5: a task has a further row"),
        (dag, "d.csv", TASKS + "End of report,\n", "line 4: left out as a footer"),
        (dag, "d.csv", "task,needs,also\na,,\nb,,\nc,a,b\n", "line 1: a column is not read as dependencies: 'also'"),
        (dag, "d.dot", "digraph {\na -> b\na -> b }", "line 3: a repeated edge"),
        (dag, "d.dot", "digraph {\nload:a -> b }", "line 2: a port is left out of a node's name: 'load:a'"),
        (dag, "d.dot", "digraph { edge [dir=back]\na -> b }", "line 2: an edge counts from its tail to its head"),
        (dag, "d.dot", "digraph {\na -> b [size=3] }", "line 2: an edge's weight is not read"),
        (dag, "d.dot", "digraph { subgraph s { b }\na -> s }", "line 2: a node has the name of a subgraph"),
        (dag, "d.dot", "digraph { fetch -> parse\nprase -> b }", "line 2: 'prase' is read as a source"),
        (dag, "d.graphml", graphml('<node id="g" yfiles.foldertype="group"/>'), "line 3: a group box is no node"),
        (dag, "d.graphml", graphml('<node id="g"><graph/></node>'), "line 3: a node that holds a graph"),
        (dag, "d.graphml", "\n" + graphml('<Edge source="a" target="b"/>'), "line 4: an element is not read"),
        (dag, "d.graphml", '<graphml><graph><node id="a"/></graph></graphml>', "line 1: the graph has no edgedefault"),
        (dag, "d.json", '{"edges": [["a", "b"]], "size": {"a": 2}}', "a key is not read: 'size'"),
        (dag, "d.json", '{"nodes": ["07", "b"], "edges": [["7", "b"]]}', "edge 1: taken for the name"),
        (dag, "d.json", '[{"source": "a", "target": "b", "weight": 2}]', "edge 1: an edge's weight is not read"),
        (dag, "d.json", '{"nodes": [{"id": 1, "size": 2}], "edges": [], "sizes": {"1": 3}}', '"sizes" overrides'),
        (dag, "d.kthlist", "2\n1 :\n2 : 1 1\n", "line 3: a repeated edge"),
        (dag, "d.hdag", "1 2 2\n0\n0\n1\n0 0\n0 1 7\n", "line 6: what follows a pin is not read: '7'"),
        (weights, "w.csv", "node,size\n007,3\nTotal,3\n", "line 3: left out as a summary: 'Total, 3'"),
        (weights, "w.csv", "node,size,cots\n007,3,2\n", "line 1: a column is not read: 'cots'"),
        (weights, "w.csv", "node,size\n7,3\n", "line 2: taken for the name that differs only in zeros"),
        (weights, "w.csv", 'node,size\n007,"1,200"\n', "line 2: ',' is taken to group digits: '1,200'"),
        (schedule, "s.txt", "b c\n007\n2 moves\n", "line 3: left out as a footer"),
        (schedule, "s.txt", "b c\n#007\n", "line 2: left out as a comment"),
        (schedule, "s.json", '[{"op": "compute", "node": "007", "ovre": "b c"}]', "item 1: a key is not read"),
        (schedule, "s.json", '{"frontier": [{"moves": []}, {"moves": []}]}', "of its 2 points, point 1 is taken"),
        (model, "m.csv", STATES.replace(",01,y,0", ",1,y,0"), "line 3: taken for the name"),
        (model, "m.csv", STATES.replace("y,0\n", "y,\n"), "line 3: an empty start counts as 0"),
        (model, "m.csv", STATES.replace("on,", "ON,"), "line 1: another spelling is taken for the variable 'on'"),
        (model, "m.csv", ",state,on,on=0,on=1\n0,x,0,x,x\n", "line 1: a column is not read: 'column 1'"),
        (model, "m.csv", "state,reads,T1_0,T1_1,T2_0,T2_1\nx,1,x,x,x,x\n", "line 2: a short label gets leading zeros"),
        (read_rates, "r.csv", "step,error\n2,0.1\n1,0.2\n", "line 2: the rows are put in the order of their steps"),
        (read_rates, "r.csv", "step,error\n1,0.1\n3,0.2\n", "line 3: the numbers of the steps have a gap"),
        (read_rates, "r.txt", "0.1\n0.2\n0.3\n", "line 3: read as a rate, though it is the sum"),
        (read_rates, "r.txt", "1,5%\n", "line 1: read as one rate with a decimal comma"),
        (read_prices, "p.csv", "model,input,output\nm,1,2\nAverage,1,2\n", "line 3: left out as a summary"),
        (read_prices, "p.csv", "model,input,output\nm,1,1.200\n", "line 2: '.' is taken to mark decimals"),
        (read_prices, "p.csv", "model,input,output\nm,1,2\n,1,2\n", "line 3: a row that names no model"),
        (trace, "t.csv", "kind,inptu_tokens\nmodel,9\n", "line 1: a column is not read"),
        (trace, "t.csv", CALLS + "model,bi\n", "line 3: a row stops short"),
        (trace, "t.csv", "kind,scope\nverifier,segmnt\n", "line 2: a scope other than 'segment'"),
        (trace, "t.csv", "May\n" + CALLS, "line 1: left out as a title: 'May'"),
    ],
)
def test_a_note_names_the_file_and_the_line(read, name, text, words, file):
    with reading() as current:
        read(path := file(name, text))
    assert any(found.startswith(f"{path}: {words}") for found in current.notes), current.notes


@pytest.mark.parametrize(
    ("read", "name", "text", "cause"),
    [
        (dag, "d.edges", "a b\nb c\n1 model\n", "line 3: '1 model' may be a footer or a row"),
        (dag, "d.edges", "1 2\n2 3\n2 rows\n", "line 3: '2 rows' may be a footer or a row"),
        (dag, "d.edges", "a b\nb c\ncopyright 2024\n", "line 3: .* may be a footer or a row"),
        (dag, "d.edges", "my graph\nsource target\ntarget b\n", "line 2: .* may be a header under a title"),
        (dag, "d.csv", "Nightly build\na,b\nb,c\n", "line 1: .* may be a title or a node"),
        (dag, "d.csv", "a,b\nsource,target\nb,c\n", "line 1: .* stands above the header"),
        (dag, "d.csv", "from,to,to\na,b,c\n", "line 1: column 'to' is repeated"),
        (dag, "d.csv", "parent,child\nNULL,a\nNULL,b\n", "line 2: 'NULL' may be a node or an empty cell"),
        (dag, "d.csv", "task,needs\nget it,\nsum up,get it\nend of report,\n", "line 4: .* may be a footer or a row"),
        (dag, "d.csv", TASKS + "ship,prase\n", r"line 4: 'prase' is no task \(did you mean 'parse'\?\)"),
        (dag, "d.csv", TASKS + ",parse\n", "line 4: the row names no task"),
        (dag, "d.csv", TASKS + "NA,\nship,NA\n", "line 5: 'NA' may be that task or no dependency"),
        (dag, "d.csv", TASKS + "ship,['fetch' ... 'parse']\n", "line 4: .* is cut short"),
        (dag, "d.csv", "task,needs,note\na,,\nb,,\nc,['a', 'b']\n", "line 4: .* is not whole"),
        (dag, "d.csv", "id,task,needs\n1,a,\n2,b,1\n", "line 1: the dependencies name the column 'id'"),
        (dag, "d.txt", "task\tneeds\tsize\na\t\t5\nb\ta\t\t6\n", "line 2: it is unclear which cell is empty"),
        (dag, "d.graphml", graphml('<node id="g" yfiles.foldertype="group"/><edge source="a" target="g"/>'), "group"),
        (weights, "w.csv", "007,3\nnode,size\nb c,4\n", "line 1: .* stands above the header"),
        (model, "m.csv", "x,0,y,y\nstate,on,on=0,on=1\ny,1,y,y\n", "line 1: .* stands above the header"),
        (trace, "t.csv", "model,big,9\n" + CALLS, "line 1: .* stands above the header"),
    ],
)
def test_what_is_ambiguous_is_refused(read, name, text, cause, file):
    with pytest.raises(verify.InputError, match=cause):
        read(file(name, text))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_clean_file_has_no_note(name, file):
    text, read = SAMPLES[name]
    with reading() as current:
        read(file(name, text.replace("d:n", "d").replace("<graph>", '<graph edgedefault="directed">')))
    assert current.notes == ()


@pytest.mark.parametrize(
    ("cell", "needs"),
    [
        *((cell, ["a", "é b"]) for cell in ("['a', 'é b']", "('a', 'é b')", "{'a', 'é b'}", "['a' 'é b']", "[a, é b]")),
        *((cell, ["a", "é b"]) for cell in ('["a","\\u00e9 b"]', '{a,"é b"}', 'c("a", "é b")', "'a', 'é b'")),
        *((cell, ["a"]) for cell in ("('a',)", "frozenset({'a'})", "[np.str_('a')]", "array(['a'], dtype='<U1')")),
        *((cell, ["1", "2"]) for cell in ("[1, 2]", "[1 2]", "(1, 2)", "[np.int64(1), np.int64(2)]")),
        *((cell, []) for cell in ("[]", "()", "set()", "{}", "nan", "[nan]", "[None]", "<NA>", "character(0)")),
        ("[('x', 0), 'p,q']", ["p,q", "('x', 0)"]),
        ("('x', 0)", ["('x', 0)"]),
        ("p,q", ["p,q"]),
        ("['a'\n 'p,q']", ["a", "p,q"]),
    ],
)
def test_a_cell_that_lists_dependencies(cell, needs, tmp_path):
    tasks = ["a", "é b", "1", "2", "p,q", "('x', 0)"]
    with (tmp_path / "d.csv").open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows([["task", "depends on"], ["z", cell], *([task, ""] for task in tasks), ["y", "z"]])
    found = dag(tmp_path / "d.csv")
    assert set(found.names) == {*tasks, "y", "z"}
    assert sorted(found.edges) == sorted([("z", "y"), *((name, "z") for name in needs)])


def test_an_empty_cell_between_tabs_is_no_dependency(file):
    found = dag(file("d.tsv", "task\tdepends on\tsize\na\t\t5\nb\ta\t6\n"))
    assert found.to_json() == {"nodes": ["a", "b"], "edges": [["a", "b"]], "sizes": {"a": 5, "b": 6}}


KEY = '<key id="k" for="edge" attr.name="conditional"/>'
BRANCHES = {
    "d.json": '{"edges": [{"source": "a", "target": "b", "conditional": true}]}',
    "d.csv": "source,target,data,conditional\na,b,,True\n",
    "typed.csv": "source,target,type\na,b,conditional\n",
    "d.edges": "a b {'conditional': True}\n",
    "d.graphml": graphml('<edge source="a" target="b"><data key="k">true</data></edge>', KEY),
    "d.dot": "digraph { a -> b [conditional=True] }",
    "drawn.dot": "digraph { a -> b [style=dotted]; __start__ -> a [style=solid]; b -> a }",
    "d.txt": "---\nconfig:\n  flowchart:\n    curve: linear\n---\ngraph TD;\n\t__start__ --> a;\n\ta -.-> b;\n",
}


@pytest.mark.parametrize("name", BRANCHES)
def test_conditional_edges_are_refused_in_each_format(name, file):
    with pytest.raises(verify.InputError, match=r"(line|edge) \d+: .* is conditional"):
        dag(file(name, BRANCHES[name]))
    if name != "drawn.dot":
        assert ("a", "b") in dag(file(name, BRANCHES[name]), branch={"a": "b"}).edges
    if (unconditional := re.sub("(t)rue", "false", BRANCHES[name], flags=re.I)) != BRANCHES[name]:
        assert dag(file(name, unconditional)).edges == [("a", "b")]


def test_conditional_edges_are_refused_in_objects():
    with pytest.raises(verify.InputError, match="is conditional"):
        dag(networkx.DiGraph([("a", "b", {"conditional": True})]))


def test_many_notes_of_a_kind_make_one_short_note():
    with reading() as current:
        for line in range(1, 2000, 2):
            note("left out", f"row {line}", line=line)
    (only,) = current.notes
    assert "37, 39 and 980 more: left out: 'row 1'" in only
    assert len(only) < 200


@pytest.mark.parametrize("junk", [None, 3, 1.5, b"a", (), {1}, [None], {"edges": 3}, object(), dict, print, "a\0"])
def test_junk_arguments_are_named(junk):
    for call in (lambda: dag(junk), lambda: verify.Dag(junk, junk), lambda: verify.Dag(("a",), (junk, junk))):
        with pytest.raises(verify.InputError):
            call()
    with pytest.raises(verify.InputError, match="encoding: "):
        dag("report", encoding=junk or 0)


def test_a_dag_keeps_its_notes_for_later_questions(file):
    found = dag(file("d.edges", "a b\nb c\n(2 rows)\n"))
    result = verify.frontier(found, 2)
    assert found.notes == result.notes == tuple(result.to_json()["notes"]) != ()


FOOTER = "Exported 2026-01-01\n"
FILES = {
    "m.csv": "state,вкл,вкл=0,вкл=1\nзакрыто,0,закрыто,открыто\nоткрыто,1,закрыто,открыто\n",
    "d.edges": "загрузка разбор\nразбор отчёт\n",
    "s.txt": "разбор\nотчёт\n",
    "r.csv": "step,error\nзагрузка,0.1\nразбор,0.2\n",
    "t.csv": "kind,step,model,accepted,correct\nmodel,1,большая,,yes\nverifier,1,,yes,\n",
    "p.csv": "model,input,output\nбольшая,1,2\n",
}
LINES = [
    "laws m.csv",
    "laws m.csv --run-mean 0..1",
    "distance m.csv",
    "complete m.csv -o out.json",
    "certify m.csv --epsilon 0.5 --delta 0.5",
    "frontier d.edges --context 2",
    "capacity d.edges",
    "replay d.edges s.txt --context 2",
    "run d.edges --context 2 --oracle o.py:f --values v.json --schedule s.txt",
    "cost checkpoint --errors r.csv --check-cost 1",
    "cost plan --errors r.csv --check-cost 1 --failure 1% --validate t.csv",
    "cost trace t.csv --prices p.csv",
    "models m.csv",
    "models d.edges",
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text + FOOTER, encoding="koi8-r")  # which is never detected
    (tmp_path / "v.json").write_text('{"загрузка": 1}', encoding="koi8-r")
    (tmp_path / "o.py").write_text("def f(node, inputs): return 1")


def invoked(line):
    return CliRunner().invoke(_verify, line.split(), standalone_mode=False, catch_exceptions=False)


@pytest.mark.parametrize("line", LINES)
def test_each_command_takes_an_encoding_and_gives_its_notes(line, folder):
    lengths = {name: FILES[name].count("\n") for name in line.split() if name in FILES}
    due = {f"{name}: line {length + 1}: left out as a footer" for name, length in lengths.items()}
    done = invoked(f"{line} --encoding koi8-r --json")
    notes = [note for note in json.loads(done.stdout)["notes"] if note.partition(":")[0] in FILES]
    assert ({note.rpartition(": ")[0] for note in notes}, done.stderr) == (due, "")
    text = invoked(f"{line} --encoding koi8-r").output
    assert [text.count(note.removesuffix(".")) for note in notes] == [1] * len(notes)


@pytest.mark.parametrize("line", ["laws m.csv --csv", "frontier d.edges --context 2 --latex", "complete m.csv"])
def test_notes_go_to_stderr_beside_data(line, folder):
    done = invoked(f"{line} --encoding koi8-r")
    assert ("footer" in done.stdout, done.stderr.count("footer")) == (False, 1)


def test_each_function_takes_an_encoding_and_gives_its_notes(folder):
    results = [
        *(ask("m.csv", encoding="koi8-r") for ask in (verify.laws, verify.distance, verify.complete)),
        verify.laws(model("m.csv", encoding="koi8-r")),
        verify.capacity("d.edges", encoding="koi8-r"),
        verify.sweep(verify.frontier, "d.edges", context="2..3", encoding="koi8-r"),
        verify.costs.trace("t.csv", encoding="koi8-r"),
    ]
    for result in results:
        assert [*result.notes] == result.to_json()["notes"]
        assert "left out as a footer" in result.notes[0]
        assert str(result).count("footer") == result._repr_html_().count("footer") == 1
    for result in results[:5]:
        assert verify.check(result.certificate()).complete


def test_models_shows_how_a_table_was_read_and_its_output_reads_back(file):
    tasks = file("d.csv", "task,depends on,size,tokens\na,,1.5x,3\nb,a,2,4\n")
    shown = json.loads(invoked(f"models {tasks} --json").stdout)
    assert "size of node 'a': '1.5x' has no known unit" in shown["notes"][0]
    assert shown["notes"][1].endswith("'tokens'.")
    assert (dag(shown).edges, dag(shown).notes) == ([("a", "b")], ())
    states = file("m.csv", STATES + FOOTER)
    assert model(json.loads(invoked(f"models {states} --json").stdout)) == model(states)
