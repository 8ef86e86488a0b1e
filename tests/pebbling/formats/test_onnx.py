"""ONNX models, with sizes and orders held against ONNX Runtime."""

import json
import random
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import verify
from tests.pebbling.formats.running import main


def parsed(text, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "own": 1]>\n{text}')


def session(model, **settings):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    for name, value in settings.items():
        setattr(options, name, value)
    return onnxruntime.InferenceSession(model if isinstance(model, Path) else model.SerializeToString(), options)


def sizes(model, **dim):
    return verify.read_dag(model, dim=dim).to_json()["sizes"]


HEADS = """g (float[n, 12] x) => (float[] y) <int64[1] one = {1}, int64[1] three = {3}, int64[1] rest = {-1}> {
    s = Shape(x)  width = Gather(s, one)  each = Div(width, three)
    to = Concat<axis = 0>(rest, three, each)  heads = Reshape(x, to)  y = Softmax(heads) }"""
MODELS = {
    "computed shape": HEADS,
    "expand": """g (float[n, 12] x) => (float[] y) <int64[3] asked = {5, -1, -1}, int64 minus = {-1}> {
        s = Shape(asked)  ones = ConstantOfShape<value = int64[1] {1}>(s)  open = Equal(asked, minus)
        to = Where(open, ones, asked)  y = Expand(x, to) }""",
    "range": """g (float[n, 12] x) => (int64[] y) {
        zero = Constant<value_int = 0>()  step = Constant<value = int64 {5}>()  all = Size(x)
        y = Range(zero, all, step) }""",
    "outputs and empty inputs": """g (float[n, 12] x) => (float[] y) <float top = {1}> {
        a, b = Split<axis = 1, num_outputs = 2>(x)  c = Clip(a, , top)  half = Cast<to = 10>(c)  y = Mul(b, b) }""",
    "if on a shape": """g (float[n, 12] x) => (float[] y) <int64 limit = {30}> {
        all = Size(x)  large = Greater(all, limit)
        y = If(large) <then_branch = t () => (float[] a) { a = Concat<axis = 0>(x, x) },
                       else_branch = e () => (float[] b) { b = Relu(x) }> }""",
    "if on data": """g (float[n, 12] x) => (float[] y) <float limit = {30}> {
        sum = ReduceSum<keepdims = 0>(x)  large = Greater(sum, limit)  other = Neg(x)
        y = If(large) <then_branch = t () => (float[] a) { a = Relu(other) },
                       else_branch = e () => (float[] b) { b = Relu(x) }> }""",
    "function": """g (float[n, 12] x) => (float[] y) { z = own.Twice(x)  y = Relu(z) }
        <domain: "own", opset_import: ["": 18]> Twice (a) => (b) { b = Concat<axis = 1>(a, a) }""",
    "stale declaration": "g (float[n, 12] x) => (float[] y) <float[1, 12] z> { z = Relu(x)  y = Neg(z) }",
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("n", [2, 7])
def test_each_size_is_that_of_the_tensor_in_a_real_run(name, n):
    model = parsed(MODELS[name])
    found, made = sizes(model, n=n), [name for node in model.graph.node for name in node.output]
    del model.graph.output[:], model.graph.value_info[:]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, made))
    values = session(model).run(None, {"x": np.ones((n, 12), np.float32)})
    assert [found[name] for name in ["x", *made]] == [48 * n, *(value.nbytes for value in values)]


def test_subgraphs_read_the_outer_values_that_they_name():
    dag = verify.read_dag(
        parsed("""g (float[3] x, float[3] deep, float[3] unread, int64 n) => (float[3] y) {
            y = Loop(n, , x) <body = b (int64 i, bool go, float[3] unread) => (bool again, float[3] next) {
                again = Identity(go)
                next = If(go) <then_branch = t () => (float[3] a) { a = Add(unread, deep) },
                               else_branch = e () => (float[3] b) { b = Neg(unread) }> }> }""")
    )
    assert dag.edges == [("x", "y"), ("deep", "y"), ("n", "y")]
    assert "the tensors inside are not counted: 'Loop'" in dag.notes[0]


@pytest.mark.parametrize("kind", ["INT4", "UINT4", "FLOAT4E2M1", "FLOAT8E4M3FN", "BFLOAT16", "BOOL", "COMPLEX64"])
def test_a_weight_is_as_large_as_onnx_stores_it(kind):
    weight = numpy_helper.from_array(np.ones((3, 5), helper.tensor_dtype_to_np_dtype(getattr(TensorProto, kind))), "w")
    model = helper.make_model(helper.make_graph([helper.make_node("Identity", ["w"], ["y"])], "g", [], [], [weight]))
    assert sizes(model) == dict.fromkeys("wy", len(weight.raw_data))


@pytest.mark.parametrize(
    ("text", "dim", "message"),
    [
        (HEADS, {}, r"'x': it is float\[n,12\]; give --dim n=N"),
        (HEADS, {"m": 2}, "no symbolic dimension 'm'; its inputs have 'n'"),
        ("g (float[?] x) => (float[] y) { y = Relu(x) }", {}, "give --dim x:0=N"),
        (
            "g (float[4] x) => (int64[] y) { z = NonZero(x) y = Neg(z) }",
            {},
            "'z': .* 'NonZero'; give --dim z:1=N",
        ),
        ("g (float[4] x) => (float[] y) { y = own.Odd(x) }", {}, "'y': .* after 'Odd'; give its size with --weights"),
        ("g (float[n] x, float[4] z) => (float[n] y) { y = Add(x, z) }", {"n": 3}, r"'Add' on float\[3\] and float"),
        ("g (float[4] x) => (float[] y) { y = Add(x, z) }", {}, "reads 'z', which nothing makes"),
        ("g (float[4] x) => (float[] y) { y = Add(x, z) z = Neg(y) }", {}, "has the cycle"),
    ],
)
def test_what_stays_unknown_is_named(text, dim, message):
    with pytest.raises(verify.InputError, match=message):
        verify.capacity(parsed(text), weighted=True, dim=dim)


