"""The question in SMT-LIB: a bit-vector position for each state, and a bit-vector sum for each column."""

from verify.interfaces.problem import Problem


def position_bits(problem: Problem) -> int:
    """The width of a position: the label's bits, below those of the cube's number."""
    return problem.domains.bits + (problem.cubes or problem.n).bit_length()


def candidates(problem: Problem) -> list[str]:
    """Commands whose models are the placements, with `load<k>` the changed weight in column k."""
    domains, bits, sum_bits = problem.domains, position_bits(problem), _most(problem).bit_length()
    lines = [f"(declare-const p{x} (_ BitVec {bits}))" for x in range(problem.n)]
    # Cubes can be numbered in order of appearance, so state x needs none beyond cube x.
    limits = (min(x + 1, problem.cubes or problem.n) << domains.bits for x in range(problem.n))
    lines += [f"(assert (bvult p{x} {_vector(limit, bits)}))" for x, limit in enumerate(limits)]
    for mask, shift, size in zip(domains.masks, domains.shifts, domains.sizes, strict=False):
        if size << shift <= mask:  # some numbers in this field are no values
            field, limit = _vector(mask, bits), _vector(size << shift, bits)
            lines += [f"(assert (bvult (bvand p{x} {field}) {limit}))" for x in range(problem.n)]
    if problem.n > 1:
        lines.append(f"(assert (distinct {' '.join(f'p{x}' for x in range(problem.n))}))")
    terms: list[list[str]] = [[] for _ in range(problem.budgets)]
    for entry in problem.charged:
        x, y, i, a = problem.effect(entry)
        expected = (
            f"(bvand p{x} (bvnot {_vector(domains.masks[i], bits)}))"
            if domains.masks[i] != a << domains.shifts[i]
            else f"p{x}"
        )
        expected = f"(bvor {expected} {_vector(a << domains.shifts[i], bits)})" if a else expected
        lines.append(f"(define-fun kept{entry} () Bool (= p{y} {expected}))")
        weight = _vector(problem.weight(entry), sum_bits)
        terms[problem.budget(entry)].append(f"(ite kept{entry} {_vector(0, sum_bits)} {weight})")
    for column, summands in enumerate(terms):
        lines.append(f"(declare-const load{column} (_ BitVec {sum_bits}))")
        lines.append(f"(assert (= load{column} {_sum(summands)}))")
    return lines


def within(problem: Problem, cap: int) -> list[str]:
    """Commands that hold every column to the cap."""
    if cap < 0:
        return ["(assert false)"]
    limit = _vector(min(cap, _most(problem)), _most(problem).bit_length())
    return [f"(assert (bvule load{column} {limit}))" for column in range(problem.budgets)]


def _most(problem: Problem) -> int:
    """The most that a budget can pay."""
    return problem.scale if problem.is_plain else problem.barrier * (1 + problem.n * len(problem.kept))


def _vector(value: int, bits: int) -> str:
    return f"#b{value:0{bits}b}"


def _sum(terms: list[str]) -> str:
    half = len(terms) // 2
    return f"(bvadd {_sum(terms[:half])} {_sum(terms[half:])})" if half else terms[0]
