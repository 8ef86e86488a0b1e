"""A mapping from each task to the tasks that it depends on, as `graphlib` takes it."""

from collections.abc import Hashable, Mapping
from collections.abc import Set as AbstractSet
from graphlib import TopologicalSorter
from typing import Any

from verify.errors import InputError, quoted
from verify.pebbling.dag import Builder, Dag, require_size
from verify.pebbling.formats.node_link import name_of
from verify.reading.notes import note

_LISTS = ("depends on", "depends_on", "dependson", "dependencies", "deps", "needs", "requires")
_SEVERAL = (list, tuple, AbstractSet)


def is_dependencies(document: object) -> bool:
    """Whether it is such a mapping, and no node-link document. A task may be called "edges" or "nodes" too."""
    if not isinstance(document, Mapping):
        return False
    values = list(document.values())
    if shared := [key for key in ("edges", "links", "nodes") if key in document]:
        lists = [_listed(value) for value in values]
        edges = [item for key in ("edges", "links") for item in _listed(document.get(key))]
        if any(isinstance(item, list | tuple | Mapping) for item in edges):
            return False
        is_needed = any(isinstance(item, str) and item in shared for items in lists for item in items)
        needs = any(isinstance(item, str) and item in document for key in shared for item in _listed(document[key]))
        if not (is_needed or needs) or ("nodes" in document and not edges and len(document) < 3):
            return False
    return any(isinstance(value, _SEVERAL) or (isinstance(value, Mapping) and _list_keys(value)) for value in values)


def from_dependencies(tasks: Mapping[Any, Any]) -> Dag:
    require_size(len(tasks), sum(len(_listed(value)) for value in tasks.values()))
    require_size(len({item for value in tasks.values() for item in _listed(value) if isinstance(item, str)}) or 1)
    builder = Builder(map(_checked, tasks))
    for task, value in tasks.items():
        try:
            if isinstance(value, Mapping):
                value = _described(builder, task, value)
            if isinstance(value, str) and value in tasks:
                value = [value]
            if not (value is None or isinstance(value, _SEVERAL)):
                raise InputError(f"give a list of the tasks that it depends on, not {quoted(value)}")
            # A set has no order of its own, and the order of the sources is that of a stream.
            needed = sorted(value, key=str) if isinstance(value, AbstractSet) else value or ()
            needed = [_meant(item, tasks) for item in needed]
        except InputError as error:  # `located` would give each task a note of its own
            raise InputError(f"task {quoted(str(task))}: {error}") from None
        for item in needed:
            if item not in builder.places:
                note("a dependency that is no key is read as a source", str(item))
            builder.link(item, task)
    note("each key is read as depending on the names that it lists; if they depend on it, give --reverse")
    return builder.dag()


def from_sorter(sorter: "TopologicalSorter[Any]") -> Dag:
    """A sorter has no public way to its edges, and running it would use it up."""
    nodes = vars(sorter)["_node2info"]
    builder = Builder(nodes)
    for tail, info in nodes.items():
        for head in info.successors:
            builder.link(tail, head)
    return builder.dag()


def _list_keys(task: Mapping[Any, Any]) -> list[Any]:
    return [key for key in task if str(key).casefold() in _LISTS]


def _listed(value: Any) -> Any:
    if isinstance(value, Mapping) and (keys := _list_keys(value)):
        value = value[keys[0]]
    return value if isinstance(value, _SEVERAL) else ()


def _described(builder: Builder, task: Hashable, fields: Mapping[Any, Any]) -> Any:
    """Keep a task's attributes, and return its dependencies."""
    if len(keys := _list_keys(fields)) > 1:
        raise InputError(f"it has both {quoted(keys[0])} and {quoted(keys[1])}")
    if others := [str(key) for key, value in fields.items() if key not in keys and _may_list(builder, key, value)]:
        if not keys:
            raise InputError(f'{quoted(others[0])} may list its dependencies; if so, call it "depends on"')
        note("a list is not read as dependencies", *others)
    builder.describe(task, {key: value for key, value in fields.items() if key not in keys})
    return fields[keys[0]] if keys else None


def _may_list(builder: Builder, key: Hashable, value: object) -> bool:
    """A list may hold dependencies, and so may an attribute that names a task."""
    return isinstance(value, _SEVERAL) or (isinstance(value, Mapping) and key in builder.places)


def _checked(task: Any) -> Any:
    return name_of(task) if isinstance(task, str) else task


def _meant(item: Any, tasks: Mapping[Any, Any]) -> Any:
    """The keys of JSON are text, so there 7 is the task "7", and a list is a tuple's name."""
    if isinstance(item, list) and name_of(item) not in tasks:
        raise InputError(f"{quoted(item)} is no task")
    if not isinstance(item, Hashable) or item is None or isinstance(item, bool):
        return name_of(item)
    try:
        return item if item in tasks else str(item) if str(item) in tasks else _checked(item)
    except TypeError:  # a tuple that holds a list
        return name_of(item)