def test_an_unknown_size_can_be_given_or_declared_and_is_never_dropped():
    model = parsed("g (float[4] x) => (int64[] y) { z = NonZero(x) y = Neg(z) }")
    assert sizes(model, **{"z:1": 3}) == {"x": 16, "z": 24, "y": 24}
    assert verify.capacity(model, weights={"z": {"size": 8}, "y": {"size": 1}}).value == 24
    with pytest.raises(verify.InputError, match="size of node 'z'"):
        verify.capacity(verify.read_dag(model).to_json(), weighted=True)
    assert sizes(parsed("g (float[n] x) => (float[n, 2] y) { y = own.Odd(x) }"), n=5)["y"] == 40


def test_operators_may_be_listed_in_any_order():
    model = parsed(HEADS)
    expected = sizes(model, n=3)
    model.graph.node.reverse()
    assert sizes(model, n=3) == expected


def test_external_weights_are_not_needed_but_stay_beside_the_model(tmp_path):
    model = parsed(HEADS)
    expected = sizes(model, n=3)
    for tensor in model.graph.initializer:
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    assert sizes(tmp_path / "m.onnx", n=3) == expected
    schedule = verify.capacity(tmp_path / "m.onnx").schedule
    schedule.write_order(tmp_path / "new.onnx")
    assert onnx.load(tmp_path / "new.onnx").graph.initializer[1].raw_data == np.int64(3).tobytes()
    with pytest.raises(verify.InputError, match="same folder"):
        schedule.write_order(tmp_path.parent / "new.onnx")
    (tmp_path / "m.data").unlink()
    assert sizes(tmp_path / "m.onnx", n=3)["three"] == 8


WIDE = """g (float[n, 4] x) => (float[] y) {
    reps = Constant<value = int64[2] {1, 50}>()
    a = Tile(x, reps)  b = Tile(x, reps)  c = Tile(x, reps)  p, q = Split<axis = 1, num_outputs = 2>(c)
    sa = ReduceSum(a)  sb = ReduceMax(b)  sp = ReduceMin(p)  sq = ReduceMean(q)
    t = Add(sa, sb)  y = Sum(t, sp, sq) }"""


def test_a_reordered_model_gives_the_same_result_and_runs_in_that_order(tmp_path):
    model = parsed(WIDE)
    for node in model.graph.node:
        node.name = node.output[0]
    onnx.save(model, old := tmp_path / "old.onnx")
    new, x = tmp_path / "new.onnx", {"x": np.arange(8, dtype=np.float32).reshape(2, 4)}
    answer = main("frontier", old, "--weighted", "--dim", "n=2", "--context", "2500", "-o", new, "--json")
    computed = [move["node"] for move in json.loads(answer)["frontier"][0]["moves"] if move["op"] == "compute"]
    order = list(dict.fromkeys("p" if name == "q" else name for name in computed))
    onnx.checker.check_model(onnx.shape_inference.infer_shapes(onnx.load(new)))
    assert [node.name for node in onnx.load(new).graph.node if node.input] == order
    assert order != [node.name for node in model.graph.node if node.input]
    profiled = session(
        new,
        execution_order=onnxruntime.ExecutionOrder.PRIORITY_BASED,
        enable_profiling=True,
        profile_file_prefix=str(tmp_path / "profile"),
    )
    assert profiled.run(None, x) == session(old).run(None, x)
    events = json.loads(Path(profiled.end_profiling()).read_text())
    assert [event["name"].removesuffix("_kernel_time") for event in events if event["cat"] == "Node"] == order


def test_a_model_is_not_written_in_an_order_that_it_cannot_have(tmp_path):
    model = parsed("g (float[4] x) => (float[] y) { z = Neg(x) y = Neg(z) }")
    for dag, order, message in [
        (model, ["z", "z", "y"], "computes 'z' twice"),
        (verify.read_dag(model, reverse=True), ["z", "x"], "reads 'z' before it is made"),
        ("chain:1", ["x1"], "only a DAG that was read from an ONNX model"),
    ]:
        with pytest.raises(verify.InputError, match=message):
            verify.replay(dag, order, 3, evict="lru").schedule.write_order(tmp_path / "new.onnx")
    assert not list(tmp_path.iterdir())


def test_a_table_that_does_not_fit_is_named():
    model = parsed("g (float[1000, 8] table, int64[2] ids) => (float[] y) { y = Gather(table, ids) }")
    reason = verify.frontier(model, 1000, weighted=True).reason
    assert "one operand, 'table', of size 32,000, which alone does not fit" in reason
    assert "operand" not in verify.frontier("tree:1", 2, weighted=True).reason


def test_a_damaged_file_is_read_or_refused(tmp_path):
    rng, path, refused = random.Random(0), tmp_path / "m.onnx", 0
    for _ in range(ROUNDS := 300):
        data = bytearray(parsed(rng.choice(list(MODELS.values()))).SerializeToString())
        for _ in range(rng.randint(1, 2)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 7, 8, 127, 200, rng.randrange(256)])
        path.write_bytes(data)
        try:
            json.dumps(sizes(path, n=2))
        except verify.InputError:
            refused += 1
    assert 0 < refused < ROUNDS
