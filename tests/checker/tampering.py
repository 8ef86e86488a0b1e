"""Ways to alter a JSON document in one place."""

import copy


def places(value, path=()):
    if path:
        yield path
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places(value[key], (*path, key))


REMOVE = object()


def altered(document, path, new):
    holder = result = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    if new is REMOVE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = new
    return result


def alterations(document, path):
    if path[-1] in (
        "unsettled",
        "checked",
    ):  # how an answer came about is no claim; `test_keys` holds that it is listed
        return []
    old = document
    for key in path:
        old = old[key]
    near = []
    if isinstance(old, bool):
        near = [not old]
    elif isinstance(old, int):
        near = [old + 1, old - 1, 0, -old - 1, 10**30]
    elif isinstance(old, str):
        near = [old + "1", old[::-1], old.translate(str.maketrans("01xw", "10wx")), "1/7"]
    elif isinstance(old, list) and old:
        near = [old[1:], [*old, old[0]]]
    return [altered(document, path, new) for new in [*near, REMOVE, None, "?", [], {}, 0.5] if new != old]
