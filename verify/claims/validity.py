"""Whether a formula of Z3 follows from hypotheses, with a smallest countermodel if it does not.

Z3 is good at proving a quantified implication, but may search for ever for a countermodel. That search ends once each
uninterpreted sort is known to have at most k elements. So when a short attempt settles nothing, we try k = 1, 2, ...
as the model finders Mace and Paradox do, and only then give Z3 its full time. A finite model is a model, so this is
sound. That none is found proves nothing.

>>> import z3
>>> f, x = z3.Function("f", S := z3.DeclareSort("S"), S), z3.Const("x", S)
>>> validity(z3.ForAll(x, f(x) == x), z3.ForAll(x, f(f(x)) == x)).detail
{'|S|': 2, 'f': '{0: 1, 1: 0}'}
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from verify.claims.provers import Settled
from verify.errors import InputError
from verify.reading.arguments import refuse

_PATIENCE = 600_000  # milliseconds
_SHORT = 1_500_000  # of Z3's counted steps, which unlike time give the same countermodel on each machine
_ATTEMPTS = {1: _SHORT // 20, 4: _SHORT}  # the steps that Z3 gets by itself, before each of these sizes
_MAX_SIZE = 8
_MAX_SHRINKING = 200  # smaller sizes that are tried
_Z3_OWN = ("/0", "div0", "mod0", "rem0", "^0")  # what it has made of a division by 0


def validity(conclusion: Any, given: Any) -> Settled | None:
    """None if nothing meets the hypotheses."""
    import z3

    if not z3.is_bool(conclusion):
        raise InputError("valid needs a formula of Z3")
    if z3.is_expr(given):
        given = [given]
    if not isinstance(given, Iterable) and not hasattr(given, "__getitem__"):
        refuse("given", "a formula of Z3, or a list or another iterable of them", given)
    try:
        (solver := z3.Solver()).add(*given)
    except z3.Z3Exception:
        raise InputError("given: each hypothesis must be a formula of Z3") from None
    hypotheses = list(solver.assertions())
    denial = [*hypotheses, z3.Not(conclusion)]
    verdict, solver = _decided(denial, smallest=True)
    if verdict == z3.sat:
        return Settled(False, _described(solver.model(), denial))
    if verdict == z3.unsat:
        verdict, solver = _decided(hypotheses, smallest=False)
    if verdict == z3.unknown:
        return Settled(None, f"Z3 gave up: {solver.reason_unknown()}")
    return Settled(True) if verdict == z3.sat else None


def is_finite_model(detail: Any) -> bool:
    """Whether a counterexample is a structure, and no mere point."""
    return isinstance(detail, dict) and any(name.startswith("|") for name in detail)


def _decided(conditions: Sequence[Any], smallest: bool) -> tuple[Any, Any]:
    import z3

    if not (sorts := _vocabulary(conditions)[0]):
        return _solved(conditions)
    verdict = z3.unknown
    for size in range(1, _MAX_SIZE + 1):
        if verdict == z3.unknown and size in _ATTEMPTS:
            verdict, solver = _solved(conditions, _ATTEMPTS[size])
            if verdict == z3.unsat or (verdict == z3.sat and not smallest):
                return verdict, solver
        if found := _finite(conditions, sorts, [size] * len(sorts)):
            # A model of a smaller total may still have one sort that is larger.
            smaller = zip(_sizes(len(sorts), size) if smallest else (), range(_MAX_SHRINKING), strict=False)
            return z3.sat, next(filter(None, (_finite(conditions, sorts, sizes) for sizes, _ in smaller)), found)
    return (verdict, solver) if verdict == z3.sat else _solved(conditions)


def _sizes(sorts: int, known: int) -> Iterator[tuple[int, ...]]:
    """By their sum, those between `known - 1` for each sort, which is too small, and `known` for each."""

    def split(total: int, parts: int) -> Iterator[tuple[int, ...]]:
        if parts == 1:
            yield (total,)
        for first in range(1, total - parts + 2) if parts > 1 else ():
            yield from ((first, *rest) for rest in split(total - first, parts - 1))

    return (sizes for total in range(sorts, sorts * known) for sizes in split(total, sorts) if max(sizes) >= known)


def _finite(conditions: Sequence[Any], sorts: Sequence[Any], sizes: Sequence[int]) -> Any:
    """A solver that has a model with sorts of at most these sizes, or None."""
    import z3

    limits = []
    for sort, size in zip(sorts, sizes, strict=True):
        x, *elements = (z3.FreshConst(sort) for _ in range(size + 1))
        limits.append(z3.ForAll(x, z3.Or([x == element for element in elements])))
    verdict, solver = _solved([*conditions, *limits], _SHORT)
    return solver if verdict == z3.sat else None


def _solved(conditions: Sequence[Any], steps: int = 0) -> tuple[Any, Any]:
    import z3

    solver = z3.Solver()  # a fresh one, since Z3 takes a weaker engine once it is used incrementally
    solver.set(timeout=_PATIENCE, rlimit=steps)
    solver.add(*conditions)
    return solver.check(), solver


def _vocabulary(formulas: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The uninterpreted sorts and functions, by name. A constant is a function of no arguments."""
    import z3

    sorts, functions, seen, waiting = set(), set(), set(), list(formulas)
    while waiting:
        if (term := waiting.pop()).get_id() in seen:
            continue
        seen.add(term.get_id())
        waiting += term.children()
        if z3.is_quantifier(term):
            sorts |= {term.var_sort(k) for k in range(term.num_vars())}
        elif z3.is_app(term) and term.decl().kind() == z3.Z3_OP_UNINTERPRETED:
            sorts.add(term.sort())
            functions.add(term.decl())
        elif z3.is_select(term):
            sorts.add(term.sort())
    return sorted((sort for sort in sorts if sort.kind() == z3.Z3_UNINTERPRETED_SORT), key=str), sorted(
        functions, key=str
    )


def _described(model: Any, formulas: Sequence[Any]) -> dict[str, Any]:
    """Elements are numbered from 0, and a function on finite sorts is given as its table."""
    import z3

    sorts, functions = _vocabulary(formulas)
    if not sorts:
        return {str(name): str(model[name]) for name in sorted(model.decls(), key=str) if str(name) not in _Z3_OWN}
    elements = {sort: list(model.get_universe(sort) or ()) for sort in sorts}
    numbers = {x.get_id(): str(k) for universe in elements.values() for k, x in enumerate(universe)}
    described: dict[str, Any] = {f"|{sort}|": max(1, len(elements[sort])) for sort in sorts}
    elements[z3.BoolSort()] = [z3.BoolVal(False), z3.BoolVal(True)]

    def text(term: Any) -> str:
        value = model.eval(term, model_completion=True)
        return numbers.get(value.get_id()) or str(value)

    for function in functions:
        domains = [elements.get(function.domain(k)) for k in range(function.arity())]
        if not domains:
            described[function.name()] = text(function())
        elif all(domains):
            entries = (f"{' '.join(map(text, xs))}: {text(function(*xs))}" for xs in product(*filter(None, domains)))
            described[function.name()] = f"{{{', '.join(entries)}}}"
        else:
            described[function.name()] = str(model[function])
    return described
