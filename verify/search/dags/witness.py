"""A DAG that the search has found, solved again with a certificate."""

from collections.abc import Mapping
from functools import partial

from verify.pebbling.dag import Dag
from verify.pebbling.questions import capacity, frontier
from verify.reading.files import FileName, json_text, suffix_among, write_file
from verify.rendering.report import Block, Grid
from verify.search.dags.classes import Masks
from verify.search.dags.local import by_level, parents_of
from verify.search.dags.plot import draw
from verify.search.dags.space import FLAGS, FRONTIER, NAMES, Dags, dag_of, shape_of
from verify.search.shards import Find
from verify.search.witnesses import Witness


def _write(dag: Dag, path: FileName) -> None:
    suffix_among(path, [".json"])
    write_file(path, json_text(dag.to_json()))


def _named(masks: Masks, given: Dag | None) -> Dag:
    """A DAG that was given keeps the names of its nodes."""
    if given is None:
        return dag_of(masks)
    return Dag(tuple(given.nodes[v] for v in by_level(given.parents)), tuple(map(parents_of, masks)))


def confirmed(space: Dags, find: Find, given: Mapping[Masks, Dag]) -> Witness:
    """With no rules there is no frontier, and the certificate is of the DAG's capacity."""
    dag, values, rules = _named(find.row, given.get(find.row)), shape_of(find.row), space.rules
    blocks: list[Block] = [
        "Its nodes:",
        Grid(["node", "reads"], [[dag.names[v], " ".join(dag.names[u] for u in p)] for v, p in enumerate(dag.parents)]),
    ]
    answer = rules and frontier(dag, **rules.to_json())
    title = f"{len(dag.nodes)} nodes"
    if rules and answer:
        values["C"] = rules.context
        if costs := answer.costs:
            values |= dict(zip(FRONTIER, (costs[0][0], costs[-1][1], len(costs)), strict=True))
            title = (
                f"At C = {rules.context}, the best (calls, transfers) are {', '.join(f'({c}, {t})' for c, t in costs)}"
            )
            blocks.append(f"{title}.")
    if not space.goal.is_borne_out(values, find.value):
        raise RuntimeError("the solver does not confirm what the search has found")
    named = space.goal.names or set(FRONTIER)
    listed = {name: values[name] for name in (*NAMES[1:], *FLAGS) if name in named and name in values}
    return Witness(
        dag,
        listed,
        dag.to_json(),
        blocks,
        answer or capacity(dag),
        partial(_write, dag),
        partial(draw, title=title, dag=dag),
    )
