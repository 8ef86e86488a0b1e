"""Large DAGs with sizes and costs, made afresh from a random source: training graphs, and Dask's own task graphs."""

import verify
from verify.pebbling.rules import Rules
from verify.pebbling.setting import Setting
from verify.pebbling.weights import Weighing


class Network:
    """A forward pass. `training` adds the backward pass."""

    def __init__(self):
        self.nodes, self.parents, self._saved = [], {}, {}

    def add(self, size, cost=1, *parents, saves="inputs"):
        """`saves` is what the gradient reads: "inputs", "output" or "nothing"."""
        self.nodes.append({"id": (name := f"n{len(self.nodes)}"), "size": size, "cost": max(1, cost)})
        self.parents[name], self._saved[name] = parents, saves
        return name

    def dense(self, x, size, weights):
        return self.add(size, size * weights // 16, x, self.add(weights))

    def training(self):
        forward = list(self.nodes)
        sizes = {node["id"]: node["size"] for node in forward}
        shares = {forward[-1]["id"]: [self.add(forward[-1]["size"], 4, forward[-1]["id"])]}
        for node in reversed(forward):
            (gradient, *more), parents, saves = shares[node["id"]], self.parents[node["id"]], self._saved[node["id"]]
            gradient = self.add(node["size"], 2, gradient, *more) if more else gradient
            for u in parents:
                others = [w for w in parents if w != u] or [u]
                reads = {"inputs": others, "output": [node["id"]], "nothing": []}[saves]
                shares.setdefault(u, []).append(
                    self.add(sizes[u], node["cost"], gradient, *reads) if reads else gradient
                )
        return {"nodes": self.nodes, "edges": [[u, v] for v, parents in self.parents.items() for u in parents]}


def transformer(rng):
    net, width = Network(), 8 * rng.randint(3, 8)
    scores, hidden = width * rng.randint(2, 6), width * rng.choice([2, 4])
    x = net.dense(net.add(width), width, width // 2)
    for _ in range(rng.randint(8, 24)):
        norm = net.add(width, 4, x)
        q, k, v = (net.dense(norm, width, width // 2) for _ in "qkv")
        attention = net.add(scores, scores // 8, net.add(scores, scores // 4, q, k), saves="output")
        x = net.add(
            width, 2, x, net.dense(net.add(width, scores // 4, attention, v), width, width // 2), saves="nothing"
        )
        up = net.dense(net.add(width, 4, x), hidden, hidden // 2)
        x = net.add(width, 2, x, net.dense(net.add(hidden, hidden // 8, up), width, hidden // 2), saves="nothing")
    return net.training()


def resnet(rng):
    net, size, weights = Network(), rng.randint(400, 900), rng.randint(2, 6)
    x = net.add(size)
    for _ in range(4):
        size, weights = size // 2, weights * 3
        x = net.dense(x, size, weights)
        for _ in range(rng.randint(3, 9)):
            y = x
            for _ in range(2):
                y = net.add(size, size // 16, net.add(size, size // 8, net.dense(y, size, weights)), saves="output")
            x = net.add(size, size // 16, x, y, saves="nothing")
    return net.training()


def unet(rng):
    net, size, skips, depth = Network(), rng.randint(300, 700), [], rng.randint(4, 6)

    def block(x, size, level):
        for _ in range(rng.randint(2, 4)):
            x = net.add(size, size // 16, net.dense(x, size, 2 << level), saves="output")
        return x

    x = net.add(size)
    for level in range(depth):
        skips.append(x := block(x, size >> level, level))
    for level in reversed(range(depth - 1)):
        x = block(net.add(size >> level, 8, x, skips[level], saves="nothing"), size >> level, level)
    return net.training()


def _tasks(collection):
    dag = verify.read_dag(collection)
    sizes = Setting.of(dag, Rules(0), Weighing(weighted=True)).game.sizes
    nodes = [{"id": f"n{v}", "size": size} for v, size in enumerate(sizes)]
    return {"nodes": nodes, "edges": [[f"n{u}", f"n{v}"] for v, parents in enumerate(dag.parents) for u in parents]}


def _array(rng, rows, columns):
    import dask.array

    side = rng.choice([50, 80, 100])
    return lambda: dask.array.random.default_rng(rng.randrange(99)).random((rows * side, columns * side), chunks=side)


def product(rng):
    array = _array(rng, blocks := rng.randint(5, 8), blocks)
    return _tasks(array() @ array())


def anomaly(rng):
    x = _array(rng, rng.randint(12, 24), rng.randint(4, 8))()
    return _tasks((x - x.mean(axis=0)).std(axis=1))


def transpose(rng):
    x = _array(rng, blocks := rng.randint(8, 14), blocks)()
    return _tasks((x + x.T).sum())
