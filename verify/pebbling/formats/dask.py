"""A Dask collection or task graph, as it is before Dask optimises it, with the bytes of chunks as sizes."""

from collections.abc import Hashable, Iterator, Mapping
from graphlib import TopologicalSorter
from math import prod
from numbers import Integral
from typing import Any, NamedTuple

from verify.errors import InputError, error_text
from verify.pebbling.dag import Builder, Dag, require_size
from verify.reading.notes import note


class _Chunk(NamedTuple):
    shape: tuple[int, ...]
    itemsize: int


def is_dask(graph: object) -> bool:
    if isinstance(graph, list | tuple):
        return bool(graph) and all(hasattr(item, "__dask_graph__") for item in graph)
    if hasattr(graph, "__dask_graph__") or _is_dasks(graph):
        return True
    # In a mapping of dependencies, the tasks may be functions too. They are keys there.
    return isinstance(graph, Mapping) and any(
        _is_dasks(task) or (type(task) is tuple and task and callable(task[0]) and task[0] not in graph)
        for task in graph.values()
    )


def _is_dasks(thing: object) -> bool:
    return type(thing).__module__.startswith("dask.")


def from_dask(given: Any) -> Dag:
    from dask.core import flatten, get_dependencies

    collections = list(given) if isinstance(given, list | tuple) else [given] * (not isinstance(given, Mapping))
    try:
        graphs = [collection.__dask_graph__() for collection in collections] or [given]
        for graph in graphs:
            require_size(len(graph))  # which makes no task of an array yet
        tasks = {key: task for graph in graphs for key, task in graph.items()}
        wanted = [key for collection in collections for key in flatten(collection.__dask_keys__())] or list(tasks)
        needs, edges = dict[Hashable, list[Hashable]](), 0
        for key in wanted:  # it grows. Tasks that no result needs are not run.
            if key not in needs:
                needs[key] = sorted(get_dependencies(tasks, key), key=str)
                wanted += needs[key]
                require_size(len(needs), edges := edges + len(needs[key]))
        described = [pair for graph in graphs for pair in _annotations(graph) if pair[0] in needs]
        chunks = _chunks(_arrays(graphs, collections), tasks, needs)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Dask cannot list its tasks: {error_text(error)}") from None
    builder = Builder(sorted(needs, key=_in_order))
    for key in builder.places:
        for needed in needs[key]:
            builder.link(needed, key)
    for key, chunk in chunks.items():
        builder.describe(key, {"size": prod(chunk.shape) * chunk.itemsize})
    for key, attributes in described:
        builder.describe(key, attributes)
    if chunks:
        builder.dag()  # which refuses a cycle
        _fill_sizes(builder, needs)
    read = {needed for keys in needs.values() for needed in keys}
    results = (key for collection in collections for key in flatten(collection.__dask_keys__()))
    if inner := [str(key) for key in results if key in read]:
        note("a result that a task also reads is not held to the end", *inner)
    return builder.dag()


def _in_order(key: Any) -> list[tuple[int, str]]:
    """Dask's own order of layers changes from run to run."""
    return [(int(p), "") if isinstance(p, Integral) else (-1, str(p)) for p in (key if type(key) is tuple else [key])]


def _annotations(graph: Any) -> Iterator[tuple[Hashable, dict[str, object]]]:
    """What `dask.annotate` has said. A value may be a function of the key."""
    for layer in getattr(graph, "layers", {}).values():
        for key in layer if layer.annotations else ():
            yield key, {name: value(key) if callable(value) else value for name, value in layer.annotations.items()}


def _arrays(graphs: list[Any], collections: list[Any]) -> dict[str, Mapping[str, Any]]:
    """The chunks and the type of each array, by the name that its keys begin with."""
    layers = {name: layer for graph in graphs for name, layer in getattr(graph, "layers", {}).items()}
    records = {name: layer.collection_annotations or {} for name, layer in layers.items()}
    arrays = {name: about for name, about in records.items() if "chunks" in about}
    for name, about in arrays.items():
        # A selection by a mask, and the first step of a reduction, are recorded with the chunks of their operand.
        task = getattr(layers[name], "task", None)
        options = getattr(task, "kwargs", {})
        if task is not None and name.startswith("getitem-"):
            note("a selection by a mask counts as large as the chunk that it is taken from", name)
        if options.get("keepdims") is True and isinstance(axes := options.get("axis"), tuple):
            chunks = [(1,) * len(lengths) if k in axes else lengths for k, lengths in enumerate(about["chunks"])]
            arrays[name] = about | {"chunks": chunks}
            note("a partial result counts as one value for each cell, though a mean, a variance or topk keeps more")
    return arrays | {c.name: {"chunks": c.chunks, "dtype": c.dtype} for c in collections if hasattr(c, "chunksize")}


def _chunks(arrays: Mapping[str, Any], tasks: Mapping[Any, Any], needs: Mapping[Any, list[Any]]) -> dict[Any, _Chunk]:
    chunks: dict[Hashable, _Chunk] = {}
    for key in needs:
        if type(key) is tuple and (array := arrays.get(key[0])) and len(key) == len(array["chunks"]) + 1:
            shape = tuple(lengths[k] for lengths, k in zip(array["chunks"], key[1:], strict=True))
            if all(isinstance(length, Integral) for length in shape) and not array["dtype"].hasobject:  # not NaN
                chunks[key] = _Chunk(tuple(map(int, shape)), array["dtype"].itemsize)
        elif isinstance(size := getattr(getattr(tasks[key], "value", tasks[key]), "nbytes", None), int):
            chunks[key] = _Chunk((size,), 1)  # data, such as the array that chunks are cut from
    lone = {key: keys[0] for key, keys in needs.items() if key not in chunks and len(keys) == 1 and keys[0] in chunks}
    pieces = {key: _piece(tasks[key], source, chunks[source]) for key, source in lone.items()}
    return chunks | {key: piece for key, piece in pieces.items() if piece}


def _fill_sizes(builder: Builder, needs: Mapping[Hashable, list[Hashable]]) -> None:
    """Among chunks, the usual default of 1 would make a task look free."""
    bare = {key: keys for key, keys in needs.items() if builder.attribute(key, "size") is None}
    for key in TopologicalSorter(bare).static_order():
        if sizes := [size for k in bare.get(key, ()) if isinstance(size := builder.attribute(k, "size"), int)]:
            builder.describe(key, {"size": max(sizes)})
            note("Dask has no size for a task, so it gets that of its largest operand", str(key))


def _piece(task: Any, source: Hashable, whole: _Chunk) -> _Chunk | None:
    """Rechunking and overlaps cut pieces that belong to no array."""
    if type(task).__name__ == "Alias" or (isinstance(task, str | tuple) and task == source):
        return whole
    function, *arguments = task if type(task) is tuple else (getattr(task, "func", None), *getattr(task, "args", ()))
    if getattr(function, "__name__", "") == "getitem" and len(arguments) == 2:
        cuts = getattr(arguments[1], "args", arguments[1])
        if isinstance(cuts, tuple) and len(cuts) == len(whole.shape) and all(type(cut) is slice for cut in cuts):
            return _Chunk(tuple(len(range(n)[cut]) for n, cut in zip(whole.shape, cuts, strict=True)), whole.itemsize)
    return None
