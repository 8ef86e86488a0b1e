"""Files as people save them give the clean file's answer, or a message that names the cause."""

import codecs
import unicodedata
from fractions import Fraction

import pytest

import verify
from tests.files.samples import SAMPLES, schedule, weights
from verify.costs.rates import read_rates
from verify.costs.traces.prices import price_of, read_prices
from verify.exact import rational

SAVED = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "unmarked utf-16": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "edited on two systems": lambda text: text.encode().replace("é".encode(), b"\xe9", 1),
    "empty rows": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}
SHEETS = {
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "title": lambda text: "Export of May, final\n,,\n" + text,
    "capitals": lambda text: text[:4].upper() + text[4:],
}
LABELS = "state,reads,T1_0,T1_1,T2_0,T2_1\n00,00,00,10,00,01\n10,10,00,10,10,11\n01,01,01,11,00,01\n11,11,01,11,10,11\n"


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_however_it_is_saved(name, saved):
    text, read = SAMPLES[name]
    clean = read(saved(name, text))
    for way, change in (SAVED | (SHEETS if name.endswith(".csv") else {})).items():
        assert read(saved(name, change(text))) == clean, way


@pytest.mark.parametrize("name", ["weights.csv", "moves.txt", "moves.json"])
def test_names_that_an_editor_or_a_spreadsheet_has_changed(name, saved):
    text, read = SAMPLES[name]
    changed = unicodedata.normalize("NFD", text).replace("007", "7").replace("b c", "b\u00a0c")
    assert read(saved(name, changed)) == read(saved(name, text))


def test_states_whose_leading_zeros_were_dropped(saved):
    clean = verify.read_interface(saved("m.csv", LABELS))
    dropped = verify.read_interface(saved("m.csv", LABELS.replace(",00", ",0").replace(",01", ",1")))
    assert dropped == clean
    everywhere = verify.read_interface(saved("m.csv", LABELS.replace("00", "0").replace("01", "1")))
    assert (everywhere.reads, everywhere.setters) == (clean.reads, clean.setters)
    assert everywhere.with_start("01").start == clean.with_start("01").start
    with pytest.raises(verify.InputError, match="repeated"):
        clean.with_start(["01", "1"])


def test_a_name_that_fits_two_nodes_is_refused():
    with pytest.raises(verify.InputError, match="'1' may be '01' or '001'"):
        verify.read_dag({"nodes": ["01", "001", "x"], "edges": [["1", "x"]]})


@pytest.mark.parametrize(
    ("row", "price"),
    [
        ('m,2.5,"1,200"', 1200),
        ('m,"2,5","1,200"', Fraction(6, 5)),
        ("m,2,1.200", Fraction(6, 5)),
        ("m;2,5;1.200", 1200),
        ("m;2.5;1.200", Fraction(6, 5)),
        ("m;2;1.200,5", Fraction(2401, 2)),
        ("m;2;1\u00a0200", 1200),
        ("m;2;0,125", Fraction(1, 8)),
    ],
)
def test_a_tables_other_numbers_tell_its_decimal_mark(row, price, saved):
    header = "Model;Input;Output\n" if ";" in row else "model,input,output\n"
    assert read_prices(saved("p.csv", header + row))["m"].output == price


def test_prices_with_remarks_and_spaced_headers(saved):
    prices = read_prices(saved("p.csv", "Model,Input,Output,Cache write,Notes\ne\u0301*,1,2,3,from May\n"))
    assert price_of("\u00e9-1", prices).cache_write == 3


def test_weights_in_thousands(saved):
    assert weights(saved("w.csv", 'node,size\ncafé,"1,200"\n007,2 000\n')).sizes == [1200, 1, 2000]


@pytest.mark.parametrize(
    "text",
    ["0,05\n0,2\n", "0.05,0.2", "5 %; 20 %", "Error\n0,05\n0,2\n", "step;error\n10;0,2\n9;0,05\n", "0.05, 1/5 # two"],
)
def test_rates(text, saved):
    assert list(map(rational, read_rates(saved("r.txt", text)))) == [Fraction(1, 20), Fraction(1, 5)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", "a;b;0,5\nb;c;1,5\n"),
        ("d.txt", "a\tb\t0,5\nb\tc\t1,5\n"),
        ("d.edges", "My pipeline\n\nsource target\na b\nb c\n"),
        ("d.edges", "a b\r\nb c\r\n\x1a"),
        ("d.edges", codecs.BOM_UTF8 + b"a b\n" + codecs.BOM_UTF8 + b"b c\n"),
    ],
)
def test_edge_lists(name, content, saved):
    found = verify.read_dag(saved(name, content))
    assert (found.names, found.edges) == (("a", "b", "c"), [("a", "b"), ("b", "c")])


@pytest.mark.parametrize(
    ("read", "name", "content", "cause"),
    [
        (read_prices, "p.csv", 'model,input,output\nm,2,"1,200"', "line 2: '1,200' may be 1200 or 1.200"),
        (read_prices, "p.csv", "model;input;output\nm;2;1.200", "may be 1200 or 1.200"),
        (read_prices, "p.csv", "model,input,output,input\nm,1,2,3", "column 'input' is repeated"),
        (read_prices, "p.csv", "model,input,output\n", "no model a price"),
        (read_prices, "p.toml", "", "no model a price"),
        (weights, "w.csv", "node,size\ncafé,2.000\n", "may be 2000 or 2.000"),
        (weights, "w.csv", "node,size\n7,2\n007,3\n", "line 3: node '007' is repeated"),
        (weights, "w.csv", "node,size\n", "no row"),
        (read_rates, "r.csv", "step,error\n1,0.1\n2,0.2\nTotal,0.3\n", "line 4: 'Total' may head a summary"),
        (read_rates, "r.txt", "0.1\nn/a\n", "line 2: 'n/a' is not a number"),
        (schedule, "s.txt", "70\n", "no node '70'"),
        (verify.read_dag, "d.csv", 'source,target\na,"b\nb,c\n', "line 2: a quote is never closed"),
        (verify.read_dag, "d.csv", 'source,target\na,"b\nb,"c\n', "runs over several rows"),
        (verify.read_dag, "d.csv", "source,target\na,b\nsource,target\nb,c\n", "line 3: the header comes again"),
        (verify.read_dag, "d.csv", "source,target\n001,002\n2,3\n", "only in leading zeros"),
        (verify.read_dag, "d.edges", "My pipeline\n\na b\nb c\n", "may be a title"),
        (verify.read_dag, "d.edges", "My pipeline\na -> b\nb -> c\n", "may be a title"),
        (verify.read_dag, "d.csv", "from,to,weight\na,b,2\nb,c,3\nTotal,,5\n", "may head a summary"),
        (verify.read_dag, "d.edges", "a b 0,5\nb c 1,5\n", "no plain name"),
        (verify.read_dag, "d.dot", "digraph { a -> \u00e9; e\u0301 -> b }", "look alike"),
        (verify.read_dag, "d.json", '[["a", "b\u00a0c"], ["b c", "d"]]', "look alike"),
        (verify.read_interface, "m.xlsx", b"PK\x03\x04\x14\x00", "save the sheet as CSV"),
        (
            verify.read_interface,
            "m.csv",
            "state,reads,b=1,b=0,a=1,a=0\nx,01,x,x,x,x\n",
            "which bit of a label is whose",
        ),
    ],
)
def test_what_could_be_misread_is_refused(read, name, content, cause, saved):
    with pytest.raises(verify.InputError, match=cause):
        read(saved(name, content))
