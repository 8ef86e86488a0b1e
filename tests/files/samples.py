"""A small file of each format, with a function that reads it into something comparable."""

import json
from functools import cache

import verify
from verify.ambiguity.reading.contract import read_contract, read_pool
from verify.costs.rates import read_rates
from verify.costs.traces.prices import read_prices
from verify.costs.validation import read_plan
from verify.pebbling.formats.schedule import read_schedule
from verify.pebbling.weights import Weighing
from verify.reading.specs import gallery_folder

DAG = verify.read_dag({"edges": [["café", "b c"], ["b c", "007"], ["café", "007"]]})


def dag(path):
    found = verify.read_dag(path)
    return found.to_json(), Weighing(weighted=not found._has_columns).applied(found)[0]


def weights(path):
    return Weighing(table=path).applied(DAG)[0]


def schedule(path):
    return read_schedule(path, DAG).moves


def trace(path):
    return verify.costs.trace(path).to_json() | {"notes": None}


@cache
def _contract():
    return read_contract(gallery_folder() / "contracts/refund/components/refund/versions/1")


_SPAN = {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "é",
    "gen_ai.usage.input_tokens": 12,
    "verify.step": 1,
}
_PAIRS = [{"key": key, "value": {"stringValue": str(value)}} for key, value in _SPAN.items()]
_SPANS = [
    {"traceId": "a1", "spanId": "01", "startTimeUnixNano": "5", "attributes": _PAIRS},
    {"traceId": "a1", "spanId": "02", "parentSpanId": "01", "attributes": {"verify.accepted": True}, "events": []},
]
_PLAN = {
    "format": 1,
    "inputs": {"steps": 4, "error": "1/20", "check_cost": "1/5", "short_circuit": False, "alternatives": 1},
    "policy": {"kind": "joint", "votes": 1, "checks": 1, "segments": [{"length": 2, "count": 2}]},
}
SAMPLES = {
    "model.csv": ("state,on,on=0,on=1,start\né,0,é,y z,0.25\ny z,1,é,é,0.75\n", verify.read_interface),
    "model.json": (
        '{"variables": ["on"],\n"states": {"é": {"reads": "0", "writes": [["é", "é"]]}},\n"start": {"é": 1.0}}',
        verify.read_interface,
    ),
    "model.toml": ('variables = 1\n[states."é"]\nreads = [0]\nwrites = [["é", "é"]]\n', verify.read_interface),
    "dag.json": ('{"nodes": [{"id": "é", "size": 3}, [1, 2]],\n"edges": [["é", [1, 2]]], "costs": {"é": 2}}', dag),
    "dag.dot": ('digraph g {\nnode [size=2];\n"é" -> {b; c} -> d:n [x=<y>];\nsubgraph s {e [cost=3]}\n}\n', dag),
    "dag.graphml": (
        '<?xml version="1.0" encoding="utf-8"?>\n<graphml><key id="k" attr.name="size"><default>2</default></key>\n'
        '<graph><node id="é"><data key="k">3</data></node><node id="b"/>\n'
        '<edge source="é" target="b"/></graph></graphml>',
        dag,
    ),
    "dag.edges": ('é -> b -> "c d"\né -> "c d" # note\n', dag),
    "dag.csv": ("source,target\né,b c\nb c,d\n", dag),
    "dag.kthlist": ("3\n1 :\n2 : 1\n3 : 1 2 0\n", dag),
    "dag.dimacs": ("c é\np edge 3 2\ne 1 2\ne 2 3\n", dag),
    "dag.hdag": ("%% é\n1 2 2\n0 4\n0 1\n1 5\n0 0\n0 1\n", dag),
    "weights.csv": ("node,size,cost\ncafé,1200,2\nb c,30,1\n007,5,3\n", weights),
    "moves.txt": ("load café\ncompute b c\ncompute 007 over b c\nemit 007\n", schedule),
    "moves.json": ('{"frontier": [{"calls": 1,\n"moves": [{"op": "load", "node": "café"}]}]}', schedule),
    "rates.txt": ("0.05\n1/8 # é\n2%\n", read_rates),
    "rates.csv": ("step,error\n1,0.05\n2,0.125\n", read_rates),
    "prices.csv": ("model,input,output\né,2.5,1200\nsmall,0.125,1\n", read_prices),
    "prices.toml": ('["é"]\ninput = 2.5\noutput = 10\n', read_prices),
    "prices.json": ('{"é": {"input": 2.5,\n"output": 10}}', read_prices),
    "trace.csv": ("kind,step,model,input_tokens,accepted,correct\nmodel,1,é,900,,no\nverifier,1,é,30,no,\n", trace),
    "trace.json": (json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": _SPANS}]}]}, indent=0), trace),
    "plan.json": (json.dumps(_PLAN, indent=0), read_plan),
    "pool.jsonl": ('{"input": {"fare": "é"}}\n{"tickets": [2.5]}\n', lambda path: read_pool(path, _contract())),
}
