import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from tests.interfaces import brute

GOOD = """{"variables": 1, "states": {
"x": {"reads": "0", "writes": [["x", "y"]]},
"y": {"reads": "1", "writes": [["x", "x"]]}},
"start": {"x": "1"}}"""
TABLE = "state,on,on=0,on=1,start\nx,0,x,y,0.25\ny,1,x,x,0.75\n"
names = st.text(st.sampled_from("aA01 ,;=-+@'\"\n\\é$<[\x1b"), min_size=1, max_size=4).filter(lambda s: s == s.strip())


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return verify.read_interface(path)


@pytest.mark.parametrize("suffix", ["json", "toml", "csv"])
@settings(max_examples=60)
@given(
    model=brute.models([(1, 2), (2, 4), (3, 3)]),
    states=st.lists(names, min_size=4, max_size=4, unique=True),
    variables=st.none() | st.lists(names, min_size=3, max_size=3, unique=True),
)
def test_what_is_written_reads_back(suffix, tmp_path_factory, model, states, variables):
    interface = verify.read_interface(model)
    interface = replace(interface, states=tuple(states[: len(interface.states)]))
    if variables:
        interface = replace(interface, variables=tuple(variables[: len(interface.variables)]))
    path = tmp_path_factory.getbasetemp() / f"model.{suffix}"
    verify.write_interface(interface, path)
    assert verify.read_interface(path) == interface
    assert verify.read_interface(path.replace(path.with_suffix(".txt"))) == interface


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + TABLE.replace("\n", "\r\n").encode(),
        TABLE.encode("utf-16"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        "A switch\n\n" + TABLE.replace("\ny", "\n,,,,\ny"),
        TABLE.replace("state,on", "State,ON").replace("start", "Start"),
        "state,reads,on=1,on=0,start,notes\nx,0,y,x,25%,first\ny,1,x,x,3/4\n",
        TABLE.replace("\nx,0", "\nx,FALSE").replace("y,1", "y,TRUE"),
    ],
)
def test_tables_as_people_save_them(content, tmp_path):
    assert read(tmp_path, "a.csv", content) == read(tmp_path, "b.csv", TABLE)


def test_the_papers_header_typed_without_quotes(tmp_path):
    table = "state,reads,T1,0,T1,1,T2,0,T2,1,start,laws failing\nx,0,x,y,x,v',.5,none\nw,11,v,w,y,w,.5,none\n"
    table += "y,10,x,y,y,w\nv',1,v',w,x,v'\nv,01,v,w,x,v\n"
    assert read(tmp_path, "a.csv", table) == verify.read_interface("split-corner")


def test_decimals_in_json_are_exact(tmp_path):
    interface = read(
        tmp_path,
        "a.json",
        GOOD.replace('{"x": "1"}', '{"x": 0.1000000000000000000000001, "y": 0.8999999999999999999999999}'),
    )
    assert interface.start[0].denominator == 10**25


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", GOOD.replace('"x", "y"', '"x", "z"'), "state 'x': writing 1 to variable 1: unknown state 'z'"),
        ("a.json", GOOD.replace('"y": {', '"x": {'), "line 3: 'x' is repeated"),
        ("a.json", GOOD.replace('["x", "y"]', '["x"]'), "state 'x': writes of variable 1: expected 2 states"),
        ("a.json", GOOD.replace('"0"', '"01"'), "state 'x': reads: 2 bits for 1 variable"),
        ("a.json", GOOD.replace('"0"', '"2"'), "state 'x': variable 1 reads '2'"),
        ("a.json", GOOD.replace('{"x": "1"}', '{"x": "2", "y": "-1"}'), "start: state 'y': -1 is negative"),
        ("a.json", GOOD.replace('{"x": "1"}', '{"x": "1/2"}'), "start: the masses sum to 1/2, not 1"),
        ("a.json", GOOD.replace('{"x": "1"}', '{"x": 1e999999999}'), "start: state 'x': '1E+999999999' has more than"),
        ("a.json", GOOD.replace('{"x": "1"}', '{"q": 1}'), "start: unknown state 'q'"),
        ("a.json", GOOD.replace('"start"', '"strat"'), "unknown key 'strat' (did you mean 'start'?)"),
        ("a.json", GOOD.replace('"variables": 1', '"variables": ["a"], "format": 2'), "format 2 is not 1"),
        ("a.json", GOOD[:-1], "line 4, column 20: not valid JSON"),
        ("a.json", "[1, 2]", "not a model"),
        ("a.json", "[" * 200_000, "nested too deeply"),
        ("a.json", "", "not a model: it is empty"),
        ("a.toml", "variables = 1\n[states.x]\n[states.x]\n", "line 3, column 10: not valid TOML"),
        ("a.csv", TABLE.replace("y,1,x,x,0.75", "y,1,x"), "line 3: 3 cells under a header of 5"),
        ("a.csv", TABLE.replace("y,1", "x,1"), "line 3: state 'x' is repeated"),
        ("a.csv", TABLE.replace("x,y", "x,z"), "line 2, column 'on=1': unknown state 'z'"),
        ("a.csv", TABLE.replace("0.25", "0,25"), "line 2: 6 cells under a header of 5"),
        ("a.csv", TABLE.replace("start", "weight"), "line 1: column 'weight' is no setter"),
        ("a.csv", TABLE.replace("on=1", "on=0"), "line 1: column 'on=0' is repeated"),
        ("a.txt", "Dear reader,\nthis is a letter.\n", "not a model"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0", "not a text file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_files_name_the_place_and_the_cause(name, content, message, tmp_path):
    with pytest.raises(verify.InputError, match=re.escape(f"{name}: {message}")):
        read(tmp_path, name, content)


junk = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.floats() | st.sampled_from(["", "x", "0", "1/0"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["x", "1", "reads"]), inner, max_size=2)
    ),
    max_leaves=4,
)
PLACES = [
    ("variables",),
    ("states",),
    ("start",),
    ("start", "x"),
    ("states", "x"),
    ("states", "x", "reads"),
    ("states", "x", "writes"),
    ("states", "x", "writes", 0),
    ("states", "x", "writes", 0, 1),
]


@settings(max_examples=400)
@given(place=st.sampled_from(PLACES), value=junk)
def test_junk_anywhere_is_read_or_refused_in_one_line(place, value):
    holder = document = json.loads(GOOD)
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    try:
        outcome = repr(verify.read_interface(document))
    except verify.InputError as error:
        outcome = str(error)
    assert len(outcome.splitlines()) == 1


def test_a_python_object(tmp_path):
    (tmp_path / "mine.py").write_text(f"model = {GOOD}\nother = 3\n")
    assert verify.read_interface(f"{tmp_path}/mine.py:model") == verify.read_interface("proposition-43")
    with pytest.raises(verify.InputError, match="did you mean 'model'"):
        verify.read_interface(f"{tmp_path}/mine.py:modle")
    with pytest.raises(verify.InputError, match="not a model"):
        verify.read_interface(f"{tmp_path}/mine.py:other")
